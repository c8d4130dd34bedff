package solve

import (
	"bytes"
	"image"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/kshedden/gonpy"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/synth/mosaic"
	"github.com/terasweep/terasweep/internal/testkit/exact"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// scene is a synthetic mosaic, and the options that its exact solution depends on.
type scene struct {
	topology      string
	width, height int
	pixels        []uint8
	labels        []uint16
	gx, gy        []float64
	scale, screen float64
}

func newScene(topology string, width, height, sources int, seed uint64) *scene {
	s := &scene{topology: topology, width: width, height: height, scale: 1, pixels: make([]uint8, width*height), labels: make([]uint16, width*height)}
	m := mosaic.New(width, height, sources, seed)
	for y := range height {
		m.Row(y, s.pixels[y*width:], s.labels[y*width:])
	}
	return s
}

// want is the exact result for --seams zero, from the equations as the manual gives them.
func (s *scene) want() []float64 {
	w, h := s.width, s.height
	b := make([]float64, w*h)
	for p := range b {
		at := image.Pt(p%w, p/w)
		for _, step := range []image.Point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			to, folded := at.Add(step), false
			switch inside := to.In(image.Rect(0, 0, w, h)); {
			case inside:
			case s.topology == "toast" && step.X != 0:
				to, folded = image.Pt(at.X, h-1-at.Y), true
			case s.topology == "toast":
				to, folded = image.Pt(w-1-at.X, at.Y), true
			case s.topology == "cylinder" && step.X != 0:
				to.X = (to.X + w) % w
			default:
				continue
			}
			q := to.Y*w + to.X
			own := float64(s.pixels[q]) - float64(s.pixels[p])
			target := own
			if g := map[bool][]float64{true: s.gx, false: s.gy}[step.X != 0]; g != nil && !folded {
				if target = g[p]; step.X+step.Y < 0 {
					target = -g[q]
				}
			}
			if s.labels[p] != s.labels[q] {
				target = 0
			}
			b[p] += own - s.scale*target
		}
	}
	u := exact.Solve(s.topology, w, h, s.screen, b)
	for i := range u {
		u[i] += float64(s.pixels[i])
	}
	return u
}

// save writes the scene's files, and returns options that solve it.
func (s *scene) save(t testing.TB) Options {
	dir := t.TempDir()
	o := defaults(saveNPY(t, dir, "pixels", s.pixels, s.height, s.width))
	o.Labels = saveNPY(t, dir, "labels", s.labels, s.height, s.width)
	o.Topology, o.Seams, o.GradientScale, o.Screen = s.topology, gradient.Zero, s.scale, s.screen
	if s.gx != nil {
		o.GX, o.GY = saveNPY(t, dir, "gx", s.gx, s.height, s.width), saveNPY(t, dir, "gy", s.gy, s.height, s.width)
	}
	return o
}

func defaults(pixels string) Options {
	return Options{
		Pixels: pixels, Output: filepath.Join(filepath.Dir(pixels), "out.npy"), Topology: "plane", Seams: gradient.SlidingMedian,
		Tolerance: 0.5, GradientScale: 1, StoredLevel: AutoLevel, MemoryMiB: 384, Job: jobs.Options{Threads: 1},
	}
}

func saveNPY(t testing.TB, dir, name string, values any, shape ...int) string {
	t.Helper()
	path := filepath.Join(dir, name+".npy")
	w, err := gonpy.NewFileWriter(path)
	if err != nil {
		t.Fatal(err)
	}
	w.Shape = shape
	switch v := values.(type) {
	case []uint8:
		err = w.WriteUint8(v)
	case []uint16:
		err = w.WriteUint16(v)
	case []float64:
		err = w.WriteFloat64(v)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func loadNPY(t testing.TB, path string) []float32 {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := gonpy.NewReader(bytes.NewReader(data))
	if err != nil || r.Dtype != "f4" {
		t.Fatal(err, r)
	}
	count := 1
	for _, n := range r.Shape {
		count *= n
	}
	return mpi.Values[float32](data[len(data)-4*count:])
}

// logOf runs o in this process.
func logOf(t testing.TB, o Options) string {
	t.Helper()
	var log bytes.Buffer
	o.Job.Progress = &log
	if err := Run(t.Context(), mpi.Solo(), o); err != nil {
		t.Fatal(err)
	}
	return log.String()
}

func solved(t testing.TB, o Options) (result []float32, log string) {
	t.Helper()
	log = logOf(t, o)
	return loadNPY(t, o.Output), log
}

// largestError is NaN unless both have NaN in the same places.
func largestError(got []float32, want []float64) (largest float64) {
	for i := range want {
		if !math.IsNaN(want[i]) || !math.IsNaN(float64(got[i])) {
			largest = max(largest, math.Abs(float64(got[i])-want[i]))
		}
	}
	return largest
}
