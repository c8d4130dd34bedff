package earth

import (
	"context"
	"errors"
	"fmt"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/region"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// DefaultSize is the cells along a MODIS tile.
const DefaultSize = 1200

// A placement is a map, or the tiles to make.
type placement struct {
	Map   *grids.Map
	Tiles []sinusoidal.Tile
}

// place asks a reader, which will load PROJ anyway, and may crash on the file of --like.
func (f ReprojectFlags) place(ctx context.Context, pool *readers, r reprojection, dir string) (p placement, err error) {
	if f.CRS+f.Resolution+f.Bounds+f.Like+f.Area == "" {
		return placement{Tiles: r.Tiles}, nil
	}
	if p, err = ask[placement](ctx, pool, order{Place: &f}); err == nil && p.Map != nil {
		err = exit.With(exit.BadInput, checkMap(p.Map, dir, len(r.Variables), r.Formats))
	}
	return p, err
}

func (f ReprojectFlags) placement() (p placement, err error) {
	if p.Map, err = f.outputMap(); err != nil {
		return p, err
	}
	if f.Area != "" && f.Tiles != nil {
		return p, errors.New("--area chooses the tiles; leave --tiles out")
	} else if f.Area != "" {
		if err := p.fitArea(f.Area); err != nil {
			return p, fmt.Errorf("--area: %w", err)
		}
	}
	return p, nil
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
	case p.Map != nil && p.Map.Cols > 0:
		return errors.New("it chooses the bounds; leave --bounds and --like out")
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
