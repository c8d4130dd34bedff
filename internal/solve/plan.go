package solve

import (
	"fmt"

	"github.com/terasweep/terasweep/internal/user/say"
)

// baseMemory is the process's own.
const baseMemory = 32 << 20

// printPlan is the dry run. It reads no pixels, so it cannot count the seams.
func (j *job) printPlan() {
	level, _ := j.wantedLevel()
	p, channels := j.problem(level), int64(j.shape.Colours())
	cost := p.Cost(j.world.Size())
	// Each channel but the last leaves its solution, which is 3/8 of its arrays.
	memory, scratch := cost.Memory+cost.Memory*3/8*(channels-1), int64(0)
	if cost.Memory > p.Memory {
		memory, scratch = baseMemory, memory
	}
	if level > 0 {
		memory += int64(2 * j.slabBytes() * j.slabThreads())
	}
	disk := 4 * channels * int64(j.shape.Width*j.shape.Height)
	if j.format() != ".npy" {
		picture := j.pictureShape(false)
		disk += int64(picture.RowBytes() * picture.Height)
	}
	for _, l := range j.layouts {
		if l != nil && l.Path == "" {
			disk += int64(l.RowBytes() * l.Height)
		}
	}
	fmt.Fprintf(j.Plan, "%s is %s. Topology: %s; stored level: %d.\n", j.Pixels, describe(j.shape), j.Topology, level)
	fmt.Fprintf(j.Plan, "Memory per rank:  %s\nScratch per rank: %s\nDisk:             %s\nHalo traffic:     %s a cycle, on %s\n",
		say.Bytes(baseMemory+memory), say.Bytes(scratch), say.Bytes(disk), say.Bytes(cost.Halo*channels), say.Plural(j.world.Size(), "rank", "ranks"))
	if level > 0 {
		fmt.Fprintln(j.Plan, "Jumps that are too large for the tolerance lower the stored level to 0; --stored-level 0 shows that plan.")
	}
}
