package earth

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A reprojection turns files into tiles, for each product and date that they hold.
type reprojection struct {
	regrid.Recipe
	Tiles   []sinusoidal.Tile // nil means all that the files reach
	Undated *calendar.Day     // the date of files that give none
}

func (r reprojection) run(ctx context.Context, world *mpi.World, options jobs.Options, args []string) error {
	paths, missing, err := jobs.FindInputs(world, args, granule.HasDataSuffix)
	if err != nil {
		return err
	} else if len(missing) > 0 {
		return exit.Shared(exit.BadInputf("%s: no such file", missing[0]))
	} else if i := slices.IndexFunc(paths, inputs.IsURL); i >= 0 {
		return exit.Shared(exit.BadInputf("reproject reads files; to download them, write a job for terasweep earth"))
	}
	// Tiles of an earlier run are not inputs, even if they lie in an input folder.
	out, _ := filepath.Abs(options.Dir)
	paths = slices.DeleteFunc(paths, func(path string) bool {
		absolute, _ := filepath.Abs(path)
		return strings.HasPrefix(absolute, out+"/") && !slices.Contains(args, path) && filepath.Dir(absolute) != out
	})
	if len(paths) == 0 {
		return exit.Shared(exit.BadInputf("%s: no HDF or netCDF files outside the output folder", strings.Join(args, ", ")))
	}
	newest := granule.Newest(paths, func(path string) string { return path })
	pool := newReaders()
	defer pool.Close()
	if options.Plan != nil {
		return ranks.Do(world, func() error { return r.plan(ctx, pool, newest, options.Plan) })
	}
	options.Kind, options.Inputs = "reproject", paths
	options.Outputs, options.Tidy = []string{catalogueName}, true
	run, err := jobs.Open(world, options)
	if err != nil {
		return err
	}
	if n := len(paths) - len(newest); n > 0 {
		run.Logf("left out %s of which a newer production is given", say.Plural(n, "granule", "granules"))
	}
	l := &reprojectLister{reprojection: r, run: run}
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "reproject", Key: resultVersion, Run: pool.run,
		List: func(ctx context.Context, q *jobs.Queue) error { return l.list(ctx, q, newest) },
	})
	if err == nil {
		run.Logf("%s", l.outcome)
		run.Conclude(filepath.Join(run.Dir(), "PRODUCT/DATE/TILE.nc"))
	}
	return run.Close(cmp.Or(err, summary.Err(), l.skipped))
}

type productDay struct {
	product string
	day     calendar.Day
}

// group sorts the usable sources by what they make.
func (r reprojection) group(sources []*source) (keys []productDay, groups map[productDay]map[sinusoidal.Tile][]*source) {
	groups = map[productDay]map[sinusoidal.Tile][]*source{}
	for _, s := range sources {
		if s.survey == nil || !s.survey.Usable() {
			continue
		}
		days := s.survey.Days
		if len(days) == 0 {
			days = []calendar.Day{calendar.Undated}
			if r.Undated != nil {
				days[0] = *r.Undated
			}
		}
		for _, day := range days {
			key := productDay{s.survey.Product, day}
			if groups[key] == nil {
				keys, groups[key] = append(keys, key), map[sinusoidal.Tile][]*source{}
			}
			for _, tile := range s.survey.Tiles {
				if r.Tiles == nil || slices.Contains(r.Tiles, tile) {
					groups[key][tile] = append(groups[key][tile], s)
				}
			}
		}
	}
	return keys, groups
}

// treatments has one entry for each product and variable. A variable that no file has is an error.
func (r reprojection) treatments(sources []*source) (list []treatment, err error) {
	byProduct := map[string][]*source{}
	for _, s := range sources {
		if s.survey != nil {
			byProduct[s.survey.Product] = append(byProduct[s.survey.Product], s)
		}
	}
	for i, name := range r.Names() {
		if _, err := finding(sources, i); err != nil {
			return nil, exit.With(exit.BadInput, err)
		}
		for _, product := range slices.Sorted(maps.Keys(byProduct)) {
			if f, err := finding(byProduct[product], i); err == nil {
				list = append(list, treatment{product, name, f})
			}
		}
	}
	return list, nil
}

func (r reprojection) plan(ctx context.Context, pool *readers, paths []string, out io.Writer) error {
	var details strings.Builder
	var sources []*source
	for _, path := range paths {
		data, err := pool.call(ctx, request{Order: surveyTask(path, path, r.Recipe).Data, Inputs: []string{path}})
		s := &source{path: path}
		if err == nil {
			s.survey, err = decoded[*regrid.Survey](data)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			fmt.Fprintln(&details, "would skip", err)
		}
		sources = append(sources, s)
	}
	treatments, err := r.treatments(sources)
	if err != nil {
		return err
	}
	for _, t := range treatments {
		fmt.Fprintln(&details, t)
	}
	keys, groups := r.group(sources)
	tileDays := 0
	for _, key := range keys {
		tileDays += len(groups[key])
	}
	plan := needs(tileDays*len(r.Variables)*(1+len(r.Formats)), len(r.Variables), r.Size)
	plan.Makes = fmt.Sprintf("up to %s of %d by %[2]d cells", say.Plural(tileDays, "tile", "tiles"), r.Size)
	plan.Reads, plan.Details = say.Plural(len(paths), "file", "files"), details.String()
	return plan.Print(out)
}

// A reprojectLister lists the tasks, on rank 0.
type reprojectLister struct {
	reprojection
	run     *jobs.Run
	skipped error
	outcome string
}

func (l *reprojectLister) list(ctx context.Context, q *jobs.Queue, paths []string) error {
	sources := make([]*source, len(paths))
	for i, path := range paths {
		sources[i] = &source{path: path, task: q.Add(surveyTask(path, path, l.Recipe))}
	}
	for _, s := range sources {
		if err := s.await(ctx, q); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(sources, func(s *source) bool { return s.survey != nil }) {
		if len(sources) > 1 {
			return exit.BadInputf("none of the %d files can be read; %s", len(sources), sources[0].failure)
		}
		return exit.BadInputf("%s", sources[0].failure)
	}
	treatments, err := l.treatments(sources)
	if err != nil {
		return err
	}
	for _, t := range treatments {
		l.run.Logf("%s", t)
	}
	l.warn(sources)

	var entries catalogue.Catalogue
	var files []*tileFile
	keys, groups := l.group(sources)
	for _, key := range keys {
		tiles := l.Tiles
		if tiles == nil {
			tiles = slices.SortedFunc(maps.Keys(groups[key]), sinusoidal.Tile.Compare)
		}
		for _, tile := range tiles {
			var file *tileFile
			if sources := groups[key][tile]; sources != nil {
				file = compose(q, l.run.Dir(), "", regrid.TileDay{Recipe: l.Recipe, Product: key.product, Tile: tile, Day: key.day}, sources)
			}
			entries, files = append(entries, catalogue.Entry{Product: key.product, Day: key.day, Tile: tile, State: catalogue.NoGranule}), append(files, file)
		}
	}
	scales := map[string]tilefile.Scale{}
	for i, file := range files {
		if err := file.settle(ctx, q, &entries[i]); err != nil {
			return err
		} else if file != nil && !file.Written { // fails unless the folder is empty
			os.Remove(filepath.Join(l.run.Dir(), filepath.Dir(file.path)))
		} else if file != nil {
			scales[file.path] = file.Scale
		}
	}
	if l.Tiles == nil { // a tile that a swath only came near was never asked for
		entries = slices.DeleteFunc(entries, func(e catalogue.Entry) bool { return e.State == catalogue.NoGranule })
	} else if i := slices.IndexFunc(sources, func(s *source) bool { return s.survey != nil && len(s.survey.Tiles) > 0 }); i >= 0 && entries.Count(catalogue.NoGranule) == len(entries) {
		l.run.Warnf("no file reaches the tiles that were asked for; %s lies on or near %s", sources[i].path, tileNames(sources[i].survey.Tiles))
	}
	if i := slices.IndexFunc(entries, func(e catalogue.Entry) bool { return e.State == catalogue.PartOfDay }); i >= 0 && entries.Count(catalogue.Done) == 0 {
		l.skipped = exit.With(exit.Partial, fmt.Errorf("no day is whole: on %s %s; add the other hours, or choose --daily mean", entries[i].Day, entries[i].Note))
	}
	l.outcome = entries.String()
	l.run.AddSection("Quick looks", quickLooks(entries, scales))
	return publish(l.run, entries, treatments)
}

func (l *reprojectLister) warn(sources []*source) {
	skipped := 0
	for _, s := range sources {
		switch {
		case s.survey == nil:
		case !s.survey.Usable():
			if skipped++; skipped <= 10 {
				l.run.Warnf("skipped %s: %s", s.path, s.survey.Findings[0].Problem)
			}
			l.skipped = exit.With(exit.Partial, fmt.Errorf("skipped %s with none of the variables", say.Plural(skipped, "file", "files")))
		}
	}
}
