package jobfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/summary"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

func (j *Job) readArea(n *node) {
	n.table("tiles", "box", "sites")
	j.Tiles = n.get("tiles").tiles()
	if box := n.get("box"); box.given() {
		if j.Tiles != nil {
			box.failf("give tiles or a box, not both")
		}
		j.readBox(box)
	}
	if sites := n.get("sites"); sites.given() && n.doc.err == nil {
		var err error
		j.Sites, err = readSites(sites.file(), j.Size)
		sites.check(err)
	}
	if j.Tiles == nil {
		for _, s := range j.Sites {
			j.Tiles = append(j.Tiles, s.Tile)
		}
	}
	slices.SortFunc(j.Tiles, sinusoidal.Tile.Compare)
	if j.Tiles = slices.Compact(j.Tiles); j.Tiles == nil {
		n.failf("area needs tiles, a box or sites")
	}
	outside := func(s summary.Site) bool { return !slices.Contains(j.Tiles, s.Tile) }
	if i := slices.IndexFunc(j.Sites, outside); i >= 0 {
		first, all := j.Sites[i], len(j.Sites)
		j.Sites = slices.DeleteFunc(j.Sites, outside)
		j.Warnings = append(j.Warnings, fmt.Sprintf("left out %d of %d sites, which lie outside the area; %s is in %s", all-len(j.Sites), all, first.Name, first.Tile))
	}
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

func readSites(path string, size int) (sites []summary.Site, err error) {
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
		grid, r, c := sinusoidal.Locate(lat, eastOfGreenwich(lon), size)
		name := cmp.Or(row.Text("site"), fmt.Sprint("site ", len(sites)+1))
		sites = append(sites, summary.Site{Name: name, Lat: lat, Lon: lon, Tile: grid.Tile, Cell: r*size + c})
	}
	return sites, nil
}
