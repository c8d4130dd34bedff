package jobs

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/mpi"
)

// A scheduler hands out one phase's tasks from rank 0. It has no goroutine of its own: whoever
// brings news takes the lock, and calls advance.
type scheduler struct {
	run     *Run
	phase   *Phase
	local   *worker
	dir     string
	began   time.Time
	repeats map[status.Slot]int // under the queue's lock

	ctx context.Context // ends with the phase
	end context.CancelCauseFunc

	mu              sync.Mutex
	tasks           taskTable
	parking         parking
	started, listed bool
	over            bool
	inPlace         bool // a task has needed its original, so [Phase.Stage] no longer holds
	err             error
	mustFlush       bool // a Void must reach the file before any task starts
	idText          []byte
	waiters         map[int]chan struct{}

	ranks, takers []*rankState
	// These hold at least the ranks that have a free slot, room for tasks to wait, waiting tasks, and unsent orders.
	idle, roomy, backlogged, ordered rankSet
	nodes                            []*nodeState
	slots                            int

	anywhere, transfers      pile
	retries                  []ticket
	groups                   map[int]*group
	readyCount, transferring int
	attempts                 map[uint64]*attempt
	lastToken                uint64

	stats      status.Phase
	failures   []status.Failure
	forecast   forecast
	weightLeft float64
	meanWall   time.Duration // of recent tasks
}

type rankState struct {
	index, slots   int
	node           *nodeState
	queue          []*attempt // in the order given; the first few are running
	bound, adopted pile       // tasks that must, and that should, run here
	group          *group     // of its latest task
	fetches        bool       // its latest task reads from another node
	transfersGiven int
	cpu            time.Duration
	orders         orders // not yet sent
	channel        ranks.Stream
}

type nodeState struct {
	index        int
	ranks        []*rankState
	bound, local pile // tasks that must, and that should, run here
	done, errors int
	health
}

func newScheduler(ctx context.Context, r *Run, p *Phase) *scheduler {
	s := &scheduler{run: r, phase: p, dir: r.absolute(r.Dir()), began: time.Now(),
		repeats: map[status.Slot]int{}, waiters: map[int]chan struct{}{}, groups: map[int]*group{},
		attempts: map[uint64]*attempt{}, lastToken: rand.Uint64() >> 1, mustFlush: true}
	s.ctx, s.end = context.WithCancelCause(context.WithoutCancel(ctx))
	s.stats.Name, s.stats.Start = p.Name, s.began.Sub(r.started).Seconds()
	for i := range r.world.Nodes() {
		s.nodes = append(s.nodes, &nodeState{index: i, health: health{retired: r.monitor.isRetired(i)}})
	}
	for i, m := range r.members {
		rank := &rankState{index: i, slots: p.slots(m.Threads), node: s.nodes[r.world.NodeOf(i)]}
		s.ranks, rank.node.ranks = append(s.ranks, rank), append(rank.node.ranks, rank)
		s.slots += rank.slots
		s.idle.add(rank)
		s.roomy.add(rank)
	}
	s.local = newWorker(ctx, r, p, func(n notice) { s.hear(s.ranks[0], notices{List: []notice{n}}) })
	return s
}

// lead runs the phase to its end, and returns the mean time that a slot of rank 0 was busy.
func (s *scheduler) lead(ctx context.Context) time.Duration {
	s.run.ledger.beginPhase(s.phase)
	defer s.parking.close()
	s.run.guard.beginPhase()
	s.run.monitor.begin(s.observe)
	defer context.AfterFunc(ctx, func() { s.stop(stopped(ctx)) })()
	var others sync.WaitGroup
	others.Go(s.listen)
	if err := s.list(); err != nil && ctx.Err() != nil {
		s.stop(stopped(ctx))
	} else if err != nil {
		s.stop(err)
	}
	<-s.ctx.Done()
	s.mu.Lock()
	for _, r := range s.ranks {
		s.ordersFor(r).End = true
	}
	s.sendOrders()
	s.over = true
	s.mu.Unlock()
	s.local.finish()
	others.Wait()
	return s.local.busy / time.Duration(s.local.slots)
}

func (s *scheduler) list() (err error) {
	defer recovered(&err)
	q := &Queue{s: s}
	if err := s.phase.List(s.ctx, q); err != nil {
		return err
	}
	q.Start()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.tasks.held, gone) {
		s.run.ledger.add(&status.Listing{Phase: s.phase.Name, Slots: s.tasks.slots})
	}
	s.listed = true
	s.advance()
	return nil
}

// listen takes the other ranks' notices until each has left.
func (s *scheduler) listen() {
	for present := len(s.ranks) - 1; present > 0; {
		data, from, _ := s.run.world.Listen(context.Background(), mpi.AnyRank, tagNotices) // only its context could end it
		var batch notices
		s.ranks[from].channel.Unpack(data, &batch)
		s.hear(s.ranks[from], batch)
		if slices.ContainsFunc(batch.List, func(n notice) bool { return n.Left }) {
			present--
		}
	}
}

func (s *scheduler) hear(from *rankState, batch notices) {
	s.mu.Lock()
	defer s.mu.Unlock()
	from.cpu = batch.CPU
	for _, n := range batch.List {
		switch {
		case n.Ended != nil:
			s.conclude(s.attempts[n.Ended.Token], n.Ended)
		case n.Made != nil:
			s.offer(s.attempts[n.Made.Token], n.Made.Outputs)
		case n.Output != nil && s.attempts[n.Output.Token] != nil:
			s.attempts[n.Output.Token].parts++
			s.run.ledger.add(n.Output)
		case n.Stop != nil:
			s.abort(n.Stop.err())
		}
	}
	s.advance()
}

// advance does whatever the latest change allows.
func (s *scheduler) advance() {
	if s.over {
		return
	}
	if s.mustFlush && s.started {
		s.mustFlush = false
		_ = s.run.ledger.Flush() // Err keeps it
	}
	if err := s.run.ledger.Err(); err != nil {
		s.abort(err)
	}
	if s.unfinished() == 0 && s.listed {
		s.end(errCalledOff)
	}
	if s.started && s.ctx.Err() == nil {
		s.unparkEnough()
		s.dispatch()
	}
	s.sendOrders()
}

// ordersFor returns the orders that the next advance sends to a rank.
func (s *scheduler) ordersFor(r *rankState) *orders {
	s.ordered.add(r)
	return &r.orders
}

func (s *scheduler) sendOrders() {
	s.ordered.keep(func(r *rankState) bool {
		if r.index == 0 {
			s.local.obey(r.orders)
		} else {
			s.run.world.Isend(r.index, tagOrders, r.channel.Pack(&r.orders))
		}
		r.orders = orders{Start: r.orders.Start[:0]}
		return false
	})
}

func (s *scheduler) unfinished() int { return s.stats.Total - s.stats.Done - s.stats.Failed }

// abort ends the phase with an error, unless it has ended.
func (s *scheduler) abort(err error) {
	if s.ctx.Err() == nil {
		s.err = err
		s.end(err)
	}
}

func (s *scheduler) stop(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abort(err)
}

// observe adds the phase to a snapshot. The monitor calls it a few times a second, which also makes
// it the moment to look for stragglers and for a journal that can no longer be written.
func (s *scheduler) observe(snapshot *status.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.rerunStragglers()
		s.advance()
	}
	phase := s.stats
	phase.Wall = time.Since(s.began).Seconds()
	s.ranks[0].cpu = cpuTime() - s.run.baseCPU
	for i, n := range s.nodes {
		node, cpu := &snapshot.Nodes[i], 0.0
		for _, r := range n.ranks {
			cpu += r.cpu.Seconds()
		}
		node.Done, node.Errors, node.CPU, node.Retired = node.Done+n.done, node.Errors+n.errors, max(node.CPU, cpu), n.retired
	}
	for _, a := range s.attempts {
		if node := &snapshot.Nodes[a.rank.node.index]; !a.began.IsZero() {
			phase.Running++
			node.Running++
			snapshot.Active = append(snapshot.Active, status.Active{Name: secret.Hide(a.task.Name), Node: node.Name, Elapsed: time.Since(a.began).Seconds()})
		}
	}
	if s.listed && s.forecast.isReady() && s.unfinished() > 0 {
		// Throughput so far, from task times, so that neither listing nor tasks under way skew it.
		work := s.forecast.seconds(s.unfinished(), max(0, s.weightLeft))
		spent := 0.0
		for _, a := range snapshot.Active {
			spent += a.Elapsed
		}
		snapshot.Remaining = max(work-spent, work/4) / float64(min(s.slots, s.unfinished()))
	}
	snapshot.Phases = append(snapshot.Phases, phase)
	snapshot.Failures = append(snapshot.Failures, s.failures[:min(len(s.failures), status.MaxFailures-len(snapshot.Failures))]...)
}
