package script

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/netcdf"
)

// ICON's output holds only the address of its grid. CDO looks for a file of that name in the current folder,
// and without it goes on with equal weights for all cells.

// gridsNamedIn returns the names of the grid files that netCDF files refer to.
func gridsNamedIn(paths []string) (names []string) {
	for _, input := range paths {
		file, err := netcdf.Open(input)
		if err != nil {
			continue // GRIB or text
		}
		if address := file.Attributes.Text("grid_file_uri"); address != "" {
			names = append(names, path.Base(address))
		}
		file.Close()
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// missesGrid reports whether the next task to commit ran without a grid file that bash's folder would have held.
func (h *host) missesGrid(t *task) bool {
	result := t.outcome
	if result == nil && t.attempt != nil {
		result = &t.attempt.outcome
	}
	return result != nil && slices.ContainsFunc(result.Grids, func(name string) bool {
		given := slices.ContainsFunc(t.spec.Files, func(p placement) bool { return filepath.Clean(p.Name) == name })
		grid := filepath.Join(files.Resolved(t.dir), name)
		return !given && (h.committed.get(grid) != nil || files.Exists(grid))
	})
}
