package events

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/user/exit"
)

const (
	runsTree = "Runs"
	// unknownSums stands in a skim's Runs if no generated sum does, so that it does not pass for a whole sample.
	unknownSums = "isSelection"
)

// generated is what a file says of the events that it was made from, before any selection.
type generated struct {
	HasRuns bool
	Sums    map[string]float64 // over Runs, by the names that package compile gives
	// DataSetSumW is the sum of weights of the file's whole data set, which ATLAS Open Data repeats in each event.
	DataSetSumW float64
}

// readGenerated takes the file's tree of events, or nil if it has none.
func readGenerated(ctx context.Context, source storage.File, f *root.File, events *root.Tree) (g generated, err error) {
	g.Sums = map[string]float64{}
	if i := slices.IndexFunc(f.Objects, func(o root.Object) bool { return o.IsTree() && o.Path == runsTree }); i >= 0 {
		runs, err := f.Tree(ctx, f.Objects[i])
		if err != nil {
			return g, err
		}
		g.HasRuns = true
		for _, b := range runs.Branches {
			name := strings.TrimSuffix(b.Name, "_") // as in NanoAOD v6
			if !isNumber(b) || runs.Entries == 0 || !slices.Contains([]string{compile.GeneratedCount, compile.GeneratedSumW, compile.SkimSumW, unknownSums}, name) {
				continue
			}
			sum, err := sumOf(ctx, source, b, runs.Entries)
			if err != nil {
				return g, err
			}
			g.Sums[name] += sum
		}
	}
	if events == nil || events.Entries == 0 || len(g.Sums) > 0 {
		return g, nil
	}
	for _, b := range events.Branches {
		if isNumber(b) && (b.Name == "SumWeights" || b.Name == "sum_of_weights") {
			g.DataSetSumW, err = sumOf(ctx, source, b, 1)
		}
	}
	return g, err
}

func isNumber(b *root.Branch) bool {
	return b.Type != root.Unsupported && b.Type != root.Text && len(b.Levels) == 0
}

// sumOf adds up the first entries of a branch.
func sumOf(ctx context.Context, source storage.File, b *root.Branch, entries int64) (sum float64, err error) {
	reader, err := root.NewReader(ctx, source, []*root.Branch{b}, 0, entries)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	values := make([]float64, 1024)
	for {
		n, columns, err := reader.Next(ctx, len(values))
		if n == 0 {
			if err == nil && math.IsNaN(sum-sum) {
				return 0, fmt.Errorf("%w: its %s is not finite", storage.ErrRefused, b.Name)
			}
			return sum, err
		}
		b.Type.Decode(values[:n], columns[0].Raw)
		for _, v := range values[:n] {
			sum += v
		}
	}
}

// isSelection reports whether the file says that it lacks some of the generated events.
func (f *file) isSelection() bool {
	count, isCounted := f.Generated.Sums[compile.GeneratedCount]
	return isCounted && count != float64(f.Entries) || !isCounted && (len(f.Generated.Sums) > 0 || f.Generated.DataSetSumW > 0)
}

// A sampleFiles is the files of a sample that were read, and the program that stands for them.
type sampleFiles struct {
	files   []*file
	program *compile.Program // nil if no file has a usable tree
	leftOut *file            // one that could not be read, if any
}

func (j *job) filesOf(sample int) (s sampleFiles, err error) {
	var typical *file
	for _, f := range j.files {
		switch {
		case f.sample != sample:
		case f.cause != "":
			s.leftOut = f
		default:
			s.files = append(s.files, f)
			if f.Mistake == nil && (typical == nil || typical.Entries == 0) {
				typical = f
			}
		}
	}
	if typical != nil {
		s.program, err = j.analysis.programs.Get(typical.Shape)
	}
	return s, err
}

// sumOfWeights is what a sample is divided by. Before the events are read, only its error is of use.
func (j *job) sumOfWeights(s sampleFiles) (float64, error) {
	typical := s.program.Normalisation
	if typical.Stated != 0 {
		if s.leftOut != nil {
			return 0, fmt.Errorf("its stated sumw includes %s, which is left out; mend that file, or name only the others and state their sumw", s.leftOut.path)
		}
		return typical.Stated, nil
	}
	return s.total(func(f *file) (string, float64, error) {
		n := typical
		if f.Entries > 0 { // "default" may give each file another weight
			program, err := j.analysis.programs.Get(f.Shape)
			if err != nil {
				return "", 0, err
			}
			n = program.Normalisation
		}
		switch {
		case n.Doubt != nil:
			return n.Stored, 0, j.analysis.explain(n.Doubt, "")
		case n.Weight == nil:
			return n.Stored, float64(f.Entries), nil
		}
		return n.Stored, f.sumW, nil
	})
}

// total adds up a generated sum. For each file, own names the branch of Runs that holds it, and gives
// the sum over the file's events or the cause for having none.
func (s sampleFiles) total(own func(*file) (stored string, sum float64, err error)) (total float64, _ error) {
	dataSets := map[float64]bool{}
	for _, f := range s.files {
		stored, sum, err := own(f)
		inRuns, isInRuns := f.Generated.Sums[stored]
		switch ofDataSet := f.Generated.DataSetSumW; {
		case isInRuns:
			total += inRuns
		case err != nil:
			return 0, err
		case stored == compile.GeneratedSumW && ofDataSet > 0 && s.leftOut != nil:
			return 0, fmt.Errorf("the sum of weights in its files includes %s, which is left out; mend that file", s.leftOut.path)
		case stored == compile.GeneratedSumW && ofDataSet > 0:
			if !dataSets[ofDataSet] {
				total += ofDataSet
			}
			dataSets[ofDataSet] = true
		case f.isSelection():
			return 0, fmt.Errorf("%s holds a selection of the generated events, and not their sum of weights as the analysis weights them; weight by the generator's own branch, or state the sample's sumw", f.path)
		default:
			total += sum
		}
	}
	return total, nil
}

// scale is what a sample's weights are multiplied by.
func (j *job) scale(sample int, s sampleFiles) (float64, error) {
	switch {
	case s.program == nil || !slices.ContainsFunc(s.files, func(f *file) bool { return f.Entries > 0 }):
		return 1, nil
	case j.analysis.samples[sample].CrossSection == nil:
		return s.program.Scale, nil
	}
	sum, err := j.sumOfWeights(s)
	if err == nil && (sum == 0 || math.IsNaN(sum-sum)) {
		err = fmt.Errorf("its weights add up to %g, %w; give it a sumw in %s", sum, errNoSum, j.Analysis)
	}
	if err != nil {
		return 0, exit.BadInputf("sample %s: %w", j.analysis.samples[sample].Name, err)
	}
	return s.program.Scale / sum, nil
}

var errNoSum = errors.New("so it cannot be normalised")

// checkScales refuses, before any event is read, samples whose sum of weights will not be known.
func (j *job) checkScales() error {
	for sample := range j.analysis.samples {
		s, err := j.filesOf(sample)
		if err == nil {
			_, err = j.scale(sample, s)
		}
		if err != nil && !errors.Is(err, errNoSum) {
			return err
		}
	}
	return nil
}

// skimSums returns the tree Runs of one of a sample's skims: those generated sums that are known.
// Collisions have none.
func (j *job) skimSums(sample, skim int) (map[string]float64, error) {
	s, err := j.filesOf(sample)
	isCollisions := slices.ContainsFunc(s.files, func(f *file) bool { return f.Generated.HasRuns && len(f.Generated.Sums) == 0 })
	if err != nil || s.program == nil || j.analysis.samples[sample].IsData || isCollisions && j.analysis.samples[sample].CrossSection == nil {
		return nil, err
	}
	sums := map[string]float64{}
	note := func(name string, own func(*file) (float64, bool)) {
		sum, err := s.total(func(f *file) (string, float64, error) {
			sum, ok := own(f)
			if !ok && f.Entries > 0 {
				return name, 0, errNoSum
			}
			return name, sum, nil
		})
		if err == nil && !math.IsNaN(sum-sum) {
			sums[name] = sum
		}
	}
	n, columns := s.program.Normalisation, s.program.Skims[skim]
	if n.Stated == 0 { // a stated sum says that the files are a selection already
		note(compile.GeneratedCount, func(f *file) (float64, bool) { return float64(f.Entries), true })
		note(compile.GeneratedSumW, func(f *file) (float64, bool) { return f.generatorSumW, n.Generator != nil })
	}
	sum, err := j.sumOfWeights(s)
	isKnown := err == nil && !math.IsNaN(sum-sum)
	if isKnown && n.Stated != 0 && n.Stored != "" {
		sums[n.Stored] = sum
	}
	switch {
	case isKnown && (columns.Weighted || columns.CopiesWeight && n.Stored == compile.SkimSumW):
		sums[compile.SkimSumW] = sum
	case columns.CopiesWeight:
		note(compile.SkimSumW, func(*file) (float64, bool) { return 0, false })
	}
	if len(sums) == 0 {
		sums[unknownSums] = 1
	}
	return sums, nil
}

// writeRuns writes the sums as a tree of one entry, which hadd and later runs add up.
func writeRuns(w *root.Writer, sums map[string]float64) error {
	schema := root.Schema{Path: runsTree, Compression: root.Zlib}
	var columns []root.Column
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		field := root.Field{Name: name, Type: root.Float64}
		if name == compile.GeneratedCount {
			field.Type = root.Int64
		}
		schema.Fields = append(schema.Fields, field)
		columns = append(columns, root.Column{Raw: field.Type.Append(nil, sums[name])})
	}
	tree := w.Tree(schema)
	defer tree.Close()
	return tree.Append(schema.Pack(1, columns))
}
