package sky

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/terasweep/terasweep/internal/sky/hips"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
)

// newSurvey lays out the HiPS of a sky. Its order keeps the finest input's resolution, or that of the level if it is coarser.
func newSurvey(sky *stitched.Sky, set *tileSet, d display) *hips.Survey {
	order := hips.OrderFor(max(inputPixelAngle(sky.Record), sky.Grid().PixelAngle()))
	return &hips.Survey{
		Dir: sky.Folder.Path(manifest.HiPSName), Overview: set.overview.Dir,
		Order: order, Channels: sky.Store.Channels, Formats: d.hips, Stretch: set.stretch, Scale: sky.Scale,
		Meets: func(c reproject.Cap) bool { return c.MeetsTiles(sky.Grid(), sky.Cover.Level, sky.Cover.Has) },
		Draw:  sky.Flat(hips.PixelAngle(order)).Read,
	}
}

// inputPixelAngle is 0 if it is not known.
func inputPixelAngle(r *stitched.Record) float64 {
	return cmp.Or(r.FinestPixel, math.Sqrt(r.PixelArea))
}

// writeHiPS returns nil if none is wanted.
func writeHiPS(ctx context.Context, run *jobs.Run, sky *stitched.Sky, set *tileSet, d display) (*manifest.HiPS, error) {
	if d.hips == nil {
		return nil, nil
	}
	sky.Agree(run.World())
	survey := newSurvey(sky, set, d)
	survey.Key = set.pixelsKey(sky.Solution.Key)
	return survey.Write(ctx, run, hips.Description{Field: fieldsOf(sky.Record)[0], Images: len(sky.Sources),
		Cut: [2]float64(set.limits), Date: cmp.Or(sky.Changed, newestOf(sky.Folder.RecordPath())), InputPixelAngle: inputPixelAngle(sky.Record), Given: d.properties})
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

// predictHiPS draws from the store of set, which may hold only samples of a sky with so many chunks.
func (r *estimate) predictHiPS(ctx context.Context, set *tileSet, refining time.Duration, chunks float64) error {
	survey := newSurvey(set.record.Unsolved(r.threads), set, r.display)
	survey.Dir = filepath.Join(r.dir, manifest.HiPSName)
	chunkAngle := float64(set.record.Store.Array.ChunkSide()) * set.record.Grid().PixelAngle()
	cpu, disk, err := survey.Rehearse(ctx, chunks*chunkAngle*chunkAngle, startWatch())
	r.add("hips", cpu+refining, disk)
	r.notes = append(r.notes, fmt.Sprintf("The HiPS goes to order %d (%s pixels), with tiles in %s.", survey.Order, angleText(hips.PixelAngle(survey.Order)), survey.Formats))
	return err
}
