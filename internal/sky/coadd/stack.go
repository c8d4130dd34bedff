package coadd

import (
	"context"
	"slices"

	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
)

// version changes with the values that the same inputs give.
const version = 1

// A Stack is frames that are ready to be combined. It is the same on every rank.
type Stack struct {
	reproject.Coadd
	Frames []Frame
	// Sigma is the noise of a pixel of weight 1.
	Sigma float64
	// ByStars counts the frames whose stars changed their factors, and Untied those with neither stars
	// in common with a calibrated frame nor a scale of their own.
	ByStars, Untied int
	// Measured changes with the inputs' files.
	Measured string
}

// Unmatched is a stack of frames as they are, with equal weights.
func Unmatched(all []Frame, combine reproject.Combine) *Stack {
	s := &Stack{Coadd: reproject.Coadd{Combine: combine}, Frames: slices.Clone(all), Sigma: 1}
	for i := range s.Frames {
		s.Frames[i].Weight, s.Frames[i].Noise = 1, unclipped
	}
	return s
}

// Match scales and weighs the frames and, if backgrounds is set, gives them a common one. It is collective.
func (s *Stack) Match(ctx context.Context, run *jobs.Run, pool *frames.Pool, backgrounds bool) error {
	measured, err := s.measure(ctx, run, pool)
	if err != nil {
		return err
	}
	s.matchScales(measured)
	s.weigh(measured)
	s.SeeingSpread = s.compareSeeing(measured)
	if !backgrounds || len(s.Frames) == 1 {
		return nil
	}
	return s.matchBackgrounds(ctx, run, pool)
}

// Key changes with how the frames are combined.
func (s *Stack) Key() string { return jobs.Key(version, string(s.Combine), s.SeeingSpread, s.Sigma) }

// FrameKeys changes with the values and weights of any frame.
func (s *Stack) FrameKeys() string {
	keys := []string{s.Measured}
	for i := range s.Frames {
		keys = append(keys, s.Frames[i].Name, s.Frames[i].Key())
	}
	return jobs.Key(keys)
}

// Sources are the frames, for output pixels of the given side in radians.
func (s *Stack) Sources(pool *frames.Pool, pixelAngle float64) []reproject.Source {
	sources := make([]reproject.Source, len(s.Frames))
	for i := range s.Frames {
		sources[i] = s.Frames[i].Source(pool, pixelAngle)
	}
	return sources
}

// Mosaic combines the frames into pixels of the given side in radians.
func (s *Stack) Mosaic(pool *frames.Pool, pixelAngle float64, threads int) *reproject.Mosaic {
	return reproject.NewCoadd(s.Sources(pool, pixelAngle), pixelAngle, s.prepare(pool, threads), s.Coadd)
}

// Seamed gives each pixel of the given side to one frame, and is bilinear. It takes no account of weights.
func (s *Stack) Seamed(pool *frames.Pool, pixelAngle float64, threads int) *reproject.Mosaic {
	sources := make([]reproject.Source, len(s.Frames))
	for i := range s.Frames {
		sources[i] = s.Frames[i].seamedSource(pool, pixelAngle)
	}
	// The cache holds the blocks along a tile's path.
	return reproject.NewMosaic(sources, pixelAngle, (4+4*threads)*s.Channels()<<20)
}

// prepare lets the pool keep a deep stack open, and returns the memory for its pixels.
func (s *Stack) prepare(pool *frames.Pool, threads int) (cacheBytes int) {
	const openFiles = 512
	pool.KeepOpen(openFiles)
	return s.CacheBytes(threads)
}

// CacheBytes is enough for a few blocks of each frame, up to a limit.
func (s *Stack) CacheBytes(threads int) int {
	const eachFrame, most = 1 << 20, 256 << 20
	return min((8<<20+len(s.Frames)*eachFrame/2)*threads*s.Channels(), most)
}

// Channels is 3 if any frame has colour, and otherwise 1.
func (s *Stack) Channels() int {
	channels := 1
	for i := range s.Frames {
		channels = max(channels, s.Frames[i].Channels)
	}
	return channels
}

// Inputs lists those behind any frame.
func (s *Stack) Inputs() []int { return s.InputsOf(s.Every()) }

// Every lists the frames' indexes.
func (s *Stack) Every() []int {
	all := make([]int, len(s.Frames))
	for i := range all {
		all[i] = i
	}
	return all
}

// InputsOf lists the inputs behind some frames, which are in rising order, each once.
func (s *Stack) InputsOf(sources []int) []int {
	inputs := make([]int, len(sources))
	for i, source := range sources {
		inputs[i] = s.Frames[source].Input
	}
	return slices.Compact(inputs)
}

// Task reads some frames. Its key changes with their values.
func (s *Stack) Task(name string, pool *frames.Pool, sources []int) jobs.Task {
	inputs := s.InputsOf(sources)
	task := jobs.Task{Name: name, Cost: 1, Inputs: pool.TaskInputs(inputs)}
	var keys []string
	for _, input := range inputs {
		keys = append(keys, pool.Inputs[input].Key)
	}
	for _, source := range sources {
		keys = append(keys, jobs.Key(s.Frames[source].Index), s.Frames[source].Key())
	}
	task.Key = jobs.Key(sources, keys)
	return task
}

// A Row tells what was done to a frame, in the units of a result.
type Row struct {
	Name   string    `json:"-"`
	Scale  float64   `json:"scale,omitempty"`  // what its stored values were multiplied by
	Offset []float64 `json:"offset,omitempty"` // the mean of what was then added, by channel
	Weight float64   `json:"weight,omitempty"` // the inverse variance of a typical pixel
}

// Rows describes the frames of a result whose values were multiplied by a last factor.
func (s *Stack) Rows(factor float64) []Row {
	rows := make([]Row, len(s.Frames))
	for i := range s.Frames {
		f := &s.Frames[i]
		rows[i] = Row{f.Name, float64(f.Factor) * factor, f.Offset(), float64(f.Weight) / (s.Sigma * factor) / (s.Sigma * factor)}
		for channel := range rows[i].Offset {
			rows[i].Offset[channel] *= factor
		}
	}
	return rows
}
