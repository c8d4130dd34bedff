package dss

import (
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func pattern(x, y int) int32 { return int32((x*x*7 + y*131 + x*y) % 60000) }

func writePlate(t *testing.T, name string, width, height int, extra ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	w := NewWriter(path, width, height, 1)
	for _, area := range w.Tiles() {
		var pixels []int32
		for y := area.Min.Y; y < area.Max.Y; y++ {
			for x := area.Min.X; x < area.Max.X; x++ {
				pixels = append(pixels, pattern(x, y))
			}
		}
		if err := w.WriteTile(area, pixels); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Finish(extra); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWindowsAcrossTilesThroughASmallCache(t *testing.T) {
	for _, name := range []string{"xe198.hhh", "XE198.HHH"} {
		p, err := Open(writePlate(t, name, 1500, 299), NewCache(100_000))
		if err != nil {
			t.Fatal(err)
		}
		if last := filepath.Base(p.Tiles[len(p.Tiles)-1]); !strings.EqualFold(last, "xe198.2b") {
			t.Errorf("the last tile is %s", last)
		}
		var group sync.WaitGroup
		for _, window := range []image.Rectangle{image.Rect(0, 0, 1500, 299), image.Rect(127, 127, 130, 260), image.Rect(1499, 298, 1500, 299)} {
			group.Go(func() {
				pixels := make([]float32, window.Dx()*window.Dy())
				if err := p.Read(window, pixels); err != nil {
					t.Error(err)
				}
				for i, v := range pixels {
					if want := pattern(window.Min.X+i%window.Dx(), window.Min.Y+i/window.Dx()); v != float32(want) {
						t.Errorf("%v: pixel %d is %v, want %d", window, i, v, want)
						return
					}
				}
			})
		}
		group.Wait()
	}
}

func TestRealSizesHaveTheRealTilings(t *testing.T) {
	for _, c := range []struct{ width, height, tiles, side int }{{14000, 13999, 28 * 28, 500}, {23040, 23040, 30 * 30, 768}} {
		if tiles := NewWriter("", c.width, c.height, 1).Tiles(); len(tiles) != c.tiles || tiles[0].Dx() != c.side {
			t.Errorf("%d x %d: %d tiles of %d", c.width, c.height, len(tiles), tiles[0].Dx())
		}
	}
}

func TestOldCornerCountsFromZero(t *testing.T) {
	for given, want := range map[int]int{1: 0, 2: 2} {
		p, err := Open(writePlate(t, "s134.hhh", 8, 8, fmt.Sprint("CNPIX1  = ", given), fmt.Sprint("CNPIX2  = ", given)), NewCache(0))
		if err != nil {
			t.Fatal(err)
		}
		if got := cards(p.Cards).integer("CNPIX2"); got != want {
			t.Errorf("CNPIX2 = %d reads as %d", given, got)
		}
	}
}

func TestBadTilesAreNamed(t *testing.T) {
	for want, damage := range map[string]func(tile string) error{
		"tile p.10 is missing":                        os.Remove,
		"tile p.10 is corrupt: the stream ends early": func(tile string) error { return os.Truncate(tile, 900) },
		"tile p.10 is corrupt: it does not start":     func(tile string) error { return os.WriteFile(tile, make([]byte, 99), 0o666) },
		"tile p.10 is corrupt: it has 72 x 72 pixels": func(tile string) error {
			other, _ := os.ReadFile(strings.TrimSuffix(tile, "0") + "1")
			return os.WriteFile(tile, other, 0o666)
		},
	} {
		path := writePlate(t, "p.hhh", 200, 200)
		if err := damage(tilePath(path, 0, 1)); err != nil {
			t.Fatal(err)
		}
		p, err := Open(path, NewCache(1<<20))
		if err == nil {
			err = p.Read(image.Rect(0, 0, 200, 200), make([]float32, 200*200))
		}
		if err == nil || !strings.HasPrefix(err.Error(), path+": "+want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzHeader(f *testing.F) {
	f.Add("NAXIS1  = 14000\nCNPIX1  = 1\nCNPIX2  = '1' / corner\nEND\n")
	f.Fuzz(func(t *testing.T, text string) {
		header, _ := parseCards(text)
		header.zeroCorner()
		for _, card := range header {
			if len(card) != cardSize {
				t.Fatalf("card %q", card)
			}
		}
	})
}
