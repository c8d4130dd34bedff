package command

import (
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The parent-death signal reaches only a direct child, so SIGKILL would leave a shell's children
// running. The reaper is a shell that sleeps on a pipe until this process is gone, and then kills
// the process groups that are listed in a file which the two share, and all that bear its mark.
const reaperScript = `read -r _; read -r groups <&3
for group in $groups; do kill -s KILL -- "-$group"; done
[ -z "$groups" ] || for file in $(grep -lsz "^$1" /proc/[0-9]*/environ); do file=${file%/*}; kill -s KILL "${file#/proc/}"; done`

const placeWidth = 8 // process numbers have at most seven digits

var reaper reaperList

type reaperList struct {
	mu      sync.Mutex
	started bool
	pid     int
	file    int
	places  int
	free    []place
}

// A place is the position of one group in the list.
type place int

func (r *reaperList) reserve() (place, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.started {
		if err := r.start(); err != nil {
			return 0, fmt.Errorf("cannot start %s: %w", shell, err)
		}
		r.started = true
	}
	if last := len(r.free) - 1; last >= 0 {
		p := r.free[last]
		r.free = r.free[:last]
		return p, nil
	}
	r.places++
	p := place(r.places - 1)
	p.write("")
	return p, nil
}

func (r *reaperList) start() (err error) {
	if r.file, err = unix.MemfdCreate("terasweep-groups", unix.MFD_CLOEXEC); err != nil {
		return err
	}
	var lifeline [2]int // the end for writing stays open for as long as this process lives
	if err := unix.Pipe2(lifeline[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	defer unix.Close(lifeline[0])
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, only a command's own group ends with it
	r.pid, err = syscall.ForkExec(shell, []string{"terasweep-reaper", "-c", reaperScript, "reaper", markPrefix}, &syscall.ProcAttr{
		Dir:   "/",
		Env:   []string{"PATH=/usr/bin:/bin"},
		Files: []uintptr{uintptr(lifeline[0]), null.Fd(), null.Fd(), uintptr(r.file)},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	return err
}

// watch lists a group, or none if that is 0.
func (p place) watch(group int) {
	if group == 0 {
		p.write("")
	} else {
		p.write(fmt.Sprint(group))
	}
}

func (p place) release() {
	reaper.mu.Lock()
	defer reaper.mu.Unlock()
	reaper.free = append(reaper.free, p)
}

func (p place) write(text string) {
	// The file is in memory, and without this entry the parent-death signal still holds.
	_, _ = unix.Pwrite(reaper.file, fmt.Appendf(nil, "%*s", placeWidth, text), int64(p)*placeWidth)
}
