package sweep

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// outName is the placeholder for the declared output.
const outName = "out"

// prepare finds the tasks and checks all that can be checked before the work. It is collective.
func prepare(world *mpi.World, engine jobs.Options, options Options) (*sweep, error) {
	s := &sweep{Options: options, world: world, engine: engine}
	s.engine.Kind, s.engine.Outputs = "sweep", []string{stdoutName, stderrName}
	var err error
	if s.Inputs != nil {
		if s.engine.Inputs, err = findFiles(world, s.Inputs, engine.Dir); err != nil {
			return nil, err
		}
	}
	s.columns, err = ranks.Once(world, s.findItems)
	if err != nil {
		return nil, err
	}
	if err := s.parseCommand(); err != nil {
		return nil, exit.Shared(err)
	}
	return s, ranks.Do(world, func() error { return cmp.Or(s.template.CheckProgram(), s.checkOutputs(), s.findKey()) })
}

func findFiles(world *mpi.World, args []string, runDir string) ([]string, error) {
	paths, missing, err := jobs.FindInputs(world, args, nil)
	if err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		others := ""
		if len(missing) > 1 {
			others = ", nor " + say.Plural(len(missing)-1, "other input", "other inputs")
		}
		return nil, exit.Shared(exit.BadInputf("%s: no such file%s; to run over numbers or text, use --range or --rows", say.Printable(missing[0]), others))
	}
	// A folder of inputs may hold the run folder, whose files must not become tasks of the next run.
	here, _ := os.Getwd() // jobs.Open reports the cause
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(here, path)
	}
	ours := absolute(runDir) + "/"
	isOurs := func(path string) bool { return strings.HasPrefix(absolute(path), ours) }
	if slices.ContainsFunc(paths, func(path string) bool { return !isOurs(path) }) {
		paths = slices.DeleteFunc(paths, func(path string) bool { return isOurs(path) && !slices.Contains(args, path) })
	}
	return paths, nil
}

// findItems also returns the placeholders that name a table's columns.
func (s *sweep) findItems() (columns []string, err error) {
	switch {
	case s.Range != "":
		s.items, err = parseRange(s.Range)
	case s.Rows != "":
		s.items, columns, err = readRows(s.Rows, s.Command, s.Out)
		s.engine.Inputs = []string{s.Rows}
	default:
		paths := s.engine.Inputs
		s.items = items{len(paths), func(i int) (string, []byte) { return paths[i], nil }}
	}
	return columns, err
}

func (s *sweep) parseCommand() (err error) {
	names := append(slices.Clone(s.columns), outName)
	if s.template, err = command.Parse(s.Command, names...); err != nil {
		return err
	}
	switch uses := s.template.Uses(outName); {
	case s.Out != "" && !uses:
		return exit.BadInputf("--out names an output, but the command does not; have it write to {out}, as in 'gzip -c {} > {out}'")
	case s.Out == "" && uses && !slices.Contains(s.columns, outName):
		return exit.BadInputf("the command uses {out}; say what that is with --out, as in --out '{/.}.txt'")
	}
	s.template = s.template.WithInput()
	return nil
}

// checkOutputs makes sure that each task has an output of its own, inside the run folder.
func (s *sweep) checkOutputs() error {
	if s.Out == "" {
		return nil
	}
	if filepath.IsAbs(s.Out) {
		return exit.BadInputf("--out %s: give a path below the folder that -o names, as in --out '{/.}.txt'", s.Out)
	}
	writers := make(map[string]int, s.items.count)
	for i := range s.items.count {
		name, data := s.items.at(i)
		path := filepath.Clean("./" + s.values(i, name, data).Fill(s.Out))
		top, _, _ := strings.Cut(path, "/")
		if slices.Contains([]string{".", "..", status.StateDir, "report.html", stdoutName, stderrName}, top) {
			return exit.BadInputf("--out gives %q for %q, which is outside %s or a name that the run needs; choose another pattern", path, name, s.engine.Dir)
		}
		if earlier, taken := writers[path]; taken {
			other, _ := s.items.at(earlier)
			return exit.BadInputf("--out gives %q for both %q and %q; tell them apart, for example with {} or {#}", path, other, name)
		}
		writers[path] = i
	}
	for i := range s.items.count {
		name, data := s.items.at(i)
		path := filepath.Clean("./" + s.values(i, name, data).Fill(s.Out))
		for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
			if outer, taken := writers[dir]; taken {
				other, _ := s.items.at(outer)
				return exit.BadInputf("--out gives %q for %q, which lies in %q, the output for %q; choose outputs that do not hold each other", path, name, dir, other)
			}
		}
	}
	return nil
}

func (s *sweep) findKey() error {
	needs, err := inputs.Expand(s.Needs, nil)
	if err != nil {
		return err
	}
	parts := []any{s.Command}
	for _, path := range needs {
		info, err := os.Stat(path)
		if err != nil {
			return inputs.Unreadable(path, err)
		}
		parts = append(parts, path, info.Size(), info.ModTime().UnixNano())
	}
	files := s.template.Files(".")
	if s.edits = findEdits(s.engine.Dir, files); s.edits.Edits > 0 {
		parts = append(parts, s.edits.Edits)
	}
	for _, file := range files {
		if !slices.Contains(needs, file.Path) {
			needs = append(needs, file.Path)
		}
	}
	s.key, s.engine.Inputs = jobs.Key(parts...), slices.Concat(s.engine.Inputs, needs)
	return nil
}
