package mosaic

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// Options describe a square image.
type Options struct {
	jobs.Options
	Size, Sources int
	Seed          uint64
}

// Run writes the pixels and their labels. It is collective.
func Run(ctx context.Context, world *mpi.World, o Options) error {
	const maxSize = 1 << 20
	if o.Size < 1 || o.Size > maxSize || o.Sources < 2 || o.Sources > math.MaxUint16 {
		return exit.Shared(exit.BadInputf("--size must be from 1 to %d, and --sources from 2 to %d", maxSize, math.MaxUint16))
	}
	what := fmt.Sprintf("a synthetic image of %d x %[1]d pixels, and its labels", o.Size)
	if o.Plan != nil {
		return say.Plan{Makes: what, Disk: say.Bytes(3 * int64(o.Size*o.Size))}.Print(o.Plan)
	}
	o.Kind = "synth mosaic"
	run, err := jobs.Open(world, o.Options)
	if err != nil {
		return err
	}
	pixels, labels := filepath.Join(o.Dir, "pixels.npy"), filepath.Join(o.Dir, "labels.npy")
	step := jobs.Step{Name: "mosaic", Key: jobs.Key(o.Size, o.Sources, o.Seed), Outputs: []string{pixels, labels}}
	_, err = run.Step(ctx, step, func(ctx context.Context) ([]byte, error) {
		return nil, ranks.Do(world, func() error { return New(o.Size, o.Size, o.Sources, o.Seed).Write(ctx, o.Dir) })
	})
	if err == nil {
		run.Conclude(what+", in "+o.Dir, "solve", pixels, "--labels", labels, "-o", "seamless.png")
	}
	return run.Close(err)
}
