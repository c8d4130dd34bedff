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
	"github.com/terasweep/terasweep/internal/earth/grids"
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
	grids.Tiling
	Tiles          []sinusoidal.Tile
	Sites          []Site
	Box            *Box
	Regions        []string // their names
	RegionProperty string
	Claim          func(paths ...string) error // asks leave to write

	series []*series
}

// A series is one variable of one product.
type series struct {
	product, name, units string
	totalUnits           string
	categorical          bool
	daily                []Sum       // by day of the job
	atSites              [][]float64 // by site and day
	inRegions            [][]Sum     // by region and day
	periods              []period
}

type period struct {
	label       string
	days        int
	present     map[calendar.Day]bool // the days with any value
	mean, total Sum
	regions     []InRegion   // without their days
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
	t := TilePeriod{Tile: tile, Size: b.Size, Box: b.Box, Thumbnail: min(1440/max(across, down), 360), Map: b.Map}
	if b.Regions != nil {
		t.Regions = &Regions{b.RegionProperty}
	}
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
	mosaics := map[*series][]float32{}
	for _, part := range parts {
		for _, v := range part.Variables {
			s := b.seriesOf(product, v)
			if b.addSites(s, part.TilePeriod, v); s.categorical || v.Categorical {
				continue
			}
			if mosaics[s] == nil {
				s.periods = append(s.periods, period{label: label, days: part.Length, present: map[calendar.Day]bool{}})
			}
			mosaics[s] = b.placeThumbnail(mosaics[s], part.TilePeriod, v.Thumbnail)
			p := &s.periods[len(s.periods)-1]
			for i, day := range part.Days {
				s.daily[day-b.First].add(v.Daily[i])
				if v.Daily[i].Cells > 0 {
					p.present[day] = true
				}
			}
			p.mean.add(v.Mean)
			p.total.add(v.Total)
			b.addRegions(s, part.Days, v.Regions)
		}
	}
	for s, mosaic := range mosaics {
		width, raster := b.raster(mosaic, parts[0].Thumbnail)
		picture, low, high := tilefile.Picture(mosaic, width)
		s.keepMap(raster, low, high)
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

var (
	periodHeader = []string{"product", "variable", "period", "area_km2", "mean", "units", "total", "total_units", "total_times_km2", "total_area_km2", "days"}
	dayHeader    = []string{"product", "variable", "date", "area_km2", "mean", "units", "value_times_km2"}
)

func (s *series) periodRow(p period, mean, total Sum) []string {
	return []string{
		s.product, s.name, p.label, number(mean.Area), number(mean.mean()), s.units,
		number(total.mean()), s.totalUnits, number(total.integral()), number(total.Area), strconv.Itoa(p.days),
	}
}

func (s *series) dayRow(day calendar.Day, sum Sum) []string {
	return []string{s.product, s.name, day.String(), number(sum.Area), number(sum.mean()), s.units, number(sum.integral())}
}

func (b *Book) periodRows(w *table.Writer) {
	for _, s := range b.series {
		for _, p := range s.periods {
			w.Row(s.periodRow(p, p.mean, p.total)...)
		}
	}
}

// WriteTables writes periods.csv, days.csv, sites.csv, the regions' tables and the numbers of the report's maps.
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
	if b.Regions != nil {
		if err := cmp.Or(write("regions.csv", regionHeader, b.regionRows), write("region-days.csv", regionDayHeader, b.regionDayRows)); err != nil {
			return err
		}
	}
	return cmp.Or(
		b.writeMapTables(),
		write("periods.csv", periodHeader, b.periodRows),
		write("days.csv", dayHeader, b.dayRows),
		write("sites.csv", []string{"product", "variable", "site", "lat", "lon", "date", "value", "units"}, b.siteRows))
}

func (b *Book) dayRows(w *table.Writer) {
	for _, s := range b.series {
		for i := 0; i < len(s.daily) && !s.categorical; i++ {
			w.Row(s.dayRow(b.First+calendar.Day(i), s.daily[i])...)
		}
	}
}

func (b *Book) siteRows(w *table.Writer) {
	for _, s := range b.series {
		for k, site := range b.Sites {
			lat, lon := strconv.FormatFloat(site.Lat, 'f', -1, 64), strconv.FormatFloat(site.Lon, 'f', -1, 64)
			for i, v := range s.atSites[k] {
				w.Row(s.product, s.name, site.Name, lat, lon, (b.First + calendar.Day(i)).String(), exactNumber(v), s.units)
			}
		}
	}
}
