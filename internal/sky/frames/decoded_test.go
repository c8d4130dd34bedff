package frames

import (
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/semaphore"

	"github.com/terasweep/terasweep/internal/files"
)

func TestWindowsOfAPictureInMemoryAndInScratch(t *testing.T) {
	random, want := rand.New(rand.NewPCG(1, 2)), image.NewRGBA(image.Rect(0, 0, 1200, 600))
	for i := range want.Pix {
		if want.Pix[i] = 255; i%4 < 3 {
			want.Pix[i] = uint8(random.Uint32())
		}
	}
	path := filepath.Join(t.TempDir(), "map.png")
	if err := files.Write(path, func(f *os.File) error { return png.Encode(f, want) }); err != nil {
		t.Fatal(err)
	}
	opener := NewOpener(t.TempDir(), false, 1)
	opener.pictureRoom = semaphore.NewWeighted(1200 * 600 * 3)
	// The first copy takes all the room, so the second goes to scratch.
	for _, inMemory := range []bool{true, false} {
		file, err := opener.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(file.Close)
		m := file.Images[0]
		for range 20 {
			corner := image.Pt(random.IntN(1200), random.IntN(600))
			window := image.Rect(0, 0, 1+random.IntN(700), 1+random.IntN(100)).Add(corner).Intersect(want.Rect)
			pixels := make([]float32, 3*window.Dx()*window.Dy())
			if err := m.ReadRect(window, pixels); err != nil {
				t.Fatal(err)
			}
			for i, got := range pixels {
				x, y, channel := i%window.Dx(), i/window.Dx()%window.Dy(), i/window.Dx()/window.Dy()
				if level := want.Pix[want.PixOffset(corner.X+x, corner.Y+y)+channel]; got != float32(level) {
					t.Fatalf("window %v, value %d: got %v, want %v", window, i, got, level)
				}
			}
		}
		if got := m.Raster.(*decodedPicture).memory != nil; got != inMemory {
			t.Errorf("in memory: %v, want %v", got, inMemory)
		}
	}
}
