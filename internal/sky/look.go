package sky

import (
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/tiles"
)

// look is how a stitch is turned into pictures, and where they go.
type look struct {
	record   *stitched.Record
	curve    string
	limits   [2]float64
	stretch  *tiles.Stretch
	pyramid  tiles.Pyramid
	overview stitched.Overview
}

func newLook(r *stitched.Record, curve string, limits [2]float64, mended bool) (*look, error) {
	stretch, err := tiles.NewStretch(curve, limits[0], limits[1])
	return &look{r, curve, limits, stretch, tiles.Pyramid{Dir: r.Folder.Path(manifest.PyramidName), Grid: r.Grid()}, r.Overview(mended)}, err
}

// chooseLook takes from the data what the options leave open.
func chooseLook(r *stitched.Record, o PyramidOptions, solved seamless.Summary) (*look, error) {
	curve, limits, err := o.over(r.DefaultLook(solved.Constants))
	if err != nil {
		return nil, err
	}
	return newLook(r, curve, limits, stitched.Mends(solved))
}

func (l *look) mended() bool { return l.overview.Planes > l.record.Store.Channels }
