package survey

import (
	"image"
	"math"
	"sync"

	"github.com/terasweep/terasweep/toast"
)

// darkSky is the brightness far from the Milky Way, in grey levels.
const darkSky = 16

// The galactic axes in ICRS.
var (
	galacticCentre = toast.Vec{X: -0.0548755604, Y: -0.8734370902, Z: -0.4838350155}
	galacticEast   = toast.Vec{X: 0.4941094279, Y: -0.4448296300, Z: 0.7469822445}
	galacticPole   = toast.Vec{X: -0.8676661490, Y: -0.1980763734, Z: 0.4559837762}
)

// A galaxy is the sky's diffuse light, as a Mercator map in galactic
// coordinates that fades to darkSky at its top and bottom. The map is conformal,
// so clouds keep their shape; its rows are painted when first used.
type galaxy struct {
	width, height int // width is a power of two
	rows          []galaxyRow

	warpX, warpY, starClouds, dust, gas clouds
	nebulae                             []nebula
}

type galaxyRow struct {
	painted sync.Once
	light   [2][]float32
}

// A nebula is an elliptical glow; angles are galactic, in degrees.
type nebula struct {
	l, b, major, minor, tilt float64
	light                    [2]float64
	ragged                   float64
}

const galaxyEdge = 62 // degrees of latitude

func newGalaxy(random stream, width int) *galaxy {
	g := &galaxy{width: width, height: int(float64(width) * math.Atanh(math.Sin(galaxyEdge*degree)) / math.Pi)}
	g.rows = make([]galaxyRow, g.height)
	octaves := func(period, finest int, persistence float32) clouds {
		count := int(math.Log2(float64(min(finest, width/4)/period))) + 1
		return clouds{uint32(random.next()), period, count, persistence}
	}
	g.warpX, g.warpY = octaves(16, 64, 0.5), octaves(16, 64, 0.5)
	g.starClouds, g.dust, g.gas = octaves(16, 256, 0.6), octaves(16, 1024, 0.66), octaves(64, 1024, 0.62)

	g.nebulae = []nebula{
		{280.5, -32.9, 2.6, 1.7, 20, [2]float64{95, 125}, 0.4},   // the Large Magellanic Cloud
		{302.8, -44.3, 1.5, 0.8, -40, [2]float64{70, 100}, 0.3},  // the Small one
		{121.2, -21.6, 1.1, 0.3, 52, [2]float64{210, 170}, 0.05}, // Andromeda
		{208, -18, 3.6, 2.4, 30, [2]float64{70, 14}, 0.9},        // Orion
		{166.6, -23.5, 1, 0.8, 0, [2]float64{25, 110}, 0.7},      // the Pleiades
		{353, 17, 2.2, 1.6, 60, [2]float64{30, 70}, 0.8},         // Rho Ophiuchi
	}
	for i := range 70 {
		size, light := 0.4*math.Exp(1.9*random.uniform()), random.between(50, 130)
		n := nebula{random.between(0, 360), 3.5 * random.normal(), size, size * random.between(0.6, 1), random.between(0, 180), [2]float64{light, 0.12 * light}, 0.8}
		if i%4 == 0 {
			n.light = [2]float64{0.2 * light, light}
		}
		g.nebulae = append(g.nebulae, n)
	}
	return g
}

// position is where a direction falls on the map.
func (g *galaxy) position(d toast.Vec) (x, y float64) {
	scale := float64(g.width) / (2 * math.Pi)
	sinB := min(max(d.Dot(galacticPole), -0.99), 0.99)
	return scale * (math.Atan2(d.Dot(galacticEast), d.Dot(galacticCentre)) + math.Pi), scale*math.Atanh(sinB) + float64(g.height)/2
}

func (g *galaxy) paint(row int) {
	light := [2][]float32{make([]float32, g.width), make([]float32, g.width)}
	y := (float64(row) - float64(g.height)/2) / float64(g.width)
	b := math.Asin(math.Tanh(2*math.Pi*y)) / degree
	fade := min(max((galaxyEdge-1-math.Abs(b))/30, 0), 1)
	fade *= fade * (3 - 2*fade)
	var near []nebula
	for _, n := range g.nebulae {
		if math.Abs(b-n.b) < nebulaReach*n.major {
			near = append(near, n)
		}
	}
	for column := range g.width {
		x := float64(column) / float64(g.width)
		for band, value := range g.lightAt(360*x-180, b, float32(x), float32(y), near) {
			// Emulsions compress highlights.
			light[band][column] = float32(darkSky + fade*value/(1+value/230))
		}
	}
	g.rows[row].light = light
}

// lightAt is the red and blue light at galactic longitude l and latitude b,
// which are x and y on a map of unit width.
func (g *galaxy) lightAt(l, b float64, x, y float32, nebulae []nebula) [2]float64 {
	warpX, warpY := g.warpX.at(x, y), g.warpY.at(x, y)
	x, y = x+0.0022*warpX, y+0.0016*warpY
	inner := 1 / (1 + l*l*(1-l*l/(2*180*180))/(55*55)) // level at l = 180, where the map wraps
	thickness := 5.5 + 3*inner
	disc := (34 + 120*inner) / (1 + b*b/(thickness*thickness)) * math.Exp(0.3*float64(g.starClouds.at(x, y)))
	bulge := 1 / (1 + l*l/(17*17) + b*b/(12*12))
	bulge *= 330 * bulge

	lane := (b - 1.1*float64(warpY)) / (2.4 + 1.6*inner)
	depth := (0.04 + (0.5+0.65*inner)/(1+lane*lane)) * math.Exp(1.25*float64(g.dust.at(x, y)))
	clear := math.Exp(-depth)
	light := [2]float64{
		(0.80*disc + 1.0*bulge) * (0.10 + 0.90*clear),
		(1.08*disc + 0.5*bulge) * (0.07 + 0.93*clear*(0.5+0.5*clear)),
	}

	gas := math.NaN()
	for _, n := range nebulae {
		if glow := n.glow(l, b); glow > 0 {
			if math.IsNaN(gas) {
				gas = float64(g.gas.at(x, y))
			}
			glow *= math.Exp(n.ragged*gas) * (0.35 + 0.65*clear)
			light[Red] += glow * n.light[Red]
			light[Blue] += glow * n.light[Blue]
		}
	}
	return light
}

// nebulaReach is where a nebula ends, in units of its axes.
const nebulaReach = 3

func (n nebula) glow(l, b float64) float64 {
	along := l - n.l
	if along < -180 {
		along += 360
	}
	if math.Abs(along) > 2*nebulaReach*n.major {
		return 0
	}
	along *= math.Cos(n.b * degree)
	sin, cos := math.Sincos(n.tilt * degree)
	u, v := (cos*along+sin*(b-n.b))/n.major, (cos*(b-n.b)-sin*along)/n.minor
	edge := max(1-(u*u+v*v)/(nebulaReach*nebulaReach), 0)
	return edge * edge / (1 + 2*(u*u+v*v))
}

// render fills pixels with a window of a plate. Map positions are exact on a
// lattice that is fixed to the plate, and interpolated between.
func (g *galaxy) render(s *Solution, band Band, window image.Rectangle, pixels []float32) {
	const step = 16
	wrap, top := g.width-1, float32(g.height-2)
	for y0 := window.Min.Y / step * step; y0 < window.Max.Y; y0 += step {
		var u, v [4]float64 // the left two corners, then the right two
		advance := func(x int) {
			u[0], u[1], v[0], v[1] = u[2], u[3], v[2], v[3]
			u[2], v[2] = g.position(s.Direction(float64(x), float64(y0)))
			u[3], v[3] = g.position(s.Direction(float64(x), float64(y0+step)))
		}
		advance(window.Min.X / step * step)
		for x0 := window.Min.X / step * step; x0 < window.Max.X; x0 += step {
			advance(x0 + step)
			var us, vs [4]float32
			for i := range us {
				us[i] = float32(float64(g.width) + u[0] + math.Remainder(u[i]-u[0], float64(g.width)))
				vs[i] = min(max(float32(v[i]), 0), top)
			}
			// One row more on each side allows for rounding.
			for row := max(int(min(vs[0], vs[1], vs[2], vs[3]))-1, 0); row <= min(int(max(vs[0], vs[1], vs[2], vs[3]))+2, g.height-1); row++ {
				g.rows[row].painted.Do(func() { g.paint(row) })
			}
			cell := image.Rect(x0, y0, x0+step, y0+step).Intersect(window)
			for y := cell.Min.Y; y < cell.Max.Y; y++ {
				t := float32(y-y0) / step
				leftU, leftV := lerp(us[0], us[1], t), lerp(vs[0], vs[1], t)
				stepU, stepV := (lerp(us[2], us[3], t)-leftU)/step, (lerp(vs[2], vs[3], t)-leftV)/step
				out := pixels[(y-window.Min.Y)*window.Dx()+cell.Min.X-window.Min.X:][:cell.Dx()]
				along := float32(cell.Min.X - x0)
				for i := range out {
					mapX, mapY := leftU+stepU*along, leftV+stepV*along
					along++
					column, row := int(mapX), int(mapY)
					below, above := g.rows[row].light[band&1], g.rows[row+1].light[band&1]
					fraction, left, right := mapX-float32(column), column&wrap, (column+1)&wrap
					out[i] = lerp(lerp(below[left], below[right], fraction), lerp(above[left], above[right], fraction), mapY-float32(row))
				}
			}
		}
	}
}
