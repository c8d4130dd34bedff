package modis

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"text/template"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/et"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

//go:embed job.toml.tmpl
var jobTemplate string

const maxDays, minSize, maxSize = 3660, 10, 4800

// region is Europe and North Africa.
var region = []sinusoidal.Tile{{H: 18, V: 4}, {H: 19, V: 4}, {H: 18, V: 5}, {H: 19, V: 5}, {H: 17, V: 4}, {H: 17, V: 5}, {H: 17, V: 3}, {H: 18, V: 3}, {H: 19, V: 3}}

// The satellite has a declared outage on the fifth day, and is silent without a reason on the ninth.
var (
	firstDay  = calendar.Date(2016, 7, 1)
	outageDay = firstDay + 4
	silentDay = firstDay + 8
)

// Options describe an archive.
type Options struct {
	jobs.Options
	Seed              uint64
	Days, Tiles, Size int
}

type file struct {
	name  string
	write func(path string) error
}

func (o Options) tiles() []sinusoidal.Tile { return region[:o.Tiles] }
func (o Options) lastDay() calendar.Day    { return firstDay + calendar.Day(o.Days-1) }

func (o Options) granules() (files []file) {
	p := newPlanet(o.Seed)
	modisName := func(product string, day calendar.Day, slot string) string {
		t := day.Time()
		return fmt.Sprintf("archive/%s/%s/%s.A%s.%s.061.2021001000000.hdf", product, t.Format("2006/002"), product, t.Format("2006002"), slot)
	}
	west, south, east, north := o.tiles()[0].Bounds()
	for _, tile := range o.tiles() {
		w, s, e, n := tile.Bounds()
		west, south, east, north = min(west, w), min(south, s), max(east, e), max(north, n)
	}
	for day := firstDay; day <= o.lastDay(); day++ {
		files = append(files, file{"archive/weather/weather_" + day.String() + ".nc", func(path string) error { return p.writeWeather(path, day, west, south, east, north) }})
		for i, tile := range o.tiles() {
			if start := compositeStart(day); day == firstDay || day == start {
				files = append(files, file{modisName("MOD13A2", start, tile.String()), func(path string) error { return p.writeVegetation(path, start, tile) }})
			}
			if centre := (sinusoidal.Grid{Tile: tile, Size: 1}).Row(0); day != outageDay && day != silentDay {
				drift := float64(day%5) - 2
				files = append(files, file{modisName("MOD07_L2", day, fmt.Sprintf("10%02d", 5*i)), func(path string) error { return p.writeSwath(path, day, centre.Lat, centre.Lon(0)+drift) }})
			}
		}
	}
	return files
}

// tables are the job, its sites, which lie at the centres of cells, and the answer there.
func (o Options) tables() []file {
	number := func(v float64) string { return strconv.FormatFloat(v, 'f', 5, 64) }
	atSites := func(header []string, rows func(w *table.Writer, site string, lat, lon float64)) func(string) error {
		return func(path string) error {
			return files.Write(path, func(f *os.File) error {
				w := table.NewWriter(f, header...)
				for i, tile := range o.tiles() {
					for k, tenths := range []int{3, 8} {
						row := sinusoidal.Grid{Tile: tile, Size: o.Size}.Row(o.Size * tenths / 10)
						rows(w, fmt.Sprint("tower ", 2*i+k+1), row.Lat, row.Lon(o.Size*(12-tenths)/10))
					}
				}
				return w.Flush()
			})
		}
	}
	return []file{
		{"sites.csv", atSites([]string{"site", "lat", "lon"}, func(w *table.Writer, site string, lat, lon float64) { w.Row(site, number(lat), number(lon)) })},
		{"truth.csv", atSites([]string{"variable", "site", "date", "value"}, func(w *table.Writer, site string, lat, lon float64) {
			for day := firstDay; day <= o.lastDay(); day++ {
				for i, v := range newPlanet(o.Seed).evapotranspiration(lat, lon, day) {
					name, _ := et.Models[i].Variable()
					w.Row(name, site, day.String(), number(v))
				}
			}
		})},
		{"job.toml", func(path string) error {
			return files.Write(path, func(f *os.File) error {
				values := map[string]any{"First": firstDay, "Last": o.lastDay(), "Outage": outageDay, "Size": o.Size, "Tiles": o.tiles()}
				return template.Must(template.New("").Parse(jobTemplate)).Execute(f, values)
			})
		}},
	}
}

// Run writes the archive, one task for each file. It is collective.
func Run(ctx context.Context, world *mpi.World, o Options) error {
	switch {
	case o.Days < 1 || o.Days > maxDays:
		return exit.Shared(exit.BadInputf("--days %d: give a number from 1 to %d", o.Days, maxDays))
	case o.Tiles < 1 || o.Tiles > len(region):
		return exit.Shared(exit.BadInputf("--tiles %d: give a number from 1 to %d", o.Tiles, len(region)))
	case o.Size < minSize || o.Size > maxSize:
		return exit.Shared(exit.BadInputf("--size %d: give a number from %d to %d", o.Size, minSize, maxSize))
	}
	granules := o.granules()
	files, what := slices.Concat(granules, o.tables()), say.Plural(len(granules), "synthetic granule", "synthetic granules")
	if o.Plan != nil {
		return say.Plan{Makes: what, Memory: "about 100 MiB", Disk: "about " + say.Bytes(int64(len(granules))*200<<10)}.Print(o.Plan)
	}
	o.Kind, o.Tidy = "synth earth", true
	run, err := jobs.Open(world, o.Options)
	if err != nil {
		return err
	}
	_, err = run.Sweep(ctx, jobs.Phase{
		Name: "granules", Key: jobs.Key(o.Seed, o.Tiles), FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for i, f := range files {
				q.Add(jobs.Task{Name: f.name, Always: i >= len(granules), Outputs: []string{filepath.Join(o.Dir, f.name)}})
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) { return nil, files[w.Index].write(w.Outputs[0]) },
	})
	if err == nil {
		run.Conclude(what+" and the answer, truth.csv, in "+o.Dir, "earth", filepath.Join(o.Dir, "job.toml"), "-o", "et")
	}
	return run.Close(err)
}
