package jobs

import (
	"path/filepath"

	"github.com/terasweep/terasweep/internal/user/exit"
)

// A layout is a set of outputs, none of which is or holds another. Its paths are absolute.
type layout struct {
	writers map[string]string // by path, the task that writes it
	parents map[string]string // by folder, one path within it
	shown   func(path string) string
}

func newLayout(shown func(string) string) layout {
	return layout{map[string]string{}, map[string]string{}, shown}
}

func (l layout) has(path string) bool {
	_, found := l.writers[path]
	return found
}

func (l layout) add(path, writer string) error {
	if other, taken := l.writers[path]; taken && other != writer {
		return exit.BadInputf("%s: both %q and %q would write it; give each an output of its own", l.shown(path), other, writer)
	} else if taken {
		return exit.BadInputf("%s: would be written twice; give each output a name of its own", l.shown(path))
	}
	if inner := l.parents[path]; l.has(inner) {
		return l.nested(inner, path)
	}
	for dir := filepath.Dir(path); l.parents[dir] == ""; dir = filepath.Dir(dir) {
		if l.has(dir) {
			return l.nested(path, dir)
		}
		l.parents[dir] = path
	}
	l.writers[path] = writer
	return nil
}

func (l layout) nested(inner, outer string) error {
	return exit.BadInputf("%s: lies in %s, which is an output too; choose outputs that do not hold each other", l.shown(inner), l.shown(outer))
}
