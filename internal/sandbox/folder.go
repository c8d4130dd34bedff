package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// EntryBytes is what a name counts for, so that empty files cannot fill a disk.
const EntryBytes = 4096

const (
	blockBytes = 512     // the unit of st_blocks
	tooMuch    = 1 << 60 // more than any limit
)

// SpaceIn adds up the files under dir. A folder that cannot be read might hold any amount.
func SpaceIn(dir string) (bytes int64) {
	counted := map[uint64]bool{}
	err := filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = e.Info()
		}
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) {
			return err
		} else if err != nil {
			return nil // it has just been removed
		}
		bytes += EntryBytes
		if stat := info.Sys().(*syscall.Stat_t); !counted[stat.Ino] {
			counted[stat.Ino] = true
			bytes = min(tooMuch, bytes+min(tooMuch, max(stat.Size, stat.Blocks*blockBytes)))
		}
		return nil
	})
	if err != nil {
		return tooMuch
	}
	return bytes
}

// RemoveAll also removes folders that a command has closed to its own user.
func RemoveAll(dir string) error {
	if root, err := os.OpenRoot(dir); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(name string, e fs.DirEntry, err error) error {
			if err == nil && e.IsDir() {
				_ = root.Chmod(name, 0o700) // RemoveAll reports what is left
			}
			return nil
		})
	}
	return os.RemoveAll(dir)
}
