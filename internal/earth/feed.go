package earth

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/collect"
	"github.com/terasweep/terasweep/internal/earth/et"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/jobfile"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// An arrival is a granule of a job, on its way.
type arrival struct {
	collect.Granule
	source
	product  *jobfile.Product
	day      calendar.Day // from its name, or Undated if only the survey can tell
	download int          // the task, if it has a URL
	surveyed bool         // its survey's task has been added
}

// A feed finds the tile of one product that serves each tile-day.
type feed struct {
	*jobfile.Product
	run      *jobs.Run
	job      *jobfile.Job
	arrivals []*arrival

	byDay      map[calendar.Day][]*arrival    // by the granules' own dates
	days       []calendar.Day                 // its keys, in order
	unplaced   []*arrival                     // those that could not be read, and whose names give no date
	stated     map[calendar.Day]calendar.Span // of the dates whose granules say what they cover
	tiles      regrid.Recipe                  // the product's, with what the models need besides
	files      map[tileDay]*tileFile          // by the granules' own dates
	treatments []treatment

	searchFailure error // if set, the arrivals are those that an earlier run found
	leftOpen      bool  // a tile-day has none of them
}

type tileDay struct {
	tile sinusoidal.Tile
	day  calendar.Day
}

func newFeed(run *jobs.Run, job *jobfile.Job, product *jobfile.Product, found []collect.Granule) *feed {
	f := &feed{Product: product, run: run, job: job, tiles: product.Recipe, stated: map[calendar.Day]calendar.Span{}, byDay: map[calendar.Day][]*arrival{}, files: map[tileDay]*tileFile{}}
	for _, g := range found {
		f.add(g)
	}
	return f
}

func (f *feed) add(g collect.Granule) *arrival {
	a := &arrival{Granule: g, source: source{path: granulePath(f.run.Dir(), f.Product, g)}, product: f.Product, day: calendar.Undated}
	if name, ok := granule.ParseName(g.Name); ok {
		a.day = name.Day
	}
	f.arrivals = append(f.arrivals, a)
	return a
}

// await gives the download's failure, if that is why the survey failed.
func (a *arrival) await(ctx context.Context, q *jobs.Queue) error {
	if a.survey != nil || a.failure != "" {
		return nil
	}
	err := a.source.await(ctx, q)
	if err == nil && a.failure != "" && a.URL != "" {
		var failure string
		if _, failure, err = await[bool](ctx, q, a.download); failure != "" {
			a.failure = failure
		}
	}
	return err
}

// date sorts the granules by day. It waits for the surveys of those whose names do not tell.
func (f *feed) date(ctx context.Context, q *jobs.Queue) error {
	var read []*source
	for _, a := range f.arrivals {
		days := []calendar.Day{a.day}
		// A netCDF file may have a time axis, whatever its name.
		if a.day == calendar.Undated || granule.HasDayLayers(f.ShortName) || !strings.EqualFold(filepath.Ext(a.Name), ".hdf") {
			if err := a.await(ctx, q); err != nil {
				return err
			}
			switch {
			case a.survey != nil:
				read = append(read, &a.source)
				for _, span := range a.survey.Spans {
					f.stated[span.Day] = span
				}
				if len(a.survey.Days) > 0 {
					days = a.survey.Days
				}
			case a.day == calendar.Undated:
				f.unplaced = append(f.unplaced, a)
				continue
			}
		}
		for _, day := range days {
			f.byDay[day] = append(f.byDay[day], a)
		}
	}
	f.days = slices.Sorted(maps.Keys(f.byDay))
	err := f.vet(read, !slices.ContainsFunc(f.arrivals, func(a *arrival) bool { return a.failure != "" }))
	f.supplyInputs(read)
	return err
}

// vet checks the job's variables against the first granules that could be read.
// If some of their fellows could not, a variable may be in those.
func (f *feed) vet(sources []*source, complete bool) error {
	if f.treatments != nil || len(sources) == 0 {
		return nil
	}
	var list []treatment
	for i, name := range f.Names() {
		found, err := finding(sources, i)
		if err != nil && !complete {
			return nil
		}
		for input, wanted := range f.job.Derive.Sources {
			for _, s := range wanted {
				if err == nil && s.Product == f.Name && s.Variable == name {
					if _, err = et.Input(input).Conversion(found.Units); found.Layered {
						err = fmt.Errorf("%s has several layers, and %s takes one; choose it, as in %s[0]", name, et.Input(input), f.Variables[i].Variable)
					}
				}
			}
		}
		if err != nil {
			return exit.BadInputf("%s: %w", f.VariablePlaces[i], err)
		}
		list = append(list, treatment{f.Name, name, found})
	}
	f.treatments = list
	for _, t := range list {
		f.run.Logf("%s", t)
	}
	return nil
}

// span is the days that the granules of a date serve.
func (f *feed) span(date calendar.Day) calendar.Span {
	if span, ok := f.stated[date]; ok {
		return span
	}
	span := calendar.Span{Day: date}
	span.First, span.Last = f.Period.Span(date)
	if granule.EndsWithYear(f.ShortName) {
		span.Last = min(span.Last, calendar.Date(date.Time().Year(), 12, 31))
	}
	return span
}

// daysSummed is how many days the sources' sums are to be shared among, or 0 if there are none to share.
func (f *feed) daysSummed(date calendar.Day, sources []*source) int {
	days := f.span(date).Days()
	isSum := func(f regrid.Finding) bool { return f.Summed && !f.SubDaily || granule.IsPer(f.Units, days) }
	if days > 1 && slices.ContainsFunc(sources, func(s *source) bool { return slices.ContainsFunc(s.survey.Findings, isSum) }) {
		return days
	}
	return 0
}

// candidates lists the granules' dates that may serve a day, the latest first.
func (f *feed) candidates(day calendar.Day) (dates []calendar.Day) {
	const longest = 366
	from, _ := slices.BinarySearch(f.days, day-longest)
	to, _ := slices.BinarySearch(f.days, day+longest)
	for _, date := range slices.Backward(f.days[from:to]) {
		if span := f.span(date); span.First <= day && day <= span.Last {
			dates = append(dates, date)
		}
	}
	if f.Static { // the latest up to the day, and failing those the next
		next, _ := slices.BinarySearch(f.days, day+1)
		dates = slices.Clone(f.days)
		slices.Reverse(dates[:next])
	}
	return append(dates, calendar.Undated)
}

// A serving is a product's part in a tile-day.
type serving struct {
	entry catalogue.Entry // as it stands if file is nil or comes out empty
	file  *tileFile
}

// serve adds the task that makes the tile for a day, unless an earlier day has.
func (f *feed) serve(ctx context.Context, q *jobs.Queue, day calendar.Day, tile sinusoidal.Tile) (serving, error) {
	s, under := serving{entry: f.absence(day, tile)}, f.job.Under(tile)
	for _, date := range f.candidates(day) {
		var read, reaching []*source
		var lost *arrival
		for _, a := range f.byDay[date] {
			if err := a.await(ctx, q); err != nil {
				return s, err
			} else if a.survey == nil && a.MayTouch(under...) {
				lost = a
			} else if a.survey != nil {
				if read = append(read, &a.source); a.reaches(under) {
					reaching = append(reaching, &a.source)
				}
			}
		}
		if err := f.vet(read, len(read) == len(f.byDay[date]) && len(f.unplaced) == 0); err != nil {
			return s, err
		}
		if lost != nil {
			s.entry.State, s.entry.Note = catalogue.Failed, "lacks "+lost.failure
		}
		if key := (tileDay{tile, date}); reaching != nil {
			if f.files[key] == nil {
				t := regrid.TileDay{Recipe: f.tiles, Product: f.Name, Tile: tile, Day: date, Days: f.daysSummed(date, reaching)}
				f.files[key] = compose(q, f.run.Dir(), "tiles", t, reaching, false)
			}
			s.file = f.files[key]
		}
		if reaching != nil || lost != nil {
			return s, nil
		}
	}
	if i := slices.IndexFunc(f.unplaced, func(a *arrival) bool { return a.MayTouch(under...) }); i >= 0 && s.entry.State == catalogue.NoGranule {
		s.entry.State, s.entry.Note = catalogue.Failed, "lacks "+f.unplaced[i].failure
	}
	if f.searchFailure != nil && s.entry.State == catalogue.NoGranule {
		s.entry.State, s.entry.Note = catalogue.Failed, f.searchFailure.Error()
		f.leftOpen = true
	}
	return s, nil
}

// absence says why a tile-day would have no granule.
func (f *feed) absence(day calendar.Day, tile sinusoidal.Tile) catalogue.Entry {
	e := catalogue.Entry{Product: f.Name, Day: day, Tile: tile, State: catalogue.NoGranule}
	under := f.job.Under(tile)
	dark := func(lat float64) bool { return et.SunAt(lat, day.Time().YearDay()).Hours == 0 }
	lit := func(t sinusoidal.Tile) bool {
		_, south, _, north := t.Bounds()
		return !dark(south) || !dark(north)
	}
	covers := func(o jobfile.Outage) bool {
		return slices.ContainsFunc(under, func(t sinusoidal.Tile) bool { return o.Covers(f.Name, day, t) })
	}
	if i := slices.IndexFunc(f.job.Outages, covers); i >= 0 {
		e.State, e.Note = catalogue.Outage, f.job.Outages[i].Note
	} else if f.NeedsDaylight && !slices.ContainsFunc(under, lit) {
		e.State = catalogue.PolarNight
	}
	return e
}
