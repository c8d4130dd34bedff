package sky

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/terasweep/terasweep/internal/ranks/rusage"
	"github.com/terasweep/terasweep/internal/user/say"
)

// A forecast is what a dry run expects.
type forecast struct {
	title          string
	notes          []string
	ranks, threads int
	stages         []stageCost
	// memory is a rank's peak in the sweeps, and solveMemory what the solve adds to that.
	memory, solveMemory, halo int64
}

type stageCost struct {
	name string
	cpu  time.Duration
	disk int64
}

func (f *forecast) add(name string, cpu time.Duration, disk int64) {
	f.stages = append(f.stages, stageCost{name, cpu, disk})
}

func (f *forecast) print(w io.Writer) error {
	total := stageCost{name: "total"}
	for _, s := range f.stages {
		total.cpu, total.disk = total.cpu+s.cpu, total.disk+s.disk
	}
	out := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintf(out, "%s\n\nEstimates, from samples that were run on this machine:\n\nStage\tCPU time\tDisk\n", strings.Join(append([]string{f.title}, f.notes...), "\n"))
	for _, s := range append(f.stages, total) {
		fmt.Fprintf(out, "%s\t%s\t%s\n", s.name, say.Seconds(s.cpu.Seconds()), say.Bytes(s.disk))
	}
	fmt.Fprintf(out, "\nOn %s of %s:\n", counted(f.ranks, "rank"), counted(f.threads, "thread"))
	fmt.Fprintf(out, "Memory per rank\t%s\n", say.Bytes(max(f.memory, rusage.PeakBytes())+f.solveMemory))
	fmt.Fprintf(out, "Halo traffic\t%s\n", say.Bytes(f.halo))
	fmt.Fprintf(out, "Wall time\t%s or more\n", say.Seconds(total.cpu.Seconds()/float64(f.ranks*f.threads)))
	return out.Flush()
}
