package jobs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
)

// A madeFile came with an output: it lies in that folder, or beside it.
type madeFile struct {
	Name  string // relative to the output's parent
	Stamp stamp
}

// A draft is a temporary folder that holds a task's output and whatever was written beside it.
type draft struct {
	Folder, Output string
	Former         []string // what the output replaces
	Spans          []span   // in which an earlier attempt may have left files
}

// publish moves the draft's content into place. It deletes only the former files, so whatever else is
// in the output's folder stays. It returns the files that came with the output.
func (d draft) publish() (members []madeFile, err error) {
	defer os.RemoveAll(d.Folder)
	parent := filepath.Dir(d.Output)
	members, err = filesIn(d.Folder, d.Folder)
	if err != nil {
		return nil, err
	}
	former := setOf(d.Former)
	for _, m := range members {
		target := filepath.Join(parent, m.Name)
		if info, err := os.Lstat(target); err == nil && !info.IsDir() && !former[target] {
			if !anyCovers(d.Spans, info) {
				return nil, d.taken(target)
			}
			former[target] = true
		}
	}
	// A file that takes another's place does so in one step. All others go first, so that none is left
	// beside a new output.
	for _, m := range members {
		if target := filepath.Join(parent, m.Name); filepath.Dir(target) == parent && former[target] {
			former[target] = false
		}
	}
	for path, first := range former {
		if first && os.Remove(path) == nil {
			removeEmptyFolders(filepath.Dir(path), parent)
		}
	}
	if err := d.merge(d.Folder, parent, former); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(members, func(m madeFile) bool { return filepath.Join(parent, m.Name) == d.Output }), nil
}

// merge moves what from holds into to.
func (d draft) merge(from, to string, former map[string]bool) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return files.CannotWrite(to, err)
	}
	for _, entry := range entries {
		source, target := filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())
		rename := files.RenameNoReplace
		if _, replaces := former[target]; replaces {
			rename = os.Rename
		}
		err := rename(source, target)
		switch {
		case err == nil:
		case entry.IsDir() && linkStampOf(target).Mode.IsDir():
			err = d.merge(source, target, former)
		case errors.Is(err, fs.ErrExist):
			err = d.taken(target)
		default:
			err = fmt.Errorf("%s: cannot write: %w", target, errors.Unwrap(err))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d draft) taken(path string) error {
	if path == d.Output || strings.HasPrefix(path, d.Output+"/") {
		return Permanent(fmt.Errorf("%s: terasweep did not write it, and an output would take its place; move it away", path))
	}
	return Permanent(fmt.Errorf("%s: the command wrote a file of this name beside its output, and another is there already; "+
		"give each task a folder of its own", path))
}

// filesIn lists all but the folders at or below root, by their names from base.
func filesIn(root, base string) (files []madeFile, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, madeFile{path[len(base):], linkStampOf(path)})
		}
		return err
	})
	return files, err
}

// pathsOf lists an output and its members.
func pathsOf(output string, members []madeFile) []string {
	paths := []string{output}
	for _, m := range members {
		paths = append(paths, filepath.Join(filepath.Dir(output), m.Name))
	}
	return paths
}
