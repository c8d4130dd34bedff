package jobs

import "slices"

// A rankSet lists the ranks that need looking at, so that one rank's news costs the same however many there are.
type rankSet struct {
	members []*rankState // in the order of joining
	has     map[*rankState]bool
}

func (s *rankSet) add(r *rankState) {
	if s.has == nil {
		s.has = map[*rankState]bool{}
	}
	if !s.has[r] {
		s.has[r] = true
		s.members = append(s.members, r)
	}
}

// keep drops the members for which belongs is false.
func (s *rankSet) keep(belongs func(*rankState) bool) {
	s.members = slices.DeleteFunc(s.members, func(r *rankState) bool {
		s.has[r] = belongs(r)
		return !s.has[r]
	})
}

// any reports whether a member that still belongs is suitable.
func (s *rankSet) any(belongs, suitable func(*rankState) bool) bool {
	return slices.ContainsFunc(s.members, func(r *rankState) bool { return belongs(r) && suitable(r) })
}
