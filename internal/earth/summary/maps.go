package summary

import (
	"fmt"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

const (
	// mostMaps is how many of a variable's latest periods the report maps.
	mostMaps = 3
	// mapSide is the most cells along such a map.
	mapSide = 300
	// tileDegrees is the height of a tile, and its width on the equator.
	tileDegrees = 10
)

// A tileMosaic is the thumbnails of a rectangle of tiles, by rows from the north.
type tileMosaic struct {
	values         []float32
	corner         sinusoidal.Tile
	width, perTile int
}

func (m tileMosaic) step() float64 { return tileDegrees / float64(m.perTile) }

// origin is the north-western corner, with x as longitude times the cosine of latitude.
func (m tileMosaic) origin() (x, lat float64) {
	return tileDegrees * float64(m.corner.H-18), tileDegrees * float64(9-m.corner.V)
}

func cosine(degrees float64) float64 { return math.Cos(degrees * math.Pi / 180) }

func (m tileMosaic) at(lon, lat float64) float64 {
	left, top := m.origin()
	column := int(math.Floor((math.Remainder(lon, 360)*cosine(lat) - left) / m.step()))
	row := int(math.Floor((top - lat) / m.step()))
	if column < 0 || column >= m.width || row < 0 || row >= len(m.values)/m.width {
		return math.NaN()
	}
	return float64(m.values[row*m.width+column])
}

type interval struct{ low, high float64 }

func (i *interval) add(v, reach float64) { i.low, i.high = min(i.low, v-reach), max(i.high, v+reach) }

func (i interval) size() float64 { return i.high - i.low }

// edges cut the interval into cells of about the given size, or into mapSide larger ones.
func (i interval) edges(step float64) []float64 {
	cells := min(max(int(math.Round(i.size()/step)), 1), mapSide)
	edges := make([]float64, cells+1)
	for k := range edges {
		edges[k] = i.low + i.size()*float64(k)/float64(cells)
	}
	return edges
}

// bounds holds the cells that have a value. Across the antimeridian, longitudes run on past 180.
func (m tileMosaic) bounds() (lons, lats interval) {
	empty := interval{math.Inf(1), math.Inf(-1)}
	lons, lats = empty, empty
	eastward := empty
	left, top := m.origin()
	for row := range len(m.values) / m.width {
		lat := top - (float64(row)+0.5)*m.step()
		stretch := 1 / cosine(lat)
		for column, v := range m.values[row*m.width:][:m.width] {
			if math.IsNaN(float64(v)) {
				continue
			}
			lon := (left + (float64(column)+0.5)*m.step()) * stretch
			lats.add(lat, m.step()/2)
			lons.add(lon, stretch*m.step()/2)
			if lon < 0 {
				lon += 360
			}
			eastward.add(lon, stretch*m.step()/2)
		}
	}
	if eastward.size() < lons.size()/2 {
		return eastward, lats
	}
	return interval{max(lons.low, -180), min(lons.high, 180)}, lats
}

// onGraticule samples the mosaic on a grid of longitude and latitude. It is nil if no cell has a value.
func (m tileMosaic) onGraticule() *page.Raster {
	lons, lats := m.bounds()
	if lats.size() <= 0 || lons.size() <= 0 {
		return nil
	}
	r := &page.Raster{X: lons.edges(m.step()), Y: lats.edges(m.step())}
	for row := range len(r.Y) - 1 {
		for column := range len(r.X) - 1 {
			r.Values = append(r.Values, m.at((r.X[column]+r.X[column+1])/2, (r.Y[row]+r.Y[row+1])/2))
		}
	}
	return r
}

// placeThumbnail copies a tile's thumbnail into the mosaic of all, which it makes if that is nil.
func (b *Book) placeThumbnail(mosaic []float32, t TilePeriod, thumbnail []float32) []float32 {
	if b.Map != nil {
		return tilefile.PlaceLook(mosaic, t.Grid(), thumbnail)
	}
	corner, across, down := b.extent()
	n := t.Thumbnail
	if mosaic == nil {
		mosaic = slices.Repeat([]float32{float32(math.NaN())}, across*down*n*n)
	}
	for row := range n {
		copy(mosaic[(((t.Tile.V-corner.V)*n+row)*across+t.Tile.H-corner.H)*n:], thumbnail[row*n:][:n])
	}
	return mosaic
}

// raster gives a mosaic's width, and its values for the report: by longitude and latitude, or on the map's own axes.
func (b *Book) raster(mosaic []float32, perTile int) (width int, r *page.Raster) {
	m := b.Map
	if m == nil {
		corner, across, _ := b.extent()
		return across * perTile, tileMosaic{mosaic, corner, across * perTile, perTile}.onGraticule()
	}
	width, height := tilefile.LookShape(b.Grid(grids.Whole))
	across, down := m.Width*float64(m.LookStride()), m.Height*float64(m.LookStride())
	xs, ys := interval{m.Left, m.Left + m.Width*float64(m.Cols)}, interval{m.Top - m.Height*float64(m.Rows), m.Top}
	r = &page.Raster{X: xs.edges(across), Y: ys.edges(down)}
	for i := range len(r.Y) - 1 {
		row := min(int((m.Top-(r.Y[i]+r.Y[i+1])/2)/down), height-1)
		for k := range len(r.X) - 1 {
			col := min(int(((r.X[k]+r.X[k+1])/2-m.Left)/across), width-1)
			r.Values = append(r.Values, float64(mosaic[row*width+col]))
		}
	}
	return width, r
}

// keepMap gives the latest period its map, which may be nil, and forgets those that will not be shown.
func (s *series) keepMap(raster *page.Raster, low, high float64) {
	if raster != nil {
		raster.Blank = "no data, or outside the area"
		raster.Z = page.Axis{Label: s.label() + ", 2nd to 98th percentile", Min: low, Max: high}
	}
	last := len(s.periods) - 1
	s.periods[last].raster = raster
	if last >= mostMaps {
		s.periods[last-mostMaps].raster = nil
	}
}

func (s *series) mapped() []period {
	return slices.DeleteFunc(slices.Clone(s.periods), func(p period) bool { return p.raster == nil })
}

func (b *Book) writeMapTables() error {
	for _, s := range b.series {
		for _, p := range s.mapped() {
			if err := b.write(s.mapPath(p.label, ".csv"), p.raster.CSV()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Book) mapChart(s *series, p period) page.Chart {
	r := p.raster
	lons, lats := interval{r.X[0], r.X[len(r.X)-1]}, interval{r.Y[0], r.Y[len(r.Y)-1]}
	chart := page.Chart{
		Title: fmt.Sprintf("Mean %s, %s (%d of %d days)", s.name, p.label, len(p.present), p.days),
		X:     page.Axis{Label: "longitude (°E)", Min: lons.low, Max: lons.high},
		Y:     page.Axis{Label: "latitude (°N)", Min: lats.low, Max: lats.high},

		Raster: r, Numbers: s.mapPath(p.label, ".csv"),
		Aspect: lats.size() / (lons.size() * cosine((lats.low+lats.high)/2)),
	}
	projected := b.Map != nil && !b.Map.CRS.Geographic
	if projected {
		unit := " (" + b.Map.CRS.Unit() + ")"
		chart.X.Label, chart.Y.Label, chart.Aspect = "x"+unit, "y"+unit, lats.size()/lons.size()
	}
	sites := page.Series{Name: "site", Style: page.Points, Color: page.Red}
	for _, site := range b.Sites {
		x, y := lons.low+math.Mod(site.Lon-lons.low+720, 360), site.Lat
		if projected {
			g := b.Grid(site.Tile)
			cols, _ := g.Shape()
			x, y = g.X(site.Cell%cols), g.Y(site.Cell/cols)
		}
		if x <= lons.high && y >= lats.low && y <= lats.high {
			sites.X, sites.Y, sites.Labels = append(sites.X, x), append(sites.Y, y), append(sites.Labels, site.Name)
		}
	}
	if sites.X != nil {
		chart.Series = append(chart.Series, sites)
	}
	return chart
}
