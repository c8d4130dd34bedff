package earth

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A reprojection turns files into tiles or a map, for each product and date that they hold.
type reprojection struct {
	regrid.Recipe
	Tiles   []sinusoidal.Tile // nil means all that the files reach
	Undated *calendar.Day     // the date of files that give none
	Product string            // of all the files, if not what they say
	tiling  grids.Tiling
}

func (r reprojection) run(ctx context.Context, world *mpi.World, pool *readers, options jobs.Options, args []string) error {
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
		return exit.Shared(exit.BadInputf("%s: no HDF, netCDF, GeoTIFF or zip files outside the output folder", strings.Join(args, ", ")))
	}
	newest := granule.Newest(paths, func(path string) string { return path })
	sources := pair(newest)
	addSidecars(world, sources)
	if options.Plan != nil {
		return ranks.Do(world, func() error { return r.plan(ctx, pool, sources, options.Plan) })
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
	l := &reprojectLister{reprojection: r, run: run, readers: pool}
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "reproject", Key: resultVersion, Run: pool.run,
		List: func(ctx context.Context, q *jobs.Queue) error { return l.list(ctx, q, sources) },
	})
	if err == nil {
		run.Logf("%s", l.outcome)
		name := "TILE.nc"
		if r.Map != nil {
			name = "map.nc"
		}
		run.Conclude(filepath.Join(run.Dir(), "PRODUCT/DATE", name))
	}
	err = run.Close(cmp.Or(err, summary.Err(), l.skipped))
	if r.Map != nil && world.Rank() == 0 {
		removeEmptyFolders(filepath.Join(options.Dir, blockFolder))
	}
	return err
}

// pair gives each swath the geolocation files of its minutes. Those are granules themselves only if there are no other swaths.
func pair(paths []string) (sources []*source) {
	geolocation := byOverflight(paths, func(path string) string { return path })
	isGeolocation := func(path string) bool { return slices.Contains(geolocation[granule.Overflight(path)], path) }
	serves := slices.ContainsFunc(paths, func(path string) bool { return granule.Overflight(path) != "" && !isGeolocation(path) })
	for _, path := range paths {
		if !isGeolocation(path) {
			sources = append(sources, &source{path: path, others: geolocation[granule.Overflight(path)]})
		} else if !serves {
			sources = append(sources, &source{path: path})
		}
	}
	return sources
}

// addSidecars gives rank 0 those of every node.
func addSidecars(world *mpi.World, sources []*source) {
	here := map[string]bool{}
	for i := 0; i < len(sources) && ranks.LeadsNode(world); i++ {
		for _, path := range granule.SidecarsOf(sources[i].path) {
			here[path] = true
		}
	}
	for _, theirs := range ranks.Gather(world, here) {
		maps.Copy(here, theirs)
	}
	for _, s := range sources {
		s.others = slices.Concat(s.others, slices.DeleteFunc(granule.SidecarNames(s.path), func(path string) bool { return !here[path] }))
	}
}

// layOut fits a map without bounds to the sources, and cuts it into blocks.
func (r *reprojection) layOut(ctx context.Context, pool *readers, sources []*source) (err error) {
	if r.Map == nil {
		r.tiling.Size = r.Size
		return nil
	}
	c := cut{Map: r.Map, Size: grids.LargeBlock}
	layered := false
	for _, s := range sources {
		if s.survey != nil {
			c.Extent.Add(s.survey.Extent)
			layered = layered || slices.ContainsFunc(s.survey.Findings, func(f regrid.Finding) bool { return f.Layered })
		}
	}
	if layered || len(r.Variables) > 2 {
		c.Size = grids.SmallBlock
	}
	if r.tiling, err = ask[grids.Tiling](ctx, pool, order{Cut: &c}); err == nil {
		r.Map, r.Size = r.tiling.Map, r.tiling.Size
	}
	return err
}

// A cut is a map, the side of its blocks, and what it must hold if it has no bounds.
type cut struct {
	Map    *grids.Map
	Size   int
	Extent grids.Extent
}

func (c cut) tiling() (grids.Tiling, error) {
	if c.Map.Cols == 0 {
		if err := c.Map.Fit(c.Extent); err != nil {
			return grids.Tiling{}, err
		}
	}
	return grids.NewTiling(c.Size, c.Map)
}

// reached lists the tiles or blocks that a source may reach, of those that are wanted.
func (r reprojection) reached(s *source) []sinusoidal.Tile {
	if r.Map != nil {
		return slices.DeleteFunc(slices.Clone(r.tiling.Blocks), func(b sinusoidal.Tile) bool { return !s.reaches(r.tiling.Under(b)) })
	}
	return slices.DeleteFunc(slices.Clone(s.survey.Tiles), func(t sinusoidal.Tile) bool { return r.Tiles != nil && !slices.Contains(r.Tiles, t) })
}

func (r reprojection) productOf(s *source) string { return cmp.Or(r.Product, s.survey.Product) }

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
		tiles := r.reached(s)
		for _, day := range days {
			key := productDay{r.productOf(s), day}
			if groups[key] == nil {
				keys, groups[key] = append(keys, key), map[sinusoidal.Tile][]*source{}
			}
			for _, tile := range tiles {
				groups[key][tile] = append(groups[key][tile], s)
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
			byProduct[r.productOf(s)] = append(byProduct[r.productOf(s)], s)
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

func (r reprojection) plan(ctx context.Context, pool *readers, sources []*source, out io.Writer) error {
	var details strings.Builder
	for _, s := range sources {
		data, err := pool.call(ctx, request{Order: s.surveyTask(s.path, r.Recipe).Data, Inputs: s.files()})
		if err == nil {
			s.survey, err = decoded[*regrid.Survey](data)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			fmt.Fprintln(&details, "would skip", err)
		}
	}
	treatments, err := r.treatments(sources)
	if err != nil {
		return err
	}
	for _, t := range treatments {
		fmt.Fprintln(&details, t)
	}
	if err := r.layOut(ctx, pool, sources); err != nil {
		return err
	}
	keys, groups := r.group(sources)
	tileDays := 0
	for _, key := range keys {
		tileDays += len(groups[key])
	}
	plan := needs(tileDays*len(r.Variables)*(1+len(r.Formats)), len(r.Variables), r.Size)
	plan.Makes = fmt.Sprintf("up to %s of %d by %[2]d cells", say.Plural(tileDays, "tile", "tiles"), r.Size)
	if r.Map != nil {
		plan.Makes = fmt.Sprintf("up to %s of %s", say.Plural(len(keys), "map", "maps"), r.Map)
		plan.Disk = mapDisk(r.Map, len(keys)*len(r.Variables)*(1+len(r.Formats)))
	}
	plan.Reads, plan.Details = say.Plural(len(sources), "file", "files"), details.String()
	return plan.Print(out)
}
