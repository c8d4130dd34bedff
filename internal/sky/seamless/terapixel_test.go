package seamless

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/ranks/rusage"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/toast"
)

func TestSmallSphereOfRealPlates(t *testing.T) { checkRealPlates(t, 6, 7) }

func TestTerapixelOfRealPlates(t *testing.T) {
	testkit.Long(t)
	checkRealPlates(t, 12, 1)
}

func cpuTime() (time.Duration, int64) { return rusage.OwnCPU(), rusage.PeakBytes() >> 20 }

// checkRealPlates solves a sphere with the layout of every nth red plate of the DSS. Each plate is off by a
// constant, so the answer is known. Far-apart plates share labels, so the constants that Solve fits
// explain little, and the multigrid solve has to find the rest.
func checkRealPlates(t *testing.T, level, nth int) {
	rng := rand.New(rand.NewPCG(3, 4))
	s := &survey{level: level, side: max(2<<level, 256)}
	var errors []float32
	for i, row := range testkit.Reference(t, "sky/dss-plate-centres.csv") {
		centre := toast.FromLonLat(row.Number("ra_deg"), row.Number("dec_deg"))
		if row["survey"] == "dss2r" && i%nth == 0 && !slices.Contains(s.centres, centre) {
			s.centres, errors = append(s.centres, centre), append(errors, 40*rng.Float32())
		}
	}
	for _, centre := range s.centres {
		var taken []uint32
		for other, label := range s.labels {
			if centre.Angle(s.centres[other]) < 0.35*math.Sqrt(float64(nth)) {
				taken = append(taken, label)
			}
		}
		label := uint32(0)
		for slices.Contains(taken, label) {
			label++
		}
		s.labels = append(s.labels, label)
	}
	s.jump = func(_ image.Point, from, to int) float32 { return errors[to] - errors[from] }
	p := s.stitch(t, 1)
	p.Mode = gradient.SlidingMedian

	before, _ := cpuTime()
	solution := open(t, solveOn(t, 1, p))
	after, peak := cpuTime()
	solving := after - before
	t.Logf("level %d: %d plates, %d seam edges, stored level %d, %+v", level, len(s.centres), solution.edges(), solution.StoredLevel, solution.Convergence[0])
	p.Sources = len(s.centres)
	t.Logf("solve: %v of CPU time, peak memory %d MiB; estimate %+v", after-before, peak, Estimate(p, 1<<(2*level+16)))

	// The poles, the folds, the worst seams, and anywhere.
	width, height := toast.Grid{Level: level}.StripSize()
	places := []image.Point{{0, 0}, {width / 2, 0}, {width / 4, 0}, {width / 4, height - 1}, {width - 1, height - 1}}
	for _, seam := range solution.Seams[:60] {
		places = append(places, seam.At, image.Pt(rng.IntN(width), rng.IntN(height)))
	}
	lo, hi, largest := float32(math.Inf(1)), float32(math.Inf(-1)), float32(0)
	for _, place := range places {
		chunk := image.Rect(0, 0, 256, 256).Add(place.Div(256).Mul(256))
		for i, v := range offsets(t, solution, 0, chunk) {
			plate := s.plateAt(chunk.Min.Add(image.Pt(i%256, i/256)))
			left := errors[plate] + solution.Constants[0][s.labels[plate]] + v
			lo, hi, largest = min(lo, left), max(hi, left), max(largest, v, -v)
		}
	}
	_, peak = cpuTime()
	t.Logf("%d blocks: the flat sky came out from %.3f to %.3f, with smooth offsets up to %.1f; peak memory %d MiB", len(places), lo, hi, largest, peak)
	if !((hi-lo)/2 <= 0.5) || math.Abs(float64(lo+hi)/2-20) > 2 || largest < 10 || peak > 1024 {
		t.Fail()
	}

	before, _ = cpuTime()
	const tiles = 4
	side := min(8192, 32<<level)
	for i := range tiles * side / 256 * side / 256 {
		offsets(t, solution, 0, image.Rect(0, 0, 256, 256).Add(image.Pt(i%(side/256)*256+i/(side*side>>16)*side, i/(side/256)%(side/256)*256)))
	}
	after, _ = cpuTime()
	t.Logf("summary: %.0f %d real plates, %d seam edges, stored level %d; error %.2f in %d finest blocks; %d MiB; refining takes %.2f ns a pixel",
		solving.Seconds(), len(s.centres), solution.edges(), solution.StoredLevel, (hi-lo)/2, len(places), peak, float64(after-before)/float64(tiles*side*side))
}
