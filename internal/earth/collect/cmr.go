package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// cmrPageSize is the most that the service gives at once.
const cmrPageSize = 2000

// A ummGranule is the part of a record in the Unified Metadata Model that says where its files are.
type ummGranule struct {
	RelatedUrls []struct{ URL, Type string }
	DataGranule struct {
		ArchiveAndDistributionInformation []struct {
			Name        string
			SizeInBytes int64
			Checksum    struct{ Value, Algorithm string }
		}
	}
}

// askCMR searches tile by tile, which tells what each granule touches.
func (s Search) askCMR(ctx context.Context, source Source) (found []Granule, err error) {
	ask := func(source Source) ([]Granule, error) {
		return each(ctx, s.Parallel, s.Tiles, func(ctx context.Context, tile sinusoidal.Tile) ([]Granule, error) {
			return s.askAbout(ctx, source, tile)
		})
	}
	hits, err := ask(source)
	if err == nil && len(hits) == 0 && source.Version != "" {
		anyVersion := source
		anyVersion.Version = ""
		if hits, err = ask(anyVersion); err == nil {
			hits, err = ofVersion(hits, source.Version)
		}
	}
	if err == nil && len(hits) == 0 {
		err = s.checkKnown(ctx, source)
	}
	if err != nil {
		return nil, fmt.Errorf("asking CMR: %w", err)
	}
	seen := map[string]int{}
	for _, g := range hits {
		if i, ok := seen[g.Name]; ok {
			found[i].Tiles = slices.Compact(append(found[i].Tiles, g.Tiles...))
		} else {
			seen[g.Name], found = len(found), append(found, g)
		}
	}
	return found, nil
}

func (s Search) askAbout(ctx context.Context, source Source, tile sinusoidal.Tile) (found []Granule, err error) {
	west, south, east, north := tile.Bounds()
	if west >= east {
		return nil, nil
	}
	query := url.Values{
		"short_name": {source.ShortName}, "page_size": {strconv.Itoa(cmrPageSize)},
		"temporal":     {fmt.Sprintf("%sT00:00:00Z,%sT23:59:59Z", s.First, s.Last)},
		"bounding_box": {fmt.Sprintf("%.4f,%.4f,%.4f,%.4f", west, south, east, north)},
	}
	if source.Static {
		query.Del("temporal")
	}
	if source.Version != "" {
		query.Set("version", source.Version)
	}
	header := http.Header{}
	for records := 0; ; {
		page, err := s.askPage(ctx, source, query, header)
		if err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			files := item.UMM.files(tile)
			if len(files) == 0 {
				return nil, fmt.Errorf("it lists granules of %s with no HDF or netCDF file to download; fetch them another way, and name their folder as the source", source.ShortName)
			}
			found = append(found, files...)
		}
		switch records += len(page.Items); {
		case records >= *page.Hits:
			return found, nil
		case page.after == "" || len(page.Items) == 0:
			return nil, fmt.Errorf("the answer ended after %d of %d granules; try again", records, *page.Hits)
		}
		header.Set("CMR-Search-After", page.after)
	}
}

type cmrPage struct {
	Hits  *int
	Items []struct{ UMM ummGranule }
	after string // asks for the next page
}

func (s Search) askPage(ctx context.Context, source Source, query url.Values, header http.Header) (answer cmrPage, err error) {
	header.Set("Client-Id", "terasweep")
	page, err := s.Client.Get(ctx, strings.TrimSuffix(source.CMR, "/")+"/granules.umm_json?"+query.Encode(), header)
	switch {
	case err != nil:
		return answer, err
	case json.Unmarshal(page.Body, &answer) != nil || answer.Hits == nil:
		return answer, errors.New("the answer is not a list of granules in UMM JSON, and may be a login page; check the address and the token")
	case strings.EqualFold(cmp.Or(page.Header.Get("CMR-Timed-Out"), page.Header.Get("CMR-Time-Out")), "true"):
		return answer, errors.New("the search timed out with a part of the answer; ask for fewer dates")
	}
	answer.after = page.Header.Get("CMR-Search-After")
	return answer, nil
}

// ofVersion keeps the granules of a version that CMR spells otherwise, such as 061 for 6.1.
func ofVersion(all []Granule, version string) (kept []Granule, err error) {
	for _, g := range all {
		if name, ok := granule.ParseName(g.Name); ok && isVersion(name.Collection, Source{Version: version}) {
			kept = append(kept, g)
		}
	}
	if len(kept) == 0 && len(all) > 0 {
		return nil, exit.BadInputf("version %s has no granules here, but another has, such as %s; correct version, or leave it out", version, all[0].Name)
	}
	return kept, nil
}

// checkKnown tells a product that CMR has never heard of from one with a gap.
func (s Search) checkKnown(ctx context.Context, source Source) error {
	page, err := s.askPage(ctx, source, url.Values{"short_name": {source.ShortName}, "page_size": {"1"}}, http.Header{})
	if err == nil && *page.Hits == 0 {
		return exit.BadInputf("it has no granule of %s at any time or place; correct short_name, or give a token if the product is restricted", source.ShortName)
	}
	return err
}

func (u ummGranule) files(tile sinusoidal.Tile) (files []Granule) {
	archived := u.DataGranule.ArchiveAndDistributionInformation
	for _, link := range u.RelatedUrls {
		g := Granule{Name: fetch.Name(link.URL), URL: link.URL, Tiles: []sinusoidal.Tile{tile}}
		if link.Type != "GET DATA" || !granule.HasDataSuffix(g.Name) || CheckAddress(link.URL) != nil {
			continue
		}
		for _, a := range archived {
			if a.Name == g.Name || len(archived) == 1 && !strings.Contains(a.Name, ".") { // often "Not provided"
				g.Size, g.Algorithm, g.Checksum = a.SizeInBytes, a.Checksum.Algorithm, a.Checksum.Value
			}
		}
		files = append(files, g)
	}
	return files
}
