package sky

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/toast"
)

// A stage is the cost of one part of a run.
type stage struct {
	name  string
	cpu   time.Duration // that the ranks share
	disk  int64
	tasks float64 // the pieces that it comes in
	files float64 // that its tasks declare
	// serial is what rank 0 does while the others wait.
	serial time.Duration
	// drawn says that cpu goes by area, and so is partly repeated along the borders between ranks.
	drawn bool
}

// What samples on one rank cannot show. The figures are from profiles of whole surveys on 1 to 64 ranks.
const (
	// taskCost is rank 0's for listing, scheduling, journalling and merging a task, half of it before or after the phase.
	taskCost = 150 * time.Microsecond
	// sourceCost is rank 0's for each source or plate: in evening out, the catalogue and the report.
	sourceCost = 120 * time.Microsecond
	// closingCost is that of the previews and the report, and seamsCost what mended seams add to it.
	closingCost, seamsCost = 100 * time.Millisecond, 300 * time.Millisecond
	// They take this much memory, however small the sky.
	closingBytes, closingChannelBytes = 70 << 20, 35 << 20
	// rankCost is for a further rank to start, and to touch its memory for the first time.
	rankCost = 600 * time.Millisecond
	// borderPixels is how far beyond its own piece of the sky a rank works, in decoding and refining.
	borderPixels = 128
	// heldBytes is what rank 0 holds of a task, and of a declared file.
	heldBytes = 1500
	// Rank 0 sends an order for each task, and its part of a tree for each source.
	orderBytes, sourceBytes = 330, 1500
)

// A share is what falls to ranks when the stitch's tiles are dealt out.
type share struct {
	tiles, inputs int     // the most that a rank has
	opened        int     // inputs, over all ranks
	border        float64 // in pixels, over all ranks
}

func (p *plan) share(rankCount int) (s share) {
	groups := p.groups(rankCount)
	lastUser := slices.Repeat([]int{-1}, len(p.pool.Inputs))
	for first := 0; first < len(groups); {
		end, _ := slices.BinarySearch(groups, groups[first]+1)
		inputs := 0
		for _, u := range p.units[first:end] {
			for _, source := range u.candidates {
				if input := p.frames[source].Input; lastUser[input] != first {
					lastUser[input] = first
					inputs++
				}
			}
		}
		s.tiles, s.inputs, s.opened = max(s.tiles, end-first), max(s.inputs, inputs), s.opened+inputs
		s.border += 4 * math.Sqrt(float64(end-first)) * float64(p.Store.Array.TileSide())
		first = end
	}
	return s
}

// A forecast is a run on some number of ranks.
type forecast struct {
	wall, cpu time.Duration
	// These are of the busiest rank.
	share
	sent, memory int64
}

// forecast deals out the real tiles, if there is a plan, to find what the ranks repeat.
func (r *estimate) forecast(rankCount int) forecast {
	f := forecast{memory: r.memory}
	var reopening time.Duration
	var widening float64
	if p := r.stitch; p != nil {
		alone := p.share(1)
		f.share = p.share(rankCount)
		reopening = time.Duration(f.opened-alone.opened) * r.opening
		widening = (f.border - alone.border) * borderPixels / (p.chunks() * toast.TileSize * toast.TileSize)
		f.sent = int64(len(p.frames) * sourceBytes * bits.Len(uint(rankCount-1)))
	}
	if r.solveCost != nil {
		cost := r.solveCost(rankCount)
		f.memory += cost.Memory
		f.sent += cost.Halo / int64(rankCount)
	}
	slots := float64(rankCount * r.threads)
	if rankCount > 1 {
		f.wall, f.cpu = rankCost, time.Duration(rankCount)*rankCost
	}
	for _, s := range r.stages {
		shared := s.cpu
		if s.drawn {
			shared = scaled(s.cpu, 1+widening) + reopening
		}
		// The last task to start ends, on average, half its length after the others.
		parallel := scaled(shared, max(1/slots+(1-1/slots)/(2*s.tasks), 1/s.tasks))
		scheduling := scaled(taskCost, s.tasks/2)
		f.wall += s.serial + scheduling + max(parallel+scaled(scheduling, 1/slots), scheduling)
		f.cpu += s.serial + 2*scheduling + shared
		f.memory += int64((s.tasks + s.files) * heldBytes)
		f.sent += int64(s.tasks * orderBytes * (1 - 1/float64(rankCount)))
	}
	return f
}

func (r *estimate) disk() (total int64) {
	for _, s := range r.stages {
		total += s.disk
	}
	return total
}

func (r *estimate) plan() say.Plan {
	const stageRow = "%-10s%-11s%s\n"
	f := r.forecast(r.ranks)
	details := strings.Join(append(r.notes, "Estimates, from samples that were run on this machine:\n"), "\n")
	details += fmt.Sprintf(stageRow, "Stage", "CPU time", "Disk")
	rest := f.cpu
	for _, s := range r.stages {
		cpu := s.cpu + s.serial + scaled(taskCost, s.tasks)
		details += fmt.Sprintf(stageRow, s.name, say.Seconds(cpu.Seconds()), say.Bytes(s.disk))
		rest -= cpu
	}
	if r.ranks > 1 {
		details += fmt.Sprintf(stageRow, "repeated", say.Seconds(rest.Seconds()), say.Bytes(0))
	}
	details += fmt.Sprintf(stageRow, "total", say.Seconds(f.cpu.Seconds()), say.Bytes(r.disk()))
	return say.Plan{Makes: r.makes, Reads: r.reads, Disk: say.Bytes(r.disk()), Memory: say.Bytes(f.memory) + " for each rank",
		Time:    fmt.Sprintf("about %s, on %s of %s", say.Seconds(f.wall.Seconds()), counted(r.ranks, "rank"), counted(r.threads, "thread")),
		Details: details + r.scalingTable()}
}

// scalingTable helps to choose the number of ranks.
func (r *estimate) scalingTable() string {
	const row = "%-7v%-11v%-12v%-8v%-8v%-11v%v\n"
	if r.stitch == nil {
		return ""
	}
	counts := []int{1, 2, 8, 16, 64, 512, 4096}
	counts = append(slices.DeleteFunc(counts, func(n int) bool { return n > len(r.stitch.units) }), r.ranks)
	slices.Sort(counts)
	table := "\nWith a core for each thread; the last four columns are of the busiest rank:\n" +
		fmt.Sprintf(row, "Ranks", "Time", "Efficiency", "Tiles", "Inputs", "Sent", "Memory")
	alone := r.forecast(1).wall
	for _, n := range slices.Compact(counts) {
		f := r.forecast(n)
		table += fmt.Sprintf(row, n, say.Seconds(f.wall.Seconds()), say.Percent(alone.Seconds(), float64(n)*f.wall.Seconds()),
			f.tiles, f.inputs, say.Bytes(f.sent), say.Bytes(f.memory))
	}
	return table
}
