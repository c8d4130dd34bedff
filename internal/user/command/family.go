package command

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/files"
)

// markName is the variable that tells a task's processes, wherever they have moved. Its value is
// a random number for this process, a dot and the task's number.
const markName = "TERASWEEP_TASK"

var markPrefix = fmt.Sprintf("%s=%x.", markName, rand.Uint64())

var (
	families atomic.Int64
	// leaders are the commands that run now. The lock is held for reading from a fork until it is listed.
	leaders struct {
		forking sync.RWMutex
		sync.Map
	}
)

// A family is a command and all its descendants. This process is a subreaper, so those whose parent
// has ended become its own children, and can be found without a search of the whole machine.
type family struct {
	leader int // also the group's number, which cannot be reused until the leader is reaped
	mark   string
	pipes  []string // its stdout and stderr, as /proc names them
	output func() string

	mu       sync.Mutex
	finished bool
}

func newFamily(output string) *family {
	return &family{mark: markPrefix + strconv.FormatInt(families.Add(1), 10), output: sync.OnceValue(func() string {
		if output == "" {
			return ""
		}
		return files.Resolved(output) // as /proc shows it
	})}
}

// A process is a directory of /proc. One that has gone has no children, files or state.
type process int

func (p process) read(name string) []byte {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p, name))
	return content
}

func (p process) childrenOf(thread string) (children []process) {
	for field := range bytes.FieldsSeq(p.read("task/" + thread + "/children")) {
		pid, _ := strconv.Atoi(string(field))
		children = append(children, process(pid))
	}
	return children
}

func (p process) withDescendants() []process {
	all := []process{p}
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", p))
	for _, thread := range threads {
		for _, child := range p.childrenOf(thread.Name()) {
			all = append(all, child.withDescendants()...)
		}
	}
	return all
}

func (p process) stat() (name, state string, group int) {
	stat := p.read("stat")
	start, end := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	if start < 0 || end < start {
		return "", "", 0
	}
	var parent int
	_, _ = fmt.Sscan(string(stat[end+1:]), &state, &parent, &group)
	return string(stat[start+1 : end]), state, group
}

type openFile struct {
	name     string
	number   string
	writable bool
}

func (p process) files() (files []openFile) {
	dir := fmt.Sprintf("/proc/%d/fd/", p)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name, _ := os.Readlink(dir + entry.Name())
		if link, err := entry.Info(); err == nil {
			files = append(files, openFile{name, entry.Name(), link.Mode()&0o200 != 0})
		}
	}
	return files
}

// orphans returns the children of this process that it did not start, and reaps those that have ended.
func orphans() (living []process) {
	self := process(os.Getpid())
	isStarted := func(p process) bool {
		_, leads := leaders.Load(int(p))
		return leads || int(p) == reaper.pid
	}
	// The kernel hands orphans to the first thread.
	children := slices.DeleteFunc(self.childrenOf(strconv.Itoa(int(self))), isStarted)
	if len(children) == 0 {
		return nil
	}
	leaders.forking.Lock()
	defer leaders.forking.Unlock()
	for _, child := range slices.DeleteFunc(children, isStarted) {
		_, state, group := child.stat()
		if state == "" || group == syscall.Getpgrp() { // os/exec's
			continue
		}
		if reaped, _ := syscall.Wait4(int(child), nil, syscall.WNOHANG, nil); reaped <= 0 {
			living = append(living, child)
		}
	}
	return living
}

// strays returns the family's processes that have lost their parent, with their descendants.
func (f *family) strays() (all []process) {
	for _, orphan := range orphans() {
		if tree := orphan.withDescendants(); slices.ContainsFunc(tree, f.has) {
			all = append(all, tree...)
		}
	}
	return all
}

func (f *family) has(p process) bool {
	_, _, group := p.stat()
	if group == f.leader || bytes.Contains(p.read("environ"), []byte(f.mark+"\x00")) {
		return true
	}
	// One that has cleared its environment is known by its files, or by there being no other command.
	others := false
	for leader := range leaders.Range {
		others = others || leader != f.leader
	}
	return !others || slices.ContainsFunc(p.files(), func(o openFile) bool { return f.isOutput(o) || slices.Contains(f.pipes, o.name) })
}

func (f *family) isOutput(o openFile) bool {
	return o.writable && f.output() != "" && strings.HasPrefix(o.name, f.output()+"/")
}

// isWorking reports whether one of the processes has the output open, or is working off an input that
// has ended, as the reader in tee >(sort) does.
func (f *family) isWorking(processes []process) bool {
	var inputs, fed []string
	for _, p := range processes {
		for _, o := range p.files() {
			switch {
			case f.isOutput(o):
				return true
			case !strings.HasPrefix(o.name, "pipe:"):
			case o.writable:
				fed = append(fed, o.name)
			case o.number == "0":
				inputs = append(inputs, o.name)
			}
		}
	}
	return slices.ContainsFunc(inputs, func(pipe string) bool { return !slices.Contains(fed, pipe) })
}

func (f *family) signal(signal syscall.Signal) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.finished {
		return
	}
	members := append(process(f.leader).withDescendants(), f.strays()...)
	_ = syscall.Kill(-f.leader, signal) // fails only if the group has gone
	for _, p := range members {
		if _, _, group := p.stat(); group != f.leader {
			_ = syscall.Kill(int(p), signal)
		}
	}
}

func (f *family) terminate() {
	f.signal(syscall.SIGTERM)
	time.AfterFunc(killDelay, func() { f.signal(syscall.SIGKILL) })
}

// finish kills what is left once the leader has exited, and returns the names of those programs.
func (f *family) finish(left []process) (killed []string) {
	// A process in an uninterruptible wait dies later, and one of another user not at all.
	deadline := time.Now().Add(killDelay)
	for _, p := range left {
		if name, state, _ := p.stat(); state != "" && state != "Z" {
			killed = append(killed, name)
		}
	}
	for len(left) > 0 && time.Now().Before(deadline) {
		f.signal(syscall.SIGKILL)
		time.Sleep(time.Millisecond)
		left = f.strays()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = syscall.Kill(-f.leader, syscall.SIGKILL) // for a kernel that does not list children
	f.finished = true
	return killed
}

// leaderExited waits, unless options says not to, and leaves the child to be reaped.
func (f *family) leaderExited(options int) (exited, succeeded bool) {
	// This is siginfo_t as waitid fills it in.
	var info struct {
		Signal, Errno, Code, _ int32
		Process, User, Status  int32
		_                      [100]byte
	}
	for {
		err := unix.Waitid(unix.P_PID, f.leader, (*unix.Siginfo)(unsafe.Pointer(&info)), unix.WEXITED|unix.WNOWAIT|options, nil)
		if !errors.Is(err, unix.EINTR) {
			return err != nil || info.Signal != 0, err == nil && info.Signal != 0 && info.Status == 0
		}
	}
}

func (f *family) reap() (Usage, error) {
	var status syscall.WaitStatus
	var used syscall.Rusage
	_, err := syscall.Wait4(f.leader, &status, syscall.WNOHANG, &used)
	leaders.Delete(f.leader)
	if err != nil {
		return Usage{}, os.NewSyscallError("wait4", err)
	}
	usage := Usage{CPU: time.Duration(used.Utime.Nano() + used.Stime.Nano()), PeakBytes: used.Maxrss << 10}
	switch {
	case status.Signaled():
		return usage, &ExitError{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	case status.ExitStatus() != 0:
		return usage, &ExitError{Code: status.ExitStatus()}
	}
	return usage, nil
}
