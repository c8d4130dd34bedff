package jobs

import (
	"encoding/gob"
	"io"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
)

const parkedBatch = 4096

// parking keeps the tasks that are far from their turn in a scratch file, in batches.
type parking struct {
	file    *os.File
	size    int64
	batches []*io.SectionReader // nil once it has been brought back
	next    int                 // none before it is left
	open    []parkedTask        // the batch after those
}

// A parkedTask is ready, has no outputs, and may run anywhere.
type parkedTask struct {
	Index  int
	ID     status.ID
	Name   string
	Data   []byte
	Cost   float64
	Pure   bool
	Inputs []source
}

func (p *parking) close() {
	if p.file != nil {
		p.file.Close()
	}
}

// park takes a task if plenty are ready before it. The costliest then start first only among those that are held.
func (s *scheduler) park(t *task) bool {
	p := &s.parking
	tied := len(t.Outputs)+len(t.needs)+len(t.Near) > 0 || t.Group != 0 || t.OnRoot || t.Transfer || t.bound
	if s.readyCount < heldTasks || tied || slices.ContainsFunc(t.sources, func(at *location) bool { return at != nil && at.nodes != nil }) {
		return false
	}
	kept := parkedTask{Index: t.index, ID: t.id, Name: t.Name, Data: t.Data, Cost: t.Cost, Pure: t.Pure}
	for i, at := range t.sources {
		kept.Inputs = append(kept.Inputs, source{Input: t.Inputs[i]})
		if at != nil {
			kept.Inputs[i].Stamp = at.stamp
		}
	}
	p.open = append(p.open, kept)
	s.tasks.held[t.index], s.tasks.offsets[t.index] = parked, int64(len(p.batches))
	if len(p.open) == parkedBatch {
		if err := p.store(s.run.Scratch()); err != nil {
			s.abort(err)
		}
	}
	return true
}

func (p *parking) store(dir string) (err error) {
	if p.file == nil {
		if p.file, err = files.Spool(dir); err != nil {
			return err
		}
	}
	n, err := files.SpoolWriter{File: p.file}.WriteAt(ranks.Encode(p.open), p.size)
	p.batches = append(p.batches, io.NewSectionReader(p.file, p.size, int64(n)))
	p.size += int64(n)
	p.open = nil
	return err
}

func (p *parking) take(batch int) (tasks []parkedTask, err error) {
	if batch == len(p.batches) {
		tasks, p.open = p.open, nil
	} else if stored := p.batches[batch]; stored != nil {
		p.batches[batch] = nil
		err = gob.NewDecoder(stored).Decode(&tasks)
	}
	return tasks, err
}

// unparkEnough brings batches back, oldest first, as the ready tasks run low.
func (s *scheduler) unparkEnough() {
	for p := &s.parking; s.readyCount < heldTasks/2 && (p.next < len(p.batches) || len(p.open) > 0); {
		s.unpark(p.next)
		p.next = min(p.next+1, len(p.batches))
	}
}

func (s *scheduler) unpark(batch int) {
	tasks, err := s.parking.take(batch)
	if err != nil {
		s.abort(err)
	}
	for _, kept := range tasks {
		t := &task{ties: noTies, index: kept.Index, slot: s.tasks.slots[kept.Index], id: kept.ID,
			Name: kept.Name, Data: kept.Data, Cost: kept.Cost, Pure: kept.Pure}
		if len(kept.Inputs) > 0 {
			t.ties = &ties{sources: make([]*location, len(kept.Inputs))}
		}
		for i, input := range kept.Inputs {
			t.Inputs = append(t.Inputs, input.Input)
			if input.Stamp.Exists {
				t.sources[i] = &location{stamp: input.Stamp}
			}
		}
		s.tasks.held[t.index] = t
		s.release(t)
	}
}
