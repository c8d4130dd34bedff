package events

import (
	"cmp"
	"fmt"
	"math/bits"
	"path"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/events/results"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
)

// A plan is what every rank needs to know of the maps.
type plan struct {
	Shapes      map[string]shape // by their key
	Skims       [][]skim         // by sample; none for a sample without files
	HasKeys     bool             // some sample removes repeated events
	SumsInParts bool             // see job.sum
	Layout      results.Layout   // if so: its variations, histograms and steps
}

// makePlan checks the maps against each other on rank 0, and shares the outcome.
func (j *job) makePlan() error {
	if err := ranks.Do(j.run.World(), j.planOnRoot); err != nil {
		return err
	}
	j.plan = ranks.Broadcast(j.run.World(), j.plan)
	return nil
}

func (j *job) planOnRoot() (err error) {
	if err := j.requireFiles(exit.BadInput); err != nil {
		return err
	}
	if err := j.dropDuplicates(); err != nil {
		return err
	}
	usable := slices.DeleteFunc(j.goodFiles(), func(f *file) bool { return f.Mistake != nil })
	if len(usable) == 0 {
		for _, f := range j.goodFiles() {
			if f.Tree != "" {
				return j.explainFor(f.path, f.Mistake)
			}
		}
		return exit.BadInputf("%s: it has a tree Runs, and no input has a tree of events; to read Runs itself, pass --tree Runs", j.goodFiles()[0].path)
	}
	j.warnOfDefaults(usable)
	j.plan = plan{Shapes: map[string]shape{}, Skims: make([][]skim, len(j.analysis.samples))}
	for i, sample := range j.analysis.samples {
		files := slices.DeleteFunc(slices.Clone(usable), func(f *file) bool { return f.sample != i })
		if len(files) == 0 {
			j.run.Warnf("sample %s has no files", sample.Name)
		} else if j.plan.Skims[i], err = j.planSample(sample.Name, files); err != nil {
			return err
		}
	}
	return cmp.Or(j.checkScales(), j.cutRanges())
}

// warnOfDefaults catches a misspelt branch that "default" hides.
func (j *job) warnOfDefaults(files []*file) {
	for _, mistake := range files[0].Absent {
		if !slices.ContainsFunc(files, func(f *file) bool {
			return !slices.ContainsFunc(f.Absent, func(other lang.Error) bool { return other.Pos == mistake.Pos })
		}) {
			j.run.Warnf("%s:%d:%d: every file takes the default, as %s", j.Analysis, mistake.Line, mistake.Column, mistake.Message)
		}
	}
}

// planSample notes the shapes of a sample's files, and lays out its skims.
func (j *job) planSample(name string, files []*file) (skims []skim, err error) {
	hasEvents := slices.ContainsFunc(files, func(f *file) bool { return f.Entries > 0 })
	var columns [][]compile.Column
	seen, unread := map[shape]bool{}, map[[2]string]bool{}
	for _, f := range files {
		if seen[f.Shape] || hasEvents && f.Entries == 0 {
			continue
		}
		seen[f.Shape], j.plan.Shapes[f.Shape.key()] = true, f.Shape
		program, err := j.analysis.programs.Get(f.Shape)
		if err != nil {
			return nil, err
		}
		j.plan.HasKeys = j.plan.HasKeys || program.Key != nil
		if program.Emit != nil && len(seen) == 1 {
			j.warnOfUnread(textFile, program.Emit.Unread)
		}
		for i, s := range program.Skims {
			fresh := slices.DeleteFunc(slices.Clone(s.Unread), func(branch string) bool { return unread[[2]string{s.File, branch}] })
			j.warnOfUnread(path.Join(name, s.File), fresh)
			for _, branch := range fresh {
				unread[[2]string{s.File, branch}] = true
			}
			if len(seen) == 1 {
				skims = append(skims, skim{path.Join(name, s.File), root.Schema{Path: f.Tree, Compression: root.Zlib}})
				columns = append(columns, s.Columns)
				continue
			}
			var lost []string
			if columns[i], lost, err = s.Shared(columns[i]); err != nil {
				return nil, j.analysis.explain(err, fmt.Sprintf("\ncompare %s with %s", f.path, files[0].path))
			} else if len(lost) > 0 {
				j.run.Warnf("%s leaves out %s, which %s does not share with the files before it", skims[i].File, say.Some(lost, 5), f.path)
			}
		}
	}
	for i := range skims {
		for _, c := range columns[i] {
			skims[i].Schema.Fields = append(skims[i].Schema.Fields, c.Field)
		}
	}
	return skims, nil
}

func (j *job) warnOfUnread(output string, branches []string) {
	if len(branches) > 0 {
		j.run.Warnf("%s leaves out %s, whose types cannot be written", output, say.Some(branches, 5))
	}
}

// anyProgram stands for all of them where only histograms, steps and variations matter.
func (j *job) anyProgram() (*compile.Program, error) {
	files := j.goodFiles()
	return j.analysis.programs.Get(files[max(0, slices.IndexFunc(files, func(f *file) bool { return f.Mistake == nil }))].Shape)
}

// bytes returns how much all splits read.
func (j *job) bytes() (total int64) {
	for _, f := range j.goodFiles() {
		for _, c := range f.Clusters {
			total += c.Bytes
		}
	}
	return total
}

// splitBytes aims for thousands of splits, each of which reads more than its histograms take.
// It moves in steps, so that more files seldom change the splits of the others.
func (j *job) splitBytes(p *compile.Program) int64 {
	const least, most, wanted = 4 << 20, 128 << 20, 8192
	if j.SplitBytes > 0 {
		return j.SplitBytes
	}
	return min(max(int64(1)<<bits.Len64(uint64(max(j.bytes()/wanted, 4*histogramBytes(p)))), least), most)
}

func histogramBytes(p *compile.Program) (total int64) {
	const cellBytes = 16
	for _, h := range p.Hists {
		total += int64(cellBytes * h.Cells() * len(p.Passes))
	}
	return total
}

// cutRanges decides the splits.
func (j *job) cutRanges() error {
	p, err := j.anyProgram()
	if err != nil {
		return err
	}
	size, splits := j.splitBytes(p), int64(0)
	for _, f := range j.goodFiles() {
		for _, c := range cut(f.Clusters, size) {
			f.ranges = append(f.ranges, &entryRange{file: f, Cluster: c})
			splits++
		}
	}
	if j.plan.SumsInParts = splits > sumInputs && splits*histogramBytes(p) > rootSumBytes; j.plan.SumsInParts {
		j.plan.Layout = *results.LayoutOf(&lang.Analysis{}, p)
	}
	return nil
}

// cut joins a file's clusters into splits of at least the given size, but for the last.
func cut(clusters []root.Cluster, bytes int64) (splits []root.Cluster) {
	for _, c := range clusters {
		if n := len(splits); n > 0 && splits[n-1].Bytes < bytes {
			splits[n-1].End, splits[n-1].Bytes = c.End, splits[n-1].Bytes+c.Bytes
		} else if c.End > c.First {
			splits = append(splits, c)
		}
	}
	return splits
}

func (j *job) printPlan() error {
	p, err := j.anyProgram()
	if err != nil {
		return err
	}
	var events, splits int
	var stored int64
	for _, f := range j.goodFiles() {
		events, splits, stored = events+int(f.Entries), splits+len(f.ranges), stored+f.Infos[0].Size
	}
	var branches []string
	for _, b := range p.Branches {
		branches = append(branches, b.Name)
	}
	const loopBytes = 48 << 20 // a window of baskets, a batch of columns and a block of a skim
	disk := say.Bytes(int64(splits+1+len(j.analysis.samples)) * histogramBytes(p))
	if len(p.Skims) > 0 || p.Emit != nil {
		disk += ", and twice the size of the selected events"
	}
	return say.Plan{
		Makes: fmt.Sprintf("%s, %s and %s", say.Plural(len(p.Hists), "histogram", "histograms"),
			say.Plural(len(p.Passes)-1, "variation", "variations"), say.Plural(len(p.Skims), "skim", "skims")),
		Reads: fmt.Sprintf("%s in %s, from %s in %s of %s", say.Bytes(j.bytes()), say.Plural(splits, "split", "splits"),
			say.Plural(events, "event", "events"), say.Plural(len(j.goodFiles()), "file", "files"), say.Bytes(stored)),
		Memory:  "about " + say.Bytes(loopBytes+2*histogramBytes(p)) + " for each thread",
		Disk:    "up to " + disk,
		Details: "Branches: " + strings.Join(branches, " ") + "\n",
	}.Print(j.Plan)
}
