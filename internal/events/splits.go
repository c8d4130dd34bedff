package events

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// A split is a range of a file's entries, with all that a rank needs to read it but the bytes.
type split struct {
	Shape      string // a key of plan.Shapes
	Tree       string
	Info       storage.Info
	First, End int64
	Baskets    []byte
}

// loop runs every split. It returns the sums, on rank 0, and a key that changes with any split.
func (j *job) loop(ctx context.Context) (*totals, string, error) {
	sums := &totals{job: j}
	var owners []*file // by task
	summary, err := j.run.Sweep(ctx, jobs.Phase{
		Name: "events", Key: jobs.Key(resultVersion, j.analysis.source, string(marshal(j.Settings)), j.streams.mapperKey), FailFast: !j.SkipBad,
		List: func(_ context.Context, q *jobs.Queue) error {
			program, err := j.anyProgram()
			if err != nil {
				return err
			}
			sums.begin(program)
			size := j.splitBytes(program)
			for _, f := range j.goodFiles() {
				if err := j.listSplits(q, f, size); err != nil {
					return err
				}
				for range f.splits {
					owners = append(owners, f)
				}
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			t, err := j.runSplit(ctx, w)
			if errors.Is(err, loop.ErrEvent) {
				return nil, jobs.Fatal(err)
			} else if err != nil {
				return nil, j.classify(err, exit.Failed)
			}
			var encoded bytes.Buffer
			err = gob.NewEncoder(&encoded).Encode(t)
			return encoded.Bytes(), err
		},
		Merge: func(r jobs.Result) error {
			f := owners[r.Index]
			if r.Err != nil {
				j.leaveOut(f, r.Err)
				return nil
			}
			var t loop.Totals
			if err := gob.NewDecoder(bytes.NewReader(r.Data)).Decode(&t); err != nil {
				return err
			}
			sums.add(f, &t)
			return nil
		},
	})
	return sums, summary.Key, err
}

func (j *job) listSplits(q *jobs.Queue, f *file, size int64) error {
	if f.Entries == 0 {
		return nil
	}
	program, err := j.analysis.programs.Get(f.Shape)
	if err != nil {
		return err
	}
	branches, err := root.UnpackBaskets(program.Branches, f.Baskets)
	if err != nil {
		return err
	}
	shapeKey, skimsKey := f.Shape.key(), jobs.Key(string(marshal(j.plan.Skims[f.sample])))
	for _, c := range cut(f.Clusters, size) {
		name := fmt.Sprintf("%s[%d:%d]", f.path, c.First, c.End)
		task := jobs.Task{
			Name: name, Key: skimsKey, Cost: float64(c.Bytes), Outputs: j.partsOf(f, name), Pure: j.streams.mapper == nil,
			Data:   marshal(split{shapeKey, f.Tree, f.Info, c.First, c.End, root.PackBaskets(root.Narrow(branches, c.First, c.End))}),
			Inputs: []jobs.Input{{Path: f.path, Length: max(c.Bytes, 1)}},
		}
		if j.streams.mapperOpensFiles() {
			task.Inputs = jobs.Files(f.path)
		}
		q.Add(task)
		f.splits = append(f.splits, name)
	}
	f.Baskets = nil
	return nil
}

func (j *job) runSplit(ctx context.Context, w *jobs.Work) (t *loop.Totals, err error) {
	var s split
	if err := json.Unmarshal(w.Data, &s); err != nil {
		return nil, err
	}
	pass, shape := loop.Job{First: s.First, End: s.End}, j.plan.Shapes[s.Shape]
	if pass.Program, err = j.analysis.programs.Get(shape); err != nil {
		return nil, err
	}
	if pass.Branches, err = root.UnpackBaskets(pass.Program.Branches, s.Baskets); err != nil {
		return nil, err
	}
	if pass.Source, err = j.open(ctx, w); err != nil {
		return nil, err
	}
	defer pass.Source.Close()
	if !pass.Source.Info().SameContent(s.Info) {
		return nil, fmt.Errorf("%w: it has changed since the run began", storage.ErrRefused)
	}
	err = writeSkimParts(w.Outputs, j.plan.Skims[shape.Sample], nil, func(skims []loop.Skim) error {
		return j.throughMapper(ctx, w, s, func(emit io.Writer) (err error) {
			pass.Skims, pass.Emit = skims, emit
			t, err = loop.Run(ctx, pass)
			return err
		})
	})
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
