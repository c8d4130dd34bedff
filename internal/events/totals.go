package events

import (
	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/events/results"
	"github.com/terasweep/terasweep/internal/user/secret"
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
	t.layout = results.LayoutOf(t.analysis.Analysis, p)
	for range t.analysis.samples {
		t.bySample = append(t.bySample, t.layout.NewSums())
	}
}

// add takes the splits in the order of their files and entries.
func (t *totals) add(f *file, split *loop.Totals) {
	t.bytes += split.Bytes
	f.sumW += split.SumW
	f.generatorSumW += split.GeneratorSumW
	if t.plan.SumsInParts {
		return
	}
	if t.owner != f {
		t.ofFile, t.owner, t.splits = t.layout.NewSums(), f, 0
	}
	t.ofFile.AddTotals(split)
	if t.splits++; t.splits == len(f.ranges) {
		t.bySample[f.sample].Add(t.ofFile, 1)
	}
}

// results normalises the samples.
func (t *totals) results() (*results.Results, error) {
	r := &results.Results{Layout: t.layout}
	for _, f := range t.files {
		if f.cause != "" {
			r.Skipped = append(r.Skipped, results.Skipped{File: secret.Hide(f.path), Cause: secret.Hide(f.cause)})
		}
	}
	for i := range t.analysis.samples {
		s, err := t.filesOf(i)
		if err != nil {
			return nil, err
		}
		if len(s.files) == 0 {
			continue
		}
		scale, err := t.scale(i, s)
		if err != nil {
			return nil, err
		}
		sums := t.layout.NewSums()
		sums.Add(t.bySample[i], scale)
		t.bySample[i] = nil
		r.Samples = append(r.Samples, results.Sample{Sample: &t.analysis.samples[i], Files: len(s.files), Scale: scale, Sums: sums})
	}
	r.Combine()
	return r, nil
}
