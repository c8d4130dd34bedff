package farm

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
)

// missing is not the opposite of files.Exists: both are false if the disk cannot tell.
func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// gone reports whether err means that another worker moved the file first.
func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE)
}

// cause strips the operation and path, for messages that name the file themselves.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}

// seize renames from to a name that only this worker uses. Over NFS a rename
// can succeed and still report failure, so the target has the last word.
func seize(from, to string) error {
	err := os.Rename(from, to)
	if err != nil && files.Exists(to) {
		return nil
	}
	return err
}

// moveBeside moves a file to a path or, if another file is there, to a name
// beside it that carries the tag. An equal file that is there takes its place.
func moveBeside(from, to, tag string) error {
	for number, target := 1, to; ; number++ {
		if err := moveFile(from, target); !errors.Is(err, fs.ErrExist) {
			return err
		}
		if isCopy(from, target) {
			return os.Remove(from)
		}
		suffix := tag
		if number > 1 {
			suffix = fmt.Sprint(tag, "-", number)
		}
		target = filepath.Join(filepath.Dir(to), tagged(filepath.Base(to), suffix))
	}
}

// isCopy reports whether two files have the same time and bytes. Size and time alone do not say so:
// an instrument writes records of one length, and archives keep times to the second.
func isCopy(a, b string) bool {
	ours, errOurs := look(a, "")
	theirs, errTheirs := look(b, "")
	if errOurs != nil || errTheirs != nil || !ours.sameContent(theirs) {
		return false
	}
	sum := checksum(a)
	return sum != nil && bytes.Equal(sum, checksum(b))
}

// checksum is nil for a file that cannot be read.
func checksum(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return nil
	}
	return hash.Sum(nil)
}

// tagged turns run7.daq into run7~TAG.daq, within the longest name allowed.
func tagged(name, tag string) string {
	const longestName, longestExtension = 255, 16
	extension := filepath.Ext(name)
	if len(extension) > longestExtension {
		extension = ""
	}
	stem, suffix := strings.TrimSuffix(name, extension), "~"+tag+extension
	if room := longestName - len(suffix); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:room], "")
	}
	return stem + suffix
}

// moveFile moves a file without ever replacing another, also between
// filesystems. The error is fs.ErrExist if the name is taken.
func moveFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	err := files.RenameNoReplace(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	temp := files.TempName(to)
	defer os.Remove(temp)
	if err := cmp.Or(files.Copy(from, temp), files.Sync(temp)); err != nil {
		return err
	}
	if err := files.RenameNoReplace(temp, to); err != nil {
		return err
	}
	if err := files.Sync(to); err != nil {
		return err
	}
	return os.Remove(from)
}

// filesBelow lists all but the folders under dir, relative to it.
func filesBelow(dir string) ([]string, error) {
	var names []string
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, path[len(dir)+1:])
		}
		return err
	})
	return names, err
}

// namesIn lists a folder in no order. A missing folder is empty.
func namesIn(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if gone(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	if gone(err) {
		return nil, nil
	}
	return names, err
}

// linkOrCopy gives a file a second name, by copying where links are not to be had.
func linkOrCopy(from, to string) error {
	err := os.Link(from, to)
	if err == nil {
		return nil
	}
	if files.Exists(to) || !files.Exists(filepath.Dir(to)) { // a revoked folder must not be made again
		return err
	}
	return files.Copy(from, to)
}
