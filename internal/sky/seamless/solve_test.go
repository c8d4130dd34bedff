package seamless

import (
	"bytes"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/testkit/exact"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/toast"
)

func solveOn(t testing.TB, ranks int, p Problem) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "solution")
	var wg sync.WaitGroup
	for _, world := range mpi.InProcess(ranks) {
		wg.Go(func() {
			if _, err := Solve(t.Context(), world, p, path); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	return path
}

func open(t testing.TB, path string) *Solution {
	t.Helper()
	s, err := Open(path, files.OpenRandom)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func offsets(t testing.TB, s *Solution, channel int, area image.Rectangle) []float32 {
	t.Helper()
	values := make([]float32, area.Dx()*area.Dy())
	if err := s.Offset(channel, area, values); err != nil {
		t.Fatal(err)
	}
	return values
}

// randomSurvey has seams near both poles, and jumps that no constants explain.
func randomSurvey(level, plates int) *survey {
	rng := rand.New(rand.NewPCG(1, 2))
	s := &survey{level: level, side: 256, centres: []toast.Vec{
		toast.FromLonLat(10, 80), toast.FromLonLat(190, 80), toast.FromLonLat(70, -80), toast.FromLonLat(250, -80),
	}}
	for len(s.centres) < plates {
		s.centres = append(s.centres, toast.FromLonLat(360*rng.Float64(), 120*rng.Float64()-60))
	}
	for i := range plates {
		s.labels = append(s.labels, uint32(i))
	}
	s.jump = func(p image.Point, from, to int) float32 {
		level := func(plate int) float64 { return float64(plate*37%60) + 20*math.Sin(float64(p.X*(plate%3)+p.Y)/200) }
		return float32(level(to) - level(from))
	}
	return s
}

func TestSkyMatchesExactSolve(t *testing.T) {
	const n = 1024
	s := randomSurvey(2, 20)
	p := s.stitch(t, 2)
	p.Mode = gradient.Zero
	raw, err := readTiles(nil, p.Tiles, &solver{header: header{shape: shape{p.Level, p.Channels, p.Sources}}, problem: p}, tileFile.appendEdges)
	if err != nil {
		t.Fatal(err)
	}
	b := make([]float64, n*n)
	for _, e := range raw {
		q := toast.Grid{Level: 2}.Fold(image.Pt(int(e.X), int(e.Y)).Add(e.Dir.Step()))
		b[exact.ToSquare(n, int(e.X), int(e.Y))] += float64(e.Jump[1])
		b[exact.ToSquare(n, q.X, q.Y)] -= float64(e.Jump[1])
	}
	want := exact.Solve("toast", n, n, 0, b)
	for _, p.StoredLevel = range []int{AutoLevel, 0, 7} {
		solution := open(t, solveOn(t, 2, p))
		lo, hi := math.Inf(1), math.Inf(-1)
		for i, v := range offsets(t, solution, 1, image.Rect(0, 0, 2*n, n/2)) {
			x, y := i%(2*n), i/(2*n)
			e := float64(v+solution.Constants[1][s.plateAt(image.Pt(x, y))]) - want[exact.ToSquare(n, x, y)]
			lo, hi = min(lo, e), max(hi, e)
		}
		// The survey's coverage is too rough here for an exact mean, so a constant is left out.
		if worst := solution.Seams[0]; !((hi-lo)/2 <= 0.25) || worst.Before < 50 || worst.After > 2 {
			t.Errorf("stored level %d: error from %g to %g; worst seam %+v", solution.StoredLevel, lo, hi, worst)
		}
	}
}

func TestSameBytesEverywhere(t *testing.T) {
	p := randomSurvey(4, 6).stitch(t, 1)
	want, _ := os.ReadFile(solveOn(t, 1, p))
	defer func(was bool) { planes.AVX2 = was }(planes.AVX2)
	for _, ranks := range []int{2, 3, 7, 64} {
		p.Threads, planes.AVX2 = ranks%3+1, planes.AVX2 && ranks < 64
		if got, _ := os.ReadFile(solveOn(t, ranks, p)); len(want) == 0 || !bytes.Equal(got, want) {
			t.Errorf("%d ranks differ", ranks)
		}
	}
}

// field is two sources that meet along the top fold, in two tiles that lie far apart in the strip.
func field(t testing.TB, level int) Problem {
	width, _ := toast.Grid{Level: level}.StripSize()
	p := Problem{Level: level, Channels: 1, Sources: 2, StoredLevel: AutoLevel, Threads: 1, Key: "field", Open: files.OpenRandom}
	var edges []gradient.Edge
	for x := range int32(256) {
		edges = append(edges, gradient.Edge{X: x, From: 0, To: 1, Dir: gradient.Up, Jump: [3]float32{10 + float32(x)/64 + 900*float32(x%40/39)}})
	}
	for label, x := range []int{0, width/2 - 256} {
		tile := Tile{image.Rect(x, 0, x+256, 256), filepath.Join(t.TempDir(), "tile")}
		if err := WriteTile(tile.Path, 1, edges, []Coverage{{X: int32(x), Label: uint32(label), Pixels: 256 * 256}}); err != nil {
			t.Fatal(err)
		}
		p.Tiles, edges = append(p.Tiles, tile), nil
	}
	return p
}

// checkField wants the sloping step gone, to what a median of half the seam can do, and the mean kept.
func checkField(t *testing.T, p Problem, s *Solution) {
	t.Helper()
	left, right := offsets(t, s, 0, p.Tiles[0].Area), offsets(t, s, 0, p.Tiles[1].Area)
	for x := range 256 {
		if step := 10 + float32(x)/64 + s.Constants[0][1] + right[255-x] - s.Constants[0][0] - left[x]; max(step, -step) > 2 {
			t.Fatalf("a step of %g is left at x = %d", step, x)
		}
	}
	whole := image.Rect(0, 0, 256, 256)
	if shift := mean(left, 256, whole) + mean(right, 256, whole) + float64(s.Constants[0][0]+s.Constants[0][1]); math.Abs(shift) > 0.02 {
		t.Errorf("the mean moved by %g", shift/2)
	}
}

func TestSmallFieldAtTheDeepestLevel(t *testing.T) {
	p := field(t, toast.MaxLevel)
	checkField(t, p, open(t, solveOn(t, 3, p)))
}

func TestModeNoneChangesNothing(t *testing.T) {
	p := field(t, 5)
	p.Mode = gradient.None
	s := open(t, solveOn(t, 1, p))
	if s.Smooth || s.Constants[0][1] != 0 || offsets(t, s, 0, p.Tiles[0].Area)[5] != 0 || s.Seams[0].After != s.Seams[0].Before {
		t.Errorf("%+v", s.Summary)
	}
}

func fixture(name string) string { return filepath.Join(testkit.Root(), "testdata", "formats", name) }

func TestVersion1Opens(t *testing.T) {
	p := field(t, 3)
	checkField(t, p, open(t, fixture("solution-v1.bin")))
	p.Tiles[0].Path = fixture("seams-v1.bin")
	checkField(t, p, open(t, solveOn(t, 1, p)))
}

func TestNewerAndDamagedFilesAreRefused(t *testing.T) {
	for want, spoil := range map[string]func([]byte) []byte{
		"newer":   func(data []byte) []byte { data[8]++; return data },
		"damaged": func(data []byte) []byte { return data[:len(data)-9] },
	} {
		spoiled := func(name string) string {
			data, _ := os.ReadFile(fixture(name))
			path := filepath.Join(t.TempDir(), name)
			if err := os.WriteFile(path, spoil(data), 0o666); err != nil {
				t.Fatal(err)
			}
			return path
		}
		p := field(t, 3)
		p.Tiles[0].Path = spoiled("seams-v1.bin")
		_, solveErr := Solve(t.Context(), mpi.Solo(), p, filepath.Join(t.TempDir(), "solution"))
		_, openErr := Open(spoiled("solution-v1.bin"), files.OpenRandom)
		for _, err := range []error{solveErr, openErr} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "-v1.bin") {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
