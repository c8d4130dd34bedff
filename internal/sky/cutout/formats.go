package cutout

import (
	"context"
	"encoding/binary"
	"image"
	"math"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/internal/sky/preview"
	"github.com/terasweep/terasweep/tiles"
)

var formats = map[string]func(context.Context, *cut, *os.File) error{
	".fits": writeFITS, ".fit": writeFITS, ".fts": writeFITS, ".npy": writeNPY, ".png": writePNG,
}

func writeFITS(ctx context.Context, c *cut, file *os.File) error {
	cards, _ := c.record.Resampled(c.grid.pixelArea())
	header := slices.Concat(c.grid.header, cards)
	size := c.grid.size
	w, err := fits.NewWriter(file, fits.Shape{Width: size.X, Height: size.Y, Planes: c.record.Store.Channels, Bitpix: -32}, header)
	if err != nil {
		return err
	}
	return c.drawLinear(ctx, w.WriteRect)
}

// writeNPY has the rows in FITS order, and any channels last.
func writeNPY(ctx context.Context, c *cut, file *os.File) error {
	size, channels := c.grid.size, c.record.Store.Channels
	header, err := raster.NPYHeader(raster.Shape{Width: size.X, Height: size.Y, Channels: channels, Kind: raster.Float32}, 2+channels/3)
	if err == nil {
		_, err = file.Write(header)
	}
	if err != nil {
		return err
	}
	return c.drawLinear(ctx, func(part image.Rectangle, pixels []float32) error {
		var row []byte
		for y := range part.Dy() {
			row = row[:0]
			for i := range part.Dx() * channels {
				row = binary.LittleEndian.AppendUint32(row, math.Float32bits(pixels[(i%channels*part.Dy()+y)*part.Dx()+i/channels]))
			}
			if _, err := file.WriteAt(row, int64(len(header)+4*channels*((part.Min.Y+y)*size.X+part.Min.X))); err != nil {
				return err
			}
		}
		return nil
	})
}

// drawLinear draws the whole cutout in the sky's unit, which may be a flux in each of the cutout's own pixels.
func (c *cut) drawLinear(ctx context.Context, visit func(image.Rectangle, []float32) error) error {
	g := c.grid
	_, factor := c.record.Resampled(g.pixelArea())
	radius := math.Hypot(float64(g.size.X), float64(g.size.Y)) / 2 * g.pixelAngle
	areasVary := photometry.Wide(radius) && photometry.PerPixel(c.record.Unit) && c.record.PixelArea > 0
	return c.draw(ctx, []image.Rectangle{{Max: g.size}}, func(part image.Rectangle, pixels []float32) error {
		for i := 0; factor != 1 && i < len(pixels); i++ {
			pixels[i] *= float32(factor)
		}
		if areasVary {
			areas := photometry.RelativeAreas(g.projection, part, g.pixelArea())
			for i := range pixels {
				pixels[i] *= areas[i%len(areas)]
			}
		}
		return visit(part, pixels)
	}, nil)
}

// writePNG uses the pyramid's stretch, and has the last FITS row at the top.
func writePNG(ctx context.Context, c *cut, file *os.File) error {
	curve, limits := c.record.DefaultLook(c.solution.Constants)
	if sky, err := manifest.Read(string(c.record.Folder)); err == nil {
		curve, limits = sky.Stretch, sky.Range
	}
	stretch, err := tiles.NewStretch(curve, limits[0], limits[1])
	if err != nil {
		return err
	}
	size := c.grid.size
	c.grid.projection = frames.TopDown{FITS: c.grid.projection, Height: size.Y}
	const bandRows = 256
	var bands []image.Rectangle
	for y := 0; y < size.Y; y += bandRows {
		bands = append(bands, image.Rect(0, y, size.X, min(y+bandRows, size.Y)))
	}

	shape := fastpng.Shape{Width: size.X, Height: size.Y, Channels: c.record.Store.Channels + 1}
	stride := shape.Width * shape.Channels
	rows, above := make([]byte, bandRows*stride), make([]byte, stride)
	var stream fastpng.Stream
	var compressor fastpng.Compressor
	out := stream.Start(nil, shape, nil)
	err = c.draw(ctx, bands, func(part image.Rectangle, pixels []float32) error {
		preview.Interleave(rows[part.Min.X*shape.Channels:], stride, part.Size(), pixels, stretch.Apply)
		return nil
	}, func(band image.Rectangle) error {
		filled := rows[:band.Dy()*stride]
		_, err := file.Write(stream.Add(out, compressor.Compress(shape, filled, above)))
		out = nil
		copy(above, filled[len(filled)-stride:])
		return err
	})
	if err == nil {
		_, err = file.Write(stream.Finish(nil))
	}
	return err
}
