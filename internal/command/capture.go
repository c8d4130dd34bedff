package command

import (
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// capture is the pipes for a child's stdout and stderr.
type capture struct {
	writers   [2]io.Writer
	pipes     [2]unix.PollFd // a descriptor is -1 once it is closed, which poll ignores
	childEnds [2]int
}

func newCapture(stdout, stderr io.Writer) (*capture, error) {
	c := &capture{writers: [2]io.Writer{stdout, stderr}, pipes: [2]unix.PollFd{{Fd: -1}, {Fd: -1}}, childEnds: [2]int{-1, -1}}
	for i := range c.pipes {
		var ends [2]int
		if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
			c.closeChildEnds()
			c.close()
			return nil, os.NewSyscallError("pipe", err)
		}
		c.pipes[i], c.childEnds[i] = unix.PollFd{Fd: int32(ends[0]), Events: unix.POLLIN}, ends[1]
	}
	return c, nil
}

func (c *capture) closeChildEnds() {
	for _, end := range c.childEnds {
		if end >= 0 {
			unix.Close(end)
		}
	}
}

func (c *capture) close() {
	for i := range c.pipes {
		c.closePipe(i)
	}
}

func (c *capture) closePipe(i int) {
	if c.pipes[i].Fd >= 0 {
		unix.Close(int(c.pipes[i].Fd))
		c.pipes[i].Fd = -1
	}
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// copyUntil copies until both pipes are closed or, since a process left in the background may
// hold them open, until shortly after the child has exited.
func (c *capture) copyUntil(exited func(options int) bool) (err error) {
	const checkMilliseconds, readsAfterExit = 250, 32
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	for late := 0; late < readsAfterExit; {
		ready, pollErr := unix.Poll(c.pipes[:], checkMilliseconds)
		if pollErr != nil {
			continue // interrupted
		}
		for i, pipe := range c.pipes {
			if pipe.Revents == 0 {
				continue
			}
			n := 0
			if pipe.Revents&unix.POLLIN != 0 {
				n, _ = unix.Read(int(pipe.Fd), buffer[:])
			}
			if n <= 0 {
				c.closePipe(i)
			} else if c.writers[i] != nil && err == nil {
				_, err = c.writers[i].Write(buffer[:n])
			}
		}
		if c.pipes[0].Fd < 0 && c.pipes[1].Fd < 0 || ready == 0 && late > 0 {
			break
		}
		if exited(unix.WNOHANG) {
			late++
		}
	}
	return err
}
