package root

import "path"

// Befriend adds the branches of a tree that has further values for the same entries. They are read from
// the file of that number, from 1. A name that is taken gets the friend's name and a dot in front.
func (t *Tree) Befriend(friend *Tree, number int) error {
	if friend.Entries != t.Entries {
		return badf("it has %d entries, and the tree that it is a friend of has %d", friend.Entries, t.Entries)
	}
	taken := map[string]bool{}
	for _, b := range t.Branches {
		taken[b.Name] = true
	}
	free := func(name string) string {
		for taken[name] {
			name = path.Base(friend.Path) + "." + name
		}
		return name
	}
	for _, b := range friend.Branches {
		b.Name, b.Counter, b.Friend = free(b.Name), free(b.Counter), number
	}
	t.Branches = append(t.Branches, friend.Branches...)
	return nil
}

// A FriendError is a Reader's failure in the file of a friend.
type FriendError struct {
	error
	Number int
}

func (e FriendError) Unwrap() error { return e.error }

func ofFriend(number int, err error) error {
	if number == 0 {
		return err
	}
	return FriendError{err, number}
}
