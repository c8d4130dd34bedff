package summary

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// Folder is where summaries go in a run folder.
const Folder = "summary"

// A Site is a place, such as a flux tower, and the cell that holds it.
type Site struct {
	Name     string
	Lat, Lon float64
	Tile     sinusoidal.Tile
	Cell     int // counted by rows
}

// A Book gathers the tiles' reductions into tables, maps and charts.
type Book struct {
	Dir         string // the run folder
	First, Last calendar.Day
	Size        int
	Tiles       []sinusoidal.Tile
	Sites       []Site
	Box         *Box
	Claim       func(paths ...string) error // asks leave to write

	series []*series
}

// A series is one variable of one product.
type series struct {
	product, name, units string
	totalUnits           string
	categorical          bool
	daily                []Sum       // by day of the job
	atSites              [][]float64 // by site and day
	periods              []period
}

type period struct {
	label       string
	days        int
	present     map[calendar.Day]bool // the days with any value
	mean, total Sum
	raster      *page.Raster // nil unless it is among the latest
}

// extent is the rectangle of tiles that the maps show.
func (b *Book) extent() (corner sinusoidal.Tile, across, down int) {
	left, top, right, bottom := 36, 18, 0, 0
	for _, t := range b.Tiles {
		left, top, right, bottom = min(left, t.H), min(top, t.V), max(right, t.H+1), max(bottom, t.V+1)
	}
	return sinusoidal.Tile{H: left, V: top}, right - left, bottom - top
}

// Order describes the reduction of a tile, without its days.
func (b *Book) Order(tile sinusoidal.Tile) TilePeriod {
	_, across, down := b.extent()
	t := TilePeriod{Tile: tile, Size: b.Size, Box: b.Box, Thumbnail: min(1440/max(across, down), 360)}
	for _, s := range b.Sites {
		if s.Tile == tile {
			t.Cells = append(t.Cells, s.Cell)
		}
	}
	return t
}

// A Part is one tile's share of a period.
type Part struct {
	TilePeriod
	Variables []Reduced
}

// Add takes all the parts of one product and period, and writes their maps.
func (b *Book) Add(product, label string, parts []Part) error {
	corner, across, down := b.extent()
	mosaics := map[*series][]float32{}
	for _, part := range parts {
		for _, v := range part.Variables {
			s := b.seriesOf(product, v)
			if b.addSites(s, part.TilePeriod, v); s.categorical || v.Categorical {
				continue
			}
			n := part.Thumbnail
			if mosaics[s] == nil {
				mosaics[s], s.periods = slices.Repeat([]float32{float32(math.NaN())}, across*down*n*n), append(s.periods, period{label: label, days: part.Length, present: map[calendar.Day]bool{}})
			}
			for row := range n {
				copy(mosaics[s][(((part.Tile.V-corner.V)*n+row)*across+part.Tile.H-corner.H)*n:], v.Thumbnail[row*n:][:n])
			}
			p := &s.periods[len(s.periods)-1]
			for i, day := range part.Days {
				s.daily[day-b.First].add(v.Daily[i])
				if v.Daily[i].Cells > 0 {
					p.present[day] = true
				}
			}
			p.mean.add(v.Mean)
			p.total.add(v.Total)
		}
	}
	for s, mosaic := range mosaics {
		n := parts[0].Thumbnail
		picture, low, high := tilefile.Picture(mosaic, across*n)
		s.keepMap(tileMosaic{mosaic, corner, across * n, n}.onGraticule(), low, high)
		if err := b.write(s.mapPath(label, ".png"), picture); err != nil {
			return err
		}
	}
	return nil
}

// write takes a path from the run folder.
func (b *Book) write(name string, content []byte) error {
	path := filepath.Join(b.Dir, name)
	if err := b.Claim(path); err != nil {
		return err
	}
	return files.WriteBytes(path, content)
}

func (s *series) mapPath(label, extension string) string {
	return filepath.Join(Folder, s.product, label, s.name+"_map"+extension)
}

func (b *Book) days() int { return int(b.Last-b.First) + 1 }

func (b *Book) seriesOf(product string, v Reduced) *series {
	if i := slices.IndexFunc(b.series, func(s *series) bool { return s.product == product && s.name == v.Name }); i >= 0 {
		return b.series[i]
	}
	s := &series{product: product, name: v.Name, units: v.Units, totalUnits: v.TotalUnits, categorical: v.Categorical, daily: make([]Sum, b.days())}
	for range b.Sites {
		s.atSites = append(s.atSites, slices.Repeat([]float64{math.NaN()}, b.days()))
	}
	b.series = append(b.series, s)
	return s
}

func (b *Book) addSites(s *series, t TilePeriod, v Reduced) {
	nth := 0
	for site := range b.Sites {
		if b.Sites[site].Tile != t.Tile {
			continue
		}
		for i, values := range v.AtSites {
			if len(values) > 0 {
				s.atSites[site][t.Days[i]-b.First] = values[nth]
			}
		}
		nth++
	}
}

// totalUnits are those of a sum of daily values, which may be amounts already.
func totalUnits(units string, amounts bool) string {
	for _, perDay := range []string{" day-1", " d-1", "/day", "/d"} {
		if amount, ok := strings.CutSuffix(units, perDay); ok {
			return amount
		}
	}
	if amounts {
		return units
	}
	return strings.TrimSpace(units + " day")
}

func (s Sum) mean() float64 { return s.Total / float64(s.Cells) }

// over is the sum times the cells' area, or NaN if there is no cell.
func (s Sum) over(cellArea float64) float64 {
	if s.Cells == 0 {
		return math.NaN()
	}
	return s.Total * cellArea
}

func number(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'g', 7, 64)
}

// exactNumber writes whole numbers in full, since they may be words of bits.
func exactNumber(v float64) string {
	if v == math.Trunc(v) && math.Abs(v) < 1<<53 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return number(v)
}

func (b *Book) cellArea() float64 { return math.Pow(sinusoidal.TileWidth/1000/float64(b.Size), 2) }

var periodHeader = []string{"product", "variable", "period", "area_km2", "mean", "units", "total", "total_units", "total_times_km2", "total_area_km2", "days"}

func (b *Book) periodRows() (rows [][]string) {
	for _, s := range b.series {
		for _, p := range s.periods {
			rows = append(rows, []string{
				s.product, s.name, p.label, number(float64(p.mean.Cells) * b.cellArea()), number(p.mean.mean()), s.units,
				number(p.total.mean()), s.totalUnits, number(p.total.over(b.cellArea())), number(float64(p.total.Cells) * b.cellArea()), strconv.Itoa(p.days),
			})
		}
	}
	return rows
}

// WriteTables writes periods.csv, days.csv, sites.csv and the numbers of the report's maps.
func (b *Book) WriteTables() error {
	write := func(name string, header []string, rows func(w *table.Writer)) error {
		path := filepath.Join(b.Dir, Folder, name)
		if err := b.Claim(path); err != nil {
			return err
		}
		return files.Write(path, func(f *os.File) error {
			w := table.NewWriter(f, header...)
			rows(w)
			return w.Flush()
		})
	}
	return cmp.Or(
		b.writeMapTables(),
		write("periods.csv", periodHeader, func(w *table.Writer) {
			for _, row := range b.periodRows() {
				w.Row(row...)
			}
		}),
		write("days.csv", []string{"product", "variable", "date", "area_km2", "mean", "units", "value_times_km2"}, b.dayRows),
		write("sites.csv", []string{"product", "variable", "site", "lat", "lon", "date", "value", "units"}, b.siteRows))
}

func (b *Book) dayRows(w *table.Writer) {
	for _, s := range b.series {
		for i := 0; i < len(s.daily) && !s.categorical; i++ {
			sum := s.daily[i]
			w.Row(s.product, s.name, (b.First + calendar.Day(i)).String(), number(float64(sum.Cells)*b.cellArea()), number(sum.mean()), s.units, number(sum.over(b.cellArea())))
		}
	}
}

func (b *Book) siteRows(w *table.Writer) {
	for _, s := range b.series {
		for k, site := range b.Sites {
			for i, v := range s.atSites[k] {
				w.Row(s.product, s.name, site.Name, number(site.Lat), number(site.Lon), (b.First + calendar.Day(i)).String(), exactNumber(v), s.units)
			}
		}
	}
}
