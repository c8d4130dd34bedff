// Package sandbox runs a stranger's command under bubblewrap, with a few folders, no network, and
// limits on its time, memory, processes and files. It needs no privileges.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Self is where a sandbox has this program.
const Self = "/job/bin/terasweep"

// System is what a sandbox without a list of programs sees of the machine.
var System = strings.Fields("/usr /bin /sbin /lib /lib64 /etc/alternatives")

// networkFiles are what it takes to find a server and check its certificate.
var networkFiles = strings.Fields("/etc/resolv.conf /etc/hosts /etc/nsswitch.conf /etc/ssl/certs /etc/pki/tls/certs /etc/pki/ca-trust")

// A Mount shows a file or folder under another path.
type Mount struct {
	From, To string
	Writable bool
}

// A Box is all that a command can reach.
type Box struct {
	// Programs, if not nil, are shown with their libraries in place of System, and there is no /proc.
	Programs []string
	Mounts   []Mount
	Dir      string   // the working folder, inside
	Env      []string // the whole environment
	Network  bool     // only for a command that runs nothing of a user's
	Limits
}

// Start starts args with the given streams, which may be nil. The kernel then limits each process; [Box.Run]
// also limits their sum.
func (b Box) Start(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, args ...string) (*exec.Cmd, error) {
	options, err := b.options(ctx)
	if err != nil {
		return nil, err
	}
	calls, err := openFilter()
	if err != nil {
		return nil, err
	}
	defer calls.Close()
	cmd := exec.CommandContext(ctx, "bwrap", slices.Concat([]string{"--seccomp", "3"}, options, b.prlimit(), args)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	cmd.ExtraFiles = []*os.File{calls}
	cmd.Env = append([]string{}, b.Env...) // nil would pass on this process's own
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return killInside(cmd.Process) }
	cmd.WaitDelay = 5 * time.Second
	return cmd, cmd.Start()
}

// options are bwrap's.
func (b Box) options(ctx context.Context) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	line := strings.Fields("--unshare-all --die-with-parent --new-session --cap-drop ALL --hostname sandbox")
	shown := []string{"/etc/ld.so.cache"}
	if b.Programs == nil {
		shown = append(shown, System...)
		line = append(line, "--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev")
	} else {
		programs, err := showPrograms(ctx, self, b.Programs)
		if err != nil {
			return nil, err
		}
		shown = append(shown, "/usr/share/xml/udunits", "/usr/share/udunits")
		line = slices.Concat(line, programs, []string{"--dev-bind", os.DevNull, os.DevNull})
	}
	if b.Network {
		shown = append(shown, networkFiles...)
		line = append(line, "--share-net")
	}
	for _, path := range shown {
		line = append(line, "--ro-bind-try", path, path)
	}
	line = append(line, "--ro-bind", self, Self)
	for _, m := range b.Mounts {
		option := "--ro-bind"
		if m.Writable {
			option = "--bind"
		}
		line = append(line, option, m.From, m.To)
	}
	return append(line, "--chdir", cmp.Or(b.Dir, "/"), "--remount-ro", "/", "--"), nil
}

// killInside kills the sandbox's first process, so that bwrap ends only once all the others have.
func killInside(bwrap *os.Process) error {
	inside := process(bwrap.Pid).children()
	if len(inside) == 0 {
		return bwrap.Kill()
	}
	return syscall.Kill(int(inside[0]), syscall.SIGKILL)
}

var library = regexp.MustCompile(`(?m)(/\S+) \(0x[0-9a-f]+\)$`)

// showPrograms returns bwrap's options that put programs in /bin, with the libraries that they and self need.
func showPrograms(ctx context.Context, self string, names []string) (options []string, err error) {
	var paths []string
	for _, name := range append(slices.Clone(names), "prlimit") {
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			return nil, fmt.Errorf("the sandbox needs %s: %w", name, err)
		}
		paths = append(paths, path)
		if path != "/bin/"+name {
			options = append(options, "--symlink", path, "/bin/"+name)
		}
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	listing, err := exec.CommandContext(ctx, "ldd", append([]string{self}, paths...)...).Output()
	if err != nil {
		return nil, fmt.Errorf("cannot list the programs' libraries with ldd: %w", err)
	}
	for _, match := range library.FindAllStringSubmatch(string(listing), -1) {
		paths = append(paths, match[1])
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		options = append(options, "--ro-bind", path, path)
	}
	return options, nil
}

// Check makes sure that a command succeeds in the sandbox. Its error wants a subject, as in "the portal ".
func (b Box) Check(ctx context.Context, args ...string) error {
	if _, err := exec.LookPath("bwrap"); err != nil {
		return errors.New("needs bubblewrap, and bwrap is not on the PATH; nothing runs without it")
	}
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return errors.New("needs a kernel with CONFIG_PROC_CHILDREN, to measure a job's processes; nothing runs without it")
	}
	var output bytes.Buffer
	cmd, err := b.Start(ctx, nil, &output, &output, args...)
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		return fmt.Errorf("cannot start its sandbox, and nothing runs without it: %s", cmp.Or(strings.TrimSpace(output.String()), err.Error()))
	}
	return nil
}
