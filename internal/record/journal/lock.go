package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A writer holds two things. The kernel's open-file-description lock goes when its holder dies, and
// can be asked about without being taken. But Lustre keeps such locks within a node (localflock) or has
// none (noflock). So the writer also holds a lease: a file that it creates exclusively and keeps touching.
const (
	heartbeat = 2 * time.Second
	leaseTime = 10 * heartbeat
)

// A BusyError says that another process is writing the journal.
type BusyError struct {
	Holder string // as in "process 4021 on n3"
}

func (e *BusyError) Error() string { return "in use by " + e.Holder }

func lockPath(path string) string  { return path + ".lock" }
func leasePath(path string) string { return path + ".lease" }

// A holder is the content of a lease.
type holder struct {
	Host    string `json:"host"`
	Process int    `json:"process"`
	Boot    string `json:"boot"`      // names the running kernel
	Space   string `json:"namespace"` // in which Process is a number
	Locked  bool   `json:"locked"`    // it has the kernel's lock too
}

func (h holder) String() string {
	if h.Process == 0 {
		return "another process"
	}
	return fmt.Sprintf("process %d on %s", h.Process, h.Host)
}

func thisProcess(locked bool) holder {
	// Without these, a death shows only when the lease runs out.
	host, _ := os.Hostname()
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	space, _ := os.Readlink("/proc/self/ns/pid")
	return holder{host, os.Getpid(), string(boot), space, locked}
}

// isDeadTo reports whether a process on the same kernel can be sure that h has died.
func (h holder) isDeadTo(me holder) bool {
	switch {
	case h.Boot == "" || h.Boot != me.Boot:
		return false
	case h.Locked && me.Locked:
		return true
	}
	return h.Space == me.Space && errors.Is(unix.Kill(h.Process, 0), unix.ESRCH)
}

// readLease opens the file, which makes NFS ask its server for the time. A lease that is still
// being written has a blank holder.
func readLease(path string) (h holder, renewed time.Time, err error) {
	file, err := os.Open(path)
	if err != nil {
		return h, renewed, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return h, renewed, err
	}
	_ = json.NewDecoder(file).Decode(&h)
	return h, info.ModTime(), nil
}

type lock struct {
	file    *os.File
	lease   string
	release chan struct{}
}

// setLock is a variable so that tests can play a filesystem without locks.
var setLock = func(file *os.File, kind int16) error {
	return unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind})
}

func acquire(path string) (*lock, error) {
	file, err := os.OpenFile(lockPath(path), os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	l := &lock{file: file, lease: leasePath(path), release: make(chan struct{})}
	err = setLock(file, unix.F_WRLCK)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		other, _, _ := readLease(l.lease) // the name only improves a message
		err = &BusyError{other.String()}
	} else {
		err = l.takeLease(thisProcess(err == nil))
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	go l.renew()
	return l, nil
}

func (l *lock) takeLease(me holder) error {
	for {
		file, err := os.OpenFile(l.lease, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			_ = json.NewEncoder(file).Encode(me) // on a full disk, a blank lease still holds
			_ = file.Close()
			return nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if err := l.awaitLapse(me); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
}

// awaitLapse removes the lease of a holder that has died, and returns a *BusyError if it lives.
func (l *lock) awaitLapse(me holder) error {
	other, renewed, err := readLease(l.lease)
	for err == nil && !other.isDeadTo(me) && l.now().Sub(renewed).Abs() < leaseTime {
		time.Sleep(heartbeat / 10)
		var latest time.Time
		other, latest, err = readLease(l.lease)
		if err == nil && !latest.Equal(renewed) {
			return &BusyError{other.String()}
		}
	}
	if err != nil {
		return err
	}
	// Of two that find it lapsed, the slower may seize the faster one's new lease, and must put it back.
	seized := fmt.Sprintf("%s-%x", l.lease, rand.Uint64())
	if err := os.Rename(l.lease, seized); err != nil {
		return err
	}
	newer, latest, err := readLease(seized)
	if err == nil && !latest.Equal(renewed) {
		return cmp.Or[error](os.Rename(seized, l.lease), &BusyError{newer.String()})
	}
	return os.Remove(seized)
}

// now is the time on the file server, so that nodes need not agree on it.
func (l *lock) now() time.Time {
	if unix.Utimes(l.file.Name(), nil) == nil {
		if info, err := l.file.Stat(); err == nil {
			return info.ModTime()
		}
	}
	return time.Now()
}

func (l *lock) renew() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-l.release:
			return
		case <-ticker.C:
			_ = unix.Utimes(l.lease, nil) // the journal's own writes report a filesystem in trouble
		}
	}
}

// close unlocks before it closes, since a child between fork and exec shares the descriptor.
func (l *lock) close() {
	close(l.release)
	_ = os.Remove(l.lease)
	_ = setLock(l.file, unix.F_UNLCK)
	l.file.Close()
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
