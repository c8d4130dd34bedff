package sky

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/preview"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/skyreport"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// publish finishes a pyramid with its index, previews, manifest and report.
func publish(ctx context.Context, run *jobs.Run, set *tileSet, solution *seamless.Solution, key string) error {
	folder := set.record.Folder
	step := jobs.Step{Name: "preview", Key: jobs.Key(key, skippedKey(set.record.Skipped)), Outputs: []string{set.pyramid.WTMLPath()}}
	for _, name := range []string{manifest.FileName, manifest.PreviewName, manifest.BeforeName, manifest.SeamsName} {
		step.Outputs = append(step.Outputs, folder.Path(name))
	}
	_, err := run.Step(ctx, step, func(ctx context.Context) ([]byte, error) {
		return nil, ranks.Do(run.World(), func() error { return set.writeIndexes(ctx, solution, run.Threads()) })
	})
	if err != nil {
		return err
	}
	return ranks.Do(run.World(), func() error { return report(run) })
}

func (set *tileSet) writeIndexes(ctx context.Context, solution *seamless.Solution, threads int) error {
	if err := cmp.Or(set.pruneTiles(), set.pyramid.WriteWTML("terasweep mosaic")); err != nil {
		return err
	}
	sheet, err := preview.Write(ctx, set.record, set.overview, threads)
	if err != nil {
		return err
	}
	return set.describe(solution, sheet).Write(string(set.record.Folder))
}

func report(run *jobs.Run) error {
	sky, err := manifest.Read(run.Dir())
	if err != nil {
		return err
	}
	sections, err := skyreport.Sections(run.Dir(), sky)
	for _, s := range slices.Backward(sections) {
		run.AddOverview(s.Title, s.Body...)
	}
	return err
}

func (set *tileSet) describe(solution *seamless.Solution, sheet *preview.Sheet) manifest.Sky {
	r, grid := set.record, set.record.Grid()
	sky := manifest.Sky{Level: grid.Level, Planet: grid.Planet, Channels: r.Store.Channels, SeamMode: solution.Mode.String(),
		Stretch: set.curve, Range: set.limits, Unit: r.Unit, Tiles: set.tileCount(grid.Level), Mended: set.mended(), Skipped: r.Skipped}
	for _, field := range r.Fields {
		sky.Fields = append(sky.Fields, manifest.Field{Center: positionOf(field.Center), Size: 4 * math.Asin(field.Chord/2) * 180 / math.Pi})
	}
	for i, s := range r.Sources {
		source := manifest.Source{Name: s.Name, Center: s.Center, Outline: s.Outline, Spot: sheet.Spot(toast.FromLonLat(s.Center[0], s.Center[1]))}
		for _, constants := range solution.Constants {
			source.Constant = append(source.Constant, float64(constants[i+1]))
		}
		sky.Sources = append(sky.Sources, source)
	}
	for _, s := range solution.Seams {
		pixel := grid.ToSquare(s.At)
		at := grid.Center(pixel.X, pixel.Y)
		sky.Seams = append(sky.Seams, manifest.Seam{Sources: [2]int{int(s.A) - 1, int(s.B) - 1}, At: positionOf(at),
			Length: s.Length, Before: float64(s.Before), After: float64(s.After), Spot: sheet.Spot(at)})
	}
	return sky
}

func (set *tileSet) tileCount(level int) (count int) {
	for range set.record.Cover.Under(toast.Tile{}, level) {
		count++
	}
	return count
}
