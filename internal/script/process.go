package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process is one program of a pipeline. Nil streams are /dev/null.
type process struct {
	path, dir      string
	args, env      []string
	setup          string // umask and ulimit commands
	stdin          *os.File
	stdout, stderr io.Writer // or toPipe
	piped          bool      // it reads what the one before it writes
	missing        string    // if set, the shell's complaint in place of the program
}

type pipeMarker struct{ io.Writer }

// toPipe stands for the next program's input.
var toPipe io.Writer = pipeMarker{}

// runPipeline returns each program's status as a shell would. Its error is the context's.
func runPipeline(ctx context.Context, processes []process) ([]int, error) {
	statuses := make([]int, len(processes))
	var others sync.WaitGroup
	var before *os.File
	for i, p := range processes {
		if p.piped {
			p.stdin = before
		}
		ends := []*os.File{before}
		if i == len(processes)-1 {
			statuses[i] = p.run(ctx, ends)
			break
		}
		next, end, err := os.Pipe()
		if err != nil {
			return statuses, err
		}
		for _, w := range []*io.Writer{&p.stdout, &p.stderr} {
			if *w == toPipe {
				*w = end
			}
		}
		others.Go(func() { statuses[i] = p.run(ctx, append(ends, end)) })
		before = next
	}
	others.Wait()
	if status := statuses[len(statuses)-1]; status == 128+int(syscall.SIGINT) || status == 128+int(syscall.SIGTERM) {
		select { // the same signal may be on its way to this process
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return statuses, context.Cause(ctx)
}

// run runs the program, and closes this process's ends of its pipes.
func (p process) run(ctx context.Context, ends []*os.File) int {
	const notExecutable, notFound = 126, 127
	closeEnds := func() {
		for _, end := range ends {
			end.Close()
		}
	}
	defer closeEnds()
	complain := func(status int, text string) int {
		if p.stderr != nil {
			fmt.Fprintln(p.stderr, text)
		}
		return status
	}
	if p.missing != "" {
		return complain(notFound, p.missing)
	}
	cmd := p.command(ctx, p.setup != "")
	err := cmd.Start()
	if errors.Is(err, syscall.ENOEXEC) { // a script without #!
		cmd = p.command(ctx, true)
		err = cmd.Start()
	}
	if err != nil {
		return complain(notExecutable, fmt.Sprintf("%s: %v", p.args[0], errors.Unwrap(err)))
	}
	closeEnds()
	_ = cmd.Wait() // the state says how it ended
	status := cmd.ProcessState.Sys().(syscall.WaitStatus)
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// command does without package command, since a script's programs write straight to pipes and files,
// read the terminal, and may leave others running.
func (p process) command(ctx context.Context, throughBash bool) *exec.Cmd {
	if throughBash {
		p.path, p.args = "/bin/bash", append([]string{"bash", "-c", p.setup + `exec "$@"`, "bash"}, p.args...)
	}
	cmd := exec.CommandContext(ctx, p.path)
	cmd.Args, cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = p.args, p.dir, p.env, p.stdout, p.stderr
	if p.stdin != nil {
		cmd.Stdin = p.stdin
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	return cmd
}

// memoryFile returns text as a file, whose position tells how much a program has read.
func memoryFile(text string) (*os.File, error) {
	descriptor, err := unix.MemfdCreate("input", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := os.NewFile(uintptr(descriptor), "input")
	if _, err := f.WriteAt([]byte(text), 0); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// A cappedBuffer takes writes from several programs, and refuses them past its limit.
type cappedBuffer struct {
	mu         sync.Mutex
	text       strings.Builder
	limit      int
	overflowed bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.overflowed = b.overflowed || b.text.Len()+len(p) > b.limit; b.overflowed {
		return 0, syscall.EFBIG
	}
	return b.text.Write(p)
}

func (b *cappedBuffer) String() string { return b.text.String() }
