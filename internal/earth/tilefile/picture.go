package tilefile

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/page"
)

// Thumbnail picks size by size evenly spread cells of a square layer.
func Thumbnail(layer []float64, size int) []float32 {
	full := int(math.Round(math.Sqrt(float64(len(layer)))))
	picked := make([]int, size)
	for i := range picked {
		picked[i] = (2*i + 1) * full / (2 * size)
	}
	values := make([]float32, 0, size*size)
	for _, row := range picked {
		for _, col := range picked {
			values = append(values, float32(layer[row*full+col]))
		}
	}
	return values
}

// Picture colours values from dark blue at low to yellow at high, which are about their
// 2nd and 98th percentiles, and returns a PNG. No data is transparent.
func Picture(values []float32, width int) (encoded []byte, low, high float64) {
	low, high = stretch(values)
	picture := image.NewPaletted(image.Rect(0, 0, width, len(values)/width), page.Ramp())
	perUnit := 254 / max(high-low, math.SmallestNonzeroFloat32)
	for i, v := range values {
		if shade := (float64(v) - low) * perUnit; shade > 0 {
			picture.Pix[i] = 1 + uint8(min(shade, 254))
		} else if shade <= 0 {
			picture.Pix[i] = 1
		}
	}
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture) // a buffer cannot fail
	return out.Bytes(), low, high
}

func stretch(values []float32) (low, high float64) {
	const enough = 2000
	var sample []float32
	for _, stride := range []int{len(values)/enough | 1, 1} {
		for i := 0; i < len(values); i += stride {
			if v := values[i]; v-v == 0 {
				sample = append(sample, v)
			}
		}
		if len(sample) > enough/20 {
			break
		}
	}
	if len(sample) == 0 {
		return 0, 0
	}
	slices.Sort(sample)
	return float64(sample[len(sample)/50]), float64(sample[len(sample)-1-len(sample)/50])
}

// A Scale says what the colours of a quick look mean.
type Scale struct {
	Variable, Units string
	Low, High       float64
	Blank           bool // the picture has no data
}

func writeQuickLook(path string, v Variable, cells []float32, width int) (Scale, error) {
	encoded, low, high := Picture(cells, width)
	blank := !slices.ContainsFunc(cells, func(cell float32) bool { return !math.IsNaN(float64(cell)) })
	return Scale{v.Name, v.Attributes.Text("units"), low, high, blank}, files.WriteBytes(path, encoded)
}
