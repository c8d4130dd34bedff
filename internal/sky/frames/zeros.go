package frames

import (
	"image"
	"math"
	"math/bits"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
)

// zeroRun is how many exact zeros in a row or column make a region, which noise would not give by chance.
const zeroRun = 8

// unfilled is an image without the regions that were filled with zeros for want of data, as SWarp and drizzle do.
type unfilled struct {
	reproject.Raster
	texture func() (Texture, error)
	blanked atomic.Bool // some pixel that was read has been blanked
}

func newUnfilled(raster reproject.Raster, unit string) *unfilled {
	// How many times its noise an image's faintest pixels must be, for zero to be out of their reach.
	clearance := float32(3)
	if unit = strings.ToLower(unit); strings.Contains(unit, "count") || strings.Contains(unit, "photon") {
		clearance = 6
	}
	return &unfilled{Raster: raster, texture: sync.OnceValues(func() (Texture, error) { return measureTexture(raster, clearance) })}
}

// Texture is what a sample of an image's rows shows.
type Texture struct {
	// Noisy says that it has the noise of a detector's image, in which a region of zeros cannot be sky.
	// That is not so of photon counts, of maps made from them, or of models.
	Noisy bool
	// Uniform says that its pixels all have one value, and Zero that this is 0.
	Uniform, Zero bool
	// ZeroRegions says that the sample crosses one.
	ZeroRegions bool
}

// sampleRows visits the last row and then ever more closely spaced ones, until it has seen a few and visit has had enough.
func sampleRows(r reproject.Raster, visit func(row []float32) (enough bool)) error {
	const few = 16
	width, height := r.Size()
	row := make([]float32, width*r.Channels())
	digits, seen := bits.Len(uint(height-1)), 0
	for i := -1; i < 1<<digits; i++ {
		y := height - 1
		if i >= 0 {
			y = int(bits.Reverse64(uint64(i)) >> (64 - digits))
		}
		if y >= height {
			continue
		}
		if err := r.ReadRect(image.Rect(0, y, width, y+1), row); err != nil {
			return err
		}
		seen++
		if visit(row[:width]) && seen > few {
			break
		}
	}
	return nil
}

func measureTexture(r reproject.Raster, clearance float32) (Texture, error) {
	const wanted, fromRow = 2048, 256
	var t Texture
	var values, bends []float32 // of pixels that are not zero; a bend is a second difference
	lo, hi := float32(math.Inf(1)), float32(math.Inf(-1))
	err := sampleRows(r, func(row []float32) bool {
		run := 0
		for _, value := range row {
			if run++; value != 0 {
				run = 0
			}
			t.ZeroRegions = t.ZeroRegions || run == zeroRun
			if value < lo {
				lo = value
			}
			if value > hi {
				hi = value
			}
		}
		for x := 1; x+1 < len(row); x += 1 + len(row)/fromRow {
			bend := row[x-1] - 2*row[x] + row[x+1]
			if row[x] == 0 || planes.IsNaN(bend) {
				continue
			}
			values = append(values, row[x])
			if row[x-1] != 0 && row[x+1] != 0 {
				bends = append(bends, max(bend, -bend))
			}
		}
		return len(values) >= wanted
	})
	t.Uniform, t.Zero = lo == hi, lo == 0 && hi == 0
	// Photons are scattered among zeros, and a detector's pixels lie side by side.
	if err != nil || len(bends) < 100 || len(bends) < len(values)*3/4 {
		return t, err
	}
	noise := planes.Nth(bends, len(bends)/2) / (0.6745 * float32(math.Sqrt(6)))
	floor := planes.Nth(values, len(values)/100)
	// Counts reach down to zero and stop. A detector's noise passes through it, or stays well above.
	t.Noisy = noise > 0 && (floor < 0 || floor > clearance*noise)
	return t, nil
}

func (u *unfilled) ReadRect(window image.Rectangle, pixels []float32) error {
	n := window.Dx() * window.Dy()
	if err := u.Raster.ReadRect(window, pixels); err != nil || !planes.HasZero(pixels[:n]) {
		return err
	}
	if t, err := u.texture(); err != nil || !t.Noisy {
		return err
	}
	// With this margin, a pixel is judged alike in any window.
	wider := window.Inset(1 - zeroRun).Intersect(boundsOf(u))
	around, release := borrow(wider.Dx() * wider.Dy() * u.Channels())
	defer release()
	if err := u.Raster.ReadRect(wider, around); err != nil {
		return err
	}
	zerosFrom := func(p, step image.Point) (count int) {
		for ; count < zeroRun && p.In(wider) && around[(p.Y-wider.Min.Y)*wider.Dx()+p.X-wider.Min.X] == 0; p = p.Add(step) {
			count++
		}
		return count
	}
	inRun := func(p, step image.Point) bool {
		return zerosFrom(p, step)+zerosFrom(p.Sub(step), step.Mul(-1)) >= zeroRun
	}
	blanked := false
	for i, value := range pixels[:n] {
		if value != 0 {
			continue
		}
		if p := window.Min.Add(image.Pt(i%window.Dx(), i/window.Dx())); inRun(p, image.Pt(1, 0)) || inRun(p, image.Pt(0, 1)) {
			pixels[i], blanked = planes.NaN, true
		}
	}
	if blanked {
		u.blanked.Store(true)
	}
	return nil
}
