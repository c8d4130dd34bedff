package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// Sweep runs a phase's tasks on all ranks. It is collective, and gives every rank the same summary
// and error. Tasks that fail are not an error unless the phase is FailFast; see [Summary.Err].
// If ctx ends on any rank, all stop, and the error asks for exit status 75.
func (r *Run) Sweep(ctx context.Context, p Phase) (Summary, error) {
	r.world.Barrier()
	meter := r.startMeter()
	var s *scheduler
	var busy time.Duration
	if r.ledger != nil {
		s = newScheduler(ctx, r, &p)
		busy = s.lead(ctx)
	} else {
		busy = r.follow(ctx, &p)
	}
	type verdict struct {
		Summary Summary
		Fault   *fault
	}
	var v verdict
	if s != nil {
		var err error
		v.Summary, err = s.summary()
		v.Fault = faultOf(cmp.Or(s.err, r.ledger.Flush(), err))
	}
	v = ranks.Broadcast(r.world, v)
	err := exit.Shared(v.Fault.err())
	if err == nil && p.Merge != nil {
		err = ranks.Agree(r.world, r.merge(&p, s))
	}
	usage := meter.read(p.slots(r.Threads()))
	usage.Wait = usage.Wall - busy
	if all := ranks.Gather(r.world, usage); s != nil {
		r.endPhase(all, err)
	}
	return v.Summary, err
}

func (s *scheduler) summary() (Summary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	summary := Summary{Total: s.stats.Total, Reused: s.stats.Reused, Failed: s.stats.Failed}
	hash := sha256.New()
	for index, t := range s.tasks.held {
		if t == retired || t == retiredReused {
			t = s.task(index)
		}
		hash.Write(t.id[:])
		if t.state != failed {
			continue
		}
		hash.Write([]byte("failed"))
		if len(summary.Failures) < status.MaxFailures {
			result, err := s.result(*t)
			if err != nil {
				return summary, err
			}
			summary.Failures = append(summary.Failures, Failure{t.index, t.Name, result.Err.Error()})
		}
	}
	summary.Key = hex.EncodeToString(hash.Sum(nil)[:16])
	return summary, nil
}

// A sharedResult is a Result on its way to the other ranks.
type sharedResult struct {
	Index, Rank, Attempts int
	Name                  string
	Data                  []byte
	Fault                 *fault
	Reused                bool
}

// merge feeds the results to Merge. They are read back from the journal one at a time, so they
// need not fit in memory together.
func (r *Run) merge(p *Phase, s *scheduler) (err error) {
	if s == nil {
		return r.mergeShared(p)
	}
	var batch []sharedResult
	size := 0
	for index := range s.tasks.held {
		t := s.tasks.at(index)
		if t == gone {
			continue
		}
		var result Result
		if result, err = s.result(*t); err != nil {
			break
		}
		if p.MergeEverywhere && r.world.Size() > 1 {
			batch = append(batch, sharedResult{t.index, result.Rank, result.Attempts, result.Name, append([]byte(nil), result.Data...), faultOf(result.Err), t.reused})
			if size += 64 + len(result.Name) + len(result.Data); size >= blockBytes {
				ranks.Broadcast(r.world, batch)
				batch, size = nil, 0
			}
		}
		if err = p.Merge(result); err != nil {
			break
		}
	}
	if p.MergeEverywhere {
		if len(batch) > 0 {
			ranks.Broadcast(r.world, batch)
		}
		ranks.Broadcast(r.world, []sharedResult(nil))
	}
	return err
}

func (r *Run) mergeShared(p *Phase) (err error) {
	for p.MergeEverywhere {
		batch := ranks.Broadcast(r.world, []sharedResult(nil))
		if len(batch) == 0 {
			break
		}
		for _, s := range batch {
			if err == nil {
				err = p.Merge(Result{Index: s.Index, Name: s.Name, Data: s.Data, Err: s.Fault.err(), Rank: s.Rank, Attempts: s.Attempts,
					Reused: s.Reused, Stdout: strings.NewReader(""), Stderr: strings.NewReader("")})
			}
		}
	}
	return err
}
