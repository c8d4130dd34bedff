package sky

import (
	"context"
	"io/fs"
	"slices"

	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/toast"
)

// OpenBefore returns a function that renders any tile of the finished sky in dir as a PNG file with
// the seams left in, or fs.ErrNotExist where there is no data. It is safe for concurrent use, and
// nil if the sky had no seams to mend.
func OpenBefore(dir string) (func(toast.Tile) ([]byte, error), error) {
	sky, err := manifest.Read(dir)
	if err != nil || !sky.Mended {
		return nil, err
	}
	record, err := stitched.Load(stitched.Folder(dir))
	if err == nil {
		err = record.CheckReadable()
	}
	if err != nil {
		return nil, err
	}
	set, err := newTileSet(record, look{sky.Stretch, sky.Range}, nil, true)
	if err != nil {
		return nil, err
	}
	tilers := newWorkers(func() *tiler { return newTiler(set, record.NewReader(nil)) })
	return func(t toast.Tile) ([]byte, error) {
		if t.Level < 0 || t.Level > record.Grid().Level || uint(t.X|t.Y)>>t.Level != 0 || !record.Cover.Has(t) {
			return nil, fs.ErrNotExist
		}
		p := tilers.take()
		defer tilers.give(p)
		below := part{t, t.Level, false}
		if t.Level > set.overview.Level {
			below = part{t, record.Grid().Level, true}
		}
		picture, err := p.build(context.Background(), below, nil)
		if err != nil {
			return nil, err
		}
		content, err := p.encode(tileformat.PNG, picture, record.Store.Channels)
		return slices.Clone(content), err
	}, nil
}
