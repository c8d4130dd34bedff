package plates_test

import (
	"fmt"
	"image"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestM64IsAlignedAsAstropyWouldHaveIt(t *testing.T) {
	red, blue := testkit.Data(t, "sky/dss/m64_red.fits"), testkit.Data(t, "sky/dss/m64_blue.fits")
	dir := t.TempDir()
	testkit.Run(t, 0, "color", "--red", red, "--blue", blue, "-o", dir).Expect(t, 0, "too small for a flat")
	printed := testkit.Python(t, string(must(os.ReadFile("testdata/star_offsets.py"))), red, blue, filepath.Join(dir, "color", "m64_red.png"))
	var stars, worst, mean, misplaced, unaligned float64
	must(fmt.Sscan(printed, &stars, &worst, &mean, &misplaced, &unaligned))
	t.Logf("%v stars: offsets are off by %.3f pixels at most and %.3f on average, and the tags by %.3f; unaligned, by %.1f", stars, worst, mean, misplaced, unaligned)
	if !(stars >= 12 && worst < 0.1 && misplaced < 0.1 && unaligned > 1) {
		t.Fail()
	}
}

// The picture is optical and the frames infrared, but their stars are the same.
func TestAVMPictureLandsOnTheOrionFrames(t *testing.T) {
	const side, reach = 110, 6 // pixels of 11 arcseconds, about the picture's own
	stars := func(input string) []float64 {
		out := filepath.Join(t.TempDir(), "cutout.fits")
		dir := finish(t, 0, "sky", testkit.Data(t, input), "--level", "8")
		testkit.Run(t, 0, "cutout", dir, "--center", "83.82,-5.39", "--size", "0.4", "-o", out).Expect(t, 0)
		pixels, width := readFITS(t, out)
		if width < side+2*reach+2 {
			t.Fatalf("the cutout has only %d pixels a side", width)
		}
		peaks := make([]float64, (side+2*reach)*(side+2*reach))
		for i := range peaks {
			at := (i/(side+2*reach)+1)*width + i%(side+2*reach) + 1
			// The excess over the brighter pair of neighbours leaves the nebula's edges out.
			around := max(pixels[at-1]+pixels[at+1], pixels[at-width]+pixels[at+width]) / 2
			if excess := float64(pixels[at]/around - 1); excess > 0 {
				peaks[i] = math.Sqrt(min(excess, 1))
			}
		}
		return peaks
	}
	window := func(peaks []float64, shift image.Point) (part []float64) {
		for y := range side {
			part = append(part, peaks[(y+reach+shift.Y)*(side+2*reach)+reach+shift.X:][:side]...)
		}
		return part
	}
	frames := window(stars("sky/2mass"), image.Point{})
	for _, name := range []string{"sky/avm/eso_eso1723a_320.jpg", "sky/avm/eso_eso1723a_320.png"} {
		picture, best, far, at := stars(name), 0.0, 0.0, image.Point{}
		for i := range (2*reach + 1) * (2*reach + 1) {
			shift := image.Pt(i%(2*reach+1)-reach, i/(2*reach+1)-reach)
			r := stat.Correlation(frames, window(picture, shift), nil)
			if r > best {
				best, at = r, shift
			}
			if !shift.In(image.Rect(-1, -1, 2, 2)) {
				far = max(far, r)
			}
		}
		t.Logf("%s: stars agree best at a shift of %v, with a correlation of %.3f; beyond a pixel, %.3f at most", name, at, best, far)
		// The bands differ so much that no placing of the picture, to a quarter of a pixel, reaches 0.2.
		if at != (image.Point{}) || best < 0.18 || best < 2*far {
			t.Fail()
		}
	}
}
