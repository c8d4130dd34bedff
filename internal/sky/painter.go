package sky

import (
	"context"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// painter makes parts of the pyramid. A picture's planes are the channels and then, if the solution
// changes anything, the channels with the seams left in.
type painter struct {
	look     *look
	reader   *stitched.Reader
	encoder  tiles.Encoder
	cascade  tiles.Cascade
	overview stitched.Overview
}

func newPainter(l *look, solution *seamless.Solution) *painter {
	return &painter{look: l, reader: l.record.NewReader(solution), overview: l.overview,
		cascade: tiles.Cascade{Cover: l.record.Cover, Planes: l.overview.Planes}}
}

// build makes top from the covered tiles of the level bottom, and passes each picture to done.
func (p *painter) build(ctx context.Context, top toast.Tile, bottom int, leaf, done func(toast.Tile, tiles.Picture) error) (tiles.Picture, error) {
	defer p.reader.Close()
	p.cascade.Bottom, p.cascade.Done = bottom, done
	p.cascade.Leaf = func(t toast.Tile, picture tiles.Picture) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return leaf(t, picture)
	}
	return p.cascade.Build(top)
}

// paintFromStore writes top, a tile of the overview's finest level, and all under it.
func (p *painter) paintFromStore(ctx context.Context, top toast.Tile) error {
	_, err := p.build(ctx, top, p.look.record.Grid().Level, p.drawFinest, p.publish)
	return err
}

// paintFromOverview writes top and the tiles under it, down to but without the level bottom.
func (p *painter) paintFromOverview(ctx context.Context, top toast.Tile, bottom int) error {
	_, err := p.build(ctx, top, bottom, p.overview.Read, func(t toast.Tile, picture tiles.Picture) error {
		if t.Level == bottom {
			return nil
		}
		return p.publish(t, picture)
	})
	return err
}

func (p *painter) publish(t toast.Tile, picture tiles.Picture) error {
	if t.Level <= p.overview.Level {
		if err := p.overview.Write(t, picture); err != nil {
			return err
		}
	}
	return files.WriteBytes(p.look.pyramid.TilePath(t), p.encoder.Encode(picture, 0, p.look.record.Store.Channels))
}

func (p *painter) drawFinest(t toast.Tile, picture tiles.Picture) error {
	tile, err := p.reader.Read(t)
	if err != nil {
		return err
	}
	p.look.stretch.Apply(picture, tile.Mended)
	if picture.Planes() > p.look.record.Store.Channels {
		p.look.stretch.Apply(picture[len(tile.Mended):], tile.Raw)
	}
	alpha := picture.Alpha()
	for start, end := range stitched.Runs(tile.Labels) {
		planes.Fill(alpha[start:end], uint8(255*min(tile.Labels[start], 1)))
	}
	for plane := 0; tile.Turned && plane <= picture.Planes(); plane++ {
		planes.Reverse(picture.Plane(plane))
	}
	return nil
}
