package events

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// An entryRange is a split as rank 0 knows it.
type entryRange struct {
	file *file
	root.Cluster
	repeats []byte // see loop.Job
}

func (r *entryRange) name() string { return fmt.Sprintf("%s[%d:%d]", r.file.path, r.First, r.End) }

// A split is a range of a file's entries, with all that a rank needs to read it but the bytes.
type split struct {
	Shape      string // a key of plan.Shapes
	Tree       string
	Infos      []storage.Info
	First, End int64
	Baskets    []byte
	Repeats    []byte `json:",omitempty"`
}

func (r *entryRange) split(branches []*root.Branch) split {
	f := r.file
	return split{f.Shape.key(), f.Tree, f.Infos, r.First, r.End, root.PackBaskets(root.Narrow(branches, r.First, r.End)), r.repeats}
}

// eachRange visits the splits in order, with their files' programs and branches.
func (j *job) eachRange(visit func(*entryRange, *compile.Program, []*root.Branch)) error {
	for _, f := range j.goodFiles() {
		if len(f.ranges) == 0 {
			continue
		}
		program, err := j.analysis.programs.Get(f.Shape)
		if err != nil {
			return err
		}
		branches, err := root.UnpackBaskets(program.Branches, f.Baskets)
		if err != nil {
			return err
		}
		for _, r := range f.ranges {
			visit(r, program, branches)
		}
	}
	return nil
}

// loop runs every split. It returns the sums, on rank 0, and a key that changes with any split.
func (j *job) loop(ctx context.Context) (*totals, string, error) {
	sums := &totals{job: j}
	var owners []*file // by task
	summary, err := j.run.Sweep(ctx, jobs.Phase{
		Name: "events", Key: jobs.Key(resultVersion, j.analysis.source, j.analysis.lookupsKey, string(marshal(j.Settings)), j.streams.mapperKey, j.plan.SumsInParts), FailFast: !j.SkipBad,
		List: func(_ context.Context, q *jobs.Queue) error {
			program, err := j.anyProgram()
			if err != nil {
				return err
			}
			sums.begin(program)
			var skimsKeys []string
			for _, skims := range j.plan.Skims {
				skimsKeys = append(skimsKeys, jobs.Key(string(marshal(skims))))
			}
			return j.eachRange(func(r *entryRange, _ *compile.Program, branches []*root.Branch) {
				q.Add(j.splitTask(r, branches, skimsKeys[r.file.sample]))
				owners, r.file.Baskets, r.repeats = append(owners, r.file), nil, nil
			})
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			t, err := j.runSplit(ctx, w)
			if errors.Is(err, loop.ErrEvent) {
				return nil, jobs.Fatal(err)
			} else if err != nil {
				return nil, j.classify(naming(w, err), exit.Failed)
			}
			return ranks.Encode(t), nil
		},
		Merge: func(r jobs.Result) error {
			f := owners[r.Index]
			if r.Err != nil {
				j.leaveOut(f, r.Err)
				return nil
			}
			t, err := ranks.Decode[*loop.Totals](r.Data)
			if err == nil {
				sums.add(f, t)
			}
			return err
		},
	})
	return sums, summary.Key, err
}

func (j *job) splitTask(r *entryRange, branches []*root.Branch, key string) jobs.Task {
	task := jobs.Task{
		Name: r.name(), Key: key, Cost: float64(r.Bytes), Outputs: j.partsOf(r.file, r.name()), Pure: j.streams.mapper == nil,
		Data: marshal(r.split(branches)), Inputs: r.file.taskInputs(r.Bytes),
	}
	if j.streams.mapperOpensFiles() {
		task.Inputs[0] = jobs.Input{Path: r.file.path}
	}
	return task
}

// An openedSplit has its program and its files.
type openedSplit struct {
	split
	program *compile.Program
	sources sources
}

func (j *job) openSplit(ctx context.Context, w *jobs.Work) (s openedSplit, err error) {
	if err := json.Unmarshal(w.Data, &s.split); err != nil {
		return s, err
	}
	if s.program, err = j.analysis.programs.Get(j.plan.Shapes[s.Shape]); err != nil {
		return s, err
	}
	if s.sources, err = j.openAll(ctx, w); err != nil {
		return s, err
	}
	for i, source := range s.sources {
		if !source.Info().SameContent(s.Infos[i]) {
			s.sources.close()
			return s, ofFriend(w, i, fmt.Errorf("%w: it has changed since the run began", storage.ErrRefused))
		}
	}
	return s, nil
}

func (j *job) runSplit(ctx context.Context, w *jobs.Work) (t *loop.Totals, err error) {
	s, err := j.openSplit(ctx, w)
	if err != nil {
		return nil, err
	}
	defer s.sources.close()
	pass := loop.Job{Program: s.program, Source: s.sources[0], Friends: s.sources[1:], First: s.First, End: s.End, Repeats: s.Repeats}
	if pass.Branches, err = root.UnpackBaskets(s.program.Branches, s.Baskets); err != nil {
		return nil, err
	}
	skims := j.plan.Skims[j.plan.Shapes[s.Shape].Sample]
	err = writeSkimParts(w.Outputs, skims, nil, func(skims []loop.Skim) error {
		return j.throughMapper(ctx, w, s.split, func(emit io.Writer) (err error) {
			pass.Skims, pass.Emit = skims, emit
			t, err = loop.Run(ctx, pass)
			return err
		})
	})
	if err == nil && j.plan.SumsInParts {
		err = writePart(w.Outputs[len(skims)], t)
		t.Hists, t.Yields, t.HistIndex, t.StepIndex = nil, nil, nil, nil
	}
	if isWriteError(err) { // fatal, so that --skip-bad does not take the input for bad
		return nil, jobs.Fatal(fmt.Errorf("cannot write to %s: %w", j.Dir, err))
	}
	return t, err
}

func isWriteError(err error) bool {
	_, ofInput := errors.AsType[readError](err)
	_, ofSystem := errors.AsType[syscall.Errno](err)
	return ofSystem && !ofInput && !errors.Is(err, errMapper)
}
