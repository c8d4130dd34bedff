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
	for y := part.Min.Y; y < part.Max.Y; y++ {
		from := t.pixels[(y-area.Min.Y)*t.width+part.Min.X-area.Min.X:][:part.Dx()]
		to := pixels[(y-window.Min.Y)*window.Dx()+part.Min.X-window.Min.X:][:len(from)]
		planes.FromUint16(to, from, t.base)
	}
}

func (t *tile) read(d *decoder, path string) error {
	stream, err := readUpTo(d.stream, path, maxTileBytes)
	if err != nil {
		return err
	}
	d.stream = stream
	pixels, width, height, err := d.decode(stream)
	if err != nil {
		return corrupt(err)
	}
	*t = tile{width: width, height: height, base: math.MinInt16, pixels: resized(t.pixels, len(pixels))}
	if t.pack(pixels) {
		return nil
	}
	t.base = 0
	if t.pack(pixels) {
		return nil
	}
	// Lossy coding can overshoot either range a little; garbage does so by far.
	low, high := pixels[0], pixels[0]
	for _, v := range pixels {
		low, high = min(low, v), max(high, v)
	}
	const overshoot = 1 << 12
	if low < math.MinInt16-overshoot || high > math.MaxUint16+overshoot {
		return corrupt(errors.New("its pixels do not fit in 16 bits"))
	}
	t.base = low
	for i, v := range pixels {
		t.pixels[i] = uint16(min(v, low+math.MaxUint16))
	}
	return nil
}

// pack stores pixels and reports whether they all fitted.
func (t *tile) pack(pixels []int32) bool {
	packed, base := t.pixels[:len(pixels)], t.base
	i, all := packVector(packed, pixels, base)
	for ; i < len(pixels); i++ {
		packed[i] = uint16(pixels[i])
		all |= pixels[i] - base
	}
	return all>>16 == 0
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
