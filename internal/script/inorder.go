package script

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/script/operands"
	"github.com/terasweep/terasweep/internal/script/shell"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// runInOrder runs a pipeline in the real folders once all before it is there, as bash would.
func (h *host) runInOrder(pipeline []shell.Command, why string) answer {
	first := pipeline[0]
	if h.plan != nil {
		h.plan.addInOrder(first, why)
		return answer{Statuses: make([]int, len(pipeline))}
	}
	h.must(h.publish())
	h.must(h.checkPitfalls(pipeline))
	files, err := h.openSinks()
	h.must(err)
	a, err := h.execute(pipeline, files)
	h.closeSinks(files)
	h.must(err)
	h.tally.InOrder++
	clear(h.programs)
	for i, c := range pipeline {
		h.comment(c, a.Statuses[i])
	}
	a.Call = h.calls
	h.must(h.checkpoint(h.calls, append(h.answers, a), record{}))
	return a
}

// checkPitfalls ends the script at a command that NCO would get wrong, since later lines would build on it.
func (h *host) checkPitfalls(pipeline []shell.Command) error {
	for i, c := range pipeline {
		combination, combines := operands.CombinationOf(c.Args, func() (string, bool) { return h.listFor(pipeline[:i+1]) })
		if !combines {
			continue
		}
		if err := findPitfall(combination, func(name string) string { return absolute(c.Dir, name) }); err != nil {
			return exit.BadInputf("%s:%d: %w", h.File, c.Line, err)
		}
	}
	return nil
}

// listFor returns the names that a pipeline's last command will read, if that takes only programs which can run twice.
func (h *host) listFor(pipeline []shell.Command) (list string, known bool) {
	last := pipeline[len(pipeline)-1]
	if !last.Stdin.Piped || len(pipeline) == 1 {
		return h.inputText(last)
	}
	acts := regexp.MustCompile(`^-(exec|ok|delete|fprint|fls)`)
	var processes []process
	for _, c := range pipeline[:len(pipeline)-1] {
		use := operands.Of(c.Args, func() (string, bool) { return "", false })
		lists := c.Args[0] == "ls" || c.Args[0] == "find" && !slices.ContainsFunc(c.Args, acts.MatchString)
		if !lists && use.Kind != operands.Filter || use.ReadsInput && !c.Stdin.Piped {
			return "", false
		}
		processes = append(processes, process{path: h.programOf(c).path, dir: c.Dir, args: c.Args, env: c.Env, stdout: toPipe, piped: c.Stdin.Piped})
	}
	names := &cappedBuffer{limit: inputs.MaxTextBytes}
	processes[len(processes)-1].stdout = names
	_, err := runPipeline(h.ctx, processes)
	return names.String(), err == nil
}

// openSinks opens the files of all redirections in force.
func (h *host) openSinks() (map[shell.Sink]*os.File, error) {
	files := map[shell.Sink]*os.File{}
	for number, s := range h.sinks {
		if s.path == "" || h.direct[number] != nil {
			continue
		}
		f, err := os.OpenFile(s.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		files[number] = f
	}
	return files, nil
}

// closeSinks keeps open only the files that the command has renamed or removed.
func (h *host) closeSinks(files map[shell.Sink]*os.File) {
	for number, f := range files {
		opened, _ := f.Stat()
		if named, err := os.Stat(f.Name()); err == nil && os.SameFile(opened, named) {
			f.Close()
		} else {
			h.direct[number] = f
		}
	}
}

func (h *host) execute(pipeline []shell.Command, files map[shell.Sink]*os.File) (a answer, err error) {
	captures := map[shell.Sink]*cappedBuffer{}
	writer := func(to shell.Sink) io.Writer {
		switch {
		case to == shell.Null:
			return nil
		case to == shell.Pipe:
			return toPipe
		case files[to] != nil:
			return files[to]
		case h.isCapture(to):
			captures[to] = cmp.Or(captures[to], &cappedBuffer{limit: inputs.MaxTextBytes})
			return captures[to]
		case to == shell.Stdout && !h.stdoutIsTerminal() && isTerminal(h.Stdout):
			return struct{ io.Writer }{h.Stdout}
		}
		return h.writerOf(to)
	}
	var processes []process
	for _, c := range pipeline {
		p := process{path: h.programOf(c).path, dir: c.Dir, args: c.Args, env: c.Env, setup: c.Setup,
			stdout: writer(c.Stdout), stderr: writer(c.Stderr), piped: c.Stdin.Piped}
		if p.path == "" {
			cause := "command not found"
			if strings.Contains(c.Args[0], "/") {
				cause = "No such file or directory"
			}
			p.missing = fmt.Sprintf("%s: line %d: %s: %s", h.File, c.Line, c.Args[0], cause)
		}
		if p.stdin, err = openInput(c); err != nil {
			return a, err
		} else if p.stdin != os.Stdin {
			defer p.stdin.Close()
		}
		processes = append(processes, p)
	}
	a.Statuses, err = runPipeline(h.ctx, processes)
	if input := processes[0].stdin; input != nil && input != os.Stdin {
		position, _ := input.Seek(0, io.SeekCurrent)
		a.Number = max(0, position-int64(pipeline[0].Stdin.Offset))
	}
	a.Captured = map[shell.Sink]string{}
	for number, buffer := range captures {
		if a.Captured[number] = buffer.String(); buffer.overflowed {
			err = fmt.Errorf("%s:%d: a substitution or pipe takes more than the limit of %d MiB; use a file", h.File, pipeline[0].Line, inputs.MaxTextBytes>>20)
		}
	}
	return a, err
}

// openInput returns a command's standard input, or nil for none.
func openInput(c shell.Command) (*os.File, error) {
	switch {
	case c.Stdin.Inherited:
		// An operator gets the user's input only as its list of files, so that it cannot wait at a prompt.
		wantsList := false
		operands.Of(c.Args, func() (string, bool) { wantsList = true; return "", false })
		if isOperator(c) && (!wantsList || isTerminal(os.Stdin)) {
			return nil, nil
		}
		return os.Stdin, nil
	case c.Stdin.Path != "":
		f, err := os.Open(c.Stdin.Path)
		if err == nil {
			_, _ = f.Seek(int64(c.Stdin.Offset), io.SeekStart) // a device has no position
		}
		return f, err
	case c.Stdin.Text != "":
		return memoryFile(c.Stdin.Text)
	}
	return nil, nil
}

func isOperator(c shell.Command) bool {
	return slices.Contains(operands.Operators(), c.Args[0][strings.LastIndex(c.Args[0], "/")+1:])
}

// comment says which command has failed, unless the script expects that.
func (h *host) comment(c shell.Command, status int) {
	use := operands.Of(c.Args, func() (string, bool) { return c.Stdin.Text, true })
	if status == 0 || c.Tested || c.Unwatched && !isOperator(c) || c.Stderr == shell.Null || use.Kind == operands.Filter {
		return
	}
	note := fmt.Sprintf("exit status %d from: %s", status, shell.Join(c.Args))
	if s := h.sinks[c.Stderr]; s != nil && s.path != "" {
		note += "\n  its message is in " + s.path
	}
	if n := len(use.Writes); n > 0 && !use.Overwrites && !use.Edits && isFile(absolute(c.Dir, use.Writes[n-1])) {
		note += "\n  " + use.Writes[n-1] + " exists, and nobody can answer NCO's question; add -O to overwrite it or -A to append"
	}
	fmt.Fprintf(h.Stderr, "terasweep: %s:%d: %s\n", h.File, c.Line, secret.Hide(note))
}

func isTerminal(w io.Writer) bool { return terminalSize(w) != nil }

// stdoutIsTerminal reports whether a person sees the output. mpirun gives its ranks a terminal without a size.
func (h *host) stdoutIsTerminal() bool {
	size := terminalSize(h.Stdout)
	return size != nil && size.Col > 0
}

func terminalSize(w io.Writer) *unix.Winsize {
	if f, ok := w.(*os.File); ok {
		if size, err := unix.IoctlGetWinsize(int(f.Fd()), unix.TIOCGWINSZ); err == nil {
			return size
		}
	}
	return nil
}
