package earth

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/summary"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A chapter is one product and period, with a task for each tile that has any of its days.
type chapter struct {
	product, period string
	entries         map[sinusoidal.Tile]catalogue.Catalogue
	parts           []summary.Part
	tasks           []int
}

// summarise reduces the tile-days that are done. Each product's entries come in the order of their days.
// On a map they are of blocks, and published has those of the whole.
func (p *pipeline) summarise(ctx context.Context, q *jobs.Queue, entries, published catalogue.Catalogue) error {
	j := p.file
	book := &summary.Book{Dir: p.run.Dir(), First: j.First, Last: j.Last, Tiling: j.Tiling, Tiles: j.Tiles, Sites: j.Sites, Box: j.Box, Claim: p.run.Claim}
	book.Regions, book.RegionProperty = j.Regions, j.RegionProperty
	var chapters []*chapter
	for _, product := range j.Summary.Products {
		var c *chapter
		for _, e := range entries {
			if e.Product != product || e.State != catalogue.Done {
				continue
			}
			if period := j.Summary.Every.Label(e.Day); c == nil || c.period != period {
				c = &chapter{product: product, period: period, entries: map[sinusoidal.Tile]catalogue.Catalogue{}}
				chapters = append(chapters, c)
			}
			c.entries[e.Tile] = append(c.entries[e.Tile], e)
		}
	}
	for _, c := range chapters {
		for _, tile := range j.Tiles {
			if c.entries[tile] != nil {
				p.reduce(q, c, book.Order(tile))
			}
		}
	}
	atlas := p.atlas(Summarise)
	var maps []*joinedMap
	for _, c := range chapters {
		m, err := c.await(ctx, q, atlas)
		if err != nil {
			return err
		} else if m != nil {
			maps = append(maps, m)
		}
		if err := book.Add(c.product, c.period, c.parts); err != nil {
			return err
		}
		c.parts = nil
	}
	for _, m := range maps {
		if err := atlas.await(ctx, q, m); err != nil {
			return err
		}
	}
	if err := book.WriteTables(); err != nil {
		return err
	}
	p.run.AddSection("Summary", book.HTML(entries))
	if j.Summary.Command == "" {
		return nil
	}
	var done catalogue.Catalogue
	for _, product := range j.Summary.Products {
		for _, e := range published {
			if e.Product == product && e.State == catalogue.Done {
				done = append(done, e)
			}
		}
	}
	return p.handOver(q, done)
}

func (c *chapter) stem(g grids.Grid) string {
	return gridStem(filepath.Join(summary.Folder, c.product, c.period), g)
}

// await takes the parts' results, and adds the tasks for their other formats, or for their map.
// A tile that fails is left out, and the run ends as partial.
func (c *chapter) await(ctx context.Context, q *jobs.Queue, atlas *atlas) (*joinedMap, error) {
	var blocks catalogue.Catalogue
	first, whole := c.parts[0].Days[0], true
	for i, task := range c.tasks {
		part := &c.parts[i]
		variables, failure, err := await[[]summary.Reduced](ctx, q, task)
		if err != nil {
			return nil, err
		}
		part.Variables, first, whole = variables, min(first, part.Days[0]), whole && failure == ""
		if names := summary.Written(variables); part.Map == nil {
			atlas.export(q, c.stem(part.Grid()), part.Grid(), names)
		} else if names != nil {
			blocks = append(blocks, catalogue.Entry{Tile: part.Tile, File: c.stem(part.Grid()) + ".nc"})
		}
	}
	if blocks == nil || !whole {
		return nil, nil
	}
	return atlas.join(q, first, blocks), nil
}

func (p *pipeline) reduce(q *jobs.Queue, c *chapter, t summary.TilePeriod) {
	for day := p.file.First; day <= p.file.Last; day++ {
		if p.file.Summary.Every.Label(day) == c.period {
			t.Length++
		}
	}
	var files []string
	for _, e := range c.entries[t.Tile] {
		path := filepath.Join(p.run.Dir(), e.File)
		if !slices.Contains(files, path) {
			files = append(files, path)
		}
		t.Days, t.Files = append(t.Days, e.Day), append(t.Files, slices.Index(files, path))
	}
	if t.Regions != nil {
		files = append(files, p.file.RegionFile)
	}
	c.parts = append(c.parts, summary.Part{TilePeriod: t})
	c.tasks = append(c.tasks, q.Add(jobs.Task{
		Name: fmt.Sprint("summarise ", c.product, " ", c.period, " ", t.Grid()), Key: weighted, Data: order{Reduce: &t}.data(), Inputs: jobs.Files(files...),
		Outputs: gridOutputs(filepath.Join(p.run.Dir(), c.stem(t.Grid())), t.Grid(), nil, nil), Cost: summaryCost,
	}))
}

func siteKey(s summary.Site) jobs.Literal {
	tile := jobs.Struct("sinusoidal.Tile", "H", s.Tile.H, "V", s.Tile.V)
	return jobs.Struct("summary.Site", "Name", s.Name, "Lat", s.Lat, "Lon", s.Lon, "Tile", tile, "Cell", s.Cell)
}

// handOver lists the tiles for the user's command, and adds its task.
func (p *pipeline) handOver(q *jobs.Queue, done catalogue.Catalogue) error {
	dir, err := filepath.Abs(p.run.Dir())
	if err != nil {
		return err
	}
	list := filepath.Join(dir, summary.Folder, tileList)
	if err := p.run.Claim(list); err != nil {
		return err
	}
	var paths, days []string
	err = files.Write(list, func(f *os.File) error {
		w := table.NewWriter(f, "product", "date", "tile", "file")
		for _, e := range done {
			paths, days = append(paths, filepath.Join(dir, e.File)), append(days, e.File+e.Day.String())
			w.Row(e.Product, e.Day.String(), grids.Name(e.Tile), paths[len(paths)-1])
		}
		return w.Flush()
	})
	slices.Sort(paths)
	q.Add(jobs.Task{
		Name: "summarise by command", Key: jobs.Key(days, jobs.List("[]summary.Site", p.file.Sites, siteKey)), Data: order{SummaryCommand: p.userCommand(p.file.Summary.Command)}.data(),
		Inputs: jobs.Files(slices.Compact(paths)...), Outputs: []string{filepath.Join(dir, summary.Folder+"-command")}, Cost: summaryCost, OnRoot: true, Draft: true,
	})
	return err
}
