// Package rusage says how much CPU time and memory this process has used.
package rusage

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// OwnCPU leaves out the process's children.
func OwnCPU() time.Duration { return cpuOf(syscall.RUSAGE_SELF) }

// ChildrenCPU covers those that have ended and been waited for, and what others have reported.
func ChildrenCPU() time.Duration {
	return cpuOf(syscall.RUSAGE_CHILDREN) + time.Duration(reported.Load())
}

var reported atomic.Int64

// ReportChildCPU counts the time of a child that is still running. Take it back once the child has been waited for.
func ReportChildCPU(used time.Duration) { reported.Add(int64(used)) }

func cpuOf(who int) time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(who, &used) // fails only for a bad argument
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// TimeOf runs work and returns the CPU time that it took, without that of other goroutines.
func TimeOf(work func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var before, after unix.Timespec // both stay 0 where there is no such clock
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before)
	work()
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after)
	return time.Duration(after.Nano() - before.Nano())
}

// PeakBytes is the most memory that has been resident, or 0 where there is no /proc. The figure of
// getrusage would start from that of the parent, such as a large Python process.
func PeakBytes() int64 {
	status, _ := os.ReadFile("/proc/self/status")
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, _ = fmt.Sscan(field, &kibibytes)
	return kibibytes << 10
}
