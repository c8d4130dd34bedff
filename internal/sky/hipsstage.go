package sky

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/hips"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// newSurvey lays out the HiPS of a sky, all but its stretch. Its order keeps the finest input's resolution, or that
// of the level if it is coarser.
func newSurvey(sky *stitched.Sky, d display) *hips.Survey {
	order := hips.OrderFor(max(inputPixelAngle(sky.Record), sky.PixelAngle()))
	return &hips.Survey{
		Dir: sky.Folder.Path(manifest.HiPSName), Overview: sky.Overview(false).Dir,
		Order: order, Channels: sky.Store.Channels, Formats: d.hips, Scale: sky.Scale,
		FromStore: sky.FromStore(), Meets: sky.Meets, Draw: sky.Flat(hips.PixelAngle(order)).Read,
	}
}

// confineHiPS has a HiPS read the store, unless every node sees the inputs. It is collective.
func confineHiPS(run *jobs.Run, sky *stitched.Sky, d display) error {
	if d.hips == nil || sky.FromStore() {
		return nil
	}
	drawing, _ := sky.Drawing(run.World(), run.Scratch(), run.Threads()) // opening the sky has found it
	if seenByAll(run.World(), drawing.Pool) {
		return nil
	}
	if !sky.HasStore() || sky.FullLevel > 0 {
		return exit.Shared(exit.BadInputf("%s: its HiPS is drawn from the inputs, and some nodes cannot see them all; run terasweep sky with --store keep", sky.Folder))
	}
	sky.UseStore()
	return nil
}

// resample replaces the samples of a coarse store, whose noise and stars are averaged down, with some of the HiPS.
func resample(world *mpi.World, sky *stitched.Sky, d display) (err error) {
	if sky.FullLevel == 0 || d.limits != nil {
		return nil
	}
	sky.Samples, err = ranks.Once(world, func() (samples stitched.Samples, err error) {
		err = newSurvey(sky, d).Sample(func(channels []float32) { samples.Add(0, channels) })
		return samples, err
	})
	return err
}

// inputPixelAngle is 0 if it is not known.
func inputPixelAngle(r *stitched.Record) float64 {
	return cmp.Or(r.FinestPixel, math.Sqrt(r.PixelArea))
}

// writeHiPS returns nil if none is wanted.
func writeHiPS(ctx context.Context, run *jobs.Run, sky *stitched.Sky, set *tileSet, d display) (*hips.Summary, error) {
	if d.hips == nil {
		return nil, nil
	}
	survey := newSurvey(sky, d)
	survey.Stretch = set.stretch
	survey.Key = jobs.Key(set.pixelsKey(sky.Solution.Key), sky.FromInputs(), sky.Plan)
	return survey.Write(ctx, run, hips.Description{Field: fieldsOf(sky.Record)[0], Images: len(sky.Sources),
		Cut: [2]float64(set.Limits), Date: cmp.Or(sky.Changed, newestOf(sky.Folder.RecordPath())), InputPixelAngle: inputPixelAngle(sky.Record), Given: d.properties})
}

// newestOf is when the last of some files was changed, from a sample if they are many. It is zero if none is there.
func newestOf(paths ...string) (newest time.Time) {
	const mostChecked = 1 << 12
	for i := 0; i < len(paths); i += 1 + len(paths)/mostChecked {
		if info, err := os.Stat(paths[i]); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime().UTC()
		}
	}
	return newest
}

// predictHiPS times the sky of set, whose store may hold only samples of one with so many chunks.
func (r *estimate) predictHiPS(ctx context.Context, set *tileSet, refining time.Duration, chunks float64) error {
	survey := newSurvey(set.record.Unsolved(r.threads), r.display)
	survey.Stretch = set.stretch
	survey.Dir = filepath.Join(r.dir, manifest.HiPSName)
	chunkAngle := float64(set.record.Store.Array.ChunkSide()) * set.record.Grid().PixelAngle()
	cpu, disk, err := survey.Rehearse(ctx, cmp.Or(r.area, chunks*chunkAngle*chunkAngle), startWatch())
	r.add(stage{name: "hips", cpu: cpu + refining, disk: disk, tasks: chunks / 64})
	r.notes = append(r.notes, fmt.Sprintf("The HiPS goes to order %d (%s pixels), with tiles in %s.", survey.Order, angleText(hips.PixelAngle(survey.Order)), survey.Formats))
	return err
}
