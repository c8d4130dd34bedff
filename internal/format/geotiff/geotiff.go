// Package geotiff reads GeoTIFF through libtiff, and writes it in the Cloud-Optimized layout (OGC 21-026).
package geotiff

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/libdeflate"
	"github.com/terasweep/terasweep/internal/format/proj"
)

// An Image is north up, with NaN for no data.
type Image struct {
	Width, Height, Bands    int
	Kind                    array.Kind // Float32 or Float64
	Left, Top               float64    // the outer corner
	PixelWidth, PixelHeight float64
	Keys                    proj.GeoKeys
	Name, Units             string
	Classes                 bool // overviews then pick pixels, and do not average them
	// Read fills out with a rectangle of a band, by rows.
	Read func(band, col, row, cols, rows int, out []float64) error
}

// A level is the image or one of its overviews, each half the size of the last.
type level struct {
	width, height, across, down int
	tiles                       []extent // by band, row and column
	values                      []float64
}

// An extent is where a compressed tile lies in the spool.
type extent struct{ offset, length int64 }

type writer struct {
	Image
	side   int // of a tile
	levels []level
	spool  *os.File
	size   int64
	blank  extent // a tile without data, which is compressed once

	read   []float64
	stored array.Array
	packed []byte
}

// Write encodes the image with deflate. Memory holds one tile of each level.
func Write(file *os.File, m Image) error { return write(file, m, math.MaxUint32) }

// write makes a BigTIFF of a file that would have more than mostClassic bytes.
func write(file *os.File, m Image, mostClassic int64) error {
	w := &writer{Image: m, side: min(512, (max(m.Width, m.Height)+15)/16*16)}
	for width, height := m.Width, m.Height; ; width, height = (width+1)/2, (height+1)/2 {
		l := level{width: width, height: height, across: (width + w.side - 1) / w.side, down: (height + w.side - 1) / w.side}
		l.tiles, l.values = make([]extent, m.Bands*l.across*l.down), make([]float64, w.side*w.side)
		w.levels = append(w.levels, l)
		if l.across*l.down == 1 {
			break
		}
	}
	w.read, w.stored = make([]float64, w.side*w.side), array.New(m.Kind, w.side*w.side)
	w.packed = make([]byte, 2*len(w.stored.Bytes))
	var err error
	if w.spool, err = files.Spool(filepath.Dir(file.Name())); err != nil {
		return err
	}
	defer w.spool.Close()
	for band := range m.Bands {
		if err := w.makeTile(len(w.levels)-1, band, 0, 0); err != nil {
			return err
		}
	}
	return w.layOut(file, mostClassic)
}

// makeTile leaves a tile's values in its level, and its compressed bytes in the spool.
func (w *writer) makeTile(depth, band, col, row int) error {
	l := &w.levels[depth]
	for i := range l.values {
		l.values[i] = math.NaN()
	}
	if depth == 0 {
		cols, rows := min(w.side, l.width-col*w.side), min(w.side, l.height-row*w.side)
		if err := w.Read(band, col*w.side, row*w.side, cols, rows, w.read[:cols*rows]); err != nil {
			return err
		}
		for r := range rows {
			copy(l.values[r*w.side:], w.read[r*cols:][:cols])
		}
	}
	for quarter := 0; depth > 0 && quarter < 4; quarter++ {
		finer, x, y := &w.levels[depth-1], quarter%2, quarter/2
		if 2*col+x >= finer.across || 2*row+y >= finer.down {
			continue
		}
		if err := w.makeTile(depth-1, band, 2*col+x, 2*row+y); err != nil {
			return err
		}
		w.halve(finer.values, l.values[(y*w.side+x)*w.side/2:])
	}
	return w.store(l.values, &l.tiles[(band*l.down+row)*l.across+col])
}

func (w *writer) halve(fine, coarse []float64) {
	for row := range w.side / 2 {
		upper, lower := fine[2*row*w.side:], fine[(2*row+1)*w.side:]
		for col := range w.side / 2 {
			sum, valid := 0.0, 0.0
			for _, v := range [4]float64{upper[2*col], upper[2*col+1], lower[2*col], lower[2*col+1]} {
				if !math.IsNaN(v) && (valid == 0 || !w.Classes) {
					sum += v
					valid++
				}
			}
			if valid > 0 {
				coarse[row*w.side+col] = sum / valid
			}
		}
	}
}

func (w *writer) store(values []float64, at *extent) error {
	blank := !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) })
	if blank && w.blank.length > 0 {
		*at = w.blank
		return nil
	}
	w.stored.Set(0, values)
	packed := libdeflate.Zlib(w.packed, w.stored.Bytes)
	*at = extent{w.size, int64(len(packed))}
	if blank {
		w.blank = *at
	}
	w.size += at.length
	_, err := w.spool.Write(packed)
	return err
}

// promises tell GDAL how the file is laid out. Each tile has its length before it, and its last four bytes again after it.
const (
	promises    = "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\nBLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n "
	leaderBytes = 4
)

// layOut writes all the directories, and then the tiles from the coarsest level on.
func (w *writer) layOut(file io.Writer, mostClassic int64) error {
	data := int64(0)
	for _, l := range w.levels {
		for _, t := range l.tiles {
			data += t.length + 2*leaderBytes
		}
	}
	big := int64(len(w.header(0, false)))+data > mostClassic
	out := bufio.NewWriterSize(file, 1<<20)
	out.Write(w.header(int64(len(w.header(0, big))), big)) //nolint:errcheck // Flush reports it
	for _, l := range slices.Backward(w.levels) {
		for _, t := range l.tiles {
			framed := w.packed[:t.length+2*leaderBytes]
			if _, err := w.spool.ReadAt(framed[leaderBytes:][:t.length], t.offset); err != nil {
				return err
			}
			binary.LittleEndian.PutUint32(framed, uint32(t.length))
			copy(framed[leaderBytes+t.length:], framed[t.length:])
			if _, err := out.Write(framed); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// header is all that comes before the tiles, which start at the given offset.
func (w *writer) header(offset int64, big bool) []byte {
	directories := make([][]tag, len(w.levels))
	for depth, l := range slices.Backward(w.levels) {
		var offsets, lengths []int64
		for _, t := range l.tiles {
			offsets, lengths = append(offsets, offset+leaderBytes), append(lengths, t.length)
			offset += t.length + 2*leaderBytes
		}
		directories[depth] = w.tags(depth, offsets, lengths)
	}
	return encode(directories, fmt.Sprintf("GDAL_STRUCTURAL_METADATA_SIZE=%06d bytes\n%s", len(promises), promises), big)
}
