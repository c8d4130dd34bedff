package preview

import (
	"bytes"
	"context"
	"image"
	"sync"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/fastpng"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// Write draws the preview of a finished pyramid and, if it had seams to mend, the same with them left in
// and a map of them.
func Write(ctx context.Context, r *stitched.Record, overview stitched.Overview, threads int) (*Sheet, error) {
	s, err := layOut(r)
	if err != nil {
		return nil, err
	}
	var compressor fastpng.Compressor
	save := func(name string, rows []byte) error {
		shape := fastpng.Shape{Width: s.size.X, Height: s.size.Y, Channels: len(rows) / (s.size.X * s.size.Y)}
		return files.WriteBytes(r.Folder.Path(name), compressor.Encode(nil, shape, rows))
	}
	channels := r.Store.Channels
	for i, name := range []string{manifest.PreviewName, manifest.BeforeName}[:overview.Planes/channels] {
		raster := &levelRaster{overview: overview, level: r.PreviewLevel, first: i * channels, channels: channels}
		rows, err := s.draw(ctx, r.Source(r.PreviewLevel, raster), threads)
		if err == nil {
			err = save(name, rows)
		}
		if err != nil {
			return nil, err
		}
		if name == manifest.PreviewName {
			s.finished = rows
		}
	}
	if overview.Planes == channels {
		return s, nil
	}
	return s, save(manifest.SeamsName, s.drawSeams(r))
}

// draw returns the sheet's rows, with alpha after each pixel's channels.
func (s *Sheet) draw(ctx context.Context, source reproject.Source, threads int) ([]byte, error) {
	step := source.Channels + 1
	rows := make([]byte, s.size.X*s.size.Y*step)
	source.Draft = true
	for _, p := range s.panels {
		flat := stitched.NewFlat(source, p.pixelAngle, threads)
		panel := Rows{rows[(p.area.Min.Y*s.size.X+p.area.Min.X)*step:], s.size.X * step, 0, nil}
		if err := flat.Draw(ctx, p.projection, p.area.Sub(p.area.Min), &panel); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Rows are a picture's bytes from row Top on, with alpha after each pixel's channels.
type Rows struct {
	Bytes       []byte
	Stride, Top int
	Stretch     *tiles.Stretch // nil for values that are grey levels already
}

// WriteRect turns planes of values into grey levels. NaN is clear.
func (r *Rows) WriteRect(block image.Rectangle, pixels []float32) error {
	size := block.Size()
	plane := size.X * size.Y
	channels := len(pixels) / plane
	levels, alpha := make([]uint8, len(pixels)), make([]uint8, size.X)
	if r.Stretch == nil {
		planes.ToUint8(levels, pixels)
	} else {
		r.Stretch.ApplyChannels(levels, plane, pixels, plane, channels, plane)
	}
	for y := range size.Y {
		out, from := r.Bytes[(block.Min.Y+y-r.Top)*r.Stride+block.Min.X*(channels+1):], levels[y*size.X:]
		for x, value := range pixels[y*size.X:][:size.X] {
			if alpha[x] = 255; planes.IsNaN(value) {
				alpha[x] = 0
			}
		}
		if channels == 3 {
			planes.ToRGBA(out, from[:size.X], from[plane:], from[2*plane:], alpha)
			continue
		}
		for x := range alpha {
			out[2*x], out[2*x+1] = from[x], alpha[x]
		}
	}
	return nil
}

func (s *Sheet) drawSeams(r *stitched.Record) []byte {
	grid := toast.Grid{Level: r.PreviewLevel, Planet: r.Grid().Planet}
	var directions []toast.Vec
	for mark := range r.Marks.All() {
		directions = append(directions, grid.Center(mark.X, mark.Y))
	}
	amber := []byte{255, 190, 40, 255}
	rows := make([]byte, s.size.X*s.size.Y*len(amber))
	for _, spot := range s.spots(directions) {
		if spot != nil {
			copy(rows[(int(spot[1])*s.size.X+int(spot[0]))*len(amber):], amber)
		}
	}
	return rows
}

// levelRaster is some planes of one level of the overview.
type levelRaster struct {
	overview               stitched.Overview
	level, first, channels int
	pictures               sync.Pool
}

func (l *levelRaster) Size() (width, height int) {
	return toast.TileSize << l.level, toast.TileSize << l.level
}
func (l *levelRaster) Channels() int { return l.channels }

func (l *levelRaster) ReadRect(window image.Rectangle, pixels []float32) error {
	picture, ok := l.pictures.Get().(*tiles.Picture)
	if !ok {
		picture = new(tiles.NewPicture(l.overview.Planes))
	}
	defer l.pictures.Put(picture)
	at := window.Min.Div(toast.TileSize)
	if err := l.overview.Read(toast.Tile{Level: l.level, X: at.X, Y: at.Y}, *picture); err != nil {
		return err
	}
	alpha := picture.Alpha()
	for c := range l.channels {
		plane := pixels[c*len(alpha):][:len(alpha)]
		planes.FromUint8(plane, picture.Plane(l.first+c))
		for i := bytes.IndexByte(alpha, 0); i >= 0 && i < len(alpha); i++ {
			if alpha[i] == 0 {
				plane[i] = planes.NaN
			}
		}
	}
	return nil
}
