package plates_test

import (
	"image"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/synth/survey"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/toast"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readFITS(t *testing.T, path string) (pixels []float32, side int) {
	t.Helper()
	file := must(fits.Open(path, t.TempDir()))
	defer file.Close()
	width, height := file.Images[0].Size()
	pixels = make([]float32, width*height*file.Images[0].Channels())
	if err := file.Images[0].ReadRect(image.Rect(0, 0, width, height), pixels); err != nil {
		t.Fatal(err)
	}
	return pixels, width
}

// flatError is the largest relative error of any cell of any flat.
func flatError(t *testing.T, source, dir string) (worst float64) {
	t.Helper()
	truths := must(filepath.Glob(filepath.Join(source, "truth", "flats", "*.fits")))
	if len(truths) == 0 {
		t.Fatal("no true flats")
	}
	for _, path := range truths {
		want, wantSide := readFITS(t, path)
		got, side := readFITS(t, filepath.Join(dir, "flats", filepath.Base(path)))
		if side != wantSide {
			t.Fatalf("%s has %d cells a side, and the truth %d", path, side, wantSide)
		}
		for i := range want {
			worst = max(worst, math.Abs(float64(got[i]/want[i]-1)))
		}
	}
	return worst
}

// A residual is a stitch less that of the true sky, in grey levels.
type residual struct {
	grid         toast.Grid
	record, true *stitched.Record
	read, truth  *stitched.Reader
	tiles        map[image.Point]*residualTile
	last         *residualTile
	lastKey      image.Point
}

type residualTile struct {
	labels []uint32 // 0 where either has no data
	values []float32
}

const tilePixels = toast.TileSize * toast.TileSize

// at takes a position in or beside the strip.
func (r *residual) at(p image.Point) (tile *residualTile, index int) {
	p = r.grid.Fold(p)
	key := p.Div(toast.TileSize)
	if r.last != nil && key == r.lastKey {
		tile = r.last
	} else if tile = r.tiles[key]; tile == nil {
		if len(r.tiles) > 200 {
			clear(r.tiles)
		}
		tile = &residualTile{make([]uint32, tilePixels), make([]float32, 3*tilePixels)}
		if t := r.grid.TileAt(r.grid.Level, p); r.record.Cover.Has(t) && r.true.Cover.Has(t) {
			got, want := must(r.read.Read(t)), must(r.truth.Read(t))
			for i := range tile.values {
				tile.values[i] = (got.Mended[i] - want.Mended[i]) / survey.CountsPerGrey
			}
			for i, label := range got.Labels {
				tile.labels[i] = label * min(want.Labels[i], 1)
			}
		}
		r.tiles[key] = tile
	}
	r.last, r.lastKey = tile, key
	return tile, p.Y%toast.TileSize*toast.TileSize + p.X%toast.TileSize
}

func (r *residual) label(p image.Point) uint32 {
	tile, i := r.at(p)
	return tile.labels[i]
}

const block = 16

// medians are those of the block that starts at p and runs in a direction, over the pixels of p's
// plate. They are not ok if that is under half of the block.
func (r *residual) medians(p, direction image.Point) (medians [3]float64, ok bool) {
	var values [3][]float32
	label, sideways := r.label(p), image.Pt(direction.Y, direction.X)
	for k := range block * block {
		if tile, i := r.at(p.Add(direction.Mul(k % block)).Add(sideways.Mul(k/block - block/2))); tile.labels[i] == label {
			for c := range values {
				values[c] = append(values[c], tile.values[c*tilePixels+i])
			}
		}
	}
	for c, v := range values {
		slices.Sort(v)
		medians[c] = float64(v[len(v)/2])
	}
	return medians, 2*len(values[0]) >= block*block
}

// loneChannels gives, by name, the one channel that was exposed of each plate that has no partner.
func loneChannels(source string) map[string]int {
	lone := map[string]int{}
	for _, row := range rowsOf(filepath.Join(source, "plates.csv")) {
		for band, channel := range []int{0, 2} {
			if row[1-band] == "" {
				lone[strings.TrimSuffix(filepath.Base(row[band]), ".fits")] = channel
			}
		}
	}
	return lone
}

// anyColour holds the seams' steps in all three colours, even where no plate of that colour exists.
const anyColour = "any colour"

// seamSteps measures, on every 16th row and column, each step between plates and each step across a
// fold of the strip. A step is the largest in any colour that was exposed on both sides.
// They are sorted, and kept by where they lie.
func seamSteps(t *testing.T, source, dir, trueDir string, solved bool) map[string][]float64 {
	t.Helper()
	r := &residual{record: must(stitched.Load(stitched.Folder(dir))), true: must(stitched.Load(stitched.Folder(trueDir))), tiles: map[image.Point]*residualTile{}}
	var solution *seamless.Solution
	if solved {
		solution = must(r.record.OpenSolution())
		defer solution.Close()
	}
	r.grid, r.read, r.truth = r.record.Grid(), r.record.NewReader(solution), r.true.NewReader(nil)
	defer r.read.Close()
	defer r.truth.Close()

	steps, lone := map[string][]float64{}, loneChannels(source)
	width, height := r.grid.StripSize()
	measure := func(p, direction image.Point) {
		q := p.Add(direction)
		a, b, folded := r.label(p), r.label(q), !q.In(image.Rect(0, 0, width, height))
		if a == 0 || b == 0 || a == b && !folded {
			return
		}
		near, nearOK := r.medians(p, direction.Mul(-1))
		far, farOK := r.medians(q, direction)
		if !nearOK || !farOK {
			return
		}
		exposed := func(label uint32, channel int) bool {
			only, isLone := lone[r.record.Sources[label-1].Name]
			return !isLone || only == channel
		}
		var step, largest float64
		for c := range near {
			if largest = max(largest, math.Abs(near[c]-far[c])); exposed(a, c) && exposed(b, c) {
				step = max(step, math.Abs(near[c]-far[c]))
			}
		}
		if a != b {
			steps[anyColour] = append(steps[anyColour], largest)
		}
		square := r.grid.ToSquare(p)
		_, dec := r.grid.Center(square.X, square.Y).LonLat()
		for where, applies := range map[string]bool{"seams": a != b, "folds": folded, "poles": math.Abs(dec) > 80} {
			if applies {
				steps[where] = append(steps[where], step)
			}
		}
	}
	for tile := range r.record.Cover.Under(toast.Tile{}, r.grid.Level) {
		area, _ := r.grid.StripRect(tile)
		for across := block / 2; across < toast.TileSize; across += block {
			if area.Min.Y == 0 {
				measure(area.Min.Add(image.Pt(across, 0)), image.Pt(0, -1))
			}
			for along := range toast.TileSize {
				measure(area.Min.Add(image.Pt(along, across)), image.Pt(1, 0))
				measure(area.Min.Add(image.Pt(across, along)), image.Pt(0, 1))
			}
		}
	}
	for _, some := range steps {
		slices.Sort(some)
	}
	return steps
}

// checkSeams holds the sky in dir to the survey's true sky, and the uncorrected stitch too, which must fail.
func checkSeams(t *testing.T, source, dir string, level int) {
	t.Helper()
	stitch := func(args ...string) string {
		out := filepath.Join(t.TempDir(), "stitch")
		testkit.Run(t, 0, append([]string{"stitch", "--seams", "none", "--level", strconv.Itoa(level), "-o", out}, args...)...).Expect(t, 0)
		return out
	}
	truth := stitch(filepath.Join(source, "truth", "sky"))
	uncorrected := stitch("--plates", filepath.Join(source, "plates.csv"), "--no-flat", "--no-even")
	compareSteps(t, seamSteps(t, source, uncorrected, truth, false), seamSteps(t, source, dir, truth, true))
}

func compareSteps(t *testing.T, before, after map[string][]float64) {
	t.Helper()
	underOne := func(steps []float64) float64 {
		count, _ := slices.BinarySearch(steps, 1)
		return 100 * float64(count) / float64(len(steps))
	}
	for _, where := range []string{"seams", "poles", "folds"} {
		steps := after[where]
		if len(steps) < 50 {
			t.Fatalf("only %d steps at the %s", len(steps), where)
		}
		t.Logf("%s: %.2f%% of %d steps are under 1 grey level, and 99%% under %.2f; uncorrected, %.2f%%",
			where, underOne(steps), len(steps), steps[len(steps)*99/100], underOne(before[where]))
		if underOne(steps) < 99 {
			t.Errorf("too many steps at the %s", where)
		}
	}
	// Where a colour has no plate, a step also counts the change in the sky's own colour between the two blocks.
	// In the whole survey that alone is over 1 at 0.76% of all steps, given perfect plates with no seam.
	all := underOne(after[anyColour])
	t.Logf("counting colours that have no plate too: %.2f%%", all)
	if all < 99-0.76 {
		t.Error("too many steps in colours that have no plate")
	}
	if underOne(before["seams"]) > 50 {
		t.Error("the uncorrected stitch has few steps, so this test shows little")
	}
}
