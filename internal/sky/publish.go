package sky

import (
	"context"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/preview"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/skyreport"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// publish finishes a painted pyramid with its index, previews, manifest and report.
func publish(ctx context.Context, run *jobs.Run, l *look, solution *seamless.Solution, key string) error {
	folder, root := l.record.Folder, run.World().Rank() == 0
	step := jobs.Step{Name: "preview", Key: jobs.Key(key, skippedKey(l.record.Skipped)), Outputs: []string{l.pyramid.WTMLPath()}}
	for _, name := range []string{manifest.FileName, manifest.PreviewName, manifest.BeforeName, manifest.SeamsName} {
		step.Outputs = append(step.Outputs, folder.Path(name))
	}
	_, err := run.Step(ctx, step, func(ctx context.Context) ([]byte, error) {
		if !root {
			return nil, nil
		}
		if err := l.pruneTiles(); err != nil {
			return nil, err
		}
		if err := l.pyramid.WriteWTML("terasweep mosaic"); err != nil {
			return nil, err
		}
		sheet, err := preview.Write(ctx, l.record, l.overview, run.Threads())
		if err != nil {
			return nil, err
		}
		return nil, l.describe(solution, sheet).Write(string(folder))
	})
	if err != nil || !root {
		return err
	}
	sky, err := manifest.Read(string(folder))
	if err != nil {
		return err
	}
	sections, err := skyreport.Sections(string(folder), sky)
	for _, s := range slices.Backward(sections) {
		run.AddOverview(s.Title, s.Body...)
	}
	return err
}

func (l *look) describe(solution *seamless.Solution, sheet *preview.Sheet) manifest.Sky {
	r, grid := l.record, l.record.Grid()
	sky := manifest.Sky{Level: grid.Level, Planet: grid.Planet, Channels: r.Store.Channels, SeamMode: solution.Mode.String(),
		Stretch: l.curve, Range: l.limits, Unit: r.Unit, Tiles: l.tileCount(grid.Level), Mended: l.mended(), Skipped: r.Skipped}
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

func (l *look) tileCount(level int) (count int) {
	for range l.record.Cover.Under(toast.Tile{}, level) {
		count++
	}
	return count
}
