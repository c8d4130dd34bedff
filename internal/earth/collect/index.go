package collect

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/jobs"
)

const indexVersion = 1

// An index keeps what a server listed, so that the later stages need no network.
type index struct {
	Version  int
	Search   string
	Granules []Granule
}

// ErrNoIndex says that no earlier run has made the same search.
var ErrNoIndex = errors.New("its granules have not been looked up for these dates and tiles; run the collect stage first")

func (s Search) key(source Source) string {
	search := fmt.Sprintln(s.First, s.Last, s.Tiles, fetch.Redact(source.URL), fetch.Redact(source.CMR), source.ShortName, source.Version, source.Period)
	if source.Static {
		search += "static"
	}
	return jobs.Key(search)
}

// Save stores what Find found, without the secrets that addresses may hold.
func (s Search) Save(path string, source Source, found []Granule) error {
	content, _ := json.Marshal(index{indexVersion, s.key(source), redacted(found)}) // it holds nothing that cannot be encoded
	return files.WriteBytes(path, content)
}

func redacted(granules []Granule) []Granule {
	granules = slices.Clone(granules)
	for i, g := range granules {
		granules[i].URL, granules[i].Sidecars = fetch.Redact(g.URL), redacted(g.Sidecars)
	}
	return granules
}

// Load returns what was saved for the same search.
func (s Search) Load(path string, source Source) ([]Granule, error) {
	var stored index
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &stored)
	}
	if stored.Version > indexVersion {
		return nil, fmt.Errorf("%s is of version %d, and this terasweep reads up to %d; use a newer release", path, stored.Version, indexVersion)
	} else if err != nil || stored.Search != s.key(source) {
		return nil, ErrNoIndex
	}
	return stored.Granules, nil
}
