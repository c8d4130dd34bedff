package script

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/script/operands"
	"github.com/terasweep/terasweep/internal/script/shell"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/jobs"
)

// maxInlineBytes limits the text that travels with a task, and the files that a text tool reads on the spot.
const maxInlineBytes = 1 << 20

// run answers for a pipeline in the quickest way that is sure to be right.
func (h *host) run(pipeline []shell.Command) answer {
	if h.Programs != nil {
		for i, c := range pipeline {
			if pipeline[i].Env = h.shell.Env; !slices.Contains(h.Programs, c.Args[0]) {
				shell.Halt(fmt.Errorf("%s:%d: this server does not run %s; it offers %s", h.File, c.Line, c.Args[0], strings.Join(h.Programs, ", ")))
			}
		}
	}
	first := pipeline[0]
	// Each failure costs a replay.
	if record := h.recordOf(first.Line); h.calls == h.inOrderAt || record.failed >= 8 && record.failed > record.succeeded/8 {
		return h.runInOrder(pipeline, "it has failed")
	}
	if listing, ok := h.list(first); ok && len(pipeline) == 1 {
		return h.deliver(answer{Statuses: []int{0}}, []shell.Sink{first.Stdout}, []string{listing})
	} else if ok && first.Stdout == shell.Pipe && pipeline[1].Stdin.Piped {
		rest := slices.Clone(pipeline[1:])
		rest[0].Stdin = shell.Input{Text: listing}
		a, why := h.runAhead(rest)
		if why != "" {
			return h.runInOrder(pipeline, why)
		}
		a.Statuses, a.Number = append([]int{0}, a.Statuses...), 0
		return a
	}
	if len(pipeline) == 1 && h.changeNames(first) {
		return answer{Statuses: []int{0}}
	}
	a, why := h.runAhead(pipeline)
	if why != "" {
		return h.runInOrder(pipeline, why)
	}
	return a
}

// deliver sends a command's output, which is known, to its sinks.
func (h *host) deliver(a answer, sinks []shell.Sink, texts []string) answer {
	for i, to := range sinks {
		switch {
		case texts[i] == "" || to == shell.Null:
		case h.isCapture(to):
			if a.Captured == nil {
				a.Captured = map[shell.Sink]string{}
			}
			a.Captured[to] = texts[i]
		default:
			h.send(to, chunk{text: texts[i]})
		}
	}
	return a
}

// A draft is a task while its files are looked up.
type draft struct {
	task
	host      *host
	sinks     []shell.Sink
	identity  []string // all that the outcome depends on
	downloads []*task
	changes   []change
	read      int // of its standard input
	volatile  bool
	filters   bool // it is all text tools
}

// runAhead runs a pipeline without waiting for the commands before it, or else says why it cannot.
func (h *host) runAhead(pipeline []shell.Command) (a answer, why string) {
	first, last := pipeline[0], pipeline[len(pipeline)-1]
	d := &draft{task: task{line: first.Line, dir: first.Dir}, host: h, identity: []string{first.Dir}, filters: true}
	for i, c := range pipeline {
		if why := d.addStage(c, i); why != "" {
			return answer{}, why
		}
	}
	if d.spec.Streams = len(d.sinks); len(pipeline) > 1 && len(d.changes) > 0 {
		return answer{}, "it writes files in a pipeline"
	}
	if dir := d.folderToRunNow(); dir != "" {
		result, read, err := d.spec.run(h.ctx, dir)
		if err != nil {
			return answer{}, err.Error()
		}
		return h.deliver(answer{Statuses: result.Statuses, Number: read}, d.sinks, result.Streams), ""
	}
	waits := slices.ContainsFunc(d.sinks, h.isCapture) || strings.HasSuffix(last.Args[0], "grep")
	d.spec.Lenient = waits && len(d.changes) == 0 && d.filters
	t := d.enqueue(last.Args[0])
	a = answer{Statuses: make([]int, len(pipeline)), Number: int64(d.read)}
	if !waits {
		for i, to := range d.sinks {
			h.send(to, chunk{from: t, stream: i})
		}
		return a, ""
	}
	if h.must(h.settle(first.Line, "the script uses its output")); h.plan != nil {
		return a, ""
	}
	a.Statuses = t.outcome.Statuses
	return h.deliver(a, d.sinks, t.outcome.Streams), ""
}

// folderToRunNow returns where to run text tools that need no unfinished file, or else "".
func (d *draft) folderToRunNow() string {
	if !d.filters || len(d.sources) != len(d.spec.Files) {
		return ""
	}
	size := int64(0)
	for _, s := range d.sources {
		if size += s.size; s.version != nil || size > maxInlineBytes {
			return ""
		}
	}
	if len(d.sources) == 0 {
		return "/"
	}
	if d.host.find(d.dir).real == nil {
		return ""
	}
	return d.dir
}

func (d *draft) enqueue(program string) *task {
	h, t := d.host, new(d.task)
	t.title = fmt.Sprintf("line %d: %s", t.line, strings.Join(append([]string{program}, t.spec.Outputs...), " "))
	t.call, t.answers = h.calls, len(h.answers)
	for _, download := range d.downloads {
		download.call, download.answers = t.call, t.answers
		h.enqueue(&event{task: download})
	}
	t.key = jobs.Key(strings.Join(d.identity, "\x00"))
	h.repeats[t.key]++
	id := t.key + "-" + strconv.Itoa(h.repeats[t.key])
	if d.volatile {
		id, t.key = jobs.Key(id, h.calls, h.shell.Start.UnixNano()), ""
	}
	t.outcome = h.state.outcomes[t.key]
	if _, combines := t.spec.combination(); combines && t.outcome != nil && !t.outcome.Checked {
		t.outcome = nil
	}
	for i, c := range d.changes {
		c.entry.version = &version{id: id + "-" + strconv.Itoa(i), maker: t, netCDF: t.spec.Operator}
		if t.outputs = append(t.outputs, c.entry.version); t.outcome != nil {
			c.entry.version.size = t.outcome.Sizes[i]
		}
	}
	h.enqueue(&event{task: t, changes: d.changes})
	return t
}

func (d *draft) stream(to shell.Sink) int {
	switch {
	case to == shell.Null:
		return nullStream
	case to == shell.Pipe:
		return pipeStream
	case !slices.Contains(d.sinks, to):
		d.sinks = append(d.sinks, to)
	}
	return slices.Index(d.sinks, to)
}

func (d *draft) addStage(c shell.Command, index int) (why string) {
	h := d.host
	input := func() (string, bool) {
		if index > 0 {
			return "", false
		}
		return h.inputText(c)
	}
	use, keptMode := h.useOf(c, input)
	if use.Kind == operands.Unknown && c.Declared == nil && use.Writes == nil {
		if c.Args[0] == "date" || c.Args[0] == "sleep" {
			return c.Args[0] + " depends on when the lines before it end"
		}
		return c.Args[0] + " is not understood, or not with these arguments"
	}
	program := h.programOf(c)
	if program.path == "" || h.find(program.path).entry != nil {
		return c.Args[0] + " is not installed"
	}
	if (use.ReadsInput || c.Declared != nil && !c.Stdin.Inherited) && !c.Stdin.Piped {
		text, known := input()
		if d.spec.Stdin = text; !known {
			return "it reads standard input"
		} else if use.ReadsInput {
			d.read = len(text)
		}
	}
	env := h.environmentOf(c)
	s := stage{Path: program.path, Setup: c.Setup, Args: c.Args, Env: env.changes, Places: use.Places,
		Stdout: d.stream(c.Stdout), Stderr: d.stream(c.Stderr), Piped: c.Stdin.Piped, Unwatched: c.Unwatched}
	d.spec.Stages = append(d.spec.Stages, s)
	d.identity = append(append(d.identity, c.Args...), env.key, c.Setup, d.spec.Stdin, fmt.Sprint(program, s.Stdout, s.Stderr, s.Piped))
	d.volatile, d.filters = d.volatile || use.Volatile, d.filters && use.Kind == operands.Filter
	if use.Kind == operands.Operator || use.Kind == operands.CDO {
		d.spec.Operator, d.spec.Records, d.spec.CDO = true, use.Records, d.spec.CDO || use.Kind == operands.CDO
	}
	for _, name := range use.Reads {
		if why := d.addInput(name, use.Kind == operands.Operator, c.Declared != nil); why != "" {
			return why
		}
	}
	if why := d.addIncludes(use, c); why != "" {
		return why
	}
	for _, name := range use.Writes {
		if why := d.addOutput(name, use, keptMode, c.Declared != nil); why != "" {
			return why
		}
	}
	// A task's folder is private already, and NCO starts two more programs to rename its temporary file.
	if use.CanWriteDirectly && len(use.Writes) > 0 && !slices.ContainsFunc(d.spec.Files, func(p placement) bool { return p.Copy }) {
		d.spec.Stages[index].Args = append(slices.Clip(c.Args), "--no_tmp_fl")
	}
	return ""
}

// useOf describes a command's files. For cp it also gives the mode of a new output.
func (h *host) useOf(c shell.Command, input func() (string, bool)) (operands.Use, fs.FileMode) {
	if c.Declared != nil {
		use := operands.Use{Reads: slices.Clone(c.Declared.Reads), Writes: c.Declared.Writes, Overwrites: true}
		for _, word := range c.Args { // such as the script that an interpreter is given
			if !slices.Contains(use.Reads, word) && !slices.Contains(use.Writes, word) && h.find(absolute(c.Dir, word)).isRegular() {
				use.Reads = append(use.Reads, word)
			}
		}
		return use, 0
	}
	if c.Args[0] == "cp" {
		return h.useOfCopy(c)
	}
	use := operands.Of(c.Args, input)
	for _, m := range use.MayRead {
		if h.find(absolute(c.Dir, m.Name)).isRegular() {
			use.Reads, use.Places = append(use.Reads, m.Name), append(use.Places, m.Place)
		}
	}
	return use, 0
}

// inputText returns a command's standard input, if it is short and the shell has it.
func (h *host) inputText(c shell.Command) (string, bool) {
	if c.Stdin.Path == "" {
		return c.Stdin.Text, !c.Stdin.Inherited && !c.Stdin.Piped && len(c.Stdin.Text) <= maxInlineBytes
	}
	text, ok := h.smallFile(c.Line, h.find(c.Stdin.Path))
	return text[min(c.Stdin.Offset, len(text)):], ok
}

// smallFile returns the text of a real or written file.
func (h *host) smallFile(line int, f file) (string, bool) {
	if !f.isRegular() || f.real != nil && f.real.Size() > maxInlineBytes || f.entry != nil && (f.entry.kind != written || f.entry.kept > 0) {
		return "", false
	}
	text, errno := h.readFile(line, f.path)
	return text, errno == 0 && len(text) <= maxInlineBytes
}

// plainURL is an address to download. NCO reads from an OPeNDAP server only the part that it needs.
var (
	plainURL   = regexp.MustCompile(`^(https?|ftp)://[^?#]*$`)
	opendapURL = regexp.MustCompile(`(?i)/(dodsC|dods|opendap|dap4?)/`)
)

// addInput adds a file that the command reads. If fixed, the command cannot be given another name for it.
func (d *draft) addInput(name string, remote, fixed bool) (why string) {
	h := d.host
	if remote && inputs.IsURL(name) {
		if d.volatile = true; !plainURL.MatchString(name) || opendapURL.MatchString(name) {
			return ""
		}
		download := &task{line: d.line, title: "fetch " + fetch.Redact(name), spec: spec{Download: name}}
		download.outputs = []*version{{id: jobs.Key(name, h.calls, len(d.downloads), h.shell.Start.UnixNano()), maker: download}}
		d.downloads = append(d.downloads, download)
		d.addSource(name, source{version: download.outputs[0]}, name)
		return ""
	}
	switch f := h.find(absolute(d.dir, name)); {
	case !f.exists() && h.plan != nil && h.plan.blind:
	case !f.isRegular():
		return "its input " + name + " is not there"
	case f.real != nil:
		id := h.state.identity(f.path, f.real)
		s := source{path: f.path, size: f.real.Size(), original: h.state.files[f.path].ID != id}
		if filepath.IsAbs(name) && !strings.Contains(name, "/../") { // which may pass through a folder that is not yet real
			s.path = name
		} else if fixed && filepath.IsAbs(name) {
			return "it names a new folder by an absolute path"
		}
		d.addSource(name, s, id)
	case fixed && filepath.IsAbs(name):
		return "it names an unfinished file by an absolute path"
	case f.entry.kind == made:
		d.addSource(name, source{version: f.entry.version}, f.entry.version.id)
	default:
		text, ok := h.smallFile(d.line, f)
		if !ok {
			return "it reads a long text that the script wrote"
		}
		d.spec.Files = append(d.spec.Files, placement{Name: name, Source: -1, Text: text, Mode: f.mode()})
		d.identity = append(d.identity, name, text)
	}
	return ""
}

func (d *draft) addSource(name string, s source, id string) {
	d.spec.Files = append(d.spec.Files, placement{Name: name, Source: len(d.sources)})
	d.sources, d.identity = append(d.sources, s), append(d.identity, name, id)
}

// addIncludes adds the files that ncap2 code includes, at any depth.
func (d *draft) addIncludes(use operands.Use, c shell.Command) (why string) {
	names, seen := slices.Concat(use.Scripts, use.Included), map[string]bool{}
	for i := 0; i < len(names); i++ {
		name := names[i]
		if seen[name] {
			continue
		}
		seen[name] = true
		code, ok := d.host.smallFile(d.line, d.host.find(absolute(d.dir, name)))
		if !ok || i >= len(use.Scripts) && valueIn(c.Env, "NCO_PATH") != "" {
			return "it cannot be told what " + name + " includes"
		}
		if names = append(names, operands.Includes(code)...); i >= len(use.Scripts) {
			if why := d.addInput(name, false, true); why != "" {
				return why
			}
		}
	}
	return ""
}

// addOutput adds a file that the command writes. A mode other than 0 says that the command is cp.
func (d *draft) addOutput(name string, use operands.Use, copiedMode fs.FileMode, fixed bool) (why string) {
	h := d.host
	f := h.find(absolute(d.dir, name))
	inPlace := use.Edits || use.Kind != operands.Operator
	switch {
	case f.path == "" && h.plan != nil && h.plan.blind:
		return ""
	case !h.canMake(f) || strings.HasSuffix(name, "/"):
		return "its output " + name + " cannot be written"
	case f.linked || f.exists() && !f.isRegular() || inPlace && f.hasOtherNames() || h.isOpen(f.path):
		return "its output " + name + " is linked, open or no plain file"
	case f.exists() && !use.Overwrites && !use.Edits:
		return "its output " + name + " exists, and it has no -O"
	case f.exists() && use.Kind == operands.CDO && f.mode().Perm() != 0o666&^umask():
		return "its output " + name + " has permissions of its own"
	case fixed && filepath.IsAbs(name):
		return "it names its output by an absolute path"
	}
	mode := 0o666 &^ umask()
	if copiedMode != 0 {
		mode = copiedMode &^ umask()
	}
	if f.exists() && use.Edits {
		if why := d.addInput(name, false, false); why != "" {
			return why
		}
	}
	reads := false
	for i, p := range d.spec.Files {
		if h.find(absolute(d.dir, p.Name)).path == f.path {
			d.spec.Files[i].Copy, reads = true, true
		}
	}
	if f.exists() && inPlace {
		if mode = f.mode(); !reads && copiedMode != 0 && mode != copiedMode&^umask() { // cp keeps the mode of what it overwrites
			d.spec.Files = append(d.spec.Files, placement{Name: name, Source: -1, Mode: mode})
			d.identity = append(d.identity, mode.String())
		}
	}
	d.spec.Outputs, d.identity = append(d.spec.Outputs, name), append(d.identity, name)
	d.changes = append(d.changes, change{f.path, &entry{kind: made, mode: mode}})
	return ""
}
