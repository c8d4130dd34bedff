package dss

import (
	"errors"
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
	"golang.org/x/sys/unix"
)

// A tile holds the low 16 bits of pixels that are at least base, which serves
// signed and unsigned scans.
type tile struct {
	width, height int
	base          int32
	pixels        []uint16
}

// copyTo fills the part of a window that the tile's area covers.
func (t *tile) copyTo(pixels []float32, window, area image.Rectangle) {
	part := area.Intersect(window)
	if part.Empty() {
		return
	}
	from, to := part.Min.Sub(area.Min), part.Min.Sub(window.Min)
	rows := planes.Rect{Width: part.Dx(), Rows: part.Dy(), DstStride: window.Dx(), SrcStride: t.width}
	rows.FromUint16(pixels[to.Y*window.Dx()+to.X:], t.pixels[from.Y*t.width+from.X:], t.base)
}

func (t *tile) read(d *decoder, path string) error {
	stream, err := readUpTo(d.stream, path, maxTileBytes)
	if err != nil {
		return err
	}
	d.stream = stream
	h, err := parseStreamHeader(stream)
	if err != nil {
		return corrupt(err)
	}
	*t = tile{width: h.width, height: h.height, pixels: resized(t.pixels, h.width*h.height)}
	low, high, err := t.fill(d, h, math.MaxInt32)
	// Lossy coding can overshoot a signed or an unsigned range a little; garbage does so by far.
	const overshoot = 1 << 12
	if err == nil && (low < math.MinInt16-overshoot || high > math.MaxUint16+overshoot) {
		err = errors.New("its pixels do not fit in 16 bits")
	}
	if err == nil && high-low > math.MaxUint16 {
		_, _, err = t.fill(d, h, low+math.MaxUint16)
	}
	if t.base = low; err != nil {
		return corrupt(err)
	}
	return nil
}

// An extent is the least and the greatest of some values, kept for each vector lane.
type extent struct{ low, high [8]int32 }

// fill decodes the pixels, cut off at a ceiling, and returns their extremes.
func (t *tile) fill(d *decoder, h streamHeader, ceiling int32) (low, high int32, err error) {
	var e extent
	planes.Fill(e.low[:], math.MaxInt32)
	planes.Fill(e.high[:], math.MinInt32)
	err = d.decode(h, d.stream, func(y int, row []int32) {
		packed := t.pixels[y*t.width:][:len(row)]
		for i := packVector(packed, row, ceiling, &e); i < len(row); i++ {
			v := min(row[i], ceiling)
			packed[i], e.low[0], e.high[0] = uint16(v), min(e.low[0], v), max(e.high[0], v)
		}
	})
	return slices.Min(e.low[:]), slices.Max(e.high[:]), err
}

// readUpTo reuses buffer. A survey has millions of small files, and an os.File would double the system calls for each.
func readUpTo(buffer []byte, path string, limit int) ([]byte, error) {
	file, err := uninterrupted(func() (int, error) { return unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return nil, err
	}
	defer unix.Close(file)
	for buffer = buffer[:0]; len(buffer) < limit; {
		buffer = slices.Grow(buffer, min(limit, 1<<16))
		n, err := uninterrupted(func() (int, error) { return unix.Read(file, buffer[len(buffer):min(cap(buffer), limit)]) })
		if err != nil || n == 0 {
			return buffer, err
		}
		buffer = buffer[:len(buffer)+n]
	}
	return buffer, nil
}

// uninterrupted repeats a call that a signal has cut short, as one may on a network filesystem.
func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); !errors.Is(err, unix.EINTR) {
			return n, err
		}
	}
}
