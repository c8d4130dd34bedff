package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/script/shell"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/jobs"
)

// A host is the world as the script sees it. Only the interpreter's goroutine uses it.
type host struct {
	Options
	ctx    context.Context
	script *shell.Script
	text   string
	shell  shell.Options

	queue         *jobs.Queue
	state         *state
	scratch, held string // where versions are kept: on each node, and beside the results
	slots         int
	plan          *plan // in a dry run, which has no queue

	calls, replayTo int // the calls up to replayTo have had their effect
	answers         []answer
	answered, saved int // how many the script has had, and the journal
	inOrderAt       int // the call whose task failed

	sinks    map[shell.Sink]*sink
	nextSink shell.Sink
	direct   map[shell.Sink]*os.File // devices, and files that have lost their names

	stretch
	environment environment
	lines       map[int]*lineRecord
	tally       Tally
	lastPump    time.Time
	lastSave    time.Time
	acted       bool // something has been committed
	halted      bool // this pass is over, though the shell may still close its sinks
	broken      bool // the host itself has failed
}

// An answer is what a call returned.
type answer struct {
	Call     int
	Statuses []int
	Number   int64
	Text     string
	Names    []string
	Info     *shell.Info
	Captured map[shell.Sink]string
	Errno    syscall.Errno
}

// A sink is an open file, or else a capture.
type sink struct {
	path     string
	captured strings.Builder
}

var errReplay = errors.New("replay the script")

func (h *host) stateDir() string { return filepath.Join(h.shell.Dir, status.StateDir) }

// must ends this pass over the script on an error.
func (h *host) must(err error) {
	if err != nil {
		h.halted, h.broken = true, !errors.Is(err, errReplay)
		shell.Halt(err)
	}
}

// live counts a call, and reports whether it has yet to have its effect.
func (h *host) live() bool {
	if h.calls++; h.calls <= h.replayTo {
		return false
	}
	if h.calls != h.inOrderAt {
		h.must(h.keepUp())
	}
	return true
}

// ask returns the answer that a call had before, or else works it out.
func (h *host) ask(work func() answer) answer {
	if h.live() {
		a := work()
		a.Call = h.calls
		h.answers = append(h.answers, a)
	} else if h.answered == len(h.answers) || h.answers[h.answered].Call != h.calls {
		h.must(fmt.Errorf("%s takes another path than in the run that was stopped; pass --restart", h.File))
	}
	h.answered++
	return h.answers[h.answered-1]
}

func (h *host) Run(pipeline []shell.Command) ([]int, int) {
	a := h.ask(func() answer { return h.run(pipeline) })
	for number, text := range a.Captured {
		h.sinks[number].captured.WriteString(text)
	}
	return slices.Clone(a.Statuses), int(a.Number)
}

func (h *host) Create(line int, path string, appending bool, perm fs.FileMode) (shell.Sink, syscall.Errno) {
	a := h.ask(func() answer { return h.create(line, path, appending, perm) })
	if a.Errno != 0 {
		return shell.Null, a.Errno
	}
	return h.open(&sink{path: a.Text}), 0
}

var umask = sync.OnceValue(func() fs.FileMode {
	mask := syscall.Umask(0o022)
	syscall.Umask(mask)
	return fs.FileMode(mask)
})

func (h *host) create(line int, path string, appending bool, perm fs.FileMode) answer {
	f := h.find(path)
	if appending && f.entry != nil && f.entry.kind == made {
		h.must(h.flush(line, "it appends to a command's output"))
		f = h.find(path)
	}
	switch {
	case f.isFolder():
		return answer{Errno: syscall.EISDIR}
	case f.path == "":
		return answer{Errno: syscall.ENOENT}
	case f.real != nil && (!f.isRegular() || f.hasOtherNames() || !h.canMake(f)):
		if h.must(h.flush(line, "it writes to a device or a linked file")); h.plan != nil {
			return answer{Text: f.path}
		}
		flags := os.O_WRONLY | os.O_APPEND
		if !appending {
			flags |= os.O_TRUNC
		}
		opened, err := os.OpenFile(path, flags, 0)
		if err == nil {
			h.direct[h.nextSink] = opened
		}
		return answer{Text: f.path, Errno: errnoOf(err)}
	case f.real != nil:
		if err := unix.Access(f.path, unix.W_OK); err != nil {
			return answer{Errno: errnoOf(err)}
		}
	case !h.canMake(f):
		return answer{Errno: errnoOf(unix.Access(filepath.Dir(f.path), unix.W_OK))}
	}
	if !appending || !f.exists() {
		e := &entry{kind: written, mode: cmp.Or(f.mode(), perm, 0o666&^umask()), keepMode: f.exists() || perm != 0}
		h.enqueue(&event{changes: []change{{f.path, e}}})
	}
	return answer{Text: f.path}
}

func errnoOf(err error) syscall.Errno {
	errno, _ := errors.AsType[syscall.Errno](err)
	return errno
}

// canMake reports whether the script may add or remove a name in the file's folder.
func (h *host) canMake(f file) bool {
	dir := filepath.Dir(f.path)
	return f.path != "" && (h.ahead.get(dir) != nil || unix.Access(dir, unix.W_OK) == nil)
}

func (h *host) Capture() shell.Sink { return h.open(&sink{}) }

func (h *host) open(s *sink) shell.Sink {
	h.sinks[h.nextSink] = s
	h.nextSink++
	return h.nextSink - 1
}

func (h *host) isCapture(number shell.Sink) bool {
	return h.sinks[number] != nil && h.sinks[number].path == ""
}

// isOpen reports whether a redirection is writing to path.
func (h *host) isOpen(path string) bool {
	for _, s := range h.sinks {
		if s.path == path {
			return true
		}
	}
	return false
}

func (h *host) Write(to shell.Sink, text string) {
	if h.isCapture(to) {
		h.sinks[to].captured.WriteString(text)
	} else if h.live() {
		h.send(to, chunk{text: text})
	}
}

// send passes a chunk to any sink but a capture, in its turn.
func (h *host) send(to shell.Sink, c chunk) {
	h.textBytes += len(c.text)
	var f file
	if to >= shell.FirstSink {
		f = h.find(h.sinks[to].path)
	}
	if h.direct[to] == nil && h.plan == nil && f.real != nil && !f.isRegular() { // a device, after a resume
		h.direct[to], _ = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	if to < shell.FirstSink || h.direct[to] != nil || f.exists() && !f.isRegular() {
		h.enqueue(&event{sink: to, output: &c})
		return
	}
	e := entry{kind: written, mode: cmp.Or(f.mode(), 0o666&^umask()), keepMode: true}
	if f.real != nil {
		e.kept = f.real.Size()
	} else if f.exists() {
		e = *f.entry
	}
	c.before, e.last = e.last, &c
	h.enqueue(&event{changes: []change{{h.sinks[to].path, &e}}})
}

func (h *host) Close(line int, number shell.Sink) string {
	if !h.halted && !h.isCapture(number) && h.live() && h.direct[number] != nil {
		h.must(h.settle(line, "it writes to a device or a linked file"))
		h.direct[number].Close()
		delete(h.direct, number)
	}
	defer delete(h.sinks, number)
	return h.sinks[number].captured.String()
}

func (h *host) Stat(_ int, path string) shell.Info {
	return *h.ask(func() answer {
		f := h.find(path)
		info := &shell.Info{Exists: f.exists(), Link: f.linked, Mode: f.mode(), Real: cmp.Or(f.path, path)}
		if f.real != nil {
			info.Modified = f.real.ModTime().UnixNano()
			for _, bit := range []uint32{unix.R_OK, unix.W_OK, unix.X_OK} {
				if unix.Access(f.path, bit) == nil {
					info.Access |= bit
				}
			}
		} else if info.Exists {
			info.Modified, info.Access = f.entry.modified, uint32(f.mode().Perm()>>6)
		}
		return answer{Info: info}
	}).Info
}

func (h *host) Empty(line int, path string) bool {
	return h.ask(func() answer {
		const why = "it asks whether a command's output is empty"
		switch f := h.find(path); {
		case f.real != nil:
			return answer{Number: f.real.Size()}
		case f.entry.kind == written:
			return answer{Number: f.entry.kept + int64(len(h.textOf(line, f.entry, why)))}
		case f.entry.kind == made && !f.entry.version.netCDF:
			if h.must(h.settle(line, why)); h.plan == nil {
				return answer{Number: f.entry.version.size}
			}
		}
		return answer{Number: 1}
	}).Number == 0
}

// textOf returns an entry's chunks, once they are known.
func (h *host) textOf(line int, e *entry, why string) string {
	text, complete := e.content()
	if !complete {
		h.must(h.settle(line, why))
		text, _ = e.content()
	}
	return text
}

func (h *host) List(dir, prefix string, match func(string) bool) []string {
	return h.ask(func() answer {
		f := h.find(dir)
		if !f.isFolder() {
			return answer{}
		}
		// The state folder would not be there under bash.
		return answer{Names: slices.DeleteFunc(h.names(f.path, prefix), func(name string) bool { return name == status.StateDir || !match(name) })}
	}).Names
}

func (h *host) ReadFile(line int, path string) (string, syscall.Errno) {
	a := h.ask(func() answer {
		text, errno := h.readFile(line, path)
		return answer{Text: text, Errno: errno}
	})
	return a.Text, a.Errno
}

func (h *host) readFile(line int, path string) (string, syscall.Errno) {
	const why = "it reads a command's output"
	switch f := h.find(path); {
	case !f.exists():
		return "", syscall.ENOENT
	case f.entry != nil && f.entry.kind == written && f.entry.kept == 0:
		return h.textOf(line, f.entry, why), 0
	case f.entry != nil || !f.isRegular():
		if h.must(h.flush(line, why)); h.plan != nil {
			return "", 0
		}
	}
	opened, err := os.Open(path)
	if err != nil {
		return "", errnoOf(err)
	}
	defer opened.Close()
	text := &cappedBuffer{limit: inputs.MaxTextBytes}
	if _, err := opened.WriteTo(text); text.overflowed {
		return "", syscall.EFBIG
	} else if err != nil {
		return "", errnoOf(err)
	}
	return text.String(), 0
}

func (h *host) ReadInput(line int, delimiter byte) string {
	return h.ask(func() answer {
		h.must(h.settle(line, "it reads standard input"))
		got := make(chan []byte, 1)
		go func() {
			// A byte at a time, so that the rest is left for the commands that follow.
			var text []byte
			for next := []byte{^delimiter}; h.plan == nil && next[0] != delimiter && len(text) < inputs.MaxTextBytes; text = append(text, next[0]) {
				if n, _ := os.Stdin.Read(next); n == 0 {
					break
				}
			}
			got <- text
		}()
		select {
		case text := <-got:
			return answer{Text: string(text)}
		case <-h.ctx.Done():
			h.must(context.Cause(h.ctx))
			return answer{}
		}
	}).Text
}

func (h *host) Now(line int) time.Time {
	return time.Unix(0, h.ask(func() answer {
		h.must(h.settle(max(line, -line), "it reads the clock"))
		return answer{Number: time.Now().UnixNano()}
	}).Number)
}
