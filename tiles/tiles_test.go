package tiles_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

func ExampleNewArray() {
	array := tiles.NewArray(toast.Grid{Level: 12}, 64)
	columns, rows := array.Shape()
	fmt.Printf("%dx%d tiles of %d pixels\n", columns, rows, array.TileSide())
	// Output: 256x64 tiles of 8192 pixels
}

func TestCoverAgreesWithAPlainSet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const level = 3
		whole, cover := tiles.Cover{Level: level}, tiles.Cover{Level: level}
		whole.Add(toast.Tile{})
		var set []toast.Tile
		for tile := range whole.Under(toast.Tile{}, level) {
			if rapid.Bool().Draw(t, "covered") {
				cover.Add(tile)
				set = append(set, tile)
			}
		}
		for top := range whole.Under(toast.Tile{}, rapid.IntRange(0, level).Draw(t, "level")) {
			want := slices.DeleteFunc(slices.Clone(set), func(tile toast.Tile) bool { return tile.Ancestor(top.Level) != top })
			if got := slices.Collect(cover.Under(top, level)); !slices.Equal(got, want) || cover.Count(top) != len(want) || cover.Has(top) != (len(want) > 0) {
				t.Fatalf("under %v: %v, want %v", top, got, want)
			}
		}
	})
}

func writeChunk(t *testing.T, store tiles.Store, at toast.Tile) tiles.Chunk {
	t.Helper()
	chunk, random := store.NewChunk(), rand.New(rand.NewPCG(1, 2))
	for i := range chunk.Pixels {
		chunk.Pixels[i], chunk.Labels[i%len(chunk.Labels)] = float32(random.IntN(256)), uint32(70000+i%len(chunk.Labels)/999)
	}
	w := store.NewWriter()
	if err := w.Finish(at.Ancestor(store.Array.TileLevel), w.Add(at, chunk)); err != nil {
		t.Fatal(err)
	}
	return chunk
}

func TestStoreGivesBackItsChunksAndNoticesDamage(t *testing.T) {
	at := toast.Tile{Level: 12, X: 1234, Y: 4000}
	for i, depth := range []tiles.Depth{tiles.Uint8, tiles.Int16, tiles.Uint16, tiles.Float32} {
		store := tiles.Store{Dir: t.TempDir(), Array: tiles.NewArray(toast.Grid{Level: 12}, 64), Channels: 1 + i%2*2, Depth: depth}
		if err := store.WriteMetadata(); err != nil {
			t.Fatal(err)
		}
		want, got := writeChunk(t, store, at), store.NewChunk()
		if opened, err := tiles.OpenStore(store.Dir); err != nil || opened != store {
			t.Fatalf("opened %v, %v", opened, err)
		}
		reader := store.NewReader()
		if err := reader.Read(at, got); err != nil || !slices.Equal(got.Pixels, want.Pixels) || !slices.Equal(got.Labels, want.Labels) {
			t.Fatalf("%s: the chunk changed, %v", depth, err)
		}
		reader.Close()

		path, _ := store.ShardPaths(at)
		content, _ := os.ReadFile(path)
		content[100]++
		for _, damaged := range [][]byte{content, content[:len(content)-1], nil} {
			if err := os.WriteFile(path, damaged, 0o666); err != nil {
				t.Fatal(err)
			}
			if err := reader.Read(at, got); err == nil || !strings.Contains(err.Error(), path+": is damaged") {
				t.Errorf("%s: got %v", depth, err)
			}
		}
	}
}

func TestNewerStoreIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "zarr.json"), []byte(`{"attributes": {"terasweep": {"version": 2}}}`), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := tiles.OpenStore(dir); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestOnePixelKeepsItsBrightnessToTheTopOfThePyramid(t *testing.T) {
	at, top := toast.Tile{Level: 20, X: 1 << 19, Y: 1 << 18}, tiles.NewPicture(1)
	top.Plane(0)[0], top.Alpha()[0] = 200, 255
	cascade := tiles.Cascade{Cover: tiles.Cover{Level: 20}}
	cascade.Cover.Add(at)
	for at.Level > 0 {
		at, top = cascade.Add(at, top)
	}
	file, err := new(tileformat.Encoder).Encode(tileformat.PNG, image.Pt(toast.TileSize, toast.TileSize), top.Plane(0), top.Alpha())
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	if got, beside := decoded.At(128, 64), decoded.At(129, 64); got != (color.NRGBA{200, 200, 200, 255}) || beside != (color.NRGBA{}) {
		t.Errorf("got %v beside %v", got, beside)
	}
}

func TestStretchesFollowTheirFormulas(t *testing.T) {
	// A quarter of the range: sqrt is 1/2, asinh(2.5)/asinh(10) is 0.5494, and ln 251/ln 1001 is 0.7998.
	for curve, want := range map[string]uint8{"linear": 64, "sqrt": 128, "asinh": 140, "log": 204} {
		stretch, err := tiles.NewStretch(curve, 100, 500)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]uint8, 3)
		if stretch.Apply(got, []float32{-5, 200, 1e9}); !bytes.Equal(got, []uint8{0, want, 255}) {
			t.Errorf("%s: got %v, want %d between black and white", curve, got, want)
		}
	}
}
