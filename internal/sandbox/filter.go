package sandbox

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// refusedCalls would hold memory that no process shows, as a tmpfs in a namespace of the command's own does,
// or reach the account's keys.
var refusedCalls = []uint32{
	unix.SYS_MOUNT, unix.SYS_FSOPEN, unix.SYS_SHMGET, unix.SYS_MSGGET, unix.SYS_SEMGET, unix.SYS_IO_URING_SETUP,
	unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_KEYCTL,
}

var auditArchs = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "ppc64le": unix.AUDIT_ARCH_PPC64LE}

// filter is a seccomp program that makes refusedCalls fail, and all calls of another ABI, which has other numbers.
func filter(arch uint32) []unix.SockFilter {
	const (
		load, ret             = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_RET | unix.BPF_K
		ifEqual, ifAtLeast    = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		numberField, abiField = 0, 4 // of struct seccomp_data
		firstOfX32            = 0x40000000
	)
	refuse := unix.SockFilter{Code: ret, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	program := []unix.SockFilter{
		{Code: load, K: abiField}, {Code: ifEqual, K: arch, Jt: 1}, refuse,
		{Code: load, K: numberField}, {Code: ifAtLeast, K: firstOfX32, Jf: 1}, refuse,
	}
	for _, call := range refusedCalls {
		program = append(program, unix.SockFilter{Code: ifEqual, K: call, Jf: 1}, refuse)
	}
	return append(program, unix.SockFilter{Code: ret, K: unix.SECCOMP_RET_ALLOW})
}

// openFilter returns a pipe that holds the program, for bwrap to read.
func openFilter() (*os.File, error) {
	arch, known := auditArchs[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("the sandbox knows no system calls of %s", runtime.GOARCH)
	}
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return out, binary.Write(in, binary.NativeEndian, filter(arch))
}
