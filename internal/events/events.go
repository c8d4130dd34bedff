// Package events runs an analysis over ROOT files, as a series of sweeps.
//
// The first reads each file's header into an event map, and checks the analysis against its
// branches. The maps are cut into splits, and the second sweep runs the event loop on each. If
// repeated events are to be removed, a sweep between the two finds them. Splits follow from the files and the analysis alone, and are added up in order, so that no sum depends
// on the number of ranks. The last sweeps join the splits' skims and text.
package events

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/results"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// resultVersion is part of every key. Raise it when maps, totals or parts change their form or meaning.
const resultVersion = 4

// Options describe a run.
type Options struct {
	jobs.Options
	Analysis string   // the path of its file
	Files    []string // as the user gave them
	Tree     string   // empty means each file's tree of events
	Settings map[string]string
	SkipBad  bool
	// SplitBytes is how many compressed bytes a split should read. 0 suits it to the whole job.
	SplitBytes int64

	Mapper, Reducer string // shell commands; either may be empty
	Reducers        int
}

// A job is a run on one rank.
type job struct {
	Options
	run      *jobs.Run
	analysis *analysis
	streams  streams
	files    []*file
	plan     plan
	sumParts []string // what the tasks of job.sum write
}

// A file is an input. Only rank 0 knows more than its path and sample.
type file struct {
	path    string
	sample  int
	friends []string // the files of its friend trees
	eventMap
	ranges              []*entryRange // of its splits, in order
	hasKeys             bool          // other files' events are compared with its own
	sumW, generatorSumW float64       // over its events; see loop.Totals
	cause               string        // why it is left out, if it is
}

// Run does the job. It is collective.
func Run(ctx context.Context, world *mpi.World, o Options) (err error) {
	planes.SetBallast(16 << 20)
	j := &job{Options: o}
	if err := exit.Shared(j.prepare(ctx, world)); err != nil {
		return err
	}
	if o.Plan != nil { // the maps need a journal, and the output folder must stay untouched
		j.Progress = nil
		j.Dir, err = ranks.Once(world, func() (string, error) { return os.MkdirTemp(j.Scratch, "terasweep-plan-") })
		if err != nil {
			return err
		}
		defer os.RemoveAll(j.Dir)
	}
	j.Kind, j.Tidy, j.Outputs = "events", true, results.FileNames
	if j.analysis.Fit != nil {
		j.Outputs = append(slices.Clip(j.Outputs), results.WorkspaceName)
	}
	if j.run, err = jobs.Open(world, j.Options.Options); err != nil {
		return err
	}
	return j.run.Close(j.sweeps(ctx))
}

// prepare reads the analysis and lists the files. Every rank gets the same error.
func (j *job) prepare(ctx context.Context, world *mpi.World) (err error) {
	if j.analysis, err = readAnalysis(ctx, world, j.Analysis, j.Settings); err != nil {
		return err
	}
	if j.streams, err = parseStreams(j.Options, j.analysis); err != nil {
		return err
	}
	paths, missing, err := jobs.FindInputs(world, j.Files, inputs.HasSuffix(".root"))
	if err != nil {
		return err
	}
	if len(missing) > 0 && !j.SkipBad {
		return exit.BadInputf("%s: no such file%s", missing[0], skipHint(len(paths)))
	}
	if j.Inputs = slices.DeleteFunc(paths, j.isOutput); len(j.Inputs) == 0 {
		return exit.BadInputf("%s: the inputs lie in the output folder; choose another with -o", j.Dir)
	}
	for _, path := range j.analysis.withoutFriends(slices.Clone(j.Inputs)) {
		sample, err := j.analysis.sampleOf(path)
		if err != nil {
			return err
		}
		f := &file{path: path, sample: sample}
		for _, friend := range j.analysis.friendsOf(sample) {
			f.friends = append(f.friends, j.analysis.friendPath(friend, path))
		}
		j.files, j.Inputs = append(j.files, f), append(j.Inputs, f.friends...)
	}
	j.Inputs = slices.Concat(j.Inputs, []string{j.Analysis}, j.analysis.lookupFiles, j.streams.programs) // so that no output replaces one
	return nil
}

// isOutput keeps a second run from reading the results of the first, if they lie within an input folder.
func (j *job) isOutput(path string) bool {
	dir, _ := filepath.Abs(j.Dir) // without a working folder, neither can be opened anyway
	whole, _ := filepath.Abs(path)
	relative, err := filepath.Rel(dir, whole)
	return err == nil && !inputs.IsURL(path) && filepath.IsLocal(relative) && j.analysis.writes(relative)
}

func skipHint(files int) string {
	if files == 1 {
		return ""
	}
	return "; --skip-bad goes on without it"
}

func (j *job) sweeps(ctx context.Context) error {
	if err := j.mapFiles(ctx); err != nil {
		return err
	}
	if err := j.makePlan(); err != nil {
		return err
	}
	if j.Plan != nil {
		return ranks.Do(j.run.World(), j.printPlan)
	}
	if err := ranks.Do(j.run.World(), j.claimJoined); err != nil {
		return err
	}
	if err := j.findRepeats(ctx); err != nil {
		return err
	}
	totals, key, err := j.loop(ctx)
	if err != nil {
		return err
	}
	if err := ranks.Do(j.run.World(), func() error { return cmp.Or(j.requireFiles(exit.Failed), j.requireFirsts()) }); err != nil {
		return err
	}
	if err := j.sum(ctx, totals, key); err != nil {
		return err
	}
	if err := j.join(ctx, key); err != nil {
		return err
	}
	return ranks.Do(j.run.World(), func() error { return j.finish(totals) })
}

// leaveOut drops all of a file's events.
func (j *job) leaveOut(f *file, cause error) {
	if f.cause == "" {
		f.cause = cause.Error()
		j.run.Warnf("%s: %s; none of its events are counted", f.path, f.cause)
	}
}

func (j *job) goodFiles() []*file {
	return slices.DeleteFunc(slices.Clone(j.files), func(f *file) bool { return f.cause != "" })
}

func (j *job) requireFiles(status int) error {
	if len(j.goodFiles()) == 0 {
		return exit.With(status, errors.New("no input could be read, so there are no results"))
	}
	return nil
}

// finish writes the histograms and the report, and says what was done.
func (j *job) finish(t *totals) error {
	r, err := t.results()
	if err != nil {
		return err
	}
	if err := r.Write(j.Dir); err != nil {
		return err
	}
	for _, warning := range r.FitWarnings() {
		j.run.Warnf("%s", warning)
	}
	for _, section := range r.Sections() {
		j.run.AddSection(section.Title, section.Body...)
	}
	j.run.AddSection("Analysis", j.analysis.describe())
	j.summarise(r, t.bytes)
	if len(r.Skipped) > 0 {
		return exit.With(exit.Partial, fmt.Errorf("%d of %d files were left out; histograms.json and the report list them", len(r.Skipped), len(j.files)))
	}
	return nil
}

func (j *job) summarise(r *results.Results, bytes int64) {
	events := 0
	for _, s := range r.Samples {
		events += int(s.Events)
	}
	j.run.Logf("%s in %s (%s of baskets) gave %s.", say.Plural(events, "event", "events"),
		say.Plural(len(j.files)-len(r.Skipped), "file", "files"), say.Bytes(bytes), say.Plural(len(r.Hists), "histogram", "histograms"))
	last := len(j.Outputs) - 1
	j.run.Conclude(strings.Join(j.Outputs[:last], ", ") + " and " + j.Outputs[last] + " in " + j.Dir)
}
