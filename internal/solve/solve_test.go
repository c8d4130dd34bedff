package solve

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func checkTopologies(t *testing.T, side int) {
	for _, topology := range topologies {
		s := newScene(topology, side, side, 40, 1)
		o, want := s.save(t), s.want()
		for _, level := range []int{AutoLevel, 0, 5} {
			o.StoredLevel = level
			got, log := solved(t, o)
			e := largestError(got, want)
			t.Logf("%s, --stored-level %d: error %.3f", topology, level, e)
			if !(e <= 0.5) || strings.Contains(log, "stored level: 0") != (level == 0) {
				t.Errorf("it said:\n%s", log)
			}
		}
	}
}

func TestErrorOnEachTopology(t *testing.T) { checkTopologies(t, 640) }

func TestErrorOnEachTopologyAtFullSize(t *testing.T) {
	testkit.Long(t)
	checkTopologies(t, 4096)
}

func TestFineToleranceHolds(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 3))
	sizes := [][2]int{{1, 1}, {997, 1}, {1, 211}, {20000, 1}, {3, 2000}, {4000, 7}, {101, 103}, {2, 2}, {146, 146}, {729, 405}}
	for range 8 {
		sizes = append(sizes, [2]int{1 + rng.IntN(150), 1 + rng.IntN(150)})
	}
	for i, size := range sizes {
		topology := topologies[i%2]
		if size[0] == size[1] && size[0]%2 == 0 {
			topology = "toast"
		}
		for _, kind := range []string{"seams", "screened", "sharpened", "field"} {
			if size[0]*size[1] > 1e5 && kind != "seams" {
				continue
			}
			s := newScene(topology, size[0], size[1], 7, uint64(i))
			switch kind {
			case "screened":
				s.screen = math.Pow(10, 1-9*rng.Float64())
			case "sharpened":
				s.scale, s.screen = 1.7, 0.01*float64(i%2)
			case "field":
				for range s.pixels {
					s.gx, s.gy = append(s.gx, 20*rng.NormFloat64()), append(s.gy, 20*rng.NormFloat64())
				}
			}
			o := s.save(t)
			o.Tolerance = 0.05
			if got, log := solved(t, o); !(largestError(got, s.want()) <= 0.05) || strings.Contains(log, "finer than") {
				t.Errorf("%v %s %s: error %g; it said:\n%s", size, topology, kind, largestError(got, s.want()), log)
			}
		}
	}
}

// Sources that differ by constants have an exact answer, whatever stars lie on the seam or gaps between them.
func TestMedianKeepsStarsAndPiecesKeepMeans(t *testing.T) {
	const width, height, channels = 700, 500, 2
	var pixels, want []float64
	var labels []uint16
	for i := range width * height {
		x, y := i%width, i/width
		label, star := x/100, 0.0
		if x%100 == 99 && y%50 == 0 {
			star = 5000
		}
		if x > 400 {
			label -= 2 // so that labels 2 and 3 lie in both pieces
		}
		for c := range channels {
			gain := float64(1 - 3*c)
			level, mean := 10*gain*float64(x/100), 15*gain
			switch {
			case x >= 400 && x < 500:
				level, mean = math.NaN(), math.NaN()
			case x >= 500:
				mean = 55 * gain
			}
			pixels, want = append(pixels, level+star), append(want, mean+star)
		}
		labels = append(labels, uint16(label))
	}
	dir := t.TempDir()
	o := defaults(saveNPY(t, dir, "pixels", pixels, height, width, channels))
	o.Labels = saveNPY(t, dir, "labels", labels, height, width)
	if got, _ := solved(t, o); !(largestError(got, want) < 0.01) {
		t.Errorf("error %g", largestError(got, want))
	}
}

func TestNoDataLabelKeepsTheMeanOfTheRest(t *testing.T) {
	for _, level := range []int{0, 2} {
		s := newScene("toast", 300, 300, 9, 4)
		o := s.save(t)
		o.NoDataLabel, o.StoredLevel = new(int64(1)), level
		got, _ := solved(t, o)
		shift := 0.0
		for i, v := range got {
			if math.IsNaN(float64(v)) != (s.labels[i] == 1) {
				t.Fatalf("pixel %d of label %d is %g", i, s.labels[i], v)
			} else if s.labels[i] != 1 {
				shift += (float64(v) - float64(s.pixels[i])) / float64(len(got))
			}
		}
		if math.Abs(shift) > 1e-3 {
			t.Errorf("stored level %d: the mean moved by %g", level, shift)
		}
	}
}

func BenchmarkRun(b *testing.B) {
	for _, level := range []int{AutoLevel, 0} {
		b.Run(fmt.Sprint(level), func(b *testing.B) {
			o := newScene("plane", 2048, 2048, 40, 1).save(b)
			o.StoredLevel = level
			for b.Loop() {
				solved(b, o)
			}
		})
	}
}
