package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/script/operands"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/jobs"
)

// maxStreamBytes is the most that a task may print. One that prints more runs in order.
const maxStreamBytes = 4 << 20

// A spec tells any rank what a task is. With no stages or download, it copies its input to its output.
type spec struct {
	Download string
	Stages   []stage
	Streams  int
	Stdin    string
	Files    []placement
	Outputs  []string
	Lenient  bool // a failure is an outcome like any other
	Operator bool // its outputs are data files, and never empty
	Records  bool // which hold its file names
	CDO      bool // it may look for grid files
}

// A stage is one program of a pipeline.
type stage struct {
	Path, Setup      string
	Args             []string
	Env              []string // changes; see environment
	Places           []operands.Place
	Stdout, Stderr   int // a stream's number, or one of those below
	Piped, Unwatched bool
}

const (
	nullStream = -1 - iota
	pipeStream
)

// A placement is a file that the command finds in its folder.
type placement struct {
	Name   string
	Source int // among the task's inputs, or else -1 for Text
	Text   string
	Mode   fs.FileMode // of Text
	Copy   bool        // the command may change it
}

// An outcome is what a task did, besides making files.
type outcome struct {
	Statuses []int
	Streams  []string
	Sizes    []int64
	Checked  bool // for the pitfalls of NCO
	Failed   bool
	Grids    []string // the grid files that its inputs refer to
}

var downloads fetch.Client

// perform runs a task. Any error has rank 0 run the command in order, which then reports the cause.
func perform(ctx context.Context, w *jobs.Work, scratch string) ([]byte, error) {
	s, err := ranks.Decode[spec](w.Data)
	if err != nil {
		return nil, err
	}
	var result outcome
	switch {
	case s.Download != "":
		err = downloads.Download(ctx, s.Download, w.Outputs[0], fetch.Expect{Check: checkNetCDF})
	case len(s.Stages) == 0:
		return nil, files.Copy(w.Inputs[0], w.Outputs[0])
	case len(w.Outputs) > 0:
		result, err = s.runApart(ctx, w, filepath.Dir(w.Outputs[0]))
	default:
		result, err = s.runApart(ctx, w, scratch)
	}
	if err != nil {
		return nil, errors.New(err.Error()) // not even a full scratch folder ends the run
	}
	for _, path := range w.Outputs {
		result.Sizes = append(result.Sizes, stampAt(path).Size)
	}
	return ranks.Encode(result), nil
}

func checkNetCDF(path string) error {
	f, err := netcdf.Open(path)
	if err != nil {
		return err
	}
	return f.Close()
}

// alias turns an absolute path or a URL into a relative path of the same length, so that the true one
// can be put back in a file's history without moving its data.
func alias(name string) string {
	if strings.HasPrefix(name, "/") {
		return "@" + name[1:]
	}
	if inputs.IsURL(name) {
		return strings.ReplaceAll(name, ":", "@")
	}
	return name
}

// withoutPassword keeps an address's length, as a file's history needs.
func withoutPassword(name string) string {
	return regexp.MustCompile(`^\w+://[^/:@]*:[^/]*@`).ReplaceAllStringFunc(name, func(login string) string {
		start := strings.LastIndex(login, ":") + 1
		return login[:start] + strings.Repeat("x", len(login)-start-1) + "@"
	})
}

// runApart runs the stages in a new folder under parent, with their words unchanged where possible.
func (s *spec) runApart(ctx context.Context, w *jobs.Work, parent string) (outcome, error) {
	top, err := os.MkdirTemp(parent, "run-")
	if err != nil {
		return outcome{}, err
	}
	defer os.RemoveAll(top)
	names, aliasing := slices.Clone(s.Outputs), false
	for _, name := range s.Outputs {
		aliasing = aliasing || alias(name) != name
	}
	for _, p := range s.Files {
		names = append(names, p.Name)
		aliasing = aliasing || alias(p.Name) != p.Name && (p.Source < 0 || w.Inputs[p.Source] != p.Name)
	}
	depth := 0
	for _, name := range names {
		depth = max(depth, strings.Count(name, ".."))
	}
	dir := top + strings.Repeat("/d", depth)
	if err := s.furnish(dir, w.Inputs, aliasing); err != nil {
		return outcome{}, err
	}
	combination, combines := s.combination() // while the words are as the script gave them
	restore := func(text string) string { return text }
	if aliasing {
		restore = s.useAliases(names)
	}
	result, _, err := s.run(ctx, dir)
	if err != nil {
		return result, err
	}
	if result.Failed && !s.Lenient {
		return result, fmt.Errorf("exit status %v: %s", result.Statuses, lastLines(restore(strings.Join(result.Streams, ""))))
	}
	for i, stream := range result.Streams {
		result.Streams[i] = restore(stream)
	}
	if s.CDO {
		result.Grids = gridsNamedIn(w.Inputs)
	}
	if combines {
		if err := s.findPitfall(combination, w.Inputs); err != nil {
			return result, err
		}
		result.Checked = true
	}
	for _, name := range s.Outputs {
		path := dir + "/" + alias(name)
		if !isFile(path) || s.Operator && stampAt(path).Size == 0 {
			return result, fmt.Errorf("it did not write %s", name)
		}
	}
	for i := 0; aliasing && s.Records && i < len(s.Outputs); i++ {
		if err := restoreHistory(dir+"/"+alias(s.Outputs[i]), restore); err != nil {
			return result, err
		}
	}
	if err := cmp.Or(checkNoOthers(top, dir, names), context.Cause(ctx)); err != nil {
		return result, err
	}
	for i, name := range s.Outputs {
		if err := os.Rename(dir+"/"+alias(name), w.Outputs[i]); err != nil {
			return result, err
		}
	}
	return result, nil
}

// restoreHistory passes over an output that has none, such as GRIB.
func restoreHistory(path string, restore func(string) string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	head, err := io.ReadAll(io.LimitReader(file, 8))
	file.Close()
	if err != nil || !netcdf.Recognize(head) {
		return err
	}
	return netcdf.EditGlobalText(path, restore)
}

// furnish makes the folders and inputs that the command expects.
func (s *spec) furnish(dir string, sources []string, aliasing bool) error {
	folders := map[string]bool{}
	place := func(name string) (string, error) {
		path := dir + "/" + alias(name)
		folder, _ := filepath.Split(path)
		if folders[folder] {
			return path, nil
		}
		folders[folder] = true
		return path, os.MkdirAll(folder, 0o777)
	}
	for _, name := range append([]string{"."}, s.Outputs...) {
		if _, err := place(name); err != nil {
			return err
		}
	}
	for _, p := range s.Files {
		if !aliasing && alias(p.Name) != p.Name {
			continue
		}
		path, err := place(p.Name)
		switch {
		case err != nil:
		case p.Source < 0:
			os.Remove(path) // never write through a link to a real file
			err = cmp.Or(os.WriteFile(path, []byte(p.Text), p.Mode), os.Chmod(path, p.Mode))
		case p.Copy:
			err = files.Copy(sources[p.Source], path)
		default:
			err = os.Symlink(sources[p.Source], path)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) { // an input may be named twice
			return err
		}
	}
	return nil
}

// useAliases changes the words and the list on standard input, and returns the way back.
func (s *spec) useAliases(names []string) (restore func(string) string) {
	var pairs, forward []string
	for _, st := range s.Stages {
		for _, at := range st.Places {
			word := st.Args[at.Word]
			names = append(names, word[at.Offset:])
			st.Args[at.Word] = word[:at.Offset] + alias(word[at.Offset:])
		}
	}
	for _, name := range names {
		if alias(name) != name {
			pairs = append(pairs, alias(name), withoutPassword(name))
		}
	}
	if s.Operator && s.Stdin != "" {
		for name := range strings.FieldsSeq(s.Stdin) {
			forward = append(forward, alias(name))
		}
		s.Stdin = strings.Join(forward, "\n") + "\n"
	}
	return strings.NewReplacer(pairs...).Replace
}

// run runs the stages in dir, and also returns how much of their input they read.
func (s *spec) run(ctx context.Context, dir string) (result outcome, read int64, err error) {
	streams := make([]cappedBuffer, s.Streams)
	writer := func(number int) io.Writer {
		switch number {
		case nullStream:
			return nil
		case pipeStream:
			return toPipe
		}
		streams[number].limit = maxStreamBytes
		return &streams[number]
	}
	var processes []process
	for _, st := range s.Stages {
		processes = append(processes, process{path: st.Path, dir: dir, args: st.Args, env: withChanges(st.Env), setup: st.Setup,
			stdout: writer(st.Stdout), stderr: writer(st.Stderr), piped: st.Piped})
	}
	if s.Stdin != "" {
		if processes[0].stdin, err = memoryFile(s.Stdin); err != nil {
			return result, 0, err
		}
		defer processes[0].stdin.Close()
	}
	if result.Statuses, err = runPipeline(ctx, processes); s.Stdin != "" && err == nil {
		read, err = processes[0].stdin.Seek(0, io.SeekCurrent)
	}
	for i, status := range result.Statuses {
		const brokenPipe = 141
		result.Failed = result.Failed || status != 0 && (status != brokenPipe || !s.Stages[i].Unwatched)
	}
	for i := range streams {
		if result.Streams = append(result.Streams, streams[i].String()); streams[i].overflowed {
			err = errors.New("it prints too much to run apart")
		}
	}
	return result, read, err
}

// checkNoOthers makes sure that the command wrote only what was expected.
func checkNoOthers(top, dir string, names []string) error {
	expected := map[string]bool{}
	for _, name := range names {
		expected[filepath.Join(dir, alias(name))] = true
	}
	return filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && !expected[path] {
			return fmt.Errorf("it also wrote %s", e.Name())
		}
		return err
	})
}

func lastLines(text string) string {
	const most = 6
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-most):], "\n")
}

func (s *spec) combination() (operands.Combination, bool) {
	return operands.CombinationOf(s.Stages[len(s.Stages)-1].Args, func() (string, bool) { return s.Stdin, true })
}

// findPitfall is for a command that has run on these sources.
func (s *spec) findPitfall(c operands.Combination, sources []string) error {
	paths := map[string]string{}
	for _, p := range s.Files {
		if p.Source >= 0 {
			paths[p.Name] = sources[p.Source]
		}
	}
	return findPitfall(c, func(name string) string { return paths[name] })
}
