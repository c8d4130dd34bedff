// Package isolate runs work that calls the HDF4 and netCDF libraries in child processes.
// A file that crashes a library then fails one call and not the job, and since each child has
// its own copy of the libraries, which are not thread-safe, calls can run side by side.
package isolate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/ranks/rusage"
	"github.com/terasweep/terasweep/internal/user/command"
)

// A FileError blames one input file.
type FileError struct{ Path, Cause string }

func (e *FileError) Error() string { return e.Path + ": " + e.Cause }

// A message goes from child to parent: any number that name the file being read, then one that is Final.
type message struct {
	Reading string
	Final   bool
	Result  []byte
	Error   string
	Errno   syscall.Errno
	CPU     time.Duration // that the child has used since it started
}

// A Pool starts children as they are needed, and keeps them for later calls. It is safe for concurrent use.
type Pool struct {
	Args []string // make this program call [Serve]

	mu   sync.Mutex
	idle []*child
}

// Call has a child handle a request. An error that the handler returns while it reads a file is a [FileError].
func (p *Pool) Call(ctx context.Context, request []byte) ([]byte, error) {
	c, err := p.take()
	if err != nil {
		return nil, fmt.Errorf("cannot start a reader: %w", err)
	}
	forget := context.AfterFunc(ctx, func() { _ = c.cmd.Process.Kill() })
	result, err := c.call(ctx, request)
	if !forget() || err != nil { // a bad file may have damaged the library's heap
		c.stop()
		return result, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, c)
	return result, nil
}

// Close ends the idle children.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.stop()
	}
	p.idle = nil
}

// take prefers the child that worked last, which may still hold the files that are wanted.
func (p *Pool) take() (*child, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.idle); n > 0 {
		c := p.idle[n-1]
		p.idle = p.idle[:n-1]
		return c, nil
	}
	return start(p.Args)
}

type child struct {
	cmd      *exec.Cmd
	requests *gob.Encoder
	replies  *gob.Decoder
	pipe     io.Closer
	stderr   head
	cpu      time.Duration // reported so far
}

func start(args []string) (*child, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The libraries may print, so replies have a pipe of their own.
	replies, childEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childEnd.Close()
	c := &child{cmd: exec.Command(program, args...), replies: gob.NewDecoder(replies), pipe: replies}
	c.cmd.Env, c.cmd.ExtraFiles, c.cmd.Stderr = command.Environment("GOMAXPROCS=2"), []*os.File{childEnd}, &c.stderr
	requests, err := c.cmd.StdinPipe()
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		replies.Close()
		return nil, err
	}
	c.requests = gob.NewEncoder(requests)
	return c, nil
}

func (c *child) call(ctx context.Context, request []byte) ([]byte, error) {
	reading, err := "", c.requests.Encode(request)
	for err == nil {
		var m message
		if err = c.replies.Decode(&m); m.Final {
			c.reportCPU(m.CPU)
		}
		switch {
		case err != nil:
		case !m.Final:
			reading = m.Reading
		case m.Error == "":
			return m.Result, nil
		case reading != "":
			return nil, &FileError{reading, m.Error}
		case m.Errno != 0: // so that a full disk is known for what it is
			return nil, fmt.Errorf("%s%w", strings.TrimSuffix(m.Error, m.Errno.Error()), m.Errno)
		default:
			return nil, errors.New(m.Error)
		}
	}
	c.stop()
	cause := context.Cause(ctx)
	if cause == nil {
		line, _, _ := bytes.Cut(bytes.TrimSpace(c.stderr), []byte("\n"))
		cause = fmt.Errorf("the reader crashed (%s)", cmp.Or(string(line), c.cmd.ProcessState.String()))
	}
	if reading != "" {
		return nil, fmt.Errorf("%s: %w; if the file is damaged, fetch it again", reading, cause)
	}
	return nil, cause
}

// reportCPU lets the run's report count a child that outlives a phase.
func (c *child) reportCPU(total time.Duration) {
	rusage.ReportChildCPU(total - c.cpu)
	c.cpu = total
}

func (c *child) stop() {
	_ = c.cmd.Process.Kill() // either fails only if it has been done
	_ = c.cmd.Wait()
	c.reportCPU(0) // the kernel counts it now
	c.pipe.Close()
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 512-len(*h))]...)
	return len(p), nil
}
