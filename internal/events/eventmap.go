package events

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/jobs"
)

// An eventMap says where in a file the events lie, for the branches that the analysis reads.
// The journal keeps it until the file changes, or the analysis does in more than its numbers.
type eventMap struct {
	Infos     []storage.Info // of the file, and then of its friends
	UUID      string
	Generated generated
	Tree      string // empty if the file has no tree of events
	Entries   int64
	Shape     shape
	Baskets   []byte // of the program's branches; see root.PackBaskets
	Clusters  []root.Cluster
	Absent    []lang.Error
	// Mistake is set for a file without events that lacks a branch or the tree. Only other files can tell
	// whether the analysis is at fault.
	Mistake *lang.Error
}

// mapFiles gives each file its map, or the cause for leaving it out.
func (j *job) mapFiles(ctx context.Context) error {
	if err := j.checkServers(ctx); err != nil {
		return err
	}
	files, shapes := j.goodFiles(), map[shape]shape{}
	_, err := j.run.Sweep(ctx, jobs.Phase{
		Name: "map", Key: jobs.Key(resultVersion, j.analysis.Outline, j.analysis.lookupsKey, j.Tree, j.streams.mapperOpensFiles()), FailFast: !j.SkipBad,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, f := range files {
				var versions string
				for _, info := range f.Infos {
					versions = jobs.Key(versions, info.Size, info.Version)
				}
				q.Add(jobs.Task{Name: f.path, Key: versions, Data: marshal(f.sample), Inputs: f.taskInputs(1), Pure: true})
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			m, err := j.mapFile(ctx, w)
			return marshal(m), j.classify(err, exit.BadInput)
		},
		Merge: func(r jobs.Result) error {
			f := files[r.Index]
			if r.Err != nil {
				j.leaveOut(f, errors.New(strings.TrimPrefix(r.Err.Error(), f.path+": ")))
				return nil
			}
			err := json.Unmarshal(r.Data, &f.eventMap)
			if _, seen := shapes[f.Shape]; !seen {
				shapes[f.Shape] = f.Shape
			}
			f.Shape = shapes[f.Shape] // one copy in memory
			return err
		},
	})
	return err
}

func (f *file) urls() []string {
	return slices.DeleteFunc(append([]string{f.path}, f.friends...), func(path string) bool { return !inputs.IsURL(path) })
}

// checkServers asks for the size and date of each URL, on which its map depends.
func (j *job) checkServers(ctx context.Context) error {
	remote := slices.DeleteFunc(slices.Clone(j.files), func(f *file) bool { return len(f.urls()) == 0 })
	if len(remote) == 0 {
		return nil
	}
	const atOnce = 16
	_, err := j.run.Sweep(ctx, jobs.Phase{
		Name: "check", FailFast: !j.SkipBad, Transfers: atOnce,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, f := range remote {
				q.Add(jobs.Task{Name: f.path, Always: true, Transfer: true})
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			var infos []storage.Info
			for _, url := range remote[w.Index].urls() {
				source, err := storage.Open(ctx, url)
				if err != nil && url != w.Name {
					err = fmt.Errorf("its friend in %s: %w", secret.Hide(url), err)
				}
				if err != nil {
					return nil, j.classify(err, exit.BadInput)
				}
				infos = append(infos, source.Info())
				source.Close()
			}
			return marshal(infos), nil
		},
		Merge: func(r jobs.Result) error {
			if r.Err != nil {
				j.leaveOut(remote[r.Index], r.Err)
				return nil
			}
			return json.Unmarshal(r.Data, &remote[r.Index].Infos)
		},
	})
	return err
}

// classify marks a fault of a file, so that it is not tried again and ends the run with a status.
func (j *job) classify(err error, status int) error {
	if errors.Is(err, fetch.ErrUnavailable) {
		return jobs.Permanent(err) // the client has retried it
	}
	if !errors.Is(err, root.ErrBadFile) && !errors.Is(err, storage.ErrRefused) {
		return err
	}
	if !j.SkipBad {
		err = fmt.Errorf("%w%s", err, skipHint(len(j.files)))
	}
	return jobs.Permanent(exit.With(status, err))
}

func (j *job) mapFile(ctx context.Context, w *jobs.Work) (m eventMap, err error) {
	if err := json.Unmarshal(w.Data, &m.Shape.Sample); err != nil {
		return m, err
	}
	all, err := j.openAll(ctx, w)
	if err != nil {
		return m, err
	}
	defer all.close()
	source := all[0]
	f, err := root.Open(ctx, source)
	if err != nil {
		return m, err
	}
	tree, err := j.treeOf(ctx, f)
	if err == nil && j.analysis.needsGenerated() {
		m.Generated, err = readGenerated(ctx, source, f, tree)
	}
	if err != nil {
		return m, err
	}
	m.Infos, m.UUID = all.infos(), f.UUID
	if tree == nil {
		m.Mistake = &lang.Error{}
		return m, nil
	}
	m.Tree, m.Entries = tree.Path, tree.Entries
	for i, friend := range j.analysis.friendsOf(m.Shape.Sample) {
		if err := befriend(ctx, tree, all[i+1], friend.Tree, i+1); err != nil {
			return m, ofFriend(w, i+1, err)
		}
	}
	program, err := compile.Compile(j.analysis.Analysis, j.analysis.lookups, &j.analysis.samples[m.Shape.Sample], tree.Branches)
	if mistake, ok := errors.AsType[*lang.Error](err); ok && mistake.Absent && tree.Entries == 0 {
		m.Mistake = mistake
		return m, nil
	} else if ok {
		return m, jobs.Fatal(j.explainFor(w.Name, mistake))
	}
	m.Shape, m.Absent, m.Baskets = shapeOf(m.Shape.Sample, program.Consulted), program.Absent, root.PackBaskets(program.Branches)
	read := program.Branches
	if j.streams.mapperOpensFiles() {
		read = tree.Branches
	}
	m.Clusters = root.Clusters(read, tree.Entries)
	return m, nil
}

// treeOf returns a file's events, or nil if the job that wrote it kept none and left only its Runs.
func (j *job) treeOf(ctx context.Context, f *root.File) (*root.Tree, error) {
	object, err := f.Find(j.Tree)
	if err != nil && f.HasOnlyBookkeeping() {
		return nil, nil //nolint:nilnil // no tree is no fault
	}
	if err != nil {
		return nil, err
	}
	return f.Tree(ctx, object)
}

// explainFor words a mistake that came up against the branches of a file.
func (j *job) explainFor(path string, mistake *lang.Error) error {
	note := fmt.Sprintf("\n%s: checked against this file, whose branches \"terasweep branches\" lists", path)
	if mistake.Absent && len(j.files) > 1 {
		note += `; if only some files lack the branch, write "default" and a value after it`
	}
	return j.analysis.explain(mistake, note)
}

// open opens one of a task's inputs on whichever node or server has it.
func (j *job) open(ctx context.Context, w *jobs.Work, i int) (storage.File, error) {
	if inputs.IsURL(w.Inputs[i]) {
		source, err := storage.Open(ctx, w.Inputs[i])
		return timedFile{source, j.run}, err
	}
	source, err := w.Open(i)
	return timedFile{storage.From(source, storage.Info{Size: w.Size(i)}), j.run}, err
}

// A timedFile counts its reads in the statistics of the run.
type timedFile struct {
	storage.File
	run *jobs.Run
}

func (f timedFile) Read(ctx context.Context, ranges ...storage.Range) error {
	defer func(began time.Time) { f.run.AddIO(time.Since(began)) }(time.Now())
	if err := f.File.Read(ctx, ranges...); err != nil {
		return readError{err}
	}
	return nil
}

// A readError comes from an input, unlike the other errors of the file system that a split may meet.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }
