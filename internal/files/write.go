// Package files writes files so that a final name never holds a partial one, even after SIGKILL, and syncs
// them. It also makes scratch files, and says what kind of disk a path is on.
package files

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"golang.org/x/sys/unix"
)

const tempPrefix = ".partial-"

var tempPattern = regexp.MustCompile(`^\.partial-[0-9a-f]{16}$`)

// TempName is a fresh temporary name beside path, for libraries that open files themselves.
func TempName(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf("%s%016x", tempPrefix, rand.Uint64()))
}

// IsTemp reports whether path is a temporary name, such as a killed run leaves behind.
func IsTemp(path string) bool { return tempPattern.MatchString(filepath.Base(path)) }

// Write creates path, and any missing folders, with what fill writes.
func Write(path string, fill func(*os.File) error) error {
	return write(path, fill, func(temp string) error { return replace(temp, path) })
}

func write(path string, fill func(*os.File) error, publish func(temp string) error) error {
	p, err := Create(path)
	if err != nil {
		return err
	}
	return p.finish(fill(p.File), publish)
}

// replace is os.Rename without its look at the new name, which a pyramid would pay for millions of times.
func replace(temp, path string) error {
	err := unix.Rename(temp, path)
	if err != nil {
		return os.Rename(temp, path) // which words the cause, and goes on after a signal
	}
	return nil
}

// A Pending is a file that has a temporary name until it is finished.
type Pending struct {
	*os.File
	path string
}

// Create starts the file at path, and makes any missing folders.
func Create(path string) (*Pending, error) {
	f, err := create(TempName(path))
	return &Pending{f, path}, CannotWrite(path, err)
}

// Finish gives the file its name. If writing it ended with an error, it removes it and returns that.
func (p *Pending) Finish(err error) error {
	return p.finish(err, func(temp string) error { return replace(temp, p.path) })
}

func (p *Pending) finish(err error, publish func(temp string) error) error {
	if err = cmp.Or(err, p.Close()); err == nil {
		err = publish(p.Name())
	}
	if err != nil {
		_ = os.Remove(p.Name())
	}
	return describe(p.path, p.Name(), err)
}

// WriteBytes creates path, and any missing folders, with the given content.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(f *os.File) error {
		_, err := f.Write(content)
		return err
	})
}

// Copy copies content, permissions and time.
func Copy(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	return Write(to, func(f *os.File) error {
		_, err := io.Copy(f, source)
		return cmp.Or(err, f.Chmod(info.Mode().Perm()), os.Chtimes(f.Name(), time.Time{}, info.ModTime()))
	})
}

// DraftFolder is a temporary folder beside path, for a program that opens its own output. It is the
// same each time, since programs record their output's path.
func DraftFolder(path string) string {
	sum := sha256.Sum256([]byte(filepath.Base(path)))
	return filepath.Join(filepath.Dir(path), fmt.Sprintf("%s%x", tempPrefix, sum[:8]))
}

// RenameNoReplace renames a file or folder, unless the new name is taken: the error is then fs.ErrExist.
func RenameNoReplace(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if err == nil {
		return nil
	}
	if !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOSYS) {
		return &os.LinkError{Op: "move", Old: from, New: to, Err: err}
	}
	// NFS and Lustre lack the flag, but a link never replaces either.
	err = os.Link(from, to)
	switch {
	case err == nil || SameFile(from, to):
		return os.Remove(from)
	case errors.Is(err, fs.ErrPermission) && !Exists(to):
		return os.Rename(from, to) // a folder, or another user's file, may be moved but not linked
	}
	return err
}

// RemoveTemps removes the temporary names below root, outside the folders that skip, if set, accepts.
// Those that it cannot remove only take up room.
func RemoveTemps(root string, skip func(dir string) bool) {
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		switch path := filepath.Join(root, entry.Name()); {
		case IsTemp(path):
			_ = os.RemoveAll(path)
		case entry.IsDir() && (skip == nil || !skip(path)):
			RemoveTemps(path, skip)
		}
	}
}

func create(name string) (*os.File, error) {
	const flags = os.O_RDWR | os.O_CREATE | os.O_EXCL
	f, err := os.OpenFile(name, flags, 0o666)
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return nil, err
	}
	return os.OpenFile(name, flags, 0o666)
}

// CannotWrite words an error of the filesystem with the name that users know. Others, and nil, stay as they are.
func CannotWrite(name string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: cannot write: %w", name, e.Err)
	}
	return err
}

// describe puts the final name in errors about the temporary one, which means nothing to users.
func describe(path, temp string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && e.Path == temp {
		return CannotWrite(path, err)
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok && e.Old == temp {
		return fmt.Errorf("%s: cannot write: %w", path, e.Err)
	}
	return err
}
