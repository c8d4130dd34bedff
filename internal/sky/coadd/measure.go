package coadd

import (
	"context"
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/jobs"
)

// A measurement is what a frame's own pixels show, in its stored units.
type measurement struct {
	// Noise is that of a pixel whose weight map, if it has one, is typical. It may be 0.
	Noise float64
	// Sparse says that it counts so few photons that many pixels have none.
	Sparse     bool
	MapKind    frames.MapKind
	TypicalMap float32
	// MapExponent is that of a frames.WeightMap.
	MapExponent int
	// StarArea is the median of the stars' noise-equivalent areas, in pixels; 0 if it has too few.
	StarArea float64
	Stars    []star
}

// typicalMap is the value as the file holds it.
func (m measurement) typicalMap() float64 { return math.Ldexp(float64(m.TypicalMap), m.MapExponent) }

func (s *Stack) measure(ctx context.Context, run *jobs.Run, pool *frames.Pool) ([]measurement, error) {
	measured := make([]measurement, len(s.Frames))
	stacked := len(s.Frames) > 1
	keepStars := stacked && slices.ContainsFunc(s.Frames, func(f Frame) bool { return !f.Calibrated })
	summary, err := run.Sweep(ctx, jobs.Phase{
		Name: "measure", Key: jobs.Key(version, stacked, keepStars), FailFast: true, MergeEverywhere: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, f := range s.Frames {
				input := pool.Inputs[f.Input]
				q.Add(jobs.Task{Name: f.Name, Key: jobs.Key(input.Key, f.Index), Inputs: jobs.Files(input.Files...)})
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			f := &s.Frames[w.Index]
			if err := pool.Locate([]int{f.Input}, w); err != nil {
				return nil, err
			}
			m, release, err := f.open(pool)
			if err != nil {
				return nil, err
			}
			defer release()
			found, err := measureNoise(m)
			if err == nil && stacked {
				found.Stars, err = findStars(m, found.Noise)
			}
			found.StarArea = starArea(found.Stars)
			if !keepStars {
				found.Stars = nil
			}
			return ranks.Encode(found), err
		},
		Merge: func(r jobs.Result) (err error) {
			measured[r.Index], err = ranks.Decode[measurement](r.Data)
			return err
		},
	})
	s.Measured = summary.Key
	return measured, err
}

// measureNoise samples second differences along rows, which a smooth sky does not change:
//
//	noise = rms(v[x-lag] - 2 v[x] + v[x+lag]) / √6
//
// The lag spans the correlation of images that were resampled before.
func measureNoise(m *frames.Image) (measurement, error) {
	const rows, fromRow = 48, 400
	width, height := m.Size()
	lag := min(3, (width-1)/2)
	row, mapRow := make([]float32, width*m.Channels()), make([]float32, width)
	var bends, levels, mapValues []float32
	zeros, negative := 0, false
	for y := height / rows / 2; y < height; y += 1 + height/rows {
		window := image.Rect(0, y, width, y+1)
		err := m.ReadRect(window, row)
		if err == nil && m.Weights.Raster != nil {
			err = readMap(m.Weights, window, mapRow)
		}
		if err != nil {
			return measurement{}, err
		}
		for x := lag; x+lag < width; x += 1 + width/fromRow {
			if bend := row[x-lag] - float32(2*row[x]) + row[x+lag]; !planes.IsNaN(bend) {
				bends, mapValues = append(bends, max(bend, -bend)), append(mapValues, mapRow[x])
				levels = append(levels, row[x-lag]+row[x]+row[x+lag])
				negative = negative || row[x] < 0
				if row[x] == 0 {
					zeros++
				}
			}
		}
	}
	found := measurement{Sparse: !negative && zeros > len(bends)/100}
	if usable := slices.DeleteFunc(slices.Clone(mapValues), func(v float32) bool { return !(v > 0) }); len(usable) > 0 {
		found.MapKind, found.TypicalMap = m.Weights.Kind, planes.Nth(usable, len(usable)/2)
		found.MapExponent = m.Weights.Exponent
		for i := range bends {
			if !(mapValues[i] >= 0) {
				bends[i] = planes.NaN
			}
			bends[i] *= float32(math.Sqrt(float64(relativeWeight(mapValues[i]/found.TypicalMap, found.MapKind))))
		}
	}
	// Sources and nebulae add noise of their own, which all frames share. The sum of the three pixels
	// tells where they are, and is independent of the bend.
	if len(levels) > 0 && !found.Sparse {
		brightest := planes.Nth(slices.Clone(levels), len(levels)/2)
		for i, level := range levels {
			if level > brightest {
				bends[i] = planes.NaN
			}
		}
	}
	found.Noise = robustRMS(slices.DeleteFunc(bends, planes.IsNaN)) / math.Sqrt(6)
	return found, nil
}

// robustRMS leaves out the sizes beyond 3.5 sigma, by the median, and allows for a normal tail. Where most
// are 0, as among few photons, it takes all.
func robustRMS(sizes []float32) float64 {
	if len(sizes) == 0 {
		return 0
	}
	const sigmas, tailShare = 3.5, 0.0061
	limit := planes.Nth(sizes, len(sizes)/2) * (sigmas / 0.6745)
	var sum, count float64
	for _, size := range sizes {
		if size <= limit || limit == 0 {
			sum += float64(float64(size) * float64(size))
			count++
		}
	}
	return math.Sqrt(sum / count / (1 - tailShare))
}

// median sorts the values, and is 0 if there are none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
