package events

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// An event that two data streams hold counts once, in the first input that has it. A sweep reads the
// keys. Rank 0 deals them by their hashes into heaps on disk, and searches one heap at a time.

type eventKey [compile.MaxKey]int64

// findRepeats marks, in each range that has a key, the events that an earlier one repeats.
func (j *job) findRepeats(ctx context.Context) error {
	if !j.plan.HasKeys {
		return nil
	}
	var keyed []*entryRange
	heaps := keyHeaps{}
	defer heaps.close()
	_, err := j.run.Sweep(ctx, jobs.Phase{
		Name: "keys", Key: jobs.Key(resultVersion), FailFast: !j.SkipBad,
		List: func(_ context.Context, q *jobs.Queue) error {
			var events int64
			err := j.eachRange(func(r *entryRange, p *compile.Program, branches []*root.Branch) {
				if p.Key != nil {
					keyed, events = append(keyed, r), events+r.End-r.First
					q.Add(jobs.Task{Name: r.name(), Data: marshal(r.split(keyBranches(p, branches))), Inputs: r.file.taskInputs(1), Pure: true})
				}
			})
			return cmp.Or(err, heaps.open(j.Scratch, events))
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			keys, err := j.readKeys(ctx, w)
			return keys, j.classify(naming(w, err), exit.Failed)
		},
		Merge: func(r jobs.Result) error {
			if r.Err != nil {
				j.leaveOut(keyed[r.Index].file, r.Err)
				return nil
			}
			return heaps.deal(r.Index, r.Data)
		},
	})
	if err != nil {
		return err
	}
	return ranks.Do(j.run.World(), func() error { return cmp.Or(j.requireFiles(exit.Failed), heaps.search(keyed)) })
}

func keyBranches(p *compile.Program, branches []*root.Branch) (key []*root.Branch) {
	for _, name := range p.Key {
		key = append(key, branches[slices.IndexFunc(branches, func(b *root.Branch) bool { return b.Name == name })])
	}
	return key
}

// readKeys returns the number of branches, and then each value as its difference from that of the event before.
func (j *job) readKeys(ctx context.Context, w *jobs.Work) ([]byte, error) {
	s, err := j.openSplit(ctx, w)
	if err != nil {
		return nil, err
	}
	defer s.sources.close()
	branches, err := root.UnpackBaskets(keyBranches(s.program, s.program.Branches), s.Baskets)
	if err != nil {
		return nil, err
	}
	reader, err := root.NewReader(ctx, s.sources[0], branches, s.First, s.End, s.sources[1:]...)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	keys := append(make([]byte, 0, 4*(s.End-s.First)+1), byte(len(branches)))
	var last eventKey
	for {
		n, columns, err := reader.Next(ctx, 1<<12)
		if n == 0 {
			return keys, err
		}
		for row := range n {
			for i := range columns {
				value := columns[i].Type.Whole(columns[i].Raw, row)
				keys, last[i] = binary.AppendVarint(keys, value-last[i]), value
			}
		}
	}
}

// requireFirsts refuses to leave out a file after other files' events have been dropped as repeats of its own.
func (j *job) requireFirsts() error {
	for _, f := range j.files {
		if f.hasKeys && f.cause != "" {
			return exit.BadInputf("%s: %s; other files may repeat its events, so leave it out of the command", f.path, f.cause)
		}
	}
	return nil
}
