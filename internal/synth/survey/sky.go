package survey

import (
	"image"
	"math"

	"github.com/terasweep/terasweep/toast"
)

// A Sky is the true sky: what a plate with no vignetting, gain, glow, noise or
// saturation would show. It is safe for concurrent use.
//
// Stars hang in the TOAST quadtree: each cell holds a few, and each level holds
// fainter ones than the level above, so a window visits only the cells near it.
type Sky struct {
	random     stream
	galaxy     *galaxy
	pixelAngle float64
	faintest   int // the level of the faintest stars
}

const (
	starTiers    = 8   // levels that hold stars
	starsPerCell = 14  // in the Milky Way
	faintestPeak = 3.0 // grey levels
	tierRatio    = 4.5 // of the brightness of one level's stars to the next's
	faintestCell = 32  // pixels a side
	negligible   = 0.05
)

// starProfile is a core and its haloes: Gaussians, in pixels.
var starProfile = [...]struct{ sigma, peak float64 }{{0.9, 1}, {2.2, 0.012}, {6, 6e-4}, {16, 4e-5}}

// NewSky makes a sky with detail to suit plates of the given width in pixels.
func NewSky(seed uint64, plateWidth int) *Sky {
	s := &Sky{random: stream(seed).named("stars"), pixelAngle: plateAngle / float64(plateWidth)}
	s.faintest = max(1, int(math.Round(math.Log2(math.Sqrt(4*math.Pi)/(faintestCell*s.pixelAngle)))))
	s.galaxy = newGalaxy(stream(seed).named("galaxy"), min(16<<s.faintest, 4096))
	return s
}

// Render fills pixels with the rows of a window, in grey levels.
func (s *Sky) Render(solution *Solution, band Band, window image.Rectangle, pixels []float32) {
	s.galaxy.render(solution, band, window, pixels)
	c := canvas{sky: s, solution: solution, band: band, window: window, pixels: pixels}
	c.centre = solution.Direction(float64(window.Min.X+window.Max.X-1)/2, float64(window.Min.Y+window.Max.Y-1)/2)
	c.pixelAngle = plateAngle / float64(solution.Width)
	c.radius = 0.51 * math.Hypot(float64(window.Dx()), float64(window.Dy())) * c.pixelAngle
	for i, quarter := range (toast.Tile{}).Children() {
		c.visit(toast.Grid{}.Cell(quarter), 1, s.random.fork(uint64(i)))
	}
}

// A canvas is a window that stars are being drawn on.
type canvas struct {
	sky      *Sky
	solution *Solution
	band     Band
	window   image.Rectangle
	pixels   []float32

	centre             toast.Vec
	radius, pixelAngle float64 // radians
	across             []float32
}

// starReach bounds the radius of each tier's stars, in pixels.
var starReach = [starTiers]float64{5, 6, 8, 14, 18, 42, 52, 62}

func (c *canvas) visit(cell toast.Cell, level int, random stream) {
	tier := c.sky.faintest - level
	reach := c.radius + starReach[min(tier, starTiers-1)]*c.sky.pixelAngle
	falling, rising := cell.TopLeft.Sub(cell.BottomRight), cell.TopRight.Sub(cell.BottomLeft)
	if level > 1 && cell.Center().Sub(c.centre).Norm() > reach+0.6*max(falling.Norm(), rising.Norm()) {
		return
	}
	if tier > 0 {
		for i, child := range cell.Children() {
			c.visit(child, level+1, random.fork(uint64(i)))
		}
	}
	if tier >= starTiers {
		return
	}

	// Cells differ in area, which must not show.
	area := falling.Cross(rising).Norm() / 2 * float64(int(1)<<(2*level)) / (4 * math.Pi)
	dimmest := faintestPeak * math.Pow(tierRatio, float64(tier))
	for range int(starsPerCell*area + random.uniform()) {
		star := stream(random.next())
		u, v := star.uniform(), star.uniform()
		d := cell.TopLeft.Scale((1 - u) * (1 - v)).Add(cell.TopRight.Scale(u * (1 - v))).
			Add(cell.BottomLeft.Scale((1 - u) * v)).Add(cell.BottomRight.Scale(u * v)).Unit()
		sinB := d.Dot(galacticPole)
		if star.uniform() > 0.3+0.7/(1+16*sinB*sinB) || d.Sub(c.centre).Norm() > reach {
			continue
		}
		peak := dimmest / (1 - (1-1/tierRatio)*star.uniform())
		warmth := 0.16 * star.normal()
		if c.band == Blue {
			warmth = -warmth
		}
		x, y := c.solution.Pixel(d)
		c.draw(x, y, peak*math.Exp(warmth))
	}
}

func (c *canvas) draw(x, y, peak float64) {
	for _, part := range starProfile {
		height, sigma := peak*part.peak, part.sigma*c.sky.pixelAngle/c.pixelAngle
		if height < 4*negligible {
			return
		}
		radius := sigma * math.Sqrt(2*math.Log(height/negligible))
		box := image.Rect(int(math.Ceil(x-radius)), int(math.Ceil(y-radius)), int(math.Floor(x+radius))+1, int(math.Floor(y+radius))+1).Intersect(c.window)
		falloff := -0.5 / (sigma * sigma)
		c.across = c.across[:0]
		for column := box.Min.X; column < box.Max.X; column++ {
			dx := float64(column) - x
			c.across = append(c.across, float32(math.Exp(falloff*dx*dx)))
		}
		for row := box.Min.Y; row < box.Max.Y; row++ {
			dy := float64(row) - y
			weight := float32(height * math.Exp(falloff*dy*dy))
			out := c.pixels[(row-c.window.Min.Y)*c.window.Dx()+box.Min.X-c.window.Min.X:][:len(c.across)]
			for i, value := range c.across {
				out[i] += weight * value
			}
		}
	}
}
