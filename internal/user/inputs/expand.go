// Package inputs turns what users type (files, folders, globs and @lists) into paths, and reads their text files.
package inputs

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// Expand lists the files that args name, in order and each once.
//
// A folder gives the files in and below it that wanted accepts (all, if wanted
// is nil), without hidden ones. A line of an @list is a file, folder or glob,
// relative to the list or else to the current folder. A URL or a plain name is
// kept even if no such file exists here: another node may hold it, and the
// caller knows whether that is an error.
func Expand(args []string, wanted func(path string) bool) ([]string, error) {
	e := expansion{wanted: wanted, seen: map[string]bool{}}
	for _, arg := range args {
		add := e.addPattern
		if strings.HasPrefix(arg, "@") && !files.Exists(arg) {
			add, arg = e.addList, arg[1:]
		}
		if err := add(arg); err != nil {
			return nil, err
		}
	}
	return e.paths, nil
}

// IsURL reports whether name has a scheme, as in https://host/file.
func IsURL(name string) bool {
	scheme, _, found := strings.Cut(name, "://")
	return found && scheme != "" && !strings.ContainsAny(scheme, "/. ")
}

// HasSuffix returns a filter for Expand that accepts the given lower-case endings, in any letter case.
func HasSuffix(suffixes ...string) func(path string) bool {
	return func(path string) bool {
		path = strings.ToLower(path)
		for _, suffix := range suffixes {
			if strings.HasSuffix(path, suffix) {
				return true
			}
		}
		return false
	}
}

type expansion struct {
	wanted func(string) bool
	seen   map[string]bool
	paths  []string
}

func (e *expansion) addFile(path string) {
	if clean := filepath.Clean(path); !e.seen[clean] {
		e.seen[clean] = true
		e.paths = append(e.paths, path)
	}
}

func (e *expansion) addPattern(pattern string) error {
	if IsURL(pattern) {
		e.addFile(pattern)
		return nil
	}
	if !strings.ContainsAny(pattern, "*?[") || files.Exists(pattern) {
		return e.addPath(pattern)
	}
	matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
	matched := false
	for _, match := range matches {
		if isHidden(match) && !isHidden(pattern) {
			continue
		}
		matched = true
		if err := e.addPath(match); err != nil {
			return err
		}
	}
	if !matched && !e.addParts(pattern) {
		return exit.BadInputf("%s: no file matches", pattern)
	}
	return nil
}

// addParts takes a last pair of brackets that matches no name for a part of a file, as in *.fits[SCI,2], and leaves it on each path.
func (e *expansion) addParts(pattern string) (matched bool) {
	bracket := strings.LastIndexByte(pattern, '[')
	if bracket < 0 || !strings.HasSuffix(pattern, "]") {
		return false
	}
	matches, _ := filepath.Glob(pattern[:bracket]) // a malformed pattern matches nothing
	for _, match := range matches {
		if !isFolder(match) && (!isHidden(match) || isHidden(pattern)) {
			e.addFile(match + pattern[bracket:])
			matched = true
		}
	}
	return matched
}

func (e *expansion) addPath(root string) error {
	if !isFolder(root) {
		e.addFile(root)
		return nil
	}
	found := false
	// The trailing separator makes WalkDir enter a root that is a link.
	start := root + string(filepath.Separator)
	err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return Unreadable(path, err)
		case path == start:
		case isHidden(path) && entry.IsDir():
			return filepath.SkipDir
		case isHidden(path), entry.IsDir(), entry.Type() == fs.ModeSymlink && isFolder(path):
		case e.wanted == nil || e.wanted(path):
			found = true
			e.addFile(path)
		}
		return nil
	})
	if err == nil && !found {
		return exit.BadInputf("%s: the folder holds no input files", root)
	}
	return err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isHidden(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") }
