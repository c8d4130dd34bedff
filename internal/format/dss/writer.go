package dss

import (
	"fmt"
	"image"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/files"
)

// A Writer writes a raw plate tile by tile. It is safe for concurrent use.
type Writer struct {
	path     string
	bounds   image.Rectangle
	side     int
	scale    int32
	encoders sync.Pool
}

// NewWriter prepares a plate whose header will be at path. A scale of 1 loses
// nothing; one of a few times the noise gives the compression of the real survey.
func NewWriter(path string, width, height, scale int) *Writer {
	return &Writer{
		path:     path,
		bounds:   image.Rect(0, 0, width, height),
		side:     tileSide(max(width, height)),
		scale:    int32(max(scale, 1)),
		encoders: sync.Pool{New: func() any { return new(encoder) }},
	}
}

// tileSide gives the real tilings, 28 x 500 and 30 x 768, at the real sizes.
func tileSide(plateSide int) int {
	if plateSide == 14000 {
		return 500
	}
	return max(128, (plateSide+29)/30)
}

// Tiles lists the areas to pass to WriteTile.
func (w *Writer) Tiles() []image.Rectangle {
	var areas []image.Rectangle
	for y := 0; y < w.bounds.Max.Y; y += w.side {
		for x := 0; x < w.bounds.Max.X; x += w.side {
			areas = append(areas, image.Rect(x, y, x+w.side, y+w.side).Intersect(w.bounds))
		}
	}
	return areas
}

// WriteTile writes one of the Tiles from its rows of pixels, which it overwrites.
func (w *Writer) WriteTile(area image.Rectangle, pixels []int32) error {
	e := w.encoders.Get().(*encoder)
	defer w.encoders.Put(e)
	stream := e.encode(pixels, area.Dx(), area.Dy(), w.scale)
	return files.WriteBytes(tilePath(w.path, area.Min.X/w.side, area.Min.Y/w.side), stream)
}

// Finish writes the header, after the tiles: the plate's size, then extra cards.
func (w *Writer) Finish(extra []string) error {
	var text strings.Builder
	card := func(key string, value any) { fmt.Fprintf(&text, "%-8s= %20v%50s", key, value, "") }
	card("SIMPLE", "T")
	card("BITPIX", 16)
	card("NAXIS", 2)
	card("NAXIS1", w.bounds.Dx())
	card("NAXIS2", w.bounds.Dy())
	for _, line := range extra {
		fmt.Fprintf(&text, "%-80s", line)
	}
	fmt.Fprintf(&text, "%-80s", "END")
	return files.WriteBytes(w.path, []byte(text.String()))
}
