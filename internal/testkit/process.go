package testkit

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// hangLimit is far above any test's time, and only turns a hang into a failure.
const hangLimit = 20 * time.Minute

// A Process is a command that runs beside the test, which ends it if it is still there.
type Process struct {
	cmd            *exec.Cmd
	stdout, stderr sharedText
	ended          chan struct{}
}

type sharedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *sharedText) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *sharedText) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// Start starts cmd and collects its output.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	watchdog := time.AfterFunc(hangLimit, func() { p.Signal(syscall.SIGQUIT) })
	go func() {
		_ = cmd.Wait() // Result has the status
		watchdog.Stop()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.Signal(syscall.SIGTERM)
		p.Signal(syscall.SIGCONT) // in case the test stopped it
		<-p.ended
	})
	return p
}

// Signal signals the command, unless it has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Ended reports whether the command has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Await returns once condition holds, and fails the test if the command ends before that.
func (p *Process) Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	Await(t, what, func() bool {
		ended, met := p.Ended(), condition()
		if ended && !met {
			t.Fatalf("while waiting until %s: %+v", what, p.Wait())
		}
		return met
	})
}

// Stdout is what the command has written there so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Stderr is what the command has written there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Wait returns once the command has ended. Its status is -1 if a signal ended it.
func (p *Process) Wait() Result {
	<-p.ended
	return Result{p.cmd.Args, p.Stdout(), p.Stderr(), p.cmd.ProcessState.ExitCode()}
}

// Ranks returns the process numbers of program: the command itself, or those that it launched.
func (p *Process) Ranks(program string) []int {
	if p.Ended() {
		return nil
	}
	wanted, _ := os.Stat(program) // nothing is the same file as nil
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			_, parent := stateOf(pid)
			children[parent] = append(children[parent], pid)
		}
	}
	var ranks []int
	for family := []int{p.cmd.Process.Pid}; len(family) > 0; family = family[1:] {
		if running, _ := os.Stat(filepath.Join("/proc", strconv.Itoa(family[0]), "exe")); os.SameFile(running, wanted) {
			ranks = append(ranks, family[0])
		} else {
			family = append(family, children[family[0]]...)
		}
	}
	return ranks
}

// Alive reports whether a process exists and is not a zombie.
func Alive(pid int) bool {
	state, _ := stateOf(pid)
	return state != "" && state != "Z"
}

func stateOf(pid int) (state string, parent int) {
	stat, _ := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "stat")) // one that has gone has no state
	_, _ = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent)
	return state, parent
}
