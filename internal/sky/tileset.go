package sky

import (
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// tileSet is how a stitch is turned into TOAST pictures, and where they go. With no formats, only the overview is made.
type tileSet struct {
	record *stitched.Record
	look
	stretch  *tiles.Stretch
	dir      string
	formats  tileformat.List
	overview stitched.Overview
}

func newTileSet(r *stitched.Record, l look, formats tileformat.List, mended bool) (*tileSet, error) {
	stretch, err := tiles.NewStretch(l.Curve, l.Limits...)
	return &tileSet{r, l, stretch, r.Folder.Path(manifest.PyramidName), formats, r.Overview(mended)}, err
}

func (set *tileSet) mended() bool { return set.overview.Planes > set.record.Store.Channels }

func (set *tileSet) pyramid(format tileformat.Format) tiles.Pyramid {
	return tiles.Pyramid{Dir: set.dir, Grid: set.record.Grid(), Extension: format.Extension()}
}

// paths are a tile's files.
func (set *tileSet) paths(t toast.Tile) (paths []string) {
	for _, format := range set.formats {
		paths = append(paths, set.pyramid(format).TilePath(t))
	}
	return paths
}

// pixelsKey changes with the solved sky and with the stretch.
func (set *tileSet) pixelsKey(solutionKey string) string {
	if len(set.Limits) == 2 {
		return jobs.Key(solutionKey, set.Curve, [2]float64(set.Limits))
	}
	return jobs.Key(solutionKey, set.Curve, set.Limits)
}
