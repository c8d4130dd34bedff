package sinusoidal

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/planes"
)

func unit(lat, lon float64) [3]float64 {
	return [3]float64{math.Cos(lat*radian) * math.Cos(lon*radian), math.Cos(lat*radian) * math.Sin(lon*radian), math.Sin(lat * radian)}
}

func chord(a, b [3]float64) float64 {
	return EarthRadius * math.Sqrt((a[0]-b[0])*(a[0]-b[0])+(a[1]-b[1])*(a[1]-b[1])+(a[2]-b[2])*(a[2]-b[2]))
}

// offset is the position reached by going some metres along a heading and then to its right.
func offset(lat, lon, heading, ahead, right float64) (float64, float64) {
	up, north, east := unit(lat, lon), unit(lat+90, lon), unit(0, lon+90)
	sin, cos := math.Sincos(heading)
	n, e := (ahead*cos-right*sin)/EarthRadius, (ahead*sin+right*cos)/EarthRadius
	x, y, z := up[0]+n*north[0]+e*east[0], up[1]+n*north[1]+e*east[1], up[2]+n*north[2]+e*east[2]
	return math.Atan2(z, math.Hypot(x, y)) / radian, math.Atan2(y, x) / radian
}

func resample(source Source, g Grid, method Method, value func(pixel int) float64) []float64 {
	tile := slices.Repeat([]float64{math.NaN()}, g.Size*g.Size)
	for s := range Strips(source, g) {
		s.Sample(method, func(pixels []int32, out []float64) {
			for i, p := range pixels {
				if out[i] = math.NaN(); p >= 0 {
					out[i] = value(int(p))
				}
			}
		}, tile[s.Start:][:len(s.Pixel)])
	}
	return tile
}

func TestNearestAgreesWithBruteForce(t *testing.T) {
	defer func(was bool) { planes.AVX2 = was }(planes.AVX2)
	vectors := planes.AVX2
	rapid.Check(t, func(t *rapid.T) {
		lat := rapid.OneOf(rapid.Float64Range(-90, 90), rapid.SampledFrom([]float64{90, -89.9, 70})).Draw(t, "lat")
		lon := rapid.OneOf(rapid.Float64Range(-180, 180), rapid.Just(179.99)).Draw(t, "lon")
		step := rapid.SampledFrom([]float64{1000, 10_000, 40_000}).Draw(t, "step")
		size := rapid.SampledFrom([]int{1, 7, 60, 240}).Draw(t, "size")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		heading := random.Float64() * 7
		const rows, cols = 23, 19
		var truth [rows * cols][3]float64
		swath := NewSwath(Geolocation{Rows: rows, Cols: cols, Read: func(row int, lats, lons []float64) {
			for col := range cols {
				lats[col], lons[col] = offset(lat, lon, heading, step*(float64(row-rows/2)+random.Float64()), step*(float64(col-cols/2)+random.Float64()))
				if truth[row*cols+col] = unit(lats[col], lons[col]); random.IntN(10) == 0 {
					lats[col], truth[row*cols+col] = -999, [3]float64{}
				}
			}
		}})
		swath.Radius = step * rapid.SampledFrom([]float64{0.3, 1, 5}).Draw(t, "radius")
		g, centreRow, centreCol := Locate(lat, lon, size)
		planes.AVX2 = false
		portable := resample(swath, g, Nearest, func(p int) float64 { return float64(p) })
		planes.AVX2 = vectors
		got := resample(swath, g, Nearest, func(p int) float64 { return float64(p) })
		if !slices.EqualFunc(got, portable, func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
			t.Fatal("the vector and portable searches differ")
		}
		listed, spread := slices.Contains(swath.Tiles(), g.Tile), 20*step/g.CellWidth()
		for range 200 {
			row := min(max(centreRow+int(random.NormFloat64()*spread), 0), size-1)
			col := min(max(centreCol+int(random.NormFloat64()*spread), 0), size-1)
			cellLat := g.Y(row) / EarthRadius
			cellLon := g.X(col) / (EarthRadius * math.Cos(cellLat))
			cell, best := unit(cellLat/radian, cellLon/radian), math.Inf(1)
			for _, p := range truth {
				if math.Abs(cellLon) <= math.Pi {
					best = min(best, chord(cell, p))
				}
			}
			if pixel := got[row*size+col]; math.IsNaN(pixel) {
				if best < swath.Radius-2 {
					t.Fatalf("cell %d, %d is empty, with a pixel at %.0f m", row, col, best)
				}
			} else if d := chord(cell, truth[int(pixel)]); math.Abs(d-best) > 2 || d > swath.Radius+2 || !listed {
				t.Fatalf("cell %d, %d took a pixel at %.0f m, the nearest is at %.0f m; tile listed: %v", row, col, d, best, listed)
			}
		}
	})
}

func TestTiles(t *testing.T) {
	if n := len(TilesInBox(-180, -90, 180, 90)); n != 460 { // NASA's count of the tiles that are not all fill
		t.Errorf("%d tiles on the globe", n)
	}
	for _, name := range []string{"h36v00", "h1", "h01v02x", "", "h-1v3"} {
		if _, err := ParseTile(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		lat, lon := rapid.Float64Range(-89.9, 89.9).Draw(t, "lat"), rapid.Float64Range(-180, 180).Draw(t, "lon")
		g, row, col := Locate(lat, lon, 1200)
		x, y := EarthRadius*lon*radian*math.Cos(lat*radian), EarthRadius*lat*radian
		if max(math.Abs(g.X(col)-x), math.Abs(g.Y(row)-y)) > g.CellWidth()/2+0.01 {
			t.Fatalf("%v, cell %d, %d does not hold the point", g, row, col)
		}
		west, south, east, north := g.Bounds()
		if lon < west-1e-3 || lon > east+1e-3 || lat < south-1e-6 || lat > north+1e-6 {
			t.Fatalf("the bounds of %v do not hold the point", g.Tile)
		}
		if !slices.Contains(TilesInBox(math.Remainder(lon-1, 360), lat-0.1, math.Remainder(lon+1, 360), lat+0.1), g.Tile) {
			t.Fatalf("a box around the point misses %v", g.Tile)
		}
		if parsed, err := ParseTile(g.String()); err != nil || parsed != g.Tile {
			t.Fatal(parsed, err)
		}
	})
}

func TestCoarseningARaster(t *testing.T) {
	source := &Raster{Cols: 3, Rows: 3, Left: 0, Top: TileWidth, Right: TileWidth, Bottom: 0}
	values := []float64{1, 2, 9, 2, 2, 9, math.NaN(), 7, 7}
	at := func(p int) float64 { return values[p] }
	// A cell of 2 by 2 covers a whole corner pixel, two halves and a quarter of the middle.
	for method, want := range map[Method][]float64{
		Mean:    {(4*1 + 5*2) / 9.0, (6*9 + 3*2) / 9.0, (3*2 + 2*7) / 5.0, (2 + 2*9 + 6*7) / 9.0},
		Mode:    {2, 9, 2, 7},
		Nearest: {1, 9, math.NaN(), 7},
	} {
		got := resample(source, Grid{Tile{18, 8}, 2}, method, at)
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 || math.IsNaN(a) && math.IsNaN(b) }) {
			t.Errorf("%s: got %v, want %v", method, got, want)
		}
	}
}

func TestSmoothFieldsSurvive(t *testing.T) {
	field := func(lat, lon float64) float64 { p := unit(lat, lon); return p[0] + 2*p[1] - p[2] }
	var lats, lons []float64
	for i := range 360 {
		lats, lons = append(lats, 89.7-float64(i)*179.4/359), append(lons, math.Mod(float64(i)+200, 360))
	}
	global, err := NewLatLon(lats, lons)
	if err != nil {
		t.Fatal(err)
	}
	swath := NewSwath(Geolocation{Rows: 360, Cols: 360, Read: func(row int, lat, lon []float64) {
		for col := range lat {
			lat[col], lon[col] = lats[row], lons[col]
		}
	}})
	swath.Radius = 100_000
	for _, c := range []struct {
		source    Source
		method    Method
		tolerance float64
	}{{global, Bilinear, 1e-4}, {global, Nearest, 0.03}, {global, Mean, 0.03}, {swath, Mean, 0.03}} {
		for _, tile := range []Tile{{17, 0}, {35, 8}, {2, 9}, {18, 4}} {
			g := Grid{tile, 12}
			for cell, got := range resample(c.source, g, c.method, func(p int) float64 { return field(lats[p/360], lons[p%360]) }) {
				r, col := g.Row(cell/12), cell%12
				onGlobe := col >= r.From && col < r.To
				if want := field(r.Lat, r.Lon(col)); onGlobe == math.IsNaN(got) || math.Abs(got-want) > c.tolerance {
					t.Fatalf("%s in %v, cell %d: got %g, want %g", c.method, tile, cell, got, want)
				}
			}
		}
	}
}
