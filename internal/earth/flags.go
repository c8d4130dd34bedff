package earth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/region"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// ReprojectFlags are the settings of a reprojection, as users type them.
type ReprojectFlags struct {
	Variables, Tiles, Formats, Keep               []string
	Method, Overlap, Unpack, Daily, Date          string
	CRS, Resolution, Bounds, Like, Area, Overpass string
	Size                                          int
	Radius                                        float64
}

// ReprojectFiles turns files into tiles or maps. It is collective. Args are files, folders, globs and @lists.
func ReprojectFiles(ctx context.Context, world *mpi.World, options jobs.Options, flags ReprojectFlags, args []string) error {
	r, err := flags.reprojection()
	if err != nil {
		return exit.Shared(exit.With(exit.BadInput, err))
	}
	// Only rank 0 need see the files that these name.
	place, err := ranks.Once(world, func() (placement, error) {
		place, err := flags.placement(r, options.Dir)
		return place, exit.With(exit.BadInput, err)
	})
	if err != nil {
		return err
	}
	r.Map, r.Tiles = place.Map, place.Tiles
	return r.run(ctx, world, options, args)
}

func (f ReprojectFlags) reprojection() (r reprojection, err error) {
	switch {
	case len(f.Variables) == 0:
		return r, fmt.Errorf("name a variable with --var; an unknown name, such as --var '?', lists those in the file")
	case f.Size < 1 || f.Size > regrid.MaxSize:
		return r, fmt.Errorf("--size %d: give a number from 1 to %d", f.Size, regrid.MaxSize)
	case !(f.Radius >= 0 && f.Radius <= regrid.MaxRadius):
		return r, fmt.Errorf("--radius %g: give metres, up to %d", f.Radius, regrid.MaxRadius)
	}
	note := func(flag string, problem error) {
		if problem != nil {
			err = cmp.Or(err, fmt.Errorf("--%s: %w", flag, problem))
		}
	}
	r.Size, r.Radius = f.Size, f.Radius
	v := regrid.Variable{Request: granule.Request{Daily: granule.Mean, DailyGiven: f.Daily != ""}}
	note("method", regrid.Choose(&v.Method, f.Method, regrid.Methods))
	note("overlap", regrid.Choose(&r.Overlap, f.Overlap, regrid.Overlaps))
	note("unpack", regrid.Choose(&v.Unpack, f.Unpack, granule.Rules))
	note("daily", regrid.Choose(&v.Daily, f.Daily, granule.Dailies))
	for _, text := range f.Keep {
		filter, problem := granule.ParseFilter(text)
		note("keep", problem)
		v.Keep = append(v.Keep, filter)
	}
	for _, name := range f.Variables {
		v.Variable = granule.Selector(name)
		r.Variables = append(r.Variables, v)
	}
	var problem error
	r.Overpass, problem = granule.ParseOverpass(f.Overpass)
	note("overpass", cmp.Or(problem, r.CheckOverpass()))
	note("var", r.CheckNames())
	for _, name := range f.Formats {
		var format tilefile.Format
		if note("format", regrid.Choose(&format, name, tilefile.Formats)); format != "" && !slices.Contains(r.Formats, format) {
			r.Formats = append(r.Formats, format)
		}
	}
	for _, name := range f.Tiles {
		tile, problem := sinusoidal.ParseTile(name)
		if note("tiles", problem); !slices.Contains(r.Tiles, tile) {
			r.Tiles = append(r.Tiles, tile)
		}
	}
	if f.Date != "" {
		day, problem := calendar.Parse(f.Date)
		note("date", problem)
		r.Undated = &day
	}
	return r, err
}

// DefaultSize is the cells along a MODIS tile.
const DefaultSize = 1200

// A placement is a map, or the tiles to make.
type placement struct {
	Map   *grids.Map
	Tiles []sinusoidal.Tile
}

func (f ReprojectFlags) placement(r reprojection, dir string) (p placement, err error) {
	p.Tiles = r.Tiles
	if p.Map, err = f.outputMap(); err != nil {
		return p, err
	}
	if f.Area != "" {
		if err := p.fitArea(f.Area); err != nil {
			return p, fmt.Errorf("--area: %w", err)
		}
	}
	if p.Map == nil {
		return p, nil
	}
	return p, checkMap(p.Map, dir, len(r.Variables), r.Formats)
}

// outputMap is nil for MODIS's tiles.
func (f ReprojectFlags) outputMap() (*grids.Map, error) {
	switch described := f.CRS+f.Resolution+f.Bounds != ""; {
	case !described && f.Like == "":
		return nil, nil
	case f.Tiles != nil || f.Size != DefaultSize:
		return nil, errors.New("--tiles and --size are for MODIS tiles; a map takes --bounds and --resolution")
	case described && f.Like != "":
		return nil, errors.New("--like gives the whole grid; leave --crs, --resolution and --bounds out")
	case f.Like != "":
		m, err := granule.MapOf(f.Like)
		if err != nil {
			return nil, fmt.Errorf("--like %s: %w", f.Like, err)
		}
		return m, nil
	}
	m, bad := grids.NewMap(f.CRS, f.Resolution, f.Bounds)
	if bad != nil {
		return nil, fmt.Errorf("--%s: %w", bad.Name, bad)
	}
	return m, nil
}

func (p *placement) fitArea(path string) error {
	regions, err := region.Read(path, "")
	switch {
	case err != nil:
		return err
	case p.Tiles != nil || p.Map != nil && p.Map.Cols > 0:
		return errors.New("it chooses the tiles or bounds; leave --tiles, --bounds and --like out")
	case p.Map == nil:
		if p.Tiles = region.Tiles(regions); len(p.Tiles) == 0 {
			return fmt.Errorf("%s: its polygons enclose nothing", path)
		}
		return nil
	}
	lons, lats := region.Outline(regions)
	extent, err := p.Map.ExtentOf(lons, lats, 0)
	if err != nil {
		return err
	}
	return p.Map.Fit(extent)
}
