package preview

import (
	"cmp"
	"slices"

	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/tiles"
)

// RankSeams sorts a sky's seams by what the eye sees of them: the step in grey levels, times the length. A stretch
// makes a step plain on dark sky, and hides it in a bright nebula.
func (s *Sheet) RankSeams(sky *manifest.Sky) error {
	const samples, reach = 1 << 16, 8
	stretch, err := tiles.NewStretch(sky.Stretch, sky.Range...)
	if err != nil {
		return err
	}
	low, unit := sky.Range[0], (sky.Range[1]-sky.Range[0])/samples
	values, greys := make([]float32, samples), make([]uint8, samples)
	for i := range values {
		values[i] = float32(low + unit*float64(i))
	}
	stretch.Apply(greys, values)

	visibility := func(seam manifest.Seam) float64 {
		grey := s.greyAt(seam.Spot, sky.Channels)
		dark, light := max(grey-reach, 0), min(grey+reach, 255)
		from, _ := slices.BinarySearch(greys, uint8(dark))
		to, _ := slices.BinarySearch(greys, uint8(light))
		step := seam.Before * float64(light-dark) / (unit * float64(max(to-from, 1)))
		return min(step, float64(2*(255-grey)+1)) * float64(seam.Length) // white has no contrast
	}
	slices.SortStableFunc(sky.Seams, func(a, b manifest.Seam) int { return cmp.Compare(visibility(b), visibility(a)) })
	return nil
}

// greyAt is the median grey level of the finished sky around a spot, which stars do not sway. It is mid-grey off the sheet.
func (s *Sheet) greyAt(spot *manifest.Spot, channels int) int {
	const reach, midGrey = 3, 128
	if spot == nil {
		return midGrey
	}
	var greys []uint8
	for y := max(int(spot[1])-reach, 0); y <= min(int(spot[1])+reach, s.size.Y-1); y++ {
		for x := max(int(spot[0])-reach, 0); x <= min(int(spot[0])+reach, s.size.X-1); x++ {
			if pixel := s.finished[(y*s.size.X+x)*(channels+1):]; pixel[channels] > 0 {
				greys = append(greys, pixel[:channels]...)
			}
		}
	}
	if len(greys) == 0 {
		return midGrey
	}
	slices.Sort(greys)
	return int(greys[len(greys)/2])
}
