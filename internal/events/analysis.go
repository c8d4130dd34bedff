package events

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/planes/memo"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// An analysis is the user's file, parsed, and the programs that it compiles to.
type analysis struct {
	*lang.Analysis
	path, source string
	settings     map[string]string
	samples      []lang.Sample // one without a name if the analysis has none
	programs     *memo.Cache[shape, *compile.Program]

	lookups     *compile.Lookups
	lookupFiles []string
	eventless   []string // those of corrections that have no tree
	lookupsKey  string   // changes with what is used of them
}

// A shape is all that a program depends on besides the analysis. Most files of a sample share one.
type shape struct {
	Sample   int
	Branches string // as JSON, without their baskets
}

func (s shape) key() string { return jobs.Key(s.Sample, s.Branches) }

func shapeOf(sample int, branches []*root.Branch) shape {
	bare := make([]root.Branch, len(branches))
	for i, b := range branches {
		bare[i] = *b
		bare[i].Baskets, bare[i].Title = nil, ""
	}
	return shape{sample, string(marshal(bare))}
}

// marshal is for values that JSON can always hold. Unlike gob, it gives the same bytes in every process.
func marshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// readAnalysis reads the file on rank 0 only, since other nodes may not have it.
func readAnalysis(ctx context.Context, world *mpi.World, path string, settings map[string]string) (_ *analysis, err error) {
	a := &analysis{path: path, settings: settings}
	a.source, err = ranks.Once(world, func() (string, error) {
		if strings.HasSuffix(strings.ToLower(path), ".root") {
			return "", exit.BadInputf("%s is a ROOT file; name the analysis first, and then the files", path)
		}
		text, err := inputs.ReadText(path)
		return inputs.AsUTF8(text), err
	})
	if err != nil {
		return nil, err
	}
	if a.Analysis, err = lang.Parse(a.source, settings); err != nil {
		return nil, a.explain(err, "")
	}
	if a.samples = a.Samples; len(a.samples) == 0 {
		a.samples = []lang.Sample{{}}
	}
	if err := a.readLookups(ctx, world); err != nil {
		return nil, err
	}
	const programsKept = 16
	a.programs = memo.New(programsKept, a.compile)
	return a, nil
}

func (a *analysis) compile(s shape) (*compile.Program, error) {
	var branches []*root.Branch
	if err := json.Unmarshal([]byte(s.Branches), &branches); err != nil {
		return nil, err
	}
	program, err := compile.Compile(a.Analysis, a.lookups, &a.samples[s.Sample], branches)
	return program, a.explain(err, "")
}

// explain shows a mistake under its line. The note, if any, follows.
func (a *analysis) explain(err error, note string) error {
	mistake, ok := errors.AsType[*lang.Error](err)
	if !ok {
		return err
	}
	if mistake.Line == 0 {
		return exit.BadInputf("--set: %s%s", mistake.Message, note)
	}
	const widest = 200
	lines, excerpt := strings.Split(a.source, "\n"), ""
	if line := lines[min(mistake.Line, len(lines))-1]; len(line) <= widest && mistake.Column <= widest {
		excerpt = fmt.Sprintf("\n  %s\n  %*s", strings.ReplaceAll(line, "\t", " "), mistake.Column, "^")
	}
	return exit.BadInputf("%s:%v%s%s", a.path, mistake, excerpt, note)
}

// sampleOf finds the one sample with a pattern that matches the end of a file's path.
func (a *analysis) sampleOf(file string) (int, error) {
	if len(a.Samples) == 0 {
		return 0, nil
	}
	name := file
	if inputs.IsURL(file) {
		name, _, _ = strings.Cut(file, "?")
	}
	parts, found := strings.Split(name, "/"), -1
	matches := func(pattern string) bool {
		end := parts[max(0, len(parts)-1-strings.Count(pattern, "/")):]
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(strings.Join(end, "/"))) // a malformed pattern matches nothing
		return matched
	}
	for i, s := range a.Samples {
		if !slices.ContainsFunc(s.Patterns, matches) {
			continue
		}
		if found >= 0 {
			return 0, a.explain(s.Errorf("%s belongs to both %s and %s; narrow a pattern", file, a.Samples[found].Name, s.Name), "")
		}
		found = i
	}
	if found < 0 {
		return 0, exit.BadInputf("%s: it matches no sample of %s; add a pattern for it, or leave it out", file, a.path)
	}
	return found, nil
}

// writes reports whether a run makes a ROOT file of this name in its folder.
func (a *analysis) writes(name string) bool {
	return name == "histograms.root" || slices.ContainsFunc(a.Outputs(), func(o *lang.Output) bool {
		return slices.ContainsFunc(a.samples, func(s lang.Sample) bool { return name == path.Join(s.Name, o.File) })
	})
}

// needsGenerated reports whether the run normalises a sample, or has to pass on what it would be normalised to.
func (a *analysis) needsGenerated() bool {
	return a.HasSkims() || slices.ContainsFunc(a.Samples, func(s lang.Sample) bool { return s.CrossSection != nil })
}

func (a *analysis) describe() page.HTML {
	text := a.source
	for _, name := range slices.Sorted(maps.Keys(a.settings)) {
		text += fmt.Sprintf("\n# --set %s=%s", name, a.settings[name])
	}
	return page.Details(a.path, page.Pre(secret.Hide(text)))
}
