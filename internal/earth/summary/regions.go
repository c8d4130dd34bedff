package summary

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/table"
)

// addRegions takes one tile's sums for a series' latest period.
func (b *Book) addRegions(s *series, days []calendar.Day, sums []InRegion) {
	p := &s.periods[len(s.periods)-1]
	if p.regions == nil {
		p.regions = make([]InRegion, len(b.Regions))
	}
	for len(s.inRegions) < len(b.Regions) {
		s.inRegions = append(s.inRegions, make([]Sum, b.days()))
	}
	for _, r := range sums {
		p.regions[r.Region].Mean.add(r.Mean)
		p.regions[r.Region].Total.add(r.Total)
		for i, day := range days {
			s.inRegions[r.Region][day-b.First].add(r.Daily[i])
		}
	}
}

var (
	regionHeader    = append([]string{"region"}, periodHeader...)
	regionDayHeader = append([]string{"region"}, dayHeader...)
)

func (b *Book) regionRows(w *table.Writer) {
	for k, name := range b.Regions {
		for _, s := range b.series {
			for _, p := range s.periods {
				w.Row(append([]string{name}, s.periodRow(p, p.regions[k].Mean, p.regions[k].Total)...)...)
			}
		}
	}
}

func (b *Book) regionDayRows(w *table.Writer) {
	for k, name := range b.Regions {
		for _, s := range b.series {
			for i := 0; i < b.days() && s.inRegions != nil; i++ {
				w.Row(append([]string{name}, s.dayRow(b.First+calendar.Day(i), s.inRegions[k][i])...)...)
			}
		}
	}
}

func (b *Book) regionTable() page.HTML {
	const mostRows = 2000
	if b.Regions == nil {
		return ""
	}
	var rows [][]string
	for k, name := range b.Regions {
		for _, s := range b.series {
			for _, p := range s.periods {
				r := p.regions[k]
				area := strconv.FormatFloat(r.Mean.Area, 'f', 1, 64)
				rows = append(rows, slices.Concat([]string{name}, s.figures(p, r.Mean, r.Total), []string{area, s.product}))
			}
		}
	}
	heading := "Regions"
	if len(rows) > mostRows {
		heading += fmt.Sprintf(": the first %s of %s rows", say.Count(mostRows), say.Count(len(rows)))
	}
	header := slices.Concat([]string{"Region"}, figureHeader, []string{"Area with data (km²)", "Product"})
	return page.Markup("<h3>%s</h3>%s<p>Every digit is in %s and %s.</p>", heading, page.Table(header, rows[:min(len(rows), mostRows)]), tableLink("regions.csv"), tableLink("region-days.csv"))
}
