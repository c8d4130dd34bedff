package earth

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/collect"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/jobfile"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/format/geotiff"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

func granuleFolder(dir string, product *jobfile.Product) string {
	return filepath.Join(dir, "granules", product.Name)
}

func (p *pipeline) search() collect.Search {
	return collect.Search{Client: p.client, Parallel: p.file.Collect.Transfers, First: p.file.First, Last: p.file.Last, Tiles: p.file.Searched}
}

const indexName = "index.json"

// lookUp asks a server only in the collect stage, and keeps its answer for the others.
func (p *pipeline) lookUp(ctx context.Context, search collect.Search, product *jobfile.Product, name string) ([]collect.Granule, error) {
	index := filepath.Join(granuleFolder(p.run.Dir(), product), name)
	if product.Path != "" {
		return search.Find(ctx, product.Source)
	}
	if err := p.run.Claim(index); err != nil {
		return nil, err
	}
	earlier, earlierErr := search.Load(index, product.Source)
	if !slices.Contains(p.Stages, Collect) || earlierErr != nil && !errors.Is(earlierErr, collect.ErrNoIndex) {
		return earlier, exit.With(exit.BadInput, earlierErr)
	}
	found, err := search.Find(ctx, product.Source)
	if err == nil {
		found, err = search.Confirm(ctx, found, earlier)
	}
	if err == nil {
		return found, search.Save(index, product.Source, found)
	} else if earlierErr != nil || ctx.Err() != nil {
		return nil, err
	}
	p.run.Warnf("%s: %v; going by the earlier run's list", product.Name, err)
	p.unsearched[product.Name] = err
	return earlier, nil
}

// collect looks up each product's granules, and adds the tasks that fetch and survey them, the earliest first.
func (p *pipeline) collect(ctx context.Context, q *jobs.Queue) error {
	var all []*arrival
	geolocation := map[*jobfile.Product]map[string][]collect.Granule{}
	for _, product := range p.file.Products {
		found, err := p.lookUp(ctx, p.search(), product, indexName)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", product.SourcePlace, product.Name, err)
		} else if len(found) == 0 {
			p.run.Warnf("%s: %s has no granules for these dates and tiles", product.SourcePlace, product.Name)
		}
		if geolocation[product], err = p.findGeolocation(ctx, product); err != nil {
			return err
		}
		f := newFeed(p.run, p.file, product, found)
		f.searchFailure = p.unsearched[product.Name]
		p.feeds, all = append(p.feeds, f), append(all, f.arrivals...)
	}
	p.outcome = say.Plural(len(all), "granule", "granules") + " for these dates and tiles"
	slices.SortStableFunc(all, func(a, b *arrival) int { return int(a.day - b.day) })
	for _, a := range all {
		p.admit(q, a, geolocation[a.product][granule.Overflight(a.Name)])
	}
	for _, f := range p.feeds {
		if err := p.collectClosing(ctx, q, f); err != nil {
			return err
		}
	}
	return nil
}

// admit adds the tasks that fetch a granule and the files that come with it, and that survey it.
func (p *pipeline) admit(q *jobs.Queue, a *arrival, geolocation []collect.Granule) {
	if a.URL != "" {
		a.download = p.fetch(q, a.product, a.Granule)
	}
	bring := func(product *jobfile.Product, others []collect.Granule) {
		for _, g := range others {
			if g.URL != "" {
				p.fetch(q, product, g)
			}
			a.others = append(a.others, granulePath(p.run.Dir(), product, g))
		}
	}
	bring(a.product.Geolocation, geolocation)
	bring(a.product, a.Sidecars)
	if p.reaches(Reproject) {
		a.addSurvey(q)
	}
}

func (a *arrival) addSurvey(q *jobs.Queue) {
	name := a.product.Name + " " + a.Name
	if a.URL != "" {
		name = filepath.Join(a.product.Name, a.Name)
	}
	a.task, a.surveyed = q.Add(a.surveyTask(name, a.product.Recipe)), true
}

func granulePath(dir string, product *jobfile.Product, g collect.Granule) string {
	if g.URL == "" {
		return g.Name
	}
	return filepath.Join(granuleFolder(dir, product), g.Name)
}

// fetch adds the task that downloads a granule, unless there is one. Rank 0 fetches all, so that the token
// stays there. Granules may be deleted once their tiles are made.
func (p *pipeline) fetch(q *jobs.Queue, product *jobfile.Product, g collect.Granule) int {
	name := filepath.Join(product.Name, g.Name)
	if _, listed := p.downloads[name]; !listed {
		wanted := collect.Granule{Name: name, Size: g.Size, Algorithm: g.Algorithm, Checksum: g.Checksum}
		p.addresses.Store(name, g.URL)
		p.downloads[name] = q.Add(jobs.Task{
			Name: "collect " + name, Data: order{Fetch: &wanted}.data(), Outputs: []string{granulePath(p.run.Dir(), product, g)},
			Cost: surveyCost, OnRoot: true, Transfer: true, Temporary: p.reaches(Reproject),
		})
	}
	return p.downloads[name]
}

func (p *pipeline) download(ctx context.Context, w *jobs.Work, g collect.Granule) error {
	expected := fetch.Expect{Size: g.Size, Algorithm: g.Algorithm, Checksum: g.Checksum}
	if !geotiff.IsSidecar(g.Name) {
		expected.Check = granule.Sniff
	}
	address, _ := p.addresses.Load(g.Name)
	err := p.client.Download(ctx, address.(string), w.Outputs[0], expected)
	if fetch.IsLocal(err) || ctx.Err() != nil {
		return err
	}
	return jobs.Permanent(err) // the client has retried what was worth it
}

func toFetch(dir string, product *jobfile.Product, found []collect.Granule) string {
	absent, bytes := 0, int64(0)
	for _, g := range found {
		if _, err := os.Stat(granulePath(dir, product, g)); err != nil && g.URL != "" {
			absent, bytes = absent+1, bytes+g.Size
		}
	}
	line := fmt.Sprintf("%s, %d to fetch", say.Plural(len(found), "granule", "granules"), absent)
	if bytes > 0 {
		line += " (" + say.Bytes(bytes) + ")"
	}
	return line
}

// plan looks the granules up, and fetches none.
func (p *pipeline) plan(ctx context.Context, dir string, out io.Writer) error {
	j := p.file
	days, images, atOnce := int(j.Last-j.First)+1, 0, 0
	var details strings.Builder
	for _, product := range j.Products {
		found, err := p.search().Find(ctx, product.Source)
		if err != nil {
			return fmt.Errorf("%s: %s: %w", product.SourcePlace, product.Name, err)
		}
		fmt.Fprintf(&details, "%s: %s%s\n", product.Name, toFetch(dir, product, found), p.closingPlan(ctx, dir, product, found))
		if g := product.Geolocation; g != nil && !product.MayLackGeolocation {
			all, err := p.search().Find(ctx, g.Source)
			if err != nil {
				return fmt.Errorf("%s: %s: %w", g.SourcePlace, g.ShortName, err)
			}
			groups := byOverflight(all, func(g collect.Granule) string { return g.Name })
			var needed []collect.Granule
			for _, swath := range found {
				needed = append(needed, groups[granule.Overflight(swath.Name)]...)
			}
			fmt.Fprintf(&details, "%s: %s\n", g.Name, toFetch(dir, g, needed))
		}
		images, atOnce = images+len(product.Period.Starts(j.First, j.Last))*len(product.Variables), atOnce+len(product.Variables)
	}
	if j.Derive.Wanted() {
		images += days * len(j.Derive.Variables())
	}
	plan := needs(images*len(j.Tiles)*(1+len(j.Formats)), atOnce, j.Size)
	plan.Makes = fmt.Sprintf("%s from %s, on %s of %d by %[4]d cells: %s",
		say.Plural(days, "day", "days"), j.First, say.Plural(len(j.Tiles), "tile", "tiles"), j.Size, tileNames(j.Tiles))
	if j.Map != nil {
		plan.Makes = fmt.Sprintf("%s from %s, on a map of %s", say.Plural(days, "day", "days"), j.First, j.Map)
		plan.Disk = mapDisk(j.Map, images*(2+len(j.Formats))) // the blocks stay
	}
	plan.Details = details.String()
	return plan.Print(out)
}
