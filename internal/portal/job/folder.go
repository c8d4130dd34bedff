// Package job is one of the portal's jobs on disk: what was submitted, the terasweep command that it
// stands for, and the supervisor that runs that command in a sandbox.
package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
)

// A Folder holds one job. Its command can write only to work, out and scratch.
type Folder string

// The names in a Folder.
const (
	submitted = "submitted" // the job's file
	uploads   = "uploads"   // links to the other files, as they came
	work      = "work"      // the working folder, which starts with the uploads
	out       = "out"
	scratch   = "scratch"

	orderName    = "order.json"
	endingName   = "ending.json"
	progressName = "progress.json"
	lockName     = "lock"
	cancelName   = "cancel"
	stopName     = "stop"

	Stdout = "stdout"
	Stderr = "stderr"
)

const version = 1

// An Order is a checked job.
type Order struct {
	Version   int
	Kind      Kind
	Name      string   // of the job's file
	Args      string   // as they were typed
	Command   []string // what follows the word terasweep
	Downloads bool     // it starts with a stage that has the network
	Site      Site     // set when the job starts
}

// An Ending is how a job's command ended. A job that has one never runs again.
type Ending struct {
	Status    int
	Message   string
	Cancelled bool
	Bytes     int64
}

// Path is that of a name in the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}

func (f Folder) read(name string, value any) error {
	data, err := os.ReadFile(f.Path(name))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

func (f Folder) write(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return files.Write(f.Path(name), func(file *os.File) error {
		if _, err := file.Write(data); err != nil {
			return err
		}
		return file.Sync()
	})
}

// Order reads what the job is.
func (f Folder) Order() (o Order, err error) {
	if err = f.read(orderName, &o); err == nil && o.Version > version {
		err = fmt.Errorf("the job is of version %d, and this terasweep reads up to %d; use a newer release", o.Version, version)
	}
	return o, err
}

// Assign stores an order whose Site has been set.
func (f Folder) Assign(o Order) error { return f.write(orderName, o) }

// Ending returns how the job ended, if it has.
func (f Folder) Ending() (end Ending, ended bool) {
	ended = f.read(endingName, &end) == nil
	return end, ended
}

// Results is the folder of a job's results.
func (f Folder) Results(kind Kind) string {
	if kind == Script {
		return f.Path(work)
	}
	return f.Path(out)
}

// IsUpload reports whether a result is only a file that the user sent.
func (f Folder) IsUpload(name string, info fs.FileInfo) bool {
	sent, err := os.Lstat(f.Path(uploads, name))
	order, orderErr := os.Lstat(f.Path(submitted))
	return err == nil && orderErr == nil && os.SameFile(sent, info) && !info.ModTime().After(order.ModTime())
}

// Cancel asks the job's supervisor, on whichever machine and whenever it runs, to end the job.
func (f Folder) Cancel() error { return os.WriteFile(f.Path(cancelName), nil, 0o600) }

// IsCancelled reports whether Cancel was called.
func (f Folder) IsCancelled() bool { return files.Exists(f.Path(cancelName)) }

// Stop asks the running supervisor to leave the job for another to resume.
func (f Folder) Stop() error { return os.WriteFile(f.Path(stopName), nil, 0o600) }

// lock returns nil if a supervisor has the job.
func (f Folder) lock() (*os.File, error) {
	file, err := os.OpenFile(f.Path(lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, file.Close()
	}
	// A cluster's filesystem may have no locks. There the scheduler's queue keeps a job single.
	return file, nil
}

// IsSupervised reports whether a supervisor on this machine has the job.
func (f Folder) IsSupervised() bool {
	lock, err := f.lock()
	lock.Close()
	return lock == nil && err == nil
}
