package earth

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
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
	Method, Overlap, Unpack, Daily, Date, Product string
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
	pool := newReaders()
	defer pool.Close()
	place, err := ranks.Once(world, func() (placement, error) { // only rank 0 need see the files that it names
		return flags.place(ctx, pool, r, options.Dir)
	})
	if err != nil {
		return err
	}
	r.Map, r.Tiles = place.Map, place.Tiles
	return r.run(ctx, world, pool, options, args)
}

func (f ReprojectFlags) reprojection() (r reprojection, err error) {
	switch {
	case len(f.Variables) == 0:
		return r, fmt.Errorf("name a variable with --var; an unknown name, such as --var '?', lists those in the file")
	case f.Product != "" && (!filepath.IsLocal(f.Product) || f.Product[0] == '.' || strings.Contains(f.Product, "/")):
		return r, fmt.Errorf("--product %q cannot name a folder", f.Product)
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
	r.Size, r.Radius, r.Product = f.Size, f.Radius, f.Product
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
