package files

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	syncLanes = 16 // calls that wait together share one commit of the filesystem's log
	// From this many files on, one call for a whole local filesystem costs less than a call for each.
	manyFiles = 32
)

// Sync returns once files, and their entries in their folders, would outlast a power cut. It passes
// over those that are not there. A group costs little more than one file.
func Sync(paths ...string) error {
	folders := make([]string, len(paths))
	for i, path := range paths {
		folders[i] = filepath.Dir(path)
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	if len(paths) >= manyFiles && onOneLocalDisk(folders) {
		return flush(folders[0], unix.Syncfs)
	}
	all := slices.Concat(paths, folders)
	failures := make([]error, min(syncLanes, len(all)))
	var lanes sync.WaitGroup
	for lane := range failures {
		lanes.Go(func() {
			for i := lane; i < len(all) && failures[lane] == nil; i += len(failures) {
				failures[lane] = flush(all[i], unix.Fsync)
			}
		})
	}
	lanes.Wait()
	return cmp.Or(failures...)
}

// onOneLocalDisk rules out network filesystems and FUSE, where syncfs need not reach the server.
func onOneLocalDisk(folders []string) bool {
	if d, _ := DiskOf(folders[0]); !d.Local {
		return false
	}
	devices := map[uint64]bool{}
	for _, folder := range folders {
		var stat unix.Stat_t
		if unix.Stat(folder, &stat) == nil {
			devices[stat.Dev] = true
		}
	}
	return len(devices) == 1
}

func flush(path string, call func(descriptor int) error) error {
	descriptor, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // gone, a socket, or closed to its owner: its folder's entry is all there is to sync
	}
	defer unix.Close(descriptor)
	// Some filesystems cannot sync a folder, and say EINVAL.
	err = call(descriptor)
	if err == nil || errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return CannotWrite(path, &fs.PathError{Op: "sync", Path: path, Err: err})
}

// Evict drops synced files from the page cache. A stream of results that nothing reads back would otherwise
// drive out the inputs, and each new file would take cold pages where it can now take these.
func Evict(paths ...string) {
	for _, path := range paths {
		_ = flush(path, func(descriptor int) error { return unix.Fadvise(descriptor, 0, 0, unix.FADV_DONTNEED) }) // it is only advice
	}
}

// SyncTree is Sync for a folder and all that it holds.
func SyncTree(dir string) error {
	var paths []string
	err := filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	})
	if err != nil {
		return err
	}
	return Sync(paths...)
}
