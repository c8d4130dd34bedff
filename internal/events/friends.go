package events

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/jobs"
)

// friendsOf lists the friend trees of a sample's files.
func (a *analysis) friendsOf(sample int) []lang.Friend {
	return slices.DeleteFunc(slices.Clone(a.Friends), func(f lang.Friend) bool { return !a.samples[sample].IsAmong(f.Only) })
}

// friendPath fills in a friend's placeholders for one input.
func (a *analysis) friendPath(f lang.Friend, input string) string {
	if f.File == "" {
		return input
	}
	query := ""
	if i := strings.IndexByte(input, '?'); i >= 0 && inputs.IsURL(input) {
		input, query = input[:i], input[i:]
	}
	dir, name := path.Split(input)
	filled := strings.NewReplacer("{dir}/", dir, "{name}", name, "{stem}", strings.TrimSuffix(name, path.Ext(name))).Replace(f.File)
	switch {
	case strings.HasPrefix(f.File, "{dir}/"):
		return filled + query
	case inputs.IsURL(filled):
		return filled
	}
	return a.beside(filled)
}

// withoutFriends drops the files that are friends of others, and those that hold only corrections.
func (a *analysis) withoutFriends(paths []string) []string {
	absolute := func(path string) string {
		whole, _ := filepath.Abs(path) // without a working folder, it cannot be opened anyway
		return whole
	}
	others := map[string]bool{}
	for _, path := range a.eventless {
		others[absolute(path)] = true
	}
	for _, f := range a.Friends {
		for _, path := range paths {
			if friend := absolute(a.friendPath(f, path)); friend != absolute(path) {
				others[friend] = true
			}
		}
	}
	if len(others) == 0 {
		return paths
	}
	return slices.DeleteFunc(paths, func(path string) bool { return others[absolute(path)] })
}

// taskInputs are a file and then its friends. A part, unlike a whole file, is never copied to the node that runs the task.
func (f *file) taskInputs(bytes int64) []jobs.Input {
	all := []jobs.Input{{Path: f.path, Length: max(bytes, 1)}}
	for _, friend := range f.friends {
		all = append(all, jobs.Input{Path: friend, Length: 1})
	}
	return all
}

// sources are the open inputs of a task.
type sources []storage.File

func (s sources) close() {
	for _, source := range s {
		source.Close()
	}
}

func (s sources) infos() (infos []storage.Info) {
	for _, source := range s {
		infos = append(infos, source.Info())
	}
	return infos
}

func (j *job) openAll(ctx context.Context, w *jobs.Work) (all sources, err error) {
	for i := range w.Inputs {
		source, err := j.open(ctx, w, i)
		if err != nil {
			all.close()
			return nil, ofFriend(w, i, err)
		}
		all = append(all, source)
	}
	return all, nil
}

// ofFriend names the file of an error, unless it is the task's own.
func ofFriend(w *jobs.Work, input int, err error) error {
	if input == 0 {
		return err
	}
	return fmt.Errorf("its friend in %s: %w", secret.Hide(w.Inputs[input]), err)
}

// naming is ofFriend for the errors of a root.Reader.
func naming(w *jobs.Work, err error) error {
	friend, _ := errors.AsType[root.FriendError](err)
	return ofFriend(w, friend.Number, err)
}

func befriend(ctx context.Context, tree *root.Tree, source storage.File, name string, number int) error {
	f, err := root.Open(ctx, source)
	if err != nil {
		return err
	}
	object, err := f.Find(name)
	if err != nil {
		return err
	}
	friend, err := f.Tree(ctx, object)
	if err != nil {
		return err
	}
	return tree.Befriend(friend, number)
}
