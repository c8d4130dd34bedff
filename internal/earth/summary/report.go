package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

const (
	// More lines than this on one chart could not be told apart.
	sitesPerChart = 5
	// With more days than this, only the points between two gaps have a dot.
	mostDots = 100
	// mostGaps is how many of a variable's gaps at sites are listed.
	mostGaps = 5000
)

// HTML shows the periods, and for each variable its time series, its latest maps and its gaps.
// The catalogue gives the reasons for those.
func (b *Book) HTML(entries catalogue.Catalogue) page.HTML {
	known := map[tileDay]catalogue.Entry{}
	for _, e := range entries {
		known[tileDay{e.Product, e.Tile, e.Day}] = e
	}
	parts := []page.HTML{b.periodTable(), page.Markup("<p>A total is over the cells that have every day of the period. Every digit is in %s, %s and %s.</p>",
		tableLink("periods.csv"), tableLink("days.csv"), tableLink("sites.csv")), b.regionTable()}
	for _, s := range b.series {
		if s.categorical {
			continue
		}
		charts := b.charts(s)
		drawn := page.DrawAll(len(charts), func(i int) page.HTML { return charts[i].HTML() })
		parts = append(parts, page.Markup("<h3>%s %s</h3>", s.product, s.name), page.Grid(drawn...), b.gapTable(s, known))
	}
	return page.Join(parts...)
}

func tableLink(name string) page.HTML { return page.Link(name, Folder+"/"+name) }

func (b *Book) periodTable() page.HTML {
	var rows [][]string
	for _, s := range b.series {
		for _, p := range s.periods {
			rows = append(rows, append(s.figures(p, p.mean, p.total), fmt.Sprintf("%d of %d", len(p.present), p.days), s.product))
		}
	}
	return page.Table(slices.Concat(figureHeader, []string{"Days with data", "Product"}), rows)
}

// The figures come first, since a phone shows only the first columns.
var figureHeader = []string{"Variable", "Period", "Mean", "Total", "The total covers"}

func (s *series) figures(p period, mean, total Sum) []string {
	return []string{s.name, p.label, withUnits(mean.mean(), s.units), withUnits(total.mean(), s.totalUnits), p.totalNote(mean, total)}
}

func withUnits(v float64, units string) string {
	if math.IsNaN(v) {
		return ""
	}
	return page.Significant(v) + " " + units
}

func (p period) totalNote(mean, total Sum) string {
	switch missing := p.days - len(p.present); {
	case mean.Cells == 0:
		return "no data"
	case missing > 0:
		return "no total: " + say.Plural(missing, "day is", "days are") + " missing"
	case total.Cells == 0:
		return "no total: no cell has every day"
	case total.Cells < mean.Cells:
		return fmt.Sprintf("only %s of the %s cells", say.Count(total.Cells), say.Count(mean.Cells))
	}
	return "all cells with data"
}

func (s *series) label() string {
	if s.units == "" {
		return s.name
	}
	return s.name + " (" + s.units + ")"
}

func (b *Book) charts(s *series) []page.Chart {
	days, means := make([]float64, b.days()), make([]float64, b.days())
	for i := range days {
		days[i], means[i] = float64(b.First)+float64(i), s.daily[i].mean()
	}
	style := page.Marked
	if len(days) > mostDots {
		style = page.Line
	}
	overTime := func(title string, lines ...page.Series) page.Chart {
		return page.Chart{Title: title, X: page.Axis{Label: "date", Dates: true}, Y: page.Axis{Label: s.label()}, Series: lines}
	}
	var sites []page.Series
	for k, site := range b.Sites {
		line := page.Series{Name: site.Name, Style: style, X: days, Y: s.atSites[k]}
		if !slices.ContainsFunc(line.Y, func(v float64) bool { return !math.IsNaN(v) }) {
			line.Name += " (no data)"
		}
		sites = append(sites, line)
	}
	charts := []page.Chart{overTime(s.name+", mean of the area", page.Series{Style: style, X: days, Y: means})}
	for first := 0; first < len(sites); first += sitesPerChart {
		end, title := min(first+sitesPerChart, len(sites)), s.name+" at the sites"
		if len(sites) > sitesPerChart {
			title += fmt.Sprintf(", %d to %d of %d", first+1, end, len(sites))
		}
		charts = append(charts, overTime(title, sites[first:end]...))
	}
	for _, p := range s.mapped() {
		charts = append(charts, b.mapChart(s, p))
	}
	return charts
}

type tileDay struct {
	product string
	tile    sinusoidal.Tile
	day     calendar.Day
}

// reason says why a variable has no value somewhere in a tile.
func (s *series) reason(e catalogue.Entry) string {
	switch {
	case e.State != catalogue.Done:
		return strings.TrimSuffix(string(cmp.Or(e.State, catalogue.NoGranule))+": "+e.Note, ": ")
	case slices.Contains(e.Lacks, s.name):
		return string(catalogue.PartOfDay)
	case e.Note != "":
		return "no valid value there, in a tile that is not whole: " + e.Note
	}
	return "no valid value there: cloud, fill or beyond the swath"
}

// gapTable lists the runs of days on which the area, or a site, has no value for one reason.
func (b *Book) gapTable(s *series, known map[tileDay]catalogue.Entry) page.HTML {
	var rows [][]string
	list := func(place string, tiles []sinusoidal.Tile, value func(day int) float64) {
		previous := ""
		for i := range b.days() {
			day := b.First + calendar.Day(i)
			var reasons []string
			for k := 0; k < len(tiles) && math.IsNaN(value(i)); k++ {
				reasons = append(reasons, s.reason(known[tileDay{s.product, tiles[k], day}]))
			}
			slices.Sort(reasons)
			reason := strings.Join(slices.Compact(reasons), "; ")
			if reason != "" && reason == previous {
				rows[len(rows)-1][2] = day.String()
			} else if reason != "" {
				rows = append(rows, []string{place, day.String(), day.String(), reason})
			}
			previous = reason
		}
	}
	list("the whole area", b.Tiles, func(day int) float64 { return s.daily[day].mean() })
	for k, site := range b.Sites {
		list(site.Name, []sinusoidal.Tile{site.Tile}, func(day int) float64 { return s.atSites[k][day] })
	}
	if len(rows) == 0 {
		return ""
	}
	summary := say.Plural(len(rows), "gap", "gaps") + " in " + s.name
	if len(rows) > mostGaps {
		summary += "; here are the first " + say.Count(mostGaps)
	}
	return page.Details(summary, page.Table([]string{"Where", "From", "To", "Reason"}, rows[:min(len(rows), mostGaps)]))
}
