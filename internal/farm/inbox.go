package farm

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/files"
)

// An inbox is the folder that files arrive in.
type inbox struct {
	dir    string
	ignore []string // the farm's own folders, should they lie inside
	warn   func(message string)
}

// An arrival is a file as it was when last looked at.
type arrival struct {
	name     string // relative to the inbox
	size     int64
	modified time.Time
	written  time.Time // modified, unless a sender's clock put that in the future
}

func look(dir, name string) (arrival, error) {
	info, err := os.Stat(filepath.Join(dir, name))
	if err != nil {
		return arrival{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	a := arrival{name: name, size: info.Size(), modified: info.ModTime(), written: info.ModTime()}
	if changed := time.Unix(stat.Ctim.Unix()); changed.Before(a.modified) {
		a.written = changed
	}
	return a, nil
}

func (a arrival) sameContent(b arrival) bool {
	return a.size == b.size && a.modified.Equal(b.modified)
}

// unfinishedName reports whether a name is hidden, or one that copying tools
// give to a file in flight.
func unfinishedName(name string) bool {
	return strings.HasPrefix(name, ".") ||
		slices.Contains([]string{".part", ".partial", ".filepart", ".tmp", ".crdownload"}, strings.ToLower(filepath.Ext(name)))
}

// names lists the waiting files, at the cost of reading the folders alone.
func (in inbox) names() ([]string, error) {
	names, err := in.namesBelow("")
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the inbox: %w; check --inbox and its permissions", in.dir, cause(err))
	}
	return names, nil
}

func (in inbox) namesBelow(folder string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(in.dir, folder))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		name := filepath.Join(folder, entry.Name())
		switch {
		case unfinishedName(entry.Name()):
		case entry.Type().IsRegular():
			names = append(names, name)
		case entry.IsDir():
			if slices.Contains(in.ignore, filepath.Join(in.dir, name)) {
				continue
			}
			below, err := in.namesBelow(name)
			if err != nil && !gone(err) {
				in.warn(fmt.Sprintf("%s is left alone: %v", filepath.Join(in.dir, name), cause(err)))
			}
			names = append(names, below...)
		case entry.Type() == fs.ModeSymlink && movableLink(filepath.Join(in.dir, name)):
			names = append(names, name)
		case files.Exists(filepath.Join(in.dir, name)):
			in.warn(filepath.Join(in.dir, name) + " is left alone: it is neither a file nor an absolute link to one")
		}
	}
	return names, nil
}

// movableLink reports whether a link will still lead to a file once claimed.
func movableLink(path string) bool {
	target, err := os.Readlink(path)
	if err != nil || !filepath.IsAbs(target) {
		return false
	}
	info, err := os.Stat(target)
	return err == nil && info.Mode().IsRegular()
}

// scan lists the waiting files, oldest first.
func (in inbox) scan() ([]arrival, error) {
	names, err := in.names()
	if err != nil {
		return nil, err
	}
	arrivals := make([]arrival, 0, len(names))
	for _, name := range names {
		a, err := look(in.dir, name)
		if err == nil {
			arrivals = append(arrivals, a)
		} else if !gone(err) {
			in.warn(fmt.Sprintf("%s is left alone: %v", filepath.Join(in.dir, name), cause(err)))
		}
	}
	slices.SortFunc(arrivals, func(a, b arrival) int {
		return cmp.Or(a.modified.Compare(b.modified), strings.Compare(a.name, b.name))
	})
	return arrivals, nil
}

// openForWriting reports whether a process is known to have the file open for
// writing: the kernel then refuses a read lease. Network filesystems refuse
// leases for other reasons too, so there the answer is always no.
func openForWriting(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	if on, err := files.DiskOf(path); err != nil || !on.Local {
		return false
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, syscall.EAGAIN)
}
