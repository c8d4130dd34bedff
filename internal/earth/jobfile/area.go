package jobfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/region"
	"github.com/terasweep/terasweep/internal/earth/summary"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// readMap gives nil for a job on MODIS's tiles.
func readMap(root *node) *grids.Map {
	crs, resolution, bounds, like := root.get("crs"), root.get("resolution"), root.get("bounds"), root.get("like")
	described := crs.given() || resolution.given() || bounds.given()
	switch {
	case !described && !like.given():
	case root.get("size").given():
		root.get("size").failf("size is for MODIS tiles, and a map has a resolution; leave it out")
	case described && like.given():
		like.failf("like gives the whole grid; leave crs, resolution and bounds out")
	case like.given():
		m, err := granule.MapOf(like.file())
		if err != nil {
			like.check(fmt.Errorf("%s: %w", like.file(), err))
		}
		return m
	default:
		numbers := func(n *node) string { return strings.ReplaceAll(strings.Join(n.strings(), ","), "_", "") }
		m, bad := grids.NewMap(crs.string(), numbers(resolution), numbers(bounds))
		if bad != nil {
			root.get(bad.Name).check(bad)
		}
		return m
	}
	return nil
}

// readArea reads the area, and the map if there is one.
func (j *Job) readArea(root *node) {
	m := readMap(root)
	n := root.get("area")
	if m == nil || m.Cols == 0 {
		root.need("area")
	}
	n.table("tiles", "box", "regions", "region_name", "sites")
	j.Tiles = n.get("tiles").tiles()
	if box := n.get("box"); box.given() {
		if j.Tiles != nil {
			box.failf("give tiles or a box, not both")
		}
		j.readBox(box)
	}
	regions := j.readRegions(n)
	if sites := n.get("sites"); sites.given() && n.doc.err == nil {
		var err error
		j.Sites, err = readSites(sites.file())
		sites.check(err)
	}
	if j.Tiles == nil && j.Sites == nil && (m == nil || m.Cols == 0) {
		n.failf("area needs tiles, a box, regions or sites")
	}
	if n.doc.err == nil {
		n.check(j.layOut(m, regions))
	}
}

func (j *Job) readRegions(area *node) []region.Region {
	n := area.get("regions")
	if !n.given() || n.doc.err != nil {
		return nil
	} else if j.Box != nil {
		n.failf("give regions or a box, not both")
	}
	j.RegionFile, j.RegionProperty = n.file(), area.get("region_name").string()
	regions, err := region.Read(j.RegionFile, j.RegionProperty)
	n.check(err)
	for _, r := range regions {
		j.Regions = append(j.Regions, r.Name)
	}
	if j.Tiles == nil {
		j.Tiles = region.Tiles(regions)
	}
	return regions
}

// layOut chooses the tiles or blocks to make, and finds the sites in them.
func (j *Job) layOut(m *grids.Map, regions []region.Region) (err error) {
	if m != nil && m.Cols == 0 {
		lons, lats := j.outline(regions)
		margin := 0.0
		if j.Tiles == nil { // there are only sites, which should not lie on the edge
			margin = m.Height * m.CRS.Metres
		}
		extent, err := m.ExtentOf(lons, lats, margin)
		if err == nil {
			err = m.Fit(extent)
		}
		if err != nil {
			return err
		}
	}
	if m != nil {
		j.Size = grids.SmallBlock
	}
	if j.Tiling, err = grids.NewTiling(j.Size, m); err != nil {
		return err
	}
	for i, s := range j.Sites {
		if j.Sites[i].Tile, j.Sites[i].Cell, err = j.Locate(s.Lat, eastOfGreenwich(s.Lon)); err != nil {
			return err
		}
	}
	if m != nil {
		j.Tiles = slices.Clone(j.Blocks)
	} else if j.Tiles == nil {
		for _, s := range j.Sites {
			j.Tiles = append(j.Tiles, s.Tile)
		}
	}
	j.Tiles = sortedTiles(j.Tiles)
	for _, tile := range j.Tiles {
		j.Searched = append(j.Searched, j.Under(tile)...)
	}
	j.Searched = sortedTiles(j.Searched)
	outside := func(s summary.Site) bool { return !slices.Contains(j.Tiles, s.Tile) }
	if i := slices.IndexFunc(j.Sites, outside); i >= 0 {
		first, all := j.Sites[i], len(j.Sites)
		j.Sites = slices.DeleteFunc(j.Sites, outside)
		g, _, _ := sinusoidal.Locate(first.Lat, first.Lon, 1)
		j.Warnings = append(j.Warnings, fmt.Sprintf("left out %d of %d sites, which lie outside the area; %s is in %s", all-len(j.Sites), all, first.Name, g.Tile))
	}
	return nil
}

func sortedTiles(tiles []sinusoidal.Tile) []sinusoidal.Tile {
	slices.SortFunc(tiles, sinusoidal.Tile.Compare)
	return slices.Compact(tiles)
}

// outline gives points that span the regions, the box, the tiles or the sites.
func (j *Job) outline(regions []region.Region) (lons, lats []float64) {
	const n = 129
	if b := j.Box; b != nil {
		width := b.East - b.West
		if width < 0 {
			width += 360
		}
		return sinusoidal.Window{Projection: sinusoidal.Geographic{}, Cols: 1, Rows: 1, Left: b.West, Top: b.North, Width: width, Height: b.North - b.South}.Lattice(n)
	} else if regions != nil {
		return region.Outline(regions)
	}
	for _, tile := range j.Tiles {
		x, y := sinusoidal.Grid{Tile: tile, Size: 1}.Window().Lattice(n)
		lons, lats = append(lons, x...), append(lats, y...)
	}
	for i := 0; i < len(j.Sites) && j.Tiles == nil; i++ {
		lons, lats = append(lons, j.Sites[i].Lon), append(lats, j.Sites[i].Lat)
	}
	return lons, lats
}

func (j *Job) readBox(n *node) {
	sides := n.list()
	if len(sides) != 4 {
		n.failf("box must be [west, south, east, north] in degrees, with decimal points")
		return
	}
	b := summary.Box{
		West: eastOfGreenwich(sides[0].number(0, -180, 360)), South: sides[1].number(0, -90, 90),
		East: eastOfGreenwich(sides[2].number(0, -180, 360)), North: sides[3].number(0, -90, 90),
	}
	if b.West == b.East && sides[0].text != sides[2].text { // as from 0 to 360
		b.West, b.East = -180, 180
	}
	if b.South >= b.North || b.West == b.East {
		n.failf("the box is empty; give [west, south, east, north]")
	}
	j.Box, j.Tiles = &b, sinusoidal.TilesInBox(b.West, b.South, b.East, b.North)
}

func eastOfGreenwich(lon float64) float64 {
	if lon > 180 {
		return lon - 360
	}
	return lon
}

func readSites(path string) (sites []summary.Site, err error) {
	t, err := table.Read(path,
		table.Column{Name: "lat", Aliases: []string{"latitude", "location_lat"}},
		table.Column{Name: "lon", Aliases: []string{"longitude", "long", "lng", "location_long"}},
		table.Column{Name: "site", Aliases: []string{"site_id", "id", "name", "site_name", "station"}, Optional: true})
	if err != nil {
		return nil, err
	}
	for _, row := range t.Rows {
		lat, latErr := row.Number("lat", -90, 90)
		lon, lonErr := row.Number("lon", -180, 360)
		if err := cmp.Or(latErr, lonErr); err != nil {
			return nil, err
		}
		name := cmp.Or(row.Text("site"), fmt.Sprint("site ", len(sites)+1))
		sites = append(sites, summary.Site{Name: name, Lat: lat, Lon: lon})
	}
	return sites, nil
}
