package frames

import (
	"path/filepath"

	"github.com/terasweep/terasweep/internal/format/dss"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// A survey's raw plates have millions of tiles, so tasks declare only the headers.

// FetchTiles brings the tiles of any raw plates among a task's inputs to where their headers were copied.
func FetchTiles(w *jobs.Work) error {
	for i, header := range w.Inputs {
		if !dss.IsHeader(header) || !w.IsCopy(i) {
			continue
		}
		name := filepath.Base(header)
		// The first tile tells how many there are.
		if err := w.FetchBeside(i, dss.Tiling{Columns: 1, Rows: 1}.Paths(name)...); err != nil {
			return err
		}
		tiling, _ := dss.ReadTiling(header) // opening the plate reports what is wrong
		if err := w.FetchBeside(i, tiling.Paths(name)...); err != nil {
			return err
		}
	}
	return nil
}

// TileKeys gives rank 0 a key for each path that changes with the tiles of a raw plate. It is empty for other
// files. It is collective.
func TileKeys(world *mpi.World, paths []string) []string {
	var headers []string
	var places []int
	for i, path := range paths {
		if dss.IsHeader(path) {
			headers, places = append(headers, path), append(places, i)
		}
	}
	keys := make([]string, len(paths))
	if len(headers) == 0 {
		return keys
	}
	for i, key := range jobs.Fingerprints(world, headers, func(i int) []string {
		tiling, _ := dss.ReadTiling(headers[i]) // opening the plate reports what is wrong
		return tiling.Paths(headers[i])
	}) {
		keys[places[i]] = key
	}
	return keys
}
