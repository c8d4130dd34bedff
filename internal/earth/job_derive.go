package earth

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/derive"
	"github.com/terasweep/terasweep/internal/earth/jobfile"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/jobs"
)

// tileDays reprojects and derives, and returns the catalogue. One goroutine follows the
// surveys and another the tiles, so that neither stage waits for the other's later days.
func (p *pipeline) tileDays(ctx context.Context, q *jobs.Queue) (entries catalogue.Catalogue, err error) {
	j := p.file
	for _, f := range p.feeds {
		if err := f.date(ctx, q); err != nil {
			return nil, err
		}
	}
	served := make(chan []serving, (int(j.Last-j.First)+1)*len(j.Tiles))
	group, early := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(served)
		return p.serveAll(early, q, served)
	})
	var derived []serving
	group.Go(func() error {
		needs, line := p.derivation()
		for servings := range served {
			first := len(entries)
			for _, s := range servings {
				if err := s.file.settle(early, q, &s.entry); err != nil {
					return err
				}
				entries = append(entries, s.entry)
			}
			if j.Derive.Wanted() && p.reaches(Derive) {
				derived = append(derived, p.derive(q, entries[first:], needs, line))
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for _, s := range derived {
		if err := s.file.settle(ctx, q, &s.entry); err != nil {
			return nil, err
		}
		entries = append(entries, s.entry)
	}
	return entries, nil
}

// serveAll sends every tile-day's servings, in the order of the products.
func (p *pipeline) serveAll(ctx context.Context, q *jobs.Queue, served chan<- []serving) (err error) {
	for day := p.file.First; day <= p.file.Last; day++ {
		for _, tile := range p.file.Tiles {
			servings := make([]serving, len(p.feeds))
			for i, f := range p.feeds {
				if servings[i], err = f.serve(ctx, q, day, tile); err != nil {
					return err
				}
			}
			served <- servings
		}
	}
	return nil
}

// A need is met by any of its products, or by none at all if it is optional.
type need struct {
	products []string
	optional bool
}

// derivation lists what the derive stage reads, and gives its command, if it has one.
func (p *pipeline) derivation() (needs []need, line *userCommand) {
	d, products := p.file.Derive, p.file.ProductNames()
	if d.Command != "" {
		template, _ := command.Parse(d.Command, products...) // the job file has checked it
		for _, name := range products {
			if template.Uses(name) {
				needs = append(needs, need{[]string{name}, slices.Contains(d.Optional, name)})
			}
		}
		return needs, p.userCommand(d.Command)
	}
	for _, sources := range d.Sources {
		n := need{optional: len(sources) == 0}
		for _, s := range sources {
			if n.optional = n.optional || s.Product == ""; s.Product != "" {
				n.products = append(n.products, s.Product)
			}
		}
		needs = append(needs, n)
	}
	return needs, nil
}

// derive adds the task for one tile-day, given its products' entries, or says why there is none.
// A product that is missing may be made up for by another. One that failed is not passed over.
func (p *pipeline) derive(q *jobs.Queue, products catalogue.Catalogue, needs []need, line *userCommand) serving {
	j, day, tile := p.file, products[0].Day, products[0].Tile
	s := serving{entry: catalogue.Entry{Product: jobfile.Derived, Day: day, Tile: tile, State: catalogue.NoOutput}}
	var present, absent, gaps []string
	var inputs []jobs.Input
	for _, e := range products {
		switch {
		case !slices.ContainsFunc(needs, func(n need) bool { return slices.Contains(n.products, e.Product) }):
		case e.State == catalogue.Done:
			present, inputs = append(present, e.Product), append(inputs, jobs.Input{Path: filepath.Join(p.run.Dir(), e.File)})
			if e.Note != "" {
				gaps = append(gaps, e.Product+": "+e.Note)
			}
		case e.State == catalogue.Failed:
			s.entry.State, s.entry.Note = catalogue.Failed, "needs "+e.Product+", which failed"
			return s
		default:
			absent = append(absent, e.Product)
		}
	}
	for _, n := range needs {
		if !n.optional && !slices.ContainsFunc(n.products, func(name string) bool { return slices.Contains(present, name) }) {
			s.entry.State, s.entry.Note = products[slices.Index(j.ProductNames(), n.products[0])].State, "needs "+strings.Join(n.products, " or ")
			return s
		}
	}
	for _, sources := range j.Derive.Sources {
		lacking := func(s derive.Source) bool {
			i := slices.Index(j.ProductNames(), s.Product)
			return i >= 0 && (products[i].State != catalogue.Done || slices.Contains(products[i].Lacks, s.Variable))
		}
		if len(sources) > 0 && !slices.ContainsFunc(sources, func(s derive.Source) bool { return !lacking(s) }) {
			s.entry.State, s.entry.Note = catalogue.PartOfDay, strings.Join(gaps, "; ")
			return s
		}
	}
	if absent != nil {
		gaps = slices.Insert(gaps, 0, "without "+strings.Join(absent, " and "))
	}
	s.entry.Note = strings.Join(gaps, "; ")
	grid := j.Grid(tile)
	stem := gridStem(filepath.Join(jobfile.Derived, day.String()), grid)
	task := jobs.Task{Name: fmt.Sprint("derive ", day, " ", grid), Inputs: inputs, Cost: deriveCost}
	if line != nil {
		task.Data = order{DeriveCommand: &deriveCommand{*line, grid, day, present, absent}}.data()
		task.Outputs = []string{filepath.Join(p.run.Dir(), stem+".nc")}
		task.Draft = true
	} else {
		task.Data = order{ET: &derive.TileDay{ET: j.Derive.ET, Tile: tile, Size: j.Size, Day: day, Products: present, Formats: j.Formats, Map: j.Map}}.data()
		task.Outputs = gridOutputs(filepath.Join(p.run.Dir(), stem), grid, j.Derive.Variables(), j.Formats)
	}
	s.file = &tileFile{path: stem + ".nc", task: q.Add(task)}
	return s
}
