package solve

import (
	"fmt"

	"github.com/terasweep/terasweep/internal/user/say"
)

// baseMemory is the process's own.
const baseMemory = 32 << 20

// plan is the dry run. It reads no pixels, so it cannot count the seams.
func (j *job) plan() say.Plan {
	coarsening, _ := j.wantedCoarsening()
	p, channels := j.problem(coarsening), int64(j.shape.Colours())
	cost := p.Cost(j.world.Size())
	// Each channel but the last leaves its solution, which is 3/8 of its arrays.
	memory, scratch := cost.Memory+cost.Memory*3/8*(channels-1), int64(0)
	if cost.Memory > p.Memory {
		memory, scratch = baseMemory, memory
	}
	if coarsening > 0 {
		memory += int64(2 * j.slabBytes() * j.slabThreads())
	}
	disk := 4 * channels * int64(j.shape.Width*j.shape.Height)
	if j.format() != ".npy" {
		picture := j.pictureShape(false)
		disk += int64(picture.RowBytes() * picture.Height)
	}
	for i, l := range j.layouts {
		if j.given(i) && l.Path == "" {
			disk += int64(l.RowBytes() * l.Height)
		}
	}
	plan := say.Plan{
		Makes:   j.Output,
		Reads:   fmt.Sprintf("%s, which is %s", j.Pixels, describe(j.shape)),
		Memory:  say.Bytes(baseMemory+memory) + " per rank",
		Scratch: say.Bytes(scratch) + " per rank",
		Disk:    say.Bytes(disk),
		Details: fmt.Sprintf("Topology: %s; stored level: %d.\nHalo traffic: %s a cycle, on %s.\n",
			j.Topology, coarsening, say.Bytes(cost.Halo*channels), say.Plural(j.world.Size(), "rank", "ranks")),
	}
	if coarsening > 0 {
		plan.Details += "Jumps that are too large for the tolerance lower the stored level to 0; --stored-level 0 shows that plan.\n"
	}
	return plan
}
