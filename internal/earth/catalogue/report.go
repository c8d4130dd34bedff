package catalogue

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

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
	return say.Plural(len(c), "tile-day", "tile-days") + ": " + strings.Join(parts, ", ")
}

// HTML is a count of the states, and each product's availability by place and by date.
func (c Catalogue) HTML() page.HTML {
	c.sort()
	header := []string{"product"}
	var legend []page.HTML
	present := slices.DeleteFunc(slices.Clone(states), func(s State) bool { return c.Count(s) == 0 })
	for _, state := range present {
		header = append(header, string(state))
		legend = append(legend, page.Markup(`<span style="color:%s">■</span> %s &nbsp; `, colours[state], string(state)))
	}
	var rows [][]string
	var pictures, calendars []page.HTML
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
		rows, pictures, rest = append(rows, row), append(pictures, product.tileMap()), rest[n:]
		calendars = append(calendars, page.Details(product[0].Product+" by date", product.timeline().HTML()))
	}
	return page.Join(page.Table(header, rows), page.Markup("<p>Each tile is filled by the share of its days in each state: %s</p>", page.Join(legend...)),
		page.Grid(pictures...), page.Join(calendars...), page.Link("catalogue.csv", "catalogue.csv"))
}

func (c Catalogue) byTile() (tiles []sinusoidal.Tile, entries map[sinusoidal.Tile]Catalogue) {
	entries = map[sinusoidal.Tile]Catalogue{}
	for _, e := range c {
		entries[e.Tile] = append(entries[e.Tile], e)
	}
	return slices.SortedFunc(maps.Keys(entries), sinusoidal.Tile.Compare), entries
}

// tileMap draws one product's tiles on the outline of the globe, in units of tiles.
func (c Catalogue) tileMap() page.HTML {
	tiles, entries := c.byTile()
	left, top, right, bottom := 36, 18, 0, 0
	var shapes []page.HTML
	for _, t := range tiles {
		left, top, right, bottom = min(left, t.H), min(top, t.V), max(right, t.H+1), max(bottom, t.V+1)
		x := float64(t.H) + 0.03
		for _, state := range states {
			if width := 0.94 * float64(entries[t].Count(state)) / float64(len(entries[t])); width > 0 {
				shapes = append(shapes, page.Markup(`<rect x="%.4f" y="%d.03" width="%.4f" height="0.94" fill="%s"><title>%s, %s</title></rect>`,
					x, t.V, width, colours[state], t.String(), entries[t].String()))
				x += width
			}
		}
		shapes = append(shapes, page.Markup(`<text transform="translate(%d.5 %d.57) scale(.02)" style="font-size:10px;fill:#fff" text-anchor="middle" pointer-events="none">%s</text>`, t.H, t.V, t.String()))
	}
	var outline strings.Builder
	for lat := -90; lat < 270; lat += 5 { // up the eastern edge, and down the western
		fmt.Fprintf(&outline, "%.2f,%.1f ", 18+18*math.Cos(float64(lat)*math.Pi/180), 9-float64(min(lat, 180-lat))/10)
	}
	width := max(right-left+1, 2*(bottom-top+1))
	return page.Markup(`<figure><svg role="img" viewBox="%g %g %d %g" width="100%%"><polygon points="%s" fill="#8a94a0" opacity=".18"/>%s</svg><figcaption>%s</figcaption></figure>`,
		float64(left+right-width)/2, float64(top+bottom)/2-float64(width)/4, width, float64(width)/2, outline.String(), page.Join(shapes...), c[0].Product)
}

// timeline has a lane for each tile, in which days of one state are joined.
func (c Catalogue) timeline() page.Timeline {
	const mostSpans = 5000
	tiles, entries := c.byTile()
	first, spans := c[0].Day, 0
	t := page.Timeline{X: page.Axis{Label: "days from " + first.String()}}
	for i, tile := range tiles {
		if spans > mostSpans {
			t.Title = fmt.Sprintf("The first %d of %d tiles", i, len(tiles))
			break
		}
		lane := page.Lane{Name: tile.String()}
		for _, e := range entries[tile] {
			at := float64(e.Day - first)
			if n := len(lane.Spans) - 1; n >= 0 && lane.Spans[n].To == at && lane.Spans[n].Color == colours[e.State] {
				lane.Spans[n].To++
			} else {
				lane.Spans = append(lane.Spans, page.Span{From: at, To: at + 1, Color: colours[e.State], Label: fmt.Sprint(e.State, " from ", e.Day)})
			}
		}
		t.Lanes, spans = append(t.Lanes, lane), spans+len(lane.Spans)
	}
	return t
}
