package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// siftByFootprint drops the swaths that a day's table puts outside the area. It keeps those that no table lists.
func (s Search) siftByFootprint(ctx context.Context, pattern string, found []Granule) ([]Granule, error) {
	byDay := map[calendar.Day][]Granule{}
	var others []Granule
	for _, g := range found {
		if name, ok := granule.ParseName(g.Name); ok {
			byDay[name.Day] = append(byDay[name.Day], g)
		} else {
			others = append(others, g)
		}
	}
	kept, err := each(ctx, s.Parallel, slices.Sorted(maps.Keys(byDay)), func(ctx context.Context, day calendar.Day) (kept []Granule, err error) {
		page, err := s.Client.Get(ctx, fill(pattern, day), nil)
		if isNotFound(err) {
			return byDay[day], nil
		} else if err != nil {
			return nil, err
		}
		footprints, err := parseFootprints(string(page.Body))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", fetch.Redact(fill(pattern, day)), err)
		}
		for _, g := range byDay[day] {
			name, _ := granule.ParseName(g.Name)
			if tiles, listed := footprints[name.Slot]; listed {
				g.Tiles = slices.DeleteFunc(slices.Clone(s.Tiles), func(t sinusoidal.Tile) bool { return !slices.Contains(tiles, t) })
				if len(g.Tiles) == 0 {
					continue
				}
			}
			kept = append(kept, g)
		}
		return kept, nil
	})
	return append(kept, others...), err
}

// parseFootprints reads one of LAADS's geoMeta tables, whose header is a comment, and gives the tiles of each HHMM.
func parseFootprints(text string) (map[string][]sinusoidal.Tile, error) {
	var header []string
	footprints := map[string][]sinusoidal.Tile{}
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.Trim(line, "# \r\n"), ",")
		if cells[0] == "GranuleID" {
			header = cells
		}
		name, ok := granule.ParseName(cells[0])
		if !ok || len(cells) != len(header) {
			continue
		}
		var bad error
		side := func(side string) float64 {
			v, err := strconv.ParseFloat(strings.TrimSpace(cells[max(slices.Index(header, side+"BoundingCoord"), 0)]), 64)
			if !(v >= -180 && v <= 180) {
				err = strconv.ErrRange
			}
			bad = cmp.Or(bad, err)
			return v
		}
		if west, south, east, north := side("West"), side("South"), side("East"), side("North"); bad == nil && south < north {
			footprints[name.Slot] = sinusoidal.TilesInBox(west, south, east, north)
		}
	}
	if header == nil {
		return nil, errors.New("not a table of footprints: it has no column GranuleID")
	}
	return footprints, nil
}
