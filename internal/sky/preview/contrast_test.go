package preview

import (
	"bytes"
	"image"
	"slices"
	"testing"

	"github.com/terasweep/terasweep/internal/sky/manifest"
)

func TestSeamsAreRankedByWhatTheEyeSees(t *testing.T) {
	// One row of grey and alpha: dark sky on the left, and a bright nebula on the right.
	sheet := Sheet{size: image.Pt(20, 1), finished: slices.Concat(bytes.Repeat([]byte{30, 255}, 10), bytes.Repeat([]byte{230, 255}, 10))}
	dark, bright := &manifest.Spot{2, 0}, &manifest.Spot{17, 0}
	corner := manifest.Seam{Before: 300, Length: 3, Spot: dark}
	inNebula := manifest.Seam{Before: 8, Length: 1000, Spot: bright}
	onSky := manifest.Seam{Before: 4, Length: 1000, Spot: dark}
	sky := manifest.Sky{Channels: 1, Stretch: "asinh", Range: []float64{0, 1000}, Seams: []manifest.Seam{corner, inNebula, onSky}}
	if err := sheet.RankSeams(&sky); err != nil || !slices.Equal(sky.Seams, []manifest.Seam{onSky, inNebula, corner}) {
		t.Errorf("the order is %+v: %v", sky.Seams, err)
	}
}
