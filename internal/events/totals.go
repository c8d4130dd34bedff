package events

import (
	"fmt"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/events/results"
)

// totals add up the splits on rank 0. A file joins its sample only when all its splits have
// succeeded, so that none is counted in part.
type totals struct {
	*job
	layout   *results.Layout
	bySample []*results.Sums
	bytes    int64

	ofFile *results.Sums
	owner  *file // of ofFile
	splits int   // in ofFile
}

func (t *totals) begin(p *compile.Program) {
	t.layout = results.LayoutOf(p)
	for range t.analysis.samples {
		t.bySample = append(t.bySample, t.layout.NewSums())
	}
}

// add takes the splits in the order of their files and entries.
func (t *totals) add(f *file, split *loop.Totals) {
	if t.owner != f {
		t.ofFile, t.owner, t.splits = t.layout.NewSums(), f, 0
	}
	t.ofFile.AddTotals(split)
	t.bytes += split.Bytes
	if t.splits++; t.splits == len(f.splits) {
		t.bySample[f.sample].Add(t.ofFile, 1)
	}
}

// results normalises the samples.
func (t *totals) results() (*results.Results, error) {
	r := &results.Results{Layout: t.layout}
	files := make([][]*file, len(t.bySample))
	for _, f := range t.files {
		if f.cause != "" {
			r.Skipped = append(r.Skipped, results.Skipped{File: f.path, Cause: f.cause})
		} else {
			files[f.sample] = append(files[f.sample], f)
		}
	}
	for i, sample := range t.analysis.samples {
		if len(files[i]) == 0 {
			continue
		}
		scale, err := t.scale(files[i], t.bySample[i])
		if err != nil {
			return nil, fmt.Errorf("sample %s: %w", sample.Name, err)
		}
		sums := t.layout.NewSums()
		sums.Add(t.bySample[i], scale)
		t.bySample[i] = nil
		r.Samples = append(r.Samples, results.Sample{Name: sample.Name, IsData: sample.IsData, Files: len(files[i]), Scale: scale, Sums: sums})
	}
	return r, nil
}

func (t *totals) scale(files []*file, sums *results.Sums) (float64, error) {
	for _, f := range files {
		if f.Entries == 0 {
			continue
		}
		program, err := t.analysis.programs.Get(f.Shape)
		switch {
		case err != nil:
			return 0, err
		case program.SumW == nil:
			return program.Scale, nil
		case sums.SumW == 0:
			return 0, fmt.Errorf("its weights add up to 0, so it cannot be normalised; give it a sumw in %s", t.Analysis)
		}
		return program.Scale / sums.SumW, nil
	}
	return 1, nil
}
