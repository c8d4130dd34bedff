package preview

import (
	"context"
	"image"

	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/tiles"
)

// CloseUpSide is that of a close-up, in pixels of the sky.
const CloseUpSide = 128

// CloseUp draws the pixels around a place as a PNG, north up.
func CloseUp(ctx context.Context, sky *stitched.Sky, at manifest.Position, stretch *tiles.Stretch) ([]byte, error) {
	const side = CloseUpSide
	angle := sky.Grid().PixelAngle()
	projection, err := wcs.Parse(Header(at[0], at[1], angle, image.Pt(side, side), sky.Grid().Planet), side, side)
	if err != nil {
		return nil, err
	}
	shape := fastpng.Shape{Width: side, Height: side, Channels: sky.Store.Channels + 1}
	rows := Rows{Bytes: make([]byte, side*side*shape.Channels), Stride: side * shape.Channels, Stretch: stretch}
	if err := sky.Flat(angle).Draw(ctx, frames.TopDown{FITS: projection, Height: side}, image.Rect(0, 0, side, side), &rows); err != nil {
		return nil, err
	}
	return new(fastpng.Compressor).Encode(nil, shape, rows.Bytes), nil
}
