package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
)

// entryBytes is what a name counts for, so that empty files cannot fill a disk.
const entryBytes = 4096

var errLimit = errors.New("the script was stopped at this server's limit")

// Supervise runs the job in a folder within the limits, and records how it ended.
func (s *Server) Supervise(ctx context.Context, dir string) error {
	const lock = 3
	syscall.CloseOnExec(lock)
	j := job(dir)
	err := s.runJob(ctx, j)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var end ending
	if exited, ok := errors.AsType[*exec.ExitError](err); ok && exited.Exited() {
		end.Status = exited.ExitCode()
	} else if err != nil {
		if errors.Is(err, errLimit) { // nothing is kept, so that the next job has room
			err = errors.Join(err, removeAll(j.path("work")), os.Mkdir(j.path("work"), 0o777), os.Truncate(j.path(stdoutEntry), 0), os.Truncate(j.path(stderrEntry), 0))
		}
		end.Status, end.Cause = exit.Failed, err.Error()
	}
	return errors.Join(removeAll(j.path("scratch")), j.write(endingEntry, end))
}

func (s *Server) runJob(ctx context.Context, j job) error {
	var r request
	self, err := os.Executable()
	if err = errors.Join(err, j.read(requestEntry, &r)); err != nil {
		return err
	}
	args := []string{self, "script", "--threads", strconv.Itoa(s.Threads), "--dry-run=" + strconv.FormatBool(r.DryRun)}
	if s.Restricted {
		sandbox, err := s.sandbox(ctx, j)
		if err != nil {
			return err
		}
		args = append(append(sandbox, args...), "--sandboxed")
	}
	args = append(append(args, "--", "../script/"+r.Name), r.Args...)

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if s.Time > 0 {
		defer time.AfterFunc(s.Time, func() { stop(fmt.Errorf("%w of %v", errLimit, s.Time)) }).Stop()
	}
	checkSpace := func() {
		if s.Space > 0 && spaceIn(s.Work) > s.Space {
			stop(fmt.Errorf("%w of %s of files", errLimit, say.Bytes(s.Space)))
		}
	}
	if s.Space > 0 {
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(s.Space), Max: uint64(s.Space)}); err != nil {
			return err
		}
		go func() {
			for ctx.Err() == nil {
				began := time.Now()
				checkSpace()
				time.Sleep(max(200*time.Millisecond, 10*time.Since(began)))
			}
		}()
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = j.path("work"), os.Stdout, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	err = cmd.Run()
	if checkSpace(); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// spaceIn adds up the files under dir. A folder that cannot be read might hold any amount.
func spaceIn(dir string) (bytes int64) {
	counted := map[uint64]bool{}
	err := filepath.WalkDir(dir, func(_ string, e fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) {
			return err
		} else if err != nil {
			return nil // it has just been removed
		}
		bytes += entryBytes
		if info, err := e.Info(); err == nil {
			if stat := info.Sys().(*syscall.Stat_t); !counted[stat.Ino] {
				counted[stat.Ino], bytes = true, bytes+info.Size()
			}
		}
		return nil
	})
	if err != nil {
		return math.MaxInt64 / 2
	}
	return bytes
}

// removeAll also removes folders that a script has closed to its own user.
func removeAll(dir string) error {
	if root, err := os.OpenRoot(dir); err == nil {
		defer root.Close()
		_ = fs.WalkDir(root.FS(), ".", func(name string, e fs.DirEntry, err error) error {
			if err == nil && e.IsDir() {
				_ = root.Chmod(name, 0o700) // RemoveAll reports what is left
			}
			return nil
		})
	}
	return os.RemoveAll(dir)
}
