package collect

import (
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
	"github.com/terasweep/terasweep/internal/fetch"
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
	hits, err := each(ctx, s.Parallel, s.Tiles, func(ctx context.Context, tile sinusoidal.Tile) ([]Granule, error) {
		return s.askAbout(ctx, source, tile)
	})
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
	if source.Version != "" {
		query.Set("version", source.Version)
	}
	address := strings.TrimSuffix(source.CMR, "/") + "/granules.umm_json?" + query.Encode()
	header := http.Header{"Client-Id": {"terasweep"}}
	for records := 0; ; {
		page, err := s.Client.Get(ctx, address, header)
		if err != nil {
			return nil, err
		}
		var answer struct {
			Hits  *int
			Items []struct{ UMM ummGranule }
		}
		if json.Unmarshal(page.Body, &answer) != nil || answer.Hits == nil {
			return nil, errors.New("the answer is not a list of granules in UMM JSON")
		}
		for _, item := range answer.Items {
			found = append(found, item.UMM.files(tile)...)
		}
		after := page.Header.Get("CMR-Search-After")
		switch records += len(answer.Items); {
		case page.Header.Get("CMR-Time-Out") == "true":
			return nil, errors.New("the search timed out with a part of the answer; ask for fewer dates")
		case records >= *answer.Hits:
			return found, nil
		case after == "" || len(answer.Items) == 0:
			return nil, fmt.Errorf("the answer ended after %d of %d granules; try again", records, *answer.Hits)
		}
		header.Set("CMR-Search-After", after)
	}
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
