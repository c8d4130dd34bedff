// Package mosaic makes a synthetic stitched image for the solver: a noisy
// star field in which each source has a level and a tilt of its own.
package mosaic

import (
	"bufio"
	"context"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/raster"
	"github.com/terasweep/terasweep/mpi"
)

// Mosaic gives each pixel to the nearest of its sources.
type Mosaic struct {
	width, height int
	seed          uint64
	sources       []source
}

// source's place and tilt are in units of the image's sides.
type source struct{ x, y, level, tiltX, tiltY float64 }

// New places 2 to 65,536 sources at random. The first two meet near the centre, which in a TOAST square is the north pole.
func New(width, height, sources int, seed uint64) Mosaic {
	m, rng := Mosaic{width, height, seed, make([]source, sources)}, rand.New(rand.NewPCG(seed, 0))
	for i := range m.sources {
		m.sources[i] = source{rng.Float64(), rng.Float64(), 60 + 80*rng.Float64(), 40 * rng.NormFloat64(), 40 * rng.NormFloat64()}
	}
	m.sources[0].x, m.sources[0].y, m.sources[1].x, m.sources[1].y = 0.49, 0.48, 0.51, 0.52
	return m
}

// Row fills row y of the image and of its labels.
func (m Mosaic) Row(y int, pixels []uint8, labels []uint16) {
	const noise, star, pixelsPerStar = 4, 150, 500
	rng, v := rand.New(rand.NewPCG(m.seed, uint64(y)+1)), (float64(y)+0.5)/float64(m.height)
	label, until := 0, 0.0
	for x := range m.width {
		u := (float64(x) + 0.5) / float64(m.width)
		if u >= until {
			label, until = m.nearest(u, v)
		}
		s := &m.sources[label]
		value := s.level + s.tiltX*(u-s.x) + s.tiltY*(v-s.y) + noise*rng.NormFloat64()
		if rng.IntN(pixelsPerStar) == 0 {
			value += star
		}
		pixels[x], labels[x] = uint8(min(max(int(value), 0), math.MaxUint8)), uint16(label)
	}
}

// nearest finds the source of a point, and the u up to which it stays the nearest along the row.
func (m Mosaic) nearest(u, v float64) (label int, until float64) {
	distance := func(s source) float64 { return (u-s.x)*(u-s.x) + (v-s.y)*(v-s.y) }
	for i, s := range m.sources {
		if distance(s) < distance(m.sources[label]) {
			label = i
		}
	}
	until, own := 1, m.sources[label]
	for _, s := range m.sources {
		if s.x > own.x {
			until = min(until, u+(distance(s)-distance(own))/(2*(s.x-own.x)))
		}
	}
	return label, until
}

// Write saves pixels.npy and labels.npy in dir.
func (m Mosaic) Write(ctx context.Context, dir string) error {
	return m.save(filepath.Join(dir, "pixels.npy"), raster.Uint8, func(pixelFile *bufio.Writer) error {
		return m.save(filepath.Join(dir, "labels.npy"), raster.Uint16, func(labelFile *bufio.Writer) (err error) {
			pixels, labels := make([]uint8, m.width), make([]uint16, m.width)
			for y := 0; y < m.height && err == nil; y++ {
				m.Row(y, pixels, labels)
				if _, err = pixelFile.Write(pixels); err == nil {
					_, err = labelFile.Write(mpi.Bytes(labels))
				}
				if ctx.Err() != nil {
					return ctx.Err()
				}
			}
			return err
		})
	})
}

func (m Mosaic) save(path string, kind raster.Kind, fill func(*bufio.Writer) error) error {
	header, err := raster.NPYHeader(raster.Shape{Width: m.width, Height: m.height, Channels: 1, Kind: kind}, 2)
	if err != nil {
		return err
	}
	return files.Write(path, func(f *os.File) error {
		w := bufio.NewWriterSize(f, 1<<20)
		_, _ = w.Write(header) // Flush reports a failure
		if err := fill(w); err != nil {
			return err
		}
		return w.Flush()
	})
}
