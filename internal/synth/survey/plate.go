package survey

import (
	"image"
	"math"
)

// Faults are the sizes of what sets plates apart from the true sky.
type Faults struct {
	Vignetting float64 // the share of the light that the corners lose
	Gain       float64 // gains are uniform within this share of 1
	Noise      float64 // the typical standard deviation, in grey levels
}

// A Vignetting is the flat field of one telescope in one band.
type Vignetting struct {
	axisX, axisY       float32
	quadratic, quartic float32
}

// NewVignetting draws a flat field whose corners lose about the given share of the light.
func NewVignetting(seed uint64, telescope string, band Band, loss float64) Vignetting {
	random := stream(seed).named("vignetting " + telescope + band.String())
	share := random.between(0.2, 0.6)
	return Vignetting{
		axisX: float32(random.between(0.485, 0.515)), axisY: float32(random.between(0.485, 0.515)),
		quadratic: float32(2 * loss * share), quartic: float32(4 * loss * (1 - share)),
	}
}

// At is the light that reaches a point, where the plate runs from 0 to 1 each way.
func (v Vignetting) At(x, y float32) float32 {
	r2 := (x-v.axisX)*(x-v.axisX) + (y-v.axisY)*(y-v.axisY)
	return 1 - r2*(v.quadratic+r2*v.quartic)
}

// A Plate is one exposure. Its figures are in grey levels.
type Plate struct {
	Name, Telescope string
	Band            Band
	Solution        Solution
	Vignetting      Vignetting

	Gain, Noise, Saturation float64
	Glow                    float64 // the night's own light, at the centre

	glowX, glowY float64 // its change across the plate
	grain        stream
}

// NewPlate draws the exposure of one band of a field.
func NewPlate(seed uint64, field Field, band Band, width int, faults Faults) *Plate {
	pointing := field.Plates[band]
	random := stream(seed).named("plate " + pointing.Name)
	return &Plate{
		Name: pointing.Name, Telescope: field.Telescope, Band: band,
		Solution:   NewSolution(pointing.Centre, width, 0.3*random.normal()),
		Vignetting: NewVignetting(seed, field.Telescope, band, faults.Vignetting),
		Gain:       1 + faults.Gain*random.between(-1, 1),
		Noise:      faults.Noise * random.between(0.8, 1.2),
		Saturation: random.between(270, 310),
		Glow:       random.between(-3, 9),
		glowX:      0.5 * random.normal(),
		glowY:      0.5 * random.normal(),
		grain:      stream(random.next()),
	}
}

// Expose fills pixels with the rows of a window, in whole counts.
func (p *Plate) Expose(sky *Sky, window image.Rectangle, pixels []float32) {
	sky.Render(&p.Solution, p.Band, window, pixels)
	gain, saturation := float32(CountsPerGrey*p.Gain), float32(math.Round(CountsPerGrey*p.Saturation))
	perColumn, glowX := 1/float32(p.Solution.Width), float32(p.glowX)
	for y := window.Min.Y; y < window.Max.Y; y++ {
		row := pixels[(y-window.Min.Y)*window.Dx():][:window.Dx()]
		v := (float32(y) + 0.5) / float32(p.Solution.Height)
		glow, column := float32(p.Glow+p.glowY*(float64(v)-0.5)-p.glowX/2), float32(window.Min.X)+0.5
		for x, light := range row {
			u := column * perColumn
			column++
			row[x] = gain * p.Vignetting.At(u, v) * (light + glow + glowX*u)
		}
		p.grain.fork(uint64(y)).addNoise(row, window.Min.X, float32(CountsPerGrey*p.Noise))
		for x, value := range row {
			if value > saturation {
				value = saturation
			} else if value < 0 {
				value = 0
			}
			row[x] = float32(int32(value + 0.5))
		}
	}
}
