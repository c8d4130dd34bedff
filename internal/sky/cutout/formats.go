package cutout

import (
	"cmp"
	"context"
	"encoding/binary"
	"image"
	"math"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/preview"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/tiles"
)

var formats = map[string]func(context.Context, *cut, *os.File) error{
	".fits": writeFITS, ".fit": writeFITS, ".fts": writeFITS, ".npy": writeNPY, ".png": writePNG,
}

func writeFITS(ctx context.Context, c *cut, file *os.File) error {
	cards, factor := c.sky.Resampled(c.grid.PixelArea())
	header := slices.Concat(fits.Header{fits.Card("EXTEND", true)}, c.grid.Header, cards)
	size := c.grid.Size
	w, err := fits.NewWriter(file, fits.Shape{Width: size.X, Height: size.Y, Planes: c.sky.Store.Channels, Bitpix: -32}, header)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(coadd.Table(c.sky.Rows(factor)), w.End())
	return cmp.Or(err, c.drawLinear(ctx, w))
}

// writeNPY has the rows in FITS order, and any channels last.
func writeNPY(ctx context.Context, c *cut, file *os.File) error {
	size, channels := c.grid.Size, c.sky.Store.Channels
	header, err := raster.NPYHeader(raster.Shape{Width: size.X, Height: size.Y, Channels: channels, Kind: raster.Float32}, 2+channels/3)
	if err == nil {
		_, err = file.Write(header)
	}
	if err != nil {
		return err
	}
	return c.drawLinear(ctx, npyWriter{file, len(header), size.X, channels})
}

type npyWriter struct {
	file                   *os.File
	start, width, channels int
}

func (w npyWriter) WriteRect(block image.Rectangle, pixels []float32) error {
	var row []byte
	for y := range block.Dy() {
		row = row[:0]
		for i := range block.Dx() * w.channels {
			row = binary.LittleEndian.AppendUint32(row, math.Float32bits(pixels[(i%w.channels*block.Dy()+y)*block.Dx()+i/w.channels]))
		}
		if _, err := w.file.WriteAt(row, int64(w.start+4*w.channels*((block.Min.Y+y)*w.width+block.Min.X))); err != nil {
			return err
		}
	}
	return nil
}

func (c *cut) drawLinear(ctx context.Context, out stitched.BlockWriter) error {
	c.out, c.linear = out, true
	return c.sky.Flat(c.grid.PixelAngle).Draw(ctx, c.grid.Projection, image.Rectangle{Max: c.grid.Size}, c)
}

// toUnit brings a block to the sky's unit, which may be a flux in each of the cutout's own pixels.
func (c *cut) toUnit(block image.Rectangle, pixels []float32) {
	g := c.grid
	_, factor := c.sky.Resampled(g.PixelArea())
	for i := 0; factor != 1 && i < len(pixels); i++ {
		pixels[i] *= float32(factor)
	}
	if areas := g.RelativeAreas(block, c.sky.Scale); areas != nil {
		for i := range pixels {
			pixels[i] *= areas[i%len(areas)]
		}
	}
}

// writePNG uses the pyramid's stretch, and has the last FITS row at the top.
func writePNG(ctx context.Context, c *cut, file *os.File) error {
	curve, shared := c.sky.DefaultStretch(c.sky.Solution.Constants)
	limits := shared[:]
	if sky, err := manifest.Read(string(c.sky.Folder)); err == nil {
		curve, limits = sky.Stretch, sky.Range
	}
	stretch, err := tiles.NewStretch(curve, limits...)
	if err != nil {
		return err
	}
	size := c.grid.Size
	c.grid.Projection = frames.TopDown{FITS: c.grid.Projection, Height: size.Y}
	const bandRows = 256
	shape := fastpng.Shape{Width: size.X, Height: size.Y, Channels: c.sky.Store.Channels + 1}
	stride := shape.Width * shape.Channels
	rows := &preview.Rows{Bytes: make([]byte, bandRows*stride), Stride: stride, Stretch: stretch}
	c.out = rows
	flat, above := c.sky.Flat(c.grid.PixelAngle), make([]byte, stride)
	var stream fastpng.Stream
	var compressor fastpng.Compressor
	for out := stream.Start(nil, shape, nil); rows.Top < size.Y; rows.Top, out = rows.Top+bandRows, nil {
		band := image.Rect(0, rows.Top, size.X, min(rows.Top+bandRows, size.Y))
		if err := flat.Draw(ctx, c.grid.Projection, band, c); err != nil {
			return err
		}
		filled := rows.Bytes[:band.Dy()*stride]
		if _, err := file.Write(stream.Add(out, compressor.Compress(shape, filled, above))); err != nil {
			return err
		}
		copy(above, filled[len(filled)-stride:])
	}
	_, err = file.Write(stream.Finish(nil))
	return err
}
