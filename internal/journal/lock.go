package journal

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// The lock is the kernel's, so it goes when its holder dies. It is an open-file-description lock,
// which works over NFS and can be asked about without being taken.

// A BusyError says that another process is writing the journal.
type BusyError struct {
	Holder string // as in "process 4021 on n3"
}

func (e *BusyError) Error() string { return "in use by " + e.Holder }

func lockPath(path string) string { return path + ".lock" }

func acquire(path string) (*os.File, error) {
	lock, err := os.OpenFile(lockPath(path), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	err = unix.FcntlFlock(lock.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		lock.Close()
		holder, _ := os.ReadFile(lockPath(path))
		return nil, &BusyError{cmp.Or(string(holder), "another process")}
	}
	// Any other error is a filesystem without locks, such as Lustre mounted with noflock. The name
	// only improves a message.
	host, _ := os.Hostname()
	holder := fmt.Sprintf("process %d on %s", os.Getpid(), host)
	_, _ = lock.WriteString(holder)
	_ = lock.Truncate(int64(len(holder)))
	return lock, nil
}

// release unlocks before it closes, since a child between fork and exec shares the descriptor.
func release(lock *os.File) {
	_ = unix.FcntlFlock(lock.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_UNLCK})
	lock.Close()
}

// HasWriter reports whether a process has the journal at path open for writing. The error is for
// a filesystem that cannot tell.
func HasWriter(path string) (bool, error) {
	lock, err := os.Open(lockPath(path))
	if err != nil {
		return false, err
	}
	defer lock.Close()
	query := unix.Flock_t{Type: unix.F_RDLCK}
	err = unix.FcntlFlock(lock.Fd(), unix.F_OFD_GETLK, &query)
	return err == nil && query.Type != unix.F_UNLCK, err
}
