package collect

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/format/geotiff"
)

// Confirm asks a server by name for what no listing of a folder showed: the sidecars of GeoTIFFs,
// and the files of a [Search.Next]. Earlier is what the same search found in an earlier run.
func (s Search) Confirm(ctx context.Context, found, earlier []Granule) ([]Granule, error) {
	known := map[string]*Granule{}
	for i, g := range earlier {
		known[g.Name] = &earlier[i]
	}
	return each(ctx, s.Parallel, found, func(ctx context.Context, g Granule) (_ []Granule, err error) {
		switch {
		case g.listed:
		case granule.IsNamedTIFF(g.Name):
			g.Sidecars, err = s.askForSidecars(ctx, g, known[g.Name])
		case s.tentative && known[g.Name] == nil:
			return s.present(ctx, g)
		}
		return []Granule{g}, err
	})
}

// askForSidecars learns nothing from a server that withholds the image too. What was known then stands,
// or else the usual sidecars are required, so that the image is not read without them.
func (s Search) askForSidecars(ctx context.Context, g Granule, known *Granule) ([]Granule, error) {
	head, err := s.peek(ctx, g, geotiff.HeadBytes)
	needed := g.possibleSidecars(func(name string) bool { return geotiff.MayNeed(g.Name, head, name) })
	switch {
	case geotiff.Recognize(head):
		return s.present(ctx, needed...)
	case known != nil:
		return g.possibleSidecars(known.hasSidecar), err
	}
	return needed, err
}

func (g Granule) hasSidecar(name string) bool {
	return slices.ContainsFunc(g.Sidecars, func(sidecar Granule) bool { return sidecar.Name == name })
}

// possibleSidecars lie beside the granule, and take its query, which may be a key to the whole folder.
func (g Granule) possibleSidecars(wanted func(name string) bool) (sidecars []Granule) {
	location, _, _ := strings.Cut(g.URL, "?")
	locations := geotiff.SidecarNames(location)
	for i, name := range geotiff.SidecarNames(g.Name) {
		if wanted(name) {
			sidecars = append(sidecars, Granule{Name: name, URL: locations[i] + g.URL[len(location):]})
		}
	}
	return sidecars
}

// present keeps the files that the server gives when asked.
func (s Search) present(ctx context.Context, files ...Granule) (kept []Granule, err error) {
	for _, g := range files {
		head, err := s.peek(ctx, g, 512)
		if err != nil {
			return nil, err
		} else if len(head) > 0 {
			kept = append(kept, g)
		}
	}
	return kept, nil
}

// peek gives the start of a file, or nothing if the server will not. For a file that it lacks, an object store
// that may not be listed answers 403, and some servers send a page. It fails only if the server gives no answer.
func (s Search) peek(ctx context.Context, g Granule, bytes int64) ([]byte, error) {
	head, err := s.Client.Head(ctx, g.URL, bytes)
	if MayPass(err) || ctx.Err() != nil {
		return nil, err
	}
	if isPage, _ := regexp.Match(`(?is)^\W*<(.*<)?(!doctype )?html`, head); isPage {
		return nil, nil
	}
	return head, nil
}
