package jobs

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/terasweep/terasweep/internal/files"
)

// prepareOutputs makes the outputs' folders, and returns the temporary ones among them.
func (j *job) prepareOutputs() (temporary []string, err error) {
	run := j.worker.run
	for i, path := range j.Outputs {
		inScratch := run.scratch.holds(path)
		if inScratch || !run.seesDir {
			if err := run.scratch.enter(); err != nil {
				return temporary, err
			}
		}
		folder := filepath.Dir(path)
		switch {
		case !inScratch && !run.seesDir:
			folder = filepath.Join(run.scratch.dir, ".outgoing", strconv.FormatUint(j.Token, 16)+"-"+strconv.Itoa(i))
			temporary = append(temporary, folder)
		case j.Draft:
			folder = files.DraftFolder(path)
			temporary = append(temporary, folder)
		}
		if folder != filepath.Dir(path) {
			j.work.Outputs[i] = filepath.Join(folder, filepath.Base(path))
			if os.Mkdir(folder, 0o777) == nil {
				continue
			}
			os.RemoveAll(folder) // a killed run's
		}
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return temporary, files.CannotWrite(path, err)
		}
	}
	return temporary, nil
}

// settleOutputs brings the outputs to where they belong, and notes what they are.
func (j *job) settleOutputs(ctx context.Context, e *ending) error {
	run := j.worker.run
	e.Outputs, e.Members = make([]stamp, len(j.Outputs)), make([][]madeFile, len(j.Outputs))
	for i, path := range j.Outputs {
		inScratch := run.scratch.holds(path)
		d := draft{Folder: filepath.Dir(j.work.Outputs[i]), Output: run.absolute(path), Former: j.Former[i], Spans: run.spans}
		if !inScratch && !run.seesDir {
			if err := j.deliver(ctx, d, e, i); err != nil {
				return err
			}
			continue
		}
		var err error
		if j.Draft {
			e.Members[i], err = d.publish()
		}
		e.Outputs[i] = stampOf(path)
		if !j.Draft && !inScratch && e.Outputs[i].Mode.IsDir() {
			e.Members[i], err = filesIn(d.Output, filepath.Dir(d.Output))
		}
		if err != nil {
			return err
		}
		if !inScratch && !j.Temporary {
			j.work.Sync(pathsOf(path, e.Members[i])...)
		}
	}
	return nil
}

// deliver is for a node that cannot see the run folder.
func (j *job) deliver(ctx context.Context, d draft, e *ending, i int) error {
	began := time.Now()
	local := d.Folder
	d.Output = j.Outputs[i]
	d.Folder = files.TempName(d.Output)
	if err := j.worker.run.files.deliver(ctx, local, d.Folder); err != nil {
		return err
	}
	reply, err := j.worker.run.files.call(0, fileRequest{Operation: publishDraft, Draft: &d})
	if err != nil {
		return err
	}
	e.Outputs[i], e.Members[i] = reply.Stamps[0], reply.Members
	e.Staging += time.Since(began)
	j.worker.run.AddIO(time.Since(began))
	return nil
}

// receive publishes a draft that another node has delivered.
func (d draft) receive() (reply fileReply, err error) {
	if d.Output, err = filepath.Abs(d.Output); err != nil {
		return reply, err
	}
	if reply.Members, err = d.publish(); err != nil {
		return reply, err
	}
	reply.Stamps = []stamp{stampOf(d.Output)}
	return reply, files.Sync(pathsOf(d.Output, reply.Members)...)
}
