// Package collect looks up which granules of a product touch an area and dates: in folders, on
// HTTP and FTP servers, or through NASA's Common Metadata Repository (CMR).
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// EarthdataCMR is NASA's search service.
const EarthdataCMR = "https://cmr.earthdata.nasa.gov/search"

// EarthdataHosts are those that take an Earthdata token.
var EarthdataHosts = []string{"*.earthdata.nasa.gov", "*.earthdatacloud.nasa.gov", "*.eosdis.nasa.gov"}

// A Source is where a product is kept. One of Path, URL and CMR is set.
type Source struct {
	Path, URL string // may have the placeholders of a date
	CMR       string // the service's address

	ShortName, Version string
	Period             calendar.Period
	Static             bool   // its granules serve every day, whatever their dates
	Footprints         string // the address of each day's table of swath bounds, if there is one
}

// A Granule is a file that a job needs.
type Granule struct {
	Name string // a local file's path, or where a remote one goes below its product's folder
	URL  string `json:",omitempty"`

	Size                int64             `json:",omitempty"`
	Algorithm, Checksum string            `json:",omitempty"`
	Tiles               []sinusoidal.Tile `json:",omitempty"` // those of the area that it may touch; nil if that is unknown
	Sidecars            []Granule         `json:",omitempty"` // of a GeoTIFF

	listed bool // a listing of its folder showed it, and any sidecars
}

// MayTouch reports whether the lookup leaves it open that the granule reaches any of some tiles of the area.
func (g Granule) MayTouch(tiles ...sinusoidal.Tile) bool {
	return g.Tiles == nil || slices.ContainsFunc(tiles, func(t sinusoidal.Tile) bool { return slices.Contains(g.Tiles, t) })
}

// A Search is what a job wants of each product.
type Search struct {
	Client      *fetch.Client
	Parallel    int // requests at once
	First, Last calendar.Day
	Tiles       []sinusoidal.Tile

	tentative bool // a file that the source names need not exist
}

// Next is the search for what is kept under the day after the last. It reports whether that is another place.
func (s Search) Next(source Source) (next Search, differs bool) {
	next = s
	next.First, next.Last, next.tentative = s.Last+1, s.Last+1, true
	pattern := source.Path + source.URL
	places := s.expand(pattern, source.Period)
	isNew := func(place string) bool { return !slices.Contains(places, place) }
	return next, !source.Static && slices.ContainsFunc(next.expand(pattern, source.Period), isNew)
}

// Find lists the granules by name, each in its newest production.
func (s Search) Find(ctx context.Context, source Source) (found []Granule, err error) {
	switch {
	case source.CMR != "":
		found, err = s.askCMR(ctx, source)
	case source.URL != "":
		found, err = s.listServer(ctx, source)
	default:
		found, err = s.listFolders(source)
	}
	if err == nil {
		found, err = s.sift(source, found)
	}
	if err == nil && source.Footprints != "" {
		found, err = s.siftByFootprint(ctx, source.Footprints, found)
	}
	return found, err
}

func (s Search) listFolders(source Source) (found []Granule, err error) {
	for _, place := range s.expand(source.Path, source.Period) {
		paths, err := inputs.Expand([]string{place}, granule.HasDataSuffix)
		if err == nil && len(paths) == 1 {
			if _, err = os.Stat(paths[0]); err != nil {
				err = inputs.Unreadable(paths[0], err)
			}
		}
		if err != nil && (place == source.Path || isUnreadable(err)) {
			return nil, exit.With(exit.BadInput, err)
		} else if err != nil {
			continue // not every date has a folder
		}
		for _, path := range paths {
			g := Granule{Name: path}
			for _, sidecar := range granule.SidecarsOf(path) {
				g.Sidecars = append(g.Sidecars, Granule{Name: sidecar})
			}
			found = append(found, g)
		}
	}
	return found, nil
}

// sift drops the granules that their names rule out, and repeats.
func (s Search) sift(source Source, found []Granule) (kept []Granule, err error) {
	slices.SortStableFunc(found, func(a, b Granule) int {
		return cmp.Or(cmp.Compare(filepath.Base(a.Name), filepath.Base(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	other, ours := "", false
	var versions []string
	for _, g := range found {
		name, isMODIS := granule.ParseName(g.Name)
		if isMODIS && source.CMR == "" && !strings.EqualFold(name.Product, source.ShortName) {
			other = name.Product
			continue
		}
		ours = true
		if n := len(kept) - 1; n >= 0 && (kept[n].Name == g.Name || isMODIS && filepath.Base(kept[n].Name) == filepath.Base(g.Name)) {
			continue
		}
		if isMODIS {
			if !slices.Contains(versions, name.Collection) {
				versions = append(versions, name.Collection)
			}
			if from, to := source.Period.Span(name.Day); !source.Static && (from > s.Last || to < s.First) || !isVersion(name.Collection, source) {
				continue
			}
			if tile, err := sinusoidal.ParseTile(name.Slot); err == nil {
				if g.Tiles = []sinusoidal.Tile{tile}; !slices.Contains(s.Tiles, tile) {
					continue
				}
			}
		}
		kept = append(kept, g)
	}
	if other != "" && !ours {
		return nil, exit.With(exit.BadInput, fmt.Errorf(`the source has no %s, but it has %s; if that is meant, set short_name = "%s"`, source.ShortName, other, other))
	}
	if versions != nil && !slices.ContainsFunc(versions, func(v string) bool { return isVersion(v, source) }) {
		slices.Sort(versions)
		return nil, exit.BadInputf("the source has no version %s for these dates, but it has %s; set version to that", source.Version, strings.Join(versions, " and "))
	}
	return granule.Newest(kept, func(g Granule) string { return g.Name }), nil
}

// isVersion takes "061", "61" and "6.1" as the same collection, and "6" as "006". CMR has done its own choosing.
func isVersion(collection string, source Source) bool {
	plain := func(version string) string { return strings.TrimLeft(strings.ReplaceAll(version, ".", ""), "0") }
	return source.Version == "" || source.CMR != "" || plain(collection) == plain(source.Version)
}

// MayPass reports whether a search failed only because a server gave no answer.
func MayPass(err error) bool { return errors.Is(err, fetch.ErrUnavailable) }

func isNotFound(err error) bool { return errors.Is(err, fetch.ErrNotFound) }

// isUnreadable tells a folder that cannot be read from one that is absent or empty.
func isUnreadable(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return ok && errno != syscall.ENOENT
}
