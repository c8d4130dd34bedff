package earth

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A reprojectLister lists the tasks, on rank 0.
type reprojectLister struct {
	reprojection
	run     *jobs.Run
	readers *readers
	skipped error
	outcome string
}

func (l *reprojectLister) list(ctx context.Context, q *jobs.Queue, sources []*source) error {
	for _, s := range sources {
		s.task = q.Add(s.surveyTask(s.path, l.Recipe))
	}
	for _, s := range sources {
		if err := s.await(ctx, q); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(sources, func(s *source) bool { return s.survey != nil }) {
		if len(sources) > 1 {
			return exit.BadInputf("none of the %d files can be read; %s", len(sources), sources[0].failure)
		}
		return exit.BadInputf("%s", sources[0].failure)
	}
	treatments, err := l.treatments(sources)
	if err != nil {
		return err
	}
	for _, t := range treatments {
		l.run.Logf("%s", t)
	}
	l.warn(sources)
	if err := l.layOut(ctx, l.readers, sources); err != nil {
		return err
	}
	build := l.makeTiles
	if l.Map != nil {
		build = l.makeMaps
	}
	scales := map[string]tilefile.Scale{}
	entries, err := build(ctx, q, sources, scales)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(entries, func(e catalogue.Entry) bool { return e.State == catalogue.PartOfDay }); i >= 0 && entries.Count(catalogue.Done) == 0 {
		l.skipped = exit.With(exit.Partial, fmt.Errorf("no day is whole: on %s %s; add the other hours, or choose --daily mean", entries[i].Day, entries[i].Note))
	}
	l.outcome = entries.String()
	l.run.AddSection("Quick looks", quickLooks(entries, scales, l.Map))
	return publish(l.run, entries, treatments)
}

// makeMaps discards each map's blocks once it is whole. It notes the scale of each file's quick look.
func (l *reprojectLister) makeMaps(ctx context.Context, q *jobs.Queue, sources []*source, scales map[string]tilefile.Scale) (entries catalogue.Catalogue, err error) {
	if err := checkMap(l.Map, l.run.Dir(), len(l.Variables), l.Formats); err != nil {
		return nil, exit.With(exit.BadInput, err)
	}
	l.run.Logf("the map has %s", l.Map)
	keys, groups := l.group(sources)
	files := make([]map[sinusoidal.Tile]*tileFile, len(keys))
	for i, key := range keys {
		files[i] = map[sinusoidal.Tile]*tileFile{}
		for _, block := range l.tiling.Blocks {
			if sources := groups[key][block]; sources != nil {
				files[i][block] = compose(q, l.run.Dir(), "", regrid.TileDay{Recipe: l.Recipe, Product: key.product, Tile: block, Day: key.day}, sources, true)
			}
		}
	}
	atlas := &atlas{dir: l.run.Dir(), tiling: l.tiling, formats: l.Formats}
	for i, key := range keys {
		blocks := make(catalogue.Catalogue, len(l.tiling.Blocks))
		for k, block := range l.tiling.Blocks {
			blocks[k] = catalogue.Entry{Product: key.product, Day: key.day, Tile: block, State: catalogue.NoGranule}
			if err := files[i][block].settle(ctx, q, &blocks[k]); err != nil {
				return nil, err
			}
		}
		day := atlas.start(q, blocks)
		e, err := atlas.finish(ctx, q, day)
		if err != nil {
			return nil, err
		} else if e.State == catalogue.Done {
			scales[e.File] = day.maps[0].Scale
			q.Discard(day.maps[0].blocks...)
		}
		entries = append(entries, e)
	}
	if i := slices.IndexFunc(sources, func(s *source) bool { return s.survey != nil && len(s.survey.Tiles) > 0 }); i >= 0 && entries.Count(catalogue.NoGranule) == len(entries) {
		west, south, east, north := sources[i].survey.Tiles[0].Bounds()
		for _, tile := range sources[i].survey.Tiles {
			left, bottom, right, top := tile.Bounds()
			west, south, east, north = min(west, left), min(south, bottom), max(east, right), max(north, top)
		}
		return nil, exit.BadInputf("no file reaches the map, whose bounds go x or longitude first; %s lies in or near longitudes %.0f to %.0f and latitudes %.0f to %.0f", sources[i].path, west, east, south, north)
	}
	return entries, nil
}

// makeTiles notes the scale of each file's quick look.
func (l *reprojectLister) makeTiles(ctx context.Context, q *jobs.Queue, sources []*source, scales map[string]tilefile.Scale) (entries catalogue.Catalogue, err error) {
	var files []*tileFile
	keys, groups := l.group(sources)
	for _, key := range keys {
		tiles := l.Tiles
		if tiles == nil {
			tiles = slices.SortedFunc(maps.Keys(groups[key]), sinusoidal.Tile.Compare)
		}
		for _, tile := range tiles {
			var file *tileFile
			if sources := groups[key][tile]; sources != nil {
				file = compose(q, l.run.Dir(), "", regrid.TileDay{Recipe: l.Recipe, Product: key.product, Tile: tile, Day: key.day}, sources, false)
			}
			entries, files = append(entries, catalogue.Entry{Product: key.product, Day: key.day, Tile: tile, State: catalogue.NoGranule}), append(files, file)
		}
	}
	for i, file := range files {
		if err := file.settle(ctx, q, &entries[i]); err != nil {
			return nil, err
		} else if file != nil && !file.Written { // fails unless the folder is empty
			os.Remove(filepath.Join(l.run.Dir(), filepath.Dir(file.path)))
		} else if file != nil {
			scales[file.path] = file.Scale
		}
	}
	if l.Tiles == nil { // a tile that a swath only came near was never asked for
		entries = slices.DeleteFunc(entries, func(e catalogue.Entry) bool { return e.State == catalogue.NoGranule })
	} else if i := slices.IndexFunc(sources, func(s *source) bool { return s.survey != nil && len(s.survey.Tiles) > 0 }); i >= 0 && entries.Count(catalogue.NoGranule) == len(entries) {
		l.run.Warnf("no file reaches the tiles that were asked for; %s lies on or near %s", sources[i].path, tileNames(sources[i].survey.Tiles))
	}
	return entries, nil
}

func (l *reprojectLister) warn(sources []*source) {
	skipped := 0
	for _, s := range sources {
		switch {
		case s.survey == nil:
		case !s.survey.Usable():
			if skipped++; skipped <= 10 {
				l.run.Warnf("skipped %s: %s", s.path, s.survey.Findings[0].Problem)
			}
			l.skipped = exit.With(exit.Partial, fmt.Errorf("skipped %s with none of the variables", say.Plural(skipped, "file", "files")))
		}
	}
}
