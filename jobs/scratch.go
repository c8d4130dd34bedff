package jobs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
)

// scratch is the run's folder on a node's own disk. It is made on first use. Each rank that uses it
// holds a shared lock, and the last to leave removes it.
type scratch struct {
	dir string

	mu   sync.Mutex
	lock *os.File
	left bool
}

func newScratch(parent, runDir string) *scratch {
	return &scratch{dir: filepath.Join(parent, "terasweep-"+Key(runDir, os.Getuid())[:16])}
}

func (s *scratch) holds(path string) bool { return strings.HasPrefix(path, s.dir+"/") }

func (s *scratch) enter() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.left {
		return fs.ErrClosed
	}
	if s.lock != nil {
		return nil
	}
	_ = os.MkdirAll(filepath.Dir(s.dir), 0o777) // the next call gives the same cause
	err := os.Mkdir(s.dir, 0o700)
	if err == nil || errors.Is(err, fs.ErrExist) {
		s.lock, err = s.open()
	}
	if err != nil {
		return fmt.Errorf("%w; choose another folder with --scratch", files.CannotWrite(s.dir, err))
	}
	_ = syscall.Flock(int(s.lock.Fd()), syscall.LOCK_SH) // without locks the first to leave removes it
	return nil
}

// open refuses a folder that another user has put under our name.
func (s *scratch) open() (*os.File, error) {
	dir, err := os.OpenFile(s.dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if info, err := dir.Stat(); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		dir.Close()
		return nil, fmt.Errorf("%s: belongs to another user", s.dir)
	}
	return dir, nil
}

func (s *scratch) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.left = true
	if s.lock == nil {
		if s.lock, _ = s.open(); s.lock == nil { // a killed run may have left it
			return
		}
	}
	defer s.lock.Close()
	_ = syscall.Flock(int(s.lock.Fd()), syscall.LOCK_UN)
	if !errors.Is(syscall.Flock(int(s.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		os.RemoveAll(s.dir)
	}
}
