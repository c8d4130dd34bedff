package jobs

import (
	"time"

	"github.com/terasweep/terasweep/internal/ranks/rusage"
	"github.com/terasweep/terasweep/internal/record/status"
)

// usage is what one rank spent on one phase.
type usage struct {
	Wall, Wait, IO, CPU time.Duration
	RunCPU              time.Duration // since the run began
	Sent, RunSent, Peak int64
}

type meter struct {
	run   *Run
	began time.Time
	from  usage
}

// cpuTime is that of this process and its finished children.
func cpuTime() time.Duration { return rusage.OwnCPU() + rusage.ChildrenCPU() }

func (r *Run) totals() usage {
	return usage{Wait: r.world.Waited(), IO: time.Duration(r.ioTime.Load()), CPU: cpuTime(), Sent: r.world.Sent()}
}

func (r *Run) startMeter() meter { return meter{r, time.Now(), r.totals()} }

// read returns the usage so far, given how many goroutines shared the I/O time.
func (m meter) read(goroutines int) usage {
	now := m.run.totals()
	return usage{Wall: time.Since(m.began), Wait: now.Wait - m.from.Wait, IO: (now.IO - m.from.IO) / time.Duration(goroutines),
		CPU: now.CPU - m.from.CPU, RunCPU: now.CPU - m.run.baseCPU, Sent: now.Sent - m.from.Sent, RunSent: now.Sent, Peak: rusage.PeakBytes()}
}

// endPhase closes the books on the current phase or step, given every rank's usage.
func (r *Run) endPhase(all []usage, err error) {
	phase := r.monitor.end(err == nil, func(p *status.Phase, run *status.Snapshot) {
		nodes, busiest := run.Nodes, &run.Busiest
		p.Wall, p.NodeCPU = all[0].Wall.Seconds(), make([]float64, len(nodes))
		for i := range nodes {
			nodes[i].CPU = 0
		}
		for rank, u := range all {
			wait := min(max(0, u.Wait.Seconds()), p.Wall)
			p.Wait += wait / float64(len(all))
			p.IO += min(u.IO.Seconds(), p.Wall-wait) / float64(len(all))
			p.CPU += u.CPU.Seconds()
			p.NodeCPU[r.world.NodeOf(rank)] += u.CPU.Seconds()
			nodes[r.world.NodeOf(rank)].CPU += u.RunCPU.Seconds()
			p.SentBytes, p.PeakBytes = p.SentBytes+u.Sent, max(p.PeakBytes, u.Peak)
			busiest.CPU = max(busiest.CPU, u.RunCPU.Seconds())
			busiest.SentBytes = max(busiest.SentBytes, u.RunSent)
			busiest.PeakBytes = max(busiest.PeakBytes, u.Peak)
		}
		p.Compute = max(0, p.Wall-p.Wait-p.IO)
	})
	r.ledger.add(&phase)
}
