// Package geotiff reads GeoTIFF through libtiff, and writes it in the Cloud-Optimized layout (OGC 21-026).
package geotiff

import (
	"bufio"
	"bytes"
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
	// Read puts a rectangle of a band in an array of that Kind, whose rows are stride apart.
	Read func(band, col, row, cols, rows int, out array.Array, stride int) error
}

// A level is the image or one of its overviews, each half the size of the last.
type level struct {
	width, height, across, down int
	tiles                       []extent // by band, row and column
	values                      array.Array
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

	empty  array.Array // its values
	packed []byte
}

// Write encodes the image with deflate. Memory holds one tile of each level.
func Write(file *os.File, m Image) error { return write(file, m, math.MaxUint32) }

// write makes a BigTIFF of a file that would have more than mostClassic bytes.
func write(file *os.File, m Image, mostClassic int64) error {
	w := &writer{Image: m, side: min(512, (max(m.Width, m.Height)+15)/16*16)}
	for width, height := m.Width, m.Height; ; width, height = (width+1)/2, (height+1)/2 {
		l := level{width: width, height: height, across: (width + w.side - 1) / w.side, down: (height + w.side - 1) / w.side}
		l.tiles, l.values = make([]extent, m.Bands*l.across*l.down), array.New(m.Kind, w.side*w.side)
		w.levels = append(w.levels, l)
		if l.across*l.down == 1 {
			break
		}
	}
	w.empty = array.Array{Kind: m.Kind, Bytes: bytes.Repeat(array.From(m.Kind, math.NaN()).Bytes, w.side*w.side)}
	w.packed = make([]byte, 2*len(w.empty.Bytes))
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
	cols, rows := min(w.side, l.width-col*w.side), min(w.side, l.height-row*w.side)
	if min(cols, rows) < w.side {
		copy(l.values.Bytes, w.empty.Bytes)
	}
	if depth == 0 {
		if err := w.Read(band, col*w.side, row*w.side, cols, rows, l.values, w.side); err != nil {
			return err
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
		if corner := (y*w.side + x) * w.side / 2; w.Kind == array.Float32 {
			halve(array.Values[float32](finer.values), array.Values[float32](l.values)[corner:], w.side, w.Classes)
		} else {
			halve(array.Values[float64](finer.values), array.Values[float64](l.values)[corner:], w.side, w.Classes)
		}
	}
	return w.store(l.values, &l.tiles[(band*l.down+row)*l.across+col])
}

// halve gives each square of four pixels the mean of those with data, or for classes the first.
func halve[T float32 | float64](fine, coarse []T, side int, classes bool) {
	for row := range side / 2 {
		upper, lower, out := fine[2*row*side:][:side], fine[(2*row+1)*side:][:side], coarse[row*side:][:side/2]
		for col := range out {
			a, b, c, d := upper[2*col], upper[2*col+1], lower[2*col], lower[2*col+1]
			switch mean := T((float64(a) + float64(b) + float64(c) + float64(d)) / 4); {
			case mean == mean && !classes:
				out[col] = mean
			case a != a && b != b && c != c && d != d || a == a && classes:
				out[col] = a
			default:
				out[col] = joinValid([4]T{a, b, c, d}, classes)
			}
		}
	}
}

func joinValid[T float32 | float64](four [4]T, classes bool) T {
	sum, valid := 0.0, 0.0
	for _, v := range four {
		if v == v && (valid == 0 || !classes) {
			sum += float64(v)
			valid++
		}
	}
	return T(sum / valid)
}

func (w *writer) store(values array.Array, at *extent) error {
	blank := bytes.Equal(values.Bytes, w.empty.Bytes)
	if blank && w.blank.length > 0 {
		*at = w.blank
		return nil
	}
	packed := libdeflate.Zlib(w.packed, values.Bytes)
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
