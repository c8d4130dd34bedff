// Package atomicfile writes a file under a temporary name and renames it, so
// that a final name never holds a partial file, even after SIGKILL.
package atomicfile

import (
	"crypto/sha256"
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

// WriteBeside is Write for a program that opens its own output, which may be a folder. It gives
// fill a draft path with the same last part, in a temporary folder, and then moves all that the
// folder holds beside path. The draft is the same each time, since programs record it in their output.
func WriteBeside(path string, fill func(draft string) error) error {
	dir, name := filepath.Split(path)
	sum := sha256.Sum256([]byte(name))
	temp := filepath.Join(dir, fmt.Sprintf("%s%x", tempPrefix, sum[:8]))
	_ = os.RemoveAll(temp) // Mkdir reports what is left
	if err := os.Mkdir(temp, 0o777); err != nil {
		return describe(path, temp, err)
	}
	defer os.RemoveAll(temp)
	if err := fill(filepath.Join(temp, name)); err != nil {
		return err
	}
	entries, err := os.ReadDir(temp)
	if err != nil {
		return describe(path, temp, err)
	}
	for _, entry := range entries {
		draft, final := filepath.Join(temp, entry.Name()), filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			_ = os.RemoveAll(final) // Rename reports what is left
		}
		if err := os.Rename(draft, final); err != nil {
			return describe(final, draft, err)
		}
	}
	return nil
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
