package sky

import (
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/tiles"
)

// tileSet is how a stitch is turned into pictures, and where they go.
type tileSet struct {
	record   *stitched.Record
	curve    string
	limits   [2]float64
	stretch  *tiles.Stretch
	pyramid  tiles.Pyramid
	overview stitched.Overview
}

func newTileSet(r *stitched.Record, curve string, limits [2]float64, mended bool) (*tileSet, error) {
	stretch, err := tiles.NewStretch(curve, limits[0], limits[1])
	return &tileSet{r, curve, limits, stretch, tiles.Pyramid{Dir: r.Folder.Path(manifest.PyramidName), Grid: r.Grid()}, r.Overview(mended)}, err
}

// chooseTileSet takes from the data what the options leave open.
func chooseTileSet(r *stitched.Record, o PyramidOptions, solved seamless.Summary) (*tileSet, error) {
	curve, limits, err := o.over(r.DefaultStretch(solved.Constants))
	if err != nil {
		return nil, err
	}
	return newTileSet(r, curve, limits, stitched.Mends(solved))
}

func (set *tileSet) mended() bool { return set.overview.Planes > set.record.Store.Channels }
