// Package loop runs a compiled analysis over a range of entries.
package loop

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
)

const (
	largestBatch = 2048
	// Batches shrink towards smallBatch until their columns fit the cache, and further only to stay
	// within batchBytes.
	smallBatch = 1024
	cacheBytes = 1 << 20
	batchBytes = 32 << 20
	// MaxEventBytes is what the columns of a single event may take.
	MaxEventBytes = 1 << 30
)

// ErrEvent marks an event that the analysis cannot be computed for.
var ErrEvent = errors.New("the analysis fails")

// A Job is one pass over some entries.
type Job struct {
	Program    *compile.Program
	Source     storage.File
	Friends    []storage.File
	Branches   []*root.Branch // the program's, with the baskets of this file
	First, End int64
	Repeats    []byte // a bit for each entry whose key an earlier event has, the lowest first; nil if none has

	Skims []Skim    // one for each of the program's
	Emit  io.Writer // for the program's emit, if it has one
}

type pass struct {
	Job
	machine *columnar.Machine
	outputs []*columnar.Node
	tally   *tally
	skims   []*skimmer
	line    []byte
	batch   int
	columns []root.Column
	repeats []byte
}

// Run reads each basket once, and fills the histograms of every variation from it. Sums are taken
// in the order of the events, so they do not depend on how batches are cut.
func Run(ctx context.Context, job Job) (*Totals, error) {
	reader, err := root.NewReader(ctx, job.Source, job.Branches, job.First, job.End, job.Friends...)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	p := pass{Job: job, outputs: job.Program.Outputs(), tally: newTally(job.Program), batch: smallBatch}
	p.machine = columnar.NewMachine(job.Program.Graph, append(slices.Clip(job.Branches), compile.Repeats))
	defer p.machine.Close()
	for i, skim := range job.Skims {
		p.skims = append(p.skims, newSkimmer(skim, job.Program.Skims[i]))
	}
	for entry := job.First; entry < job.End; {
		n, columns, err := reader.Next(ctx, p.batch)
		if err == nil {
			err = errors.Join(p.process(p.withRepeats(columns, n, entry), 0, n, entry), ctx.Err())
		}
		if err != nil {
			return nil, err
		}
		entry += int64(n)
	}
	for _, s := range p.skims {
		if err := s.flush(); err != nil {
			return nil, err
		}
	}
	p.tally.Events, p.tally.Bytes = job.End-job.First, reader.Fetched()
	return p.tally.finish(), nil
}

// withRepeats adds the column compile.Repeats to a batch, if the program reads it.
func (p *pass) withRepeats(columns []root.Column, n int, entry int64) []root.Column {
	if p.Program.Key == nil {
		return columns
	}
	p.repeats = append(p.repeats[:0], make([]byte, n)...)
	for i := 0; i < n && p.Repeats != nil; i++ {
		bit := entry - p.First + int64(i)
		p.repeats[i] = p.Repeats[bit/8] >> (bit % 8) & 1
	}
	p.columns = append(append(p.columns[:0], columns...), root.Column{Type: root.Bool, Raw: p.repeats})
	return p.columns
}

// process handles the events from first up to end of the batch that starts at entry.
func (p *pass) process(columns []root.Column, first, end int, entry int64) error {
	n, limit := end-first, batchBytes
	if n == 1 {
		limit = MaxEventBytes
	}
	used, err := p.machine.Evaluate(p.outputs, columns, first, end, limit)
	switch {
	case err != nil && n > 1: // a smaller batch fits, or else shows which event is at fault
		if err := p.process(columns, first, first+n/2, entry); err != nil {
			return err
		}
		return p.process(columns, first+n/2, end, entry)
	case errors.Is(err, columnar.ErrTooLarge):
		return fmt.Errorf("%w at entry %d: its combinations take over %d MiB; select fewer objects first", ErrEvent, entry+int64(first), MaxEventBytes>>20)
	case err != nil:
		return fmt.Errorf("%w at entry %d: %w", ErrEvent, entry+int64(first), err)
	}
	perEvent := used/n + 1
	p.batch = max(1, min(max(cacheBytes/perEvent, smallBatch), batchBytes/4/perEvent, largestBatch))

	p.tally.add(p.machine)
	for _, s := range p.skims {
		if err := s.add(p.machine); err != nil {
			return err
		}
	}
	return p.emit()
}
