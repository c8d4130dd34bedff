package catalogue

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

var (
	states  = []State{Done, Failed, NoGranule, PolarNight, Outage, PartOfDay, NoOutput}
	colours = map[State]string{Done: "#3a9e6e", Failed: page.Red, NoGranule: "#e3a92f", PolarNight: "#3b4a8c", Outage: "#a274c4", PartOfDay: "#b5713a", NoOutput: "#8a94a0"}
)

// String counts the entries in each state.
func (c Catalogue) String() string {
	var parts []string
	for _, state := range states {
		if n := c.Count(state); n > 0 || state == Done {
			parts = append(parts, fmt.Sprint(say.Count(n), " ", state))
		}
	}
	if len(c) > 0 && c[0].Tile == grids.Whole {
		return say.Plural(len(c), "map", "maps") + ": " + strings.Join(parts, ", ")
	}
	return say.Plural(len(c), "tile-day", "tile-days") + ": " + strings.Join(parts, ", ")
}

// HTML is a count of the states, the gaps, and each product's availability by date and by place.
func (c Catalogue) HTML() page.HTML {
	c.sort()
	header := []string{"Product"}
	present := c.states()
	for _, state := range present {
		header = append(header, string(state))
	}
	var rows [][]string
	var charts, calendars []page.HTML
	for rest := c; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Product == rest[0].Product {
			n++
		}
		product := rest[:n]
		row := []string{product[0].Product}
		for _, state := range present {
			row = append(row, say.Count(product.Count(state)))
		}
		rows, rest = append(rows, row), rest[n:]
		if product.Count(Done) == len(product) {
			continue
		}
		if tiles, _ := product.byTile(); len(tiles) > 1 {
			charts = append(charts, product.tileMap().HTML())
		}
		if !slices.ContainsFunc(product, func(e Entry) bool { return e.Day == calendar.Undated }) {
			calendars = append(calendars, product.timeline().HTML())
		}
	}
	return page.Join(page.Markup("<p>Tile-days in each state; %s lists them.</p>", page.Link("catalogue.csv", "catalogue.csv")),
		page.Table(header, rows), c.gapTable(), page.Join(calendars...), page.Grid(charts...))
}

// states are those that occur.
func (c Catalogue) states() []State {
	return slices.DeleteFunc(slices.Clone(states), func(s State) bool { return c.Count(s) == 0 })
}

// A stretch is consecutive days of one tile that are alike.
type stretch struct {
	product     string
	first, last calendar.Day
	state       State
	note        string
}

// stretches joins the entries of one tile, which are sorted.
func (c Catalogue) stretches() (all []stretch) {
	for _, e := range c {
		next := stretch{e.Product, e.Day, e.Day, e.State, e.Note}
		if e.State == Done {
			next.note = ""
		}
		if n := len(all) - 1; n >= 0 && all[n] == (stretch{e.Product, all[n].first, e.Day - 1, e.State, next.note}) {
			all[n].last = e.Day
		} else {
			all = append(all, next)
		}
	}
	return all
}

// gapTable has a row for each run of missing days, with the tiles that share it.
func (c Catalogue) gapTable() page.HTML {
	const mostRows, tilesNamed = 2000, 6
	tiles, entries := c.byTile()
	var gaps []stretch
	names := map[stretch][]string{}
	for _, tile := range tiles {
		for _, s := range entries[tile].stretches() {
			if s.state == Done {
				continue
			}
			if names[s] == nil {
				gaps = append(gaps, s)
			}
			names[s] = append(names[s], grids.Name(tile))
		}
	}
	if len(gaps) == 0 {
		return ""
	}
	slices.SortStableFunc(gaps, func(a, b stretch) int {
		return cmp.Or(cmp.Compare(a.product, b.product), cmp.Compare(a.first, b.first))
	})
	var rows [][]string
	for _, s := range gaps[:min(len(gaps), mostRows)] {
		reason := strings.TrimSuffix(string(s.state)+": "+s.note, ": ")
		rows = append(rows, []string{s.product, s.first.String(), s.last.String(), say.Some(names[s], tilesNamed), reason})
	}
	heading := "Missing dates"
	if len(gaps) > mostRows {
		heading += fmt.Sprintf(": the first %s of %s gaps", say.Count(mostRows), say.Count(len(gaps)))
	}
	return page.Markup("<h3>%s</h3>%s", heading, page.Table([]string{"Product", "From", "To", "Tiles", "Reason"}, rows))
}

func (c Catalogue) byTile() (tiles []sinusoidal.Tile, entries map[sinusoidal.Tile]Catalogue) {
	entries = map[sinusoidal.Tile]Catalogue{}
	for _, e := range c {
		entries[e.Tile] = append(entries[e.Tile], e)
	}
	return slices.SortedFunc(maps.Keys(entries), sinusoidal.Tile.Compare), entries
}

// tileMap colours one product's tiles by the share of their days that are done.
func (c Catalogue) tileMap() page.Chart {
	tiles, entries := c.byTile()
	left, top, right, bottom := 36, 18, 0, 0
	for _, t := range tiles {
		left, top, right, bottom = min(left, t.H), min(top, t.V), max(right, t.H+1), max(bottom, t.V+1)
	}
	across, down := right-left, bottom-top
	raster := &page.Raster{Z: page.Axis{Label: "days done (%)", Max: 100}, Values: slices.Repeat([]float64{math.NaN()}, across*down)}
	for h := left; h <= right; h++ {
		raster.X = append(raster.X, float64(h)-0.5)
	}
	for v := bottom; v >= top; v-- {
		raster.Y = append(raster.Y, float64(90-10*v))
	}
	for _, t := range tiles {
		raster.Values[(bottom-1-t.V)*across+t.H-left] = 100 * float64(entries[t].Count(Done)) / float64(len(entries[t]))
	}
	return page.Chart{
		Title: c[0].Product + " by tile", Raster: raster, Aspect: min(0.6, float64(down)/float64(across)),
		X: page.Axis{Label: "column of tiles, h", Whole: true, Min: raster.X[0], Max: raster.X[across]},
		Y: page.Axis{Label: "latitude (degrees)", Min: raster.Y[0], Max: raster.Y[down]},
	}
}

// timeline has a lane for each tile.
func (c Catalogue) timeline() page.Timeline {
	const mostSpans = 5000
	tiles, entries := c.byTile()
	spans := 0
	t := page.Timeline{Title: c[0].Product + " by date", X: page.Axis{Label: "date", Dates: true}}
	for _, state := range c.states() {
		t.Legend = append(t.Legend, page.Key{Name: string(state), Color: colours[state]})
	}
	for i, tile := range tiles {
		if spans > mostSpans {
			t.Title += fmt.Sprintf(", the first %d of %d tiles", i, len(tiles))
			break
		}
		lane := page.Lane{Name: grids.Name(tile)}
		for _, s := range entries[tile].stretches() {
			lane.Spans = append(lane.Spans, page.Span{From: float64(s.first), To: float64(s.last), Color: colours[s.state],
				Label: fmt.Sprint(s.state, " from ", s.first, " to ", s.last)})
		}
		t.Lanes, spans = append(t.Lanes, lane), spans+len(lane.Spans)
	}
	return t
}
