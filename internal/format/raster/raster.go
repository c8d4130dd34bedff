// Package raster gives access, by rows and in any order, to images in .npy, PNG, JPEG and
// TIFF files of any size. Those that are not stored as plain rows are unpacked to a file once.
package raster

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/terasweep/terasweep/internal/format/picture"
)

// Limits on what a file may claim.
const (
	MaxSide     = 1 << 24
	MaxChannels = 64
	maxBytes    = 1 << 44
)

// Shape is the size of an image whose channels are interleaved.
type Shape struct {
	Width, Height int
	Channels      int  // with alpha
	Alpha         bool // the last channel is opacity
	Kind          Kind
}

// PixelBytes is the size of one pixel.
func (s Shape) PixelBytes() int { return s.Channels * s.Kind.Size() }

// RowBytes is the size of one row.
func (s Shape) RowBytes() int { return s.Width * s.PixelBytes() }

// Colours is the number of channels without alpha.
func (s Shape) Colours() int {
	if s.Alpha {
		return s.Channels - 1
	}
	return s.Channels
}

func (s Shape) check() error {
	if min(s.Width, s.Height) < 0 || max(s.Width, s.Height) > MaxSide || s.Channels < 1 || s.Channels > MaxChannels || s.RowBytes()*s.Height > maxBytes {
		return fmt.Errorf("%d x %d pixels of %d channels; the limits are %d a side, %d channels (the last axis) and 16 TiB",
			s.Width, s.Height, s.Channels, MaxSide, MaxChannels)
	}
	return nil
}

// Layout says where an image lies as plain little-endian rows.
type Layout struct {
	Shape
	Axes   int // of the array that the image is, or would be, in numpy
	Path   string
	Offset int64
}

// Locate checks an image file and returns its layout. If the file holds anything but plain
// rows, they are unpacked to a new file, spool; if that is "", the layout has only a shape.
func Locate(path, spool string) (Layout, error) {
	l, err := locate(path, spool)
	if err != nil && !strings.Contains(err.Error(), path) {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return l, err
}

func locate(path, spool string) (Layout, error) {
	f, err := os.Open(path)
	if err != nil {
		return Layout{}, err
	}
	defer f.Close()
	head := make([]byte, 12)
	if _, err := f.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return Layout{}, err
	}
	switch {
	case bytes.HasPrefix(head, []byte("\x93NUMPY")):
		return locateNPY(f, head, spool)
	case picture.Recognize(head):
		return unpackPicture(path, spool)
	case bytes.HasPrefix(head, []byte("II")) || bytes.HasPrefix(head, []byte("MM")):
		return unpackTIFF(path, spool)
	case bytes.HasPrefix(head, []byte("PK")):
		return Layout{}, errors.New("a zip or .npz archive; save the one array with numpy.save")
	}
	return Layout{}, errors.New("not a .npy, PNG, JPEG or TIFF file")
}

// unpack writes the rows that fill gives to spool.
func unpack(s Shape, spool string, fill func(io.Writer) error) (Layout, error) {
	l := Layout{Shape: s, Axes: min(s.Colours()+1, 3), Path: spool}
	if err := s.check(); err != nil || spool == "" {
		return l, err
	}
	f, err := os.Create(spool)
	if err != nil {
		return l, unwritten(err)
	}
	w := bufio.NewWriterSize(f, slabBytes)
	err = fill(w)
	// The buffer keeps its first error, so that one of writing is told from one of decoding.
	if failure := cmp.Or(w.Flush(), f.Close()); failure != nil {
		return l, unwritten(failure)
	}
	return l, err
}

// ErrUnwritten says that an image could not be unpacked through no fault of its own.
var ErrUnwritten = errors.New("its unpacked copy cannot be written")

func unwritten(err error) error { return fmt.Errorf("%w: %w", ErrUnwritten, err) }

func unpackPicture(path, spool string) (Layout, error) {
	r, err := picture.Open(path)
	if err != nil {
		return Layout{}, err
	}
	defer r.Close()
	s := Shape{Width: r.Width, Height: r.Height, Channels: r.Channels, Alpha: r.Channels%2 == 0, Kind: Uint8}
	if r.Depth == 16 {
		s.Kind = Uint16
	}
	return unpack(s, spool, func(w io.Writer) error {
		return copyRows(w, s, func(_ int, row []byte) error { return r.ReadRows(row) })
	})
}

// RowFunc fills row y of an image. It is called from the top down.
type RowFunc func(y int, row []byte) error

func copyRows(w io.Writer, s Shape, fill RowFunc) error {
	row := make([]byte, s.RowBytes())
	for y := range s.Height {
		if err := fill(y, row); err != nil {
			return err
		}
		if _, err := w.Write(row); err != nil {
			return err
		}
	}
	return nil
}
