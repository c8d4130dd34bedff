package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Prune removes what earlier runs left under dir: the files that keep rejects, and the folders that are then empty.
func Prune(dir string, keep func(path string) bool) error {
	_, err := pruneFolder(dir, keep)
	return err
}

func pruneFolder(dir string, keep func(path string) bool) (empty bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	empty = true
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		var unwanted bool
		if entry.IsDir() {
			unwanted, err = pruneFolder(path, keep)
		} else {
			unwanted = !keep(path)
		}
		if err == nil && unwanted {
			err = os.Remove(path)
		}
		if err != nil {
			return false, err
		}
		empty = empty && unwanted
	}
	return empty, nil
}
