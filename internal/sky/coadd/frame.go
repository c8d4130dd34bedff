// Package coadd brings overlapping frames to one scale and one background, and weighs them, so that
// package reproject can combine them on any grid.
//
// [Match] has three phases. Measure reads each frame, for its noise and its stars. Compare finds how the
// frames differ in coarse cells of the TOAST sphere. Match solves, in lockstep, for the common background.
package coadd

import (
	"fmt"
	"image"
	"math"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
)

// A Frame is an image, and what is done to its pixels as they are read:
//
//	value = stored * Factor + Background
type Frame struct {
	Name         string
	Input, Index int // in the pool, and among that input's images
	Footprint    reproject.Footprint
	Channels     int
	Fallback     bool
	// Solid and Tiled are those of a reproject.Source, and MeanGreen says that its image has RedAndBlue.
	Solid     image.Rectangle
	Tiled     bool
	MeanGreen bool
	Factor    float32
	// Calibrated says that its header gave the factor. If not, its stars may change it.
	Calibrated bool
	// AreasVary says that it holds fluxes in pixels whose size changes across it.
	AreasVary bool

	// Background is by channel, or nil.
	Background []Surface
	// Weight, Noise and StarArea are those of a reproject.Source.
	Weight, Noise float32
	StarArea      float64
	// TypicalMap is the value of its weight map that has Weight; 0 if it has no map.
	TypicalMap float32
}

// Key changes with the values and weights that the frame gives.
func (f *Frame) Key() string {
	values := []any{f.Factor, f.AreasVary, f.Weight, f.Noise, f.StarArea, f.TypicalMap}
	for _, s := range f.Background {
		values = append(values, s.digest())
	}
	return jobs.Key(values...)
}

// Offset is the mean of what is added to each channel.
func (f *Frame) Offset() []float64 {
	offsets := make([]float64, max(f.Channels, len(f.Background)))
	for channel, s := range f.Background {
		offsets[channel] = s.Mean
	}
	return offsets
}

// Source widens the footprint by a few output pixels, so that a tile's candidates serve for those around it.
func (f *Frame) Source(pool *frames.Pool, pixelAngle float64) reproject.Source {
	s := reproject.Source{Footprint: f.Footprint, Channels: f.Channels, Solid: f.Solid, Tiled: f.Tiled, Fallback: f.Fallback,
		Weight: f.Weight, Noise: f.Noise, StarArea: f.StarArea}
	if f.TypicalMap > 0 {
		s.Weighted = true
		s.Channels++
	}
	margin := 5 * pixelAngle
	s.Bound.Chord += margin
	s.Pieces = slices.Clone(s.Pieces)
	for i := range s.Pieces {
		s.Pieces[i].Chord += margin
	}
	s.Open = func() (reproject.Image, func(), error) {
		m, release, err := f.open(pool)
		return reproject.Image{Raster: corrected{m, f}, Projection: m.Projection}, release, err
	}
	return s
}

// seamedSource is Source for a mosaic that is no co-add.
func (f *Frame) seamedSource(pool *frames.Pool, pixelAngle float64) reproject.Source {
	s := f.Source(pool, pixelAngle)
	if !f.MeanGreen || f.Factor != 1 || f.AreasVary {
		return s
	}
	s.Channels = 2
	s.Open = func() (reproject.Image, func(), error) {
		m, release, err := f.open(pool)
		return reproject.Image{Raster: m.RedAndBlue, Projection: m.Projection}, release, err
	}
	return s
}

func (f *Frame) open(pool *frames.Pool) (m *frames.Image, release func(), err error) {
	file, release, err := pool.Acquire(f.Input)
	if err != nil {
		return &frames.Image{}, nil, err
	}
	if f.Index < len(file.Images) {
		m = &file.Images[f.Index]
		width, height := m.Size()
		if width == f.Footprint.Width && height == f.Footprint.Height && m.Channels() == f.Channels && (f.TypicalMap == 0 || m.Weights.Raster != nil) {
			return m, release, nil
		}
	}
	release()
	return &frames.Image{}, nil, fmt.Errorf("%s: changed while it was in use; run the same command again", f.Name)
}

// corrected is a frame on the common scale and background, with its relative weights, if any, as a last channel.
type corrected struct {
	*frames.Image
	frame *Frame
}

func (c corrected) Channels() int {
	if c.frame.TypicalMap > 0 {
		return c.frame.Channels + 1
	}
	return c.frame.Channels
}

func (c corrected) ReadRect(window image.Rectangle, pixels []float32) error {
	f, n := c.frame, window.Dx()*window.Dy()
	values := pixels[:n*f.Channels]
	if err := c.Image.ReadRect(window, values); err != nil {
		return err
	}
	factor := f.Factor
	if factor != 1 && (f.Background == nil || f.AreasVary) {
		planes.Scale(values, factor)
		factor = 1
	}
	if f.AreasVary {
		areas := photometry.RelativeAreas(c.Projection, window, f.Footprint.PixelAngle*f.Footprint.PixelAngle)
		for i := range values {
			values[i] /= areas[i%n]
		}
	}
	for channel := 0; channel < f.Channels && f.Background != nil; channel++ {
		f.Background[channel].addTo(values[channel*n:][:n], window, factor)
	}
	if f.TypicalMap == 0 {
		return nil
	}
	weights := pixels[len(values):][:n]
	if err := readMap(c.Weights, window, weights); err != nil {
		return err
	}
	for i, stored := range weights {
		weights[i] = relativeWeight(stored/f.TypicalMap, c.Weights.Kind)
		if planes.IsNaN(weights[i]) || planes.IsNaN(values[i]) {
			for at := i; at < len(values)+n; at += n {
				pixels[at] = planes.NaN
			}
		}
	}
	return nil
}

var mapBuffers = sync.Pool{New: func() any { return new([]float32) }}

// readMap reads the first plane of a weight map.
func readMap(m frames.WeightMap, window image.Rectangle, plane []float32) error {
	if m.Channels() == 1 {
		return m.ReadRect(window, plane)
	}
	buffer := mapBuffers.Get().(*[]float32)
	defer mapBuffers.Put(buffer)
	*buffer = slices.Grow((*buffer)[:0], m.Channels()*len(plane))[:m.Channels()*len(plane)]
	err := m.ReadRect(window, *buffer)
	copy(plane, *buffer)
	return err
}

// relativeWeight takes a map's value over its typical one. It is NaN for a pixel of no use. An error of 0,
// as where no photon was counted, says nothing. A pixel with no error at all yields to any other.
func relativeWeight(ratio float32, kind frames.MapKind) float32 {
	const largest, unknown = 1e12, 1e-6
	weight := ratio
	switch uncertainty := kind == frames.Errors || kind == frames.Variances; {
	case uncertainty && ratio == 0:
		return 1
	case uncertainty && !(ratio > 0):
		return unknown
	case !(ratio > 0):
		return planes.NaN
	case kind == frames.Errors:
		weight = 1 / float32(ratio*ratio)
	case kind == frames.Variances:
		weight = 1 / ratio
	}
	if weight < 1/largest {
		return planes.NaN
	}
	return min(weight, largest)
}

// statedNoise is the standard deviation that a map's value stands for.
func statedNoise(value float64, kind frames.MapKind) float64 {
	switch kind {
	case frames.Errors:
		return value
	case frames.Variances:
		return math.Sqrt(value)
	}
	return 1 / math.Sqrt(value)
}
