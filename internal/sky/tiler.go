package sky

import (
	"bytes"
	"cmp"
	"context"
	"image"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// tiler makes parts of the pyramid. A picture's planes are the channels and then, if the solution
// changes anything, the channels with the seams left in.
type tiler struct {
	*tileSet
	reader  *stitched.Reader
	leaf    tiles.Picture
	cascade tiles.Cascade
	encoder tileformat.Encoder
}

// A saver writes a file.
type saver func(path string, content []byte) error

func newTiler(set *tileSet, reader *stitched.Reader) *tiler {
	return &tiler{tileSet: set, reader: reader, leaf: tiles.NewPicture(set.overview.Planes),
		cascade: tiles.Cascade{Cover: set.record.Cover}, encoder: tileformat.Encoder{NoGrey: true}}
}

// build makes the tiles of a part, and returns the picture of its top. Those of its bottom level are drawn,
// unless they are in the overview already. With no saver it writes nothing.
func (p *tiler) build(ctx context.Context, part part, save saver) (top tiles.Picture, err error) {
	defer p.reader.Close()
	for t := range p.record.Cover.Under(part.top, part.bottom) {
		if part.drawn {
			err = cmp.Or(p.drawFinest(t, p.leaf), ctx.Err())
		} else {
			err = p.overview.Read(t, p.leaf)
		}
		for top = p.leaf; top != nil && err == nil; t, top = p.cascade.Add(t, top) {
			if save != nil && (part.drawn || t.Level < part.bottom) {
				err = p.write(t, top, save)
			}
			if t == part.top {
				return top, err
			}
		}
		if err != nil {
			break
		}
	}
	return nil, err
}

func (p *tiler) write(t toast.Tile, picture tiles.Picture, save saver) error {
	if t.Level <= p.overview.Level {
		content, _ := picture.MarshalBinary() // it cannot fail
		if err := save(p.overview.Path(t), content); err != nil {
			return err
		}
	}
	for _, format := range p.formats {
		content, err := p.encode(format, picture, 0)
		if err == nil {
			err = save(p.pyramid(format).TilePath(t), content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// encode takes the channels from a plane on. The result is valid until the next call.
func (p *tiler) encode(format tileformat.Format, picture tiles.Picture, first int) ([]byte, error) {
	alpha := picture.Alpha()
	// A pyramid has one extension, but its readers go by a file's content. So no-data stays clear among JPEG tiles too.
	if len(p.formats) == 1 && bytes.IndexByte(alpha, 0) >= 0 {
		format = tileformat.PNG
	}
	levels := picture[first*len(alpha):][:p.record.Store.Channels*len(alpha)]
	return p.encoder.Encode(format, image.Pt(toast.TileSize, toast.TileSize), levels, alpha)
}

func (p *tiler) drawFinest(t toast.Tile, picture tiles.Picture) error {
	const area = toast.TileSize * toast.TileSize
	channels, turned := p.record.Store.Channels, false
	err := p.reader.ReadBands(t, func(band stitched.Tile) {
		rows, size := picture[band.Top*toast.TileSize:], len(band.Labels)
		p.stretch.ApplyChannels(rows, area, band.Mended, size, channels, size)
		if picture.Planes() > channels {
			p.stretch.ApplyChannels(rows[channels*area:], area, band.Raw, size, channels, size)
		}
		alpha := rows[picture.Planes()*area:]
		for start, end := range stitched.Runs(band.Labels) {
			planes.Fill(alpha[start:end], uint8(255*min(band.Labels[start], 1)))
		}
		turned = band.Turned
	})
	for plane := 0; turned && plane <= picture.Planes(); plane++ {
		planes.Reverse(picture.Plane(plane))
	}
	return err
}
