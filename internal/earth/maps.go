package earth

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/jobs"
)

// blockFolder holds the blocks of the maps, laid out like the run folder.
const blockFolder = "blocks"

// gridStem is the path of a tile or block without its extension, given the folder of its product and date or period.
func gridStem(folder string, g grids.Grid) string {
	if g.Map != nil && g.Tile != grids.Whole {
		folder = filepath.Join(blockFolder, folder)
	}
	return filepath.Join(folder, g.String())
}

// gridOutputs lists the files that a task writes for a tile, or the one for a block.
func gridOutputs(stem string, g grids.Grid, variables []string, formats []tilefile.Format) []string {
	if g.Map != nil {
		return []string{stem + ".nc"}
	}
	return tilefile.Paths(stem, variables, formats)
}

// An atlas joins blocks into maps, and writes those in the other formats.
type atlas struct {
	dir     string // the run folder
	tiling  grids.Tiling
	formats []tilefile.Format
	stage   Stage // that its tasks belong to
	foreign bool  // a user's command writes the blocks

	maps map[string]*joinedMap // by the folder of their blocks
}

type joinedMap struct {
	stem    string // from the run folder
	blocks  []string
	task    int
	exports []int
	awaited bool
	tilefile.Assembled
	failure string
}

// join adds the task for the blocks that are done, which lie in one folder.
func (a *atlas) join(q *jobs.Queue, day calendar.Day, done catalogue.Catalogue) *joinedMap {
	folder := filepath.Dir(done[0].File)
	if m := a.maps[folder]; m != nil {
		return m
	}
	whole := a.tiling.Grid(grids.Whole)
	m := &joinedMap{stem: gridStem(strings.TrimPrefix(folder, blockFolder+"/"), whole)}
	assembly := tilefile.Assembly{Grid: whole, Day: day, Foreign: a.foreign}
	for _, e := range done {
		assembly.Blocks = append(assembly.Blocks, e.Tile)
		m.blocks = append(m.blocks, filepath.Join(a.dir, e.File))
	}
	m.task = q.Add(jobs.Task{
		Name: "join " + m.stem, Data: order{Assemble: &assembly, Stage: a.stage}.data(), Inputs: jobs.Files(m.blocks...),
		Outputs: tilefile.Paths(filepath.Join(a.dir, m.stem), nil, nil), Cost: summaryCost,
	})
	if a.maps == nil {
		a.maps = map[string]*joinedMap{}
	}
	a.maps[folder] = m
	return m
}

// await waits for the netCDF, and adds the tasks for the other formats.
func (a *atlas) await(ctx context.Context, q *jobs.Queue, m *joinedMap) (err error) {
	if !m.awaited {
		m.awaited = true
		m.Assembled, m.failure, err = await[tilefile.Assembled](ctx, q, m.task)
		m.exports = a.export(q, m.stem, a.tiling.Grid(grids.Whole), m.Variables)
	}
	return err
}

// export adds a task for each variable of a netCDF file and each format.
func (a *atlas) export(q *jobs.Queue, stem string, g grids.Grid, variables []string) (tasks []int) {
	for _, name := range variables {
		for _, format := range a.formats {
			path := format.Path(stem, name)
			tasks = append(tasks, q.Add(jobs.Task{
				Name: "write " + path, Data: order{Export: &tilefile.Export{Grid: g, Variable: name, Format: format}, Stage: a.stage}.data(),
				Inputs: jobs.Files(filepath.Join(a.dir, stem+".nc")), Outputs: []string{filepath.Join(a.dir, path)}, Cost: summaryCost,
			}))
		}
	}
	return tasks
}

// A mapDay is the blocks of one product on one day.
type mapDay struct {
	catalogue.Entry
	maps []*joinedMap // the day's own is the first; the rest have older granules for blocks that it lacks
}

// start adds the tasks that join a day's blocks. If one has failed there is no map, since it would seem to have no data there.
func (a *atlas) start(q *jobs.Queue, blocks catalogue.Catalogue) mapDay {
	d := mapDay{Entry: blocks[0]}
	byFolder := map[string]catalogue.Catalogue{}
	var folders, notes []string
	for _, e := range blocks {
		if precedence(e.State) > precedence(d.State) {
			d.Entry = e
		}
		if e.State != catalogue.Done {
			continue
		}
		folder := filepath.Dir(e.File)
		if byFolder[folder] == nil {
			folders = append(folders, folder)
		}
		byFolder[folder] = append(byFolder[folder], e)
		if e.Note != "" && !slices.Contains(notes, e.Note) {
			notes = append(notes, e.Note)
		}
	}
	d.Tile, d.File = grids.Whole, ""
	if d.State != catalogue.Done {
		return d
	}
	d.Note = strings.Join(notes, "; ")
	date := func(folder string) (day calendar.Day) {
		_ = day.UnmarshalText([]byte(filepath.Base(folder))) // it was named after one
		return day
	}
	slices.SortFunc(folders, func(a, b string) int { return int(date(b) - date(a)) })
	for _, folder := range folders {
		d.maps = append(d.maps, a.join(q, date(folder), byFolder[folder]))
	}
	return d
}

// precedence says which of its blocks' states a map has.
func precedence(s catalogue.State) int {
	return slices.Index([]catalogue.State{catalogue.PolarNight, catalogue.NoGranule, catalogue.Outage, catalogue.NoOutput, catalogue.PartOfDay, catalogue.Done, catalogue.Failed}, s)
}

// finish gives the day's entry in the catalogue.
func (a *atlas) finish(ctx context.Context, q *jobs.Queue, d mapDay) (catalogue.Entry, error) {
	for _, m := range slices.Backward(d.maps) {
		if err := a.await(ctx, q, m); err != nil {
			return d.Entry, err
		} else if m.failure != "" {
			d.State, d.Note, d.File = catalogue.Failed, m.failure, ""
			break
		}
		d.File = m.stem + ".nc"
	}
	return d.Entry, nil
}

// joinAll turns the entries of blocks into those of maps.
func (a *atlas) joinAll(ctx context.Context, q *jobs.Queue, blocks catalogue.Catalogue) (entries catalogue.Catalogue, err error) {
	var keys []productDay
	groups := map[productDay]catalogue.Catalogue{}
	for _, e := range blocks {
		key := productDay{e.Product, e.Day}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], e)
	}
	days := make([]mapDay, len(keys))
	for i, key := range keys {
		days[i] = a.start(q, groups[key])
	}
	for _, d := range days {
		e, err := a.finish(ctx, q, d)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// removeEmptyFolders clears away what held the blocks.
func removeEmptyFolders(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.IsDir() {
			removeEmptyFolders(filepath.Join(dir, e.Name()))
		}
	}
	os.Remove(dir)
}

// checkMap refuses, before any work, a map that the disk or a format cannot hold.
func checkMap(m *grids.Map, dir string, variables int, formats []tilefile.Format) error {
	if slices.Contains(formats, tilefile.GeoTIFF) {
		if m.Latitudes != nil {
			return errors.New("geotiff: the map's latitudes are uneven, which a GeoTIFF cannot state; leave that format out, or give a crs and resolution")
		}
		if _, err := m.CRS.GeoKeys(); err != nil {
			return fmt.Errorf("geotiff: %w", err)
		}
	}
	return m.CheckRoom(dir, variables*(1+len(formats)))
}
