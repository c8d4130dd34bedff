package tilefile

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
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
	picture := image.NewPaletted(image.Rect(0, 0, width, len(values)/width), palette())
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

// palette is transparent, and then a ramp through five colours of viridis.
func palette() color.Palette {
	anchors := [][3]float64{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}
	colours := color.Palette{color.NRGBA{}}
	for i := range 255 {
		at := float64(i) / 254.001 * float64(len(anchors)-1)
		a, b, t := anchors[int(at)], anchors[int(at)+1], at-math.Floor(at)
		mix := func(k int) uint8 { return uint8(a[k] + t*(b[k]-a[k]) + 0.5) }
		colours = append(colours, color.NRGBA{mix(0), mix(1), mix(2), 255})
	}
	return colours
}

func (t *Tile) writeQuickLook(path string) error {
	size := min(t.Grid.Size, 400)
	encoded, _, _ := Picture(Thumbnail(t.Variables[0].Layers[0], size), size)
	return files.WriteBytes(path, encoded)
}
