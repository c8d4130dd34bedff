package jobs

import (
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/files"
)

// A shipment is the files that a task has written for a run folder that its node cannot see.
type shipment struct {
	load  fileRequest // not yet sent
	bytes int
	sent  []string
}

// PutFile writes a file of the run folder from any node, and has it synced before the task counts as done. It need not
// be among the task's outputs. A node that cannot see the folder ships such files in batches, and so needs no room for them.
func (w *Work) PutFile(path string, content []byte) error {
	j := w.job
	if j.worker.run.seesDir {
		j.put = append(j.put, path)
		return files.WriteBytes(path, content)
	}
	if i := slices.Index(j.Outputs, path); i >= 0 {
		return files.WriteBytes(w.Outputs[i], content)
	}
	s := &j.shipment
	s.load.Paths = append(s.load.Paths, path)
	s.load.Contents = append(s.load.Contents, slices.Clone(content))
	if s.bytes += len(content); s.bytes < blockBytes {
		return nil
	}
	return j.ship()
}

func (j *job) ship() error {
	s := &j.shipment
	s.load.Operation = storeFiles
	err := j.callReceiver(s.load)
	*s = shipment{sent: append(s.sent, s.load.Paths...)}
	return err
}

// finishShipment returns once all the files would outlast a power cut.
func (j *job) finishShipment() error {
	if len(j.shipment.sent)+len(j.shipment.load.Paths) == 0 {
		return nil
	}
	if err := j.ship(); err != nil {
		return err
	}
	return j.callReceiver(fileRequest{Operation: syncFiles, Paths: j.shipment.sent})
}

// callReceiver spreads the senders over the ranks that see the folder.
func (j *job) callReceiver(request fileRequest) error {
	run, began := j.worker.run, time.Now()
	_, err := run.files.call(run.seeing[run.world.Rank()%len(run.seeing)], request)
	run.AddIO(time.Since(began))
	return err
}
