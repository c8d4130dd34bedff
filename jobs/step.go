package jobs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// A Step is work that is not split into tasks, such as a lockstep solve. It shows in the status and
// the report like a phase.
type Step struct {
	Name string // unique among the run folder's steps and phases
	// Key is all that the result depends on. A step that is done under the same Key is skipped,
	// unless the Key is empty.
	Key     string
	Outputs []string // files or folders, as rank 0 sees them, whose loss or change means a redo
}

func (s Step) id() status.ID {
	sum := sha256.Sum256([]byte(s.Key))
	return status.ID(sum[:len(status.ID{})])
}

// recall reports whether an earlier run has done the step, and returns its result. It is collective.
func (r *Run) recall(step Step) (result []byte, done bool) {
	type memory struct {
		Result []byte
		Done   bool
	}
	var m memory
	if r.ledger != nil && step.Key != "" {
		if earlier, _, done := r.ledger.earlier(step.Name, slotOf(step.Name), step.id()); done && earlier.Outputs == digest(stampsOf(step.Outputs)) {
			m = memory{earlier.Data, true}
		}
	}
	m = ranks.Broadcast(r.world, m)
	return m.Result, m.Done
}

// Step calls do on every rank, unless the step is done, and returns what it returned on rank 0.
// It is collective, and do must not start phases or steps. An error is returned at once on the
// rank that has it, since the others may be waiting for that rank: pass it on to
// [mpi.World.Conclude] as a fatal outcome.
func (r *Run) Step(ctx context.Context, step Step, do func(ctx context.Context) ([]byte, error)) ([]byte, error) {
	result, done := r.recall(step)
	meter := r.startMeter()
	if r.ledger != nil {
		r.monitor.beginStep(step.Name, done)
	}
	if done && r.ledger != nil {
		for _, path := range step.Outputs {
			r.guard.reuse(r.absolute(path), stampOf(path), false)
		}
	}
	if !done {
		if err := ranks.Agree(r.world, r.beginStep(ctx, step)); err != nil {
			return nil, err
		}
		var err error
		if result, err = do(ctx); err != nil {
			if ctx.Err() != nil && exit.Status(err) != exit.Stopped && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
				err = stopped(ctx)
			}
			return nil, err
		}
		r.world.Barrier()
		if err := ranks.Agree(r.world, r.syncStep(step)); err != nil {
			return nil, err
		}
		if err := ranks.Agree(r.world, r.recordStep(step, result, meter.began)); err != nil {
			return nil, err
		}
		result = r.world.Bcast(0, result)
	}
	if all := ranks.Gather(r.world, meter.read(1)); r.ledger != nil {
		r.endPhase(all, nil)
	}
	return result, nil
}

func (r *Run) beginStep(ctx context.Context, step Step) error {
	if ctx.Err() != nil {
		return stopped(ctx)
	}
	if r.ledger == nil {
		return nil
	}
	_, _, done := r.ledger.earlier(step.Name, slotOf(step.Name), step.id())
	for _, path := range step.Outputs {
		if _, err := r.guard.clear(r.absolute(path), true, done); err != nil {
			return err
		}
	}
	r.ledger.add(&status.PhaseStart{Name: step.Name, Key: step.Key})
	r.ledger.void(step.Name, slotOf(step.Name))
	return r.ledger.Flush()
}

// syncStep runs on each node, since any of them may hold part of an output in its cache.
func (r *Run) syncStep(step Step) error {
	if !r.seesDir || !ranks.LeadsNode(r.world) {
		return nil
	}
	return files.Sync(step.Outputs...)
}

func (r *Run) recordStep(step Step, result []byte, began time.Time) error {
	if r.ledger == nil {
		return nil
	}
	for _, path := range step.Outputs {
		r.guard.record(r.absolute(path), stampOf(path), nil, false)
	}
	if step.Key == "" {
		return nil
	}
	if len(result) > MaxResultBytes {
		return fmt.Errorf("%s: its result has %d bytes, and the limit is %d", step.Name, len(result), MaxResultBytes)
	}
	record := &status.Attempt{Phase: step.Name, Name: step.Name, Slot: slotOf(step.Name), ID: step.id(), Number: 1,
		Start: began.Sub(r.started), Wall: time.Since(began), Outputs: digest(stampsOf(step.Outputs)), Data: result}
	offset := r.ledger.add(record)
	r.ledger.remember(offset, record)
	return r.ledger.Flush()
}

// Advance says how far the current step has come, for the progress line and the finish estimate.
// Only rank 0's calls count.
func (r *Run) Advance(done, total int) {
	if r.monitor != nil && total > 0 {
		r.monitor.advance(float64(done) / float64(total))
	}
}
