package sky

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/hips"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/preview"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/skyreport"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/sky/viewer"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// finish runs the stages that follow the solve.
func finish(ctx context.Context, job Job, run *jobs.Run, r *stitched.Record) error {
	sky, err := r.OpenOn(run)
	if err != nil {
		return err
	}
	defer sky.Close()
	if err := confineHiPS(run, sky, job.display); err != nil {
		return err
	}
	if err := resample(job.World, sky, job.display); err != nil {
		return err
	}
	look := ranks.Broadcast(job.World, job.display.lookOf(r, sky.Solution.Constants))
	set, err := newTileSet(r, look, job.display.toast, stitched.Mends(sky.Solution.Summary))
	if err != nil {
		return exit.Shared(err)
	}
	key, err := writeTiles(ctx, run, set, sky.Solution)
	if err != nil {
		return err
	}
	survey, err := writeHiPS(ctx, run, sky, set, job.display)
	if err != nil {
		return err
	}
	if r.FullLevel > 0 {
		r.Tally = survey.Tally
	}
	if err := publish(ctx, run, set, sky, survey, key); err != nil {
		return err
	}
	run.Conclude(set.summary(survey), "view", job.Dir)
	return nil
}

func (set *tileSet) summary(survey *hips.Summary) string {
	var made, limits []string
	if level := set.record.Grid().Level; len(set.formats) > 0 {
		made = append(made, fmt.Sprintf("%s at level %d", counted(set.tileCount(), "tile"), level))
	}
	if survey != nil {
		made = append(made, fmt.Sprintf("%s at order %d", counted(survey.Tiles, "HiPS tile"), survey.Order))
	}
	for _, limit := range set.Limits {
		limits = append(limits, fmt.Sprintf("%.5g", limit))
	}
	return fmt.Sprintf("%s and those above it, with --stretch %s --range %s, and %s",
		strings.Join(made, ", "), set.Curve, strings.Join(limits, ","), set.record.Folder.Path(manifest.PreviewName))
}

// publish finishes the pyramids with the WTML, previews, manifest, page and report.
func publish(ctx context.Context, run *jobs.Run, set *tileSet, sky *stitched.Sky, survey *hips.Summary, key string) error {
	step := jobs.Step{Name: "preview", Key: jobs.Key(key, skippedKey(set.record.Skipped), hipsKey(survey))}
	if len(set.formats) > 0 {
		step.Outputs = []string{set.pyramid(set.formats[0]).WTMLPath()}
	}
	for _, name := range []string{manifest.FileName, manifest.PreviewName, manifest.BeforeName, manifest.SeamsName} {
		step.Outputs = append(step.Outputs, set.record.Folder.Path(name))
	}
	_, err := run.Step(ctx, step, func(ctx context.Context) ([]byte, error) {
		if err := set.pruneTiles(run); err != nil {
			return nil, err
		}
		return nil, ranks.Do(run.World(), func() error { return set.writeIndexes(ctx, sky.Solution, survey, run.Threads()) })
	})
	if err != nil {
		return err
	}
	return ranks.Do(run.World(), func() error { return cmp.Or(writePage(run), report(ctx, run, sky)) })
}

func (set *tileSet) writeIndexes(ctx context.Context, solution *seamless.Solution, survey *hips.Summary, threads int) error {
	if err := set.writeWTML(); err != nil {
		return err
	}
	sheet, err := preview.Write(ctx, set.record, set.overview, threads)
	if err != nil {
		return err
	}
	if err := solution.RemeasureSeams(); err != nil {
		return err
	}
	sky := set.describe(solution, sheet)
	if err := sheet.RankSeams(&sky); err != nil {
		return err
	}
	if survey != nil {
		sky.HiPS = &survey.HiPS
	}
	return sky.Write(string(set.record.Folder))
}

// writeWTML has a place for each of the largest fields.
func (set *tileSet) writeWTML() error {
	const name, mostPlaces = "terasweep mosaic", 100
	if len(set.formats) == 0 {
		return nil
	}
	fields := fieldsOf(set.record)
	places := make([]tiles.Place, min(len(fields), mostPlaces))
	for i := range places {
		places[i] = tiles.Place{Name: fmt.Sprint("Field ", i+1), Lon: fields[i].Center[0], Lat: fields[i].Center[1], Height: fields[i].Size}
	}
	return set.pyramid(set.formats[0]).WriteWTML(name, places)
}

// writePage lets any web server show the folder. A page that the user has put there stays.
func writePage(run *jobs.Run) error {
	folder := stitched.Folder(run.Dir())
	for _, name := range []string{manifest.PageName, manifest.ViewerName} {
		if run.Claim(folder.Path(name)) != nil {
			run.Warnf("%s is not terasweep's, so the viewer's page was not written; move it away and run again to have one.", folder.Path(name))
			return nil
		}
	}
	return viewer.WriteSite(run.Dir())
}

func report(ctx context.Context, run *jobs.Run, solved *stitched.Sky) error {
	sky, err := manifest.Read(run.Dir())
	if err != nil {
		return err
	}
	sections, err := skyreport.Sections(ctx, solved, sky)
	for _, s := range slices.Backward(sections) {
		run.AddOverview(s.Title, s.Body...)
	}
	return err
}

func (set *tileSet) describe(solution *seamless.Solution, sheet *preview.Sheet) manifest.Sky {
	r, grid := set.record, set.record.Grid()
	sky := manifest.Sky{Level: grid.Level, Planet: grid.Planet, Channels: r.Store.Channels, SeamMode: solution.Mode.String(),
		Stretch: set.Curve, Range: set.Limits, Unit: r.Unit, Tiles: set.tileCount(), Fields: fieldsOf(r), Mended: set.mended(), Skipped: r.Skipped}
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

func fieldsOf(r *stitched.Record) (fields []manifest.Field) {
	for _, field := range r.Fields {
		fields = append(fields, manifest.Field{Center: positionOf(field.Center), Size: 4 * math.Asin(field.Chord/2) * 180 / math.Pi})
	}
	return fields
}

// tileCount is that of the finest level.
func (set *tileSet) tileCount() int {
	if len(set.formats) == 0 {
		return 0
	}
	if set.record.Grid().Level == 0 {
		return 1
	}
	return set.record.Cover.Count(toast.Tile{})
}
