package command

import (
	"bytes"
	"io"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// capture is the pipes for a child's stdout and stderr.
type capture struct {
	writers   [2]io.Writer
	pipes     [2]unix.PollFd // a descriptor is -1 once it is closed, which poll ignores
	childEnds [2]int

	err         error // the first of a writer
	sawFullDisk bool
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

// names returns the pipes' names in /proc.
func (c *capture) names() (names []string) {
	for _, pipe := range c.pipes {
		var stat unix.Stat_t
		if unix.Fstat(int(pipe.Fd), &stat) == nil {
			names = append(names, "pipe:["+strconv.FormatUint(stat.Ino, 10)+"]")
		}
	}
	return names
}

func (c *capture) isOpen() bool { return c.pipes[0].Fd >= 0 || c.pipes[1].Fd >= 0 }

// copy passes on what arrives within the limit, and reports whether more may come.
func (c *capture) copy(limit time.Duration) bool {
	if c.isOpen() {
		c.copyReady(limit)
	}
	return c.isOpen()
}

// drain passes on what is left in the pipes once their writers are dead.
func (c *capture) drain() {
	const most = 32 // a writer that could not be killed might go on for ever
	for i := 0; i < most && c.isOpen() && c.copyReady(0); i++ {
	}
}

func (c *capture) copyReady(limit time.Duration) bool {
	ready, err := unix.Poll(c.pipes[:], int(limit.Milliseconds()))
	if err != nil {
		return true // interrupted
	}
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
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
			continue
		}
		c.sawFullDisk = c.sawFullDisk || i == 1 && mentionsFullDisk(buffer[:n])
		if c.writers[i] != nil && c.err == nil {
			_, c.err = c.writers[i].Write(buffer[:n])
		}
	}
	return ready > 0
}

// mentionsFullDisk finds what the C library says for ENOSPC and EDQUOT. The disk itself may no longer
// show it, since many programs remove what they could not finish.
func mentionsFullDisk(text []byte) bool {
	return bytes.Contains(text, []byte("o space left on device")) || bytes.Contains(text, []byte("isk quota exceeded"))
}
