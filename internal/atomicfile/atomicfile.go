// Package atomicfile writes a file under a temporary name and renames it, so
// that a final name never holds a partial file, even after SIGKILL.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

const tempPrefix = ".partial-"

// TempName is a fresh temporary name beside path, for libraries that open files themselves.
func TempName(path string) string {
	return filepath.Join(filepath.Dir(path), fmt.Sprintf("%s%016x", tempPrefix, rand.Uint64()))
}

// IsTemp reports whether path is a temporary name, such as a killed run leaves behind.
func IsTemp(path string) bool { return strings.HasPrefix(filepath.Base(path), tempPrefix) }

// Write creates path, and any missing folders, with what fill writes.
func Write(path string, fill func(*os.File) error) error {
	f, err := create(TempName(path))
	if err != nil {
		return describe(path, path, err)
	}
	err = fill(f)
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return describe(path, f.Name(), err)
	}
	return nil
}

// WriteBytes creates path, and any missing folders, with the given content.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(f *os.File) error {
		_, err := f.Write(content)
		return err
	})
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

// describe puts the final name in errors about the temporary one, which means nothing to users.
func describe(path, temp string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok && (temp == path || e.Path == temp) {
		return fmt.Errorf("%s: cannot write: %w", path, e.Err)
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok && e.Old == temp {
		return fmt.Errorf("%s: cannot write: %w", path, e.Err)
	}
	return err
}
