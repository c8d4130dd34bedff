package sky

import (
	"context"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// SolveOptions tune the solve of a stitch.
type SolveOptions struct {
	// Seams is nil for the mode that the stitch was made for.
	Seams *gradient.Mode
	// StoredLevel is seamless.AutoLevel, or the finest level to solve in lockstep.
	StoredLevel int
}

// problem is the solve that the plan will lead to, at its largest.
func (p *plan) problem(mode gradient.Mode, storedLevel int) seamless.Problem {
	return seamless.Problem{Level: p.Store.Array.Grid.Level, Channels: p.Store.Channels, Sources: len(p.frames) + 1,
		MeanGreen: p.meanGreen(), Mode: mode, StoredLevel: storedLevel}
}

func problemOf(r *stitched.Record, o SolveOptions) (seamless.Problem, error) {
	p := seamless.Problem{Level: r.Grid().Level, Channels: r.Store.Channels, Sources: len(r.Sources) + 1,
		MeanGreen: r.MeanGreen, StoredLevel: o.StoredLevel}
	if err := p.Mode.Set(r.SeamMode); err != nil {
		return p, exit.BadInputf("%s: %w", r.Folder.RecordPath(), err)
	}
	if o.Seams != nil {
		// Edges hold either the sources' differences or the pixels' steps.
		if *o.Seams != gradient.None && (*o.Seams == gradient.Overlap) != (p.Mode == gradient.Overlap) {
			return p, exit.BadInputf("%s: was stitched for --seams %s; stitch it again with --seams %s", r.Folder, p.Mode, o.Seams)
		}
		p.Mode = *o.Seams
	}
	for t := range r.Cover.Under(toast.Tile{}, r.Store.Array.TileLevel) {
		area, _ := r.Grid().StripRect(t)
		p.Tiles = append(p.Tiles, seamless.Tile{Area: area, Path: r.Folder.EdgesPath(r.Store.Array, t)})
	}
	p.Key = r.SolutionKey(p.Mode, p.StoredLevel)
	return p, exit.With(exit.BadInput, p.Check())
}

func solve(ctx context.Context, run *jobs.Run, r *stitched.Record, o SolveOptions) error {
	p, err := problemOf(r, o)
	if err != nil {
		return exit.Shared(err)
	}
	p.Threads, p.Scratch = run.Threads(), run.Scratch()
	p.Open, p.Progress = run.OpenFile, run.Advance
	path := r.Folder.SolutionPath()
	_, err = run.Step(ctx, jobs.Step{Name: "solve", Key: p.Key, Outputs: []string{path}}, func(ctx context.Context) ([]byte, error) {
		_, err := seamless.Solve(ctx, run.World(), p, path)
		return nil, err
	})
	return err
}
