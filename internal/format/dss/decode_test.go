package dss

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/testkit"
)

// starField is sky and noise with a few saturated stars.
func starField(seed uint64, width, height int, sky, noise float64) []int32 {
	random := rand.New(rand.NewPCG(seed, 1))
	pixels := make([]int32, width*height)
	for i := range pixels {
		pixels[i] = int32(sky + noise*random.NormFloat64())
		if random.IntN(300) == 0 {
			pixels[i] += random.Int32N(40000)
		}
		pixels[i] = min(max(pixels[i], math.MinInt16), math.MaxInt16)
	}
	return pixels
}

// splitHDU returns the header at the start of a FITS file and what follows it.
func splitHDU(t *testing.T, file []byte) (cards, []byte) {
	t.Helper()
	header, err := parseCards(string(file[:min(len(file), 20*2880)]))
	if err != nil {
		t.Fatal(err)
	}
	return header, file[(len(header)/36+1)*2880:]
}

func int16Pixels(data []byte, n int) []int32 {
	pixels := make([]int32, n)
	for i := range pixels {
		pixels[i] = int32(int16(binary.BigEndian.Uint16(data[2*i:])))
	}
	return pixels
}

// fpack compresses pixels as one tile with CFITSIO. It returns the stream in
// the raw DSS form, and what funpack makes of it.
func fpack(t *testing.T, pixels []int32, width, height, scale int) (stream []byte, unpacked []int32) {
	t.Helper()
	file := fmt.Appendf(nil, "%-80s%-80s%-80s%-80s%-80s%-2480s", "SIMPLE  =                    T", "BITPIX  =                   16",
		"NAXIS   =                    2", fmt.Sprintf("NAXIS1  = %20d", width), fmt.Sprintf("NAXIS2  = %20d", height), "END")
	for _, v := range pixels {
		file = binary.BigEndian.AppendUint16(file, uint16(v))
	}
	file = append(file, make([]byte, (2880-len(file)%2880)%2880)...)
	path := filepath.Join(t.TempDir(), "tile.fits")
	if err := os.WriteFile(path, file, 0o666); err != nil {
		t.Fatal(err)
	}
	run := func(program string, args ...string) []byte {
		return []byte(testkit.Finish(t, exec.Command(program, args...)).Expect(t, 0).Stdout)
	}
	// A negative scale is absolute, not in units of the noise.
	run("fpack", "-h", "-w", "-s", fmt.Sprint(-scale), path)
	packed, err := os.ReadFile(path + ".fz")
	if err != nil {
		t.Fatal(err)
	}
	_, extension := splitHDU(t, packed)
	header, table := splitHDU(t, extension)
	stream = table[header.integer("NAXIS1"):][:binary.BigEndian.Uint32(table)]
	_, data := splitHDU(t, run("funpack", "-S", path+".fz"))
	return slices.Concat(stream[:14], stream[18:]), int16Pixels(data, len(pixels))
}

func (d *decoder) decodeAll(stream []byte) (pixels []int32, width, height int, err error) {
	h, err := parseStreamHeader(stream)
	if err == nil {
		err = d.decode(h, stream, func(_ int, row []int32) { pixels = append(pixels, row...) })
	}
	return pixels, h.width, h.height, err
}

func checkAgainstFpack(t *testing.T, d *decoder, pixels []int32, width, height, scale int) {
	t.Helper()
	stream, want := fpack(t, pixels, width, height, scale)
	if lossless := slices.Equal(want, pixels); lossless != (scale == 0) {
		t.Fatalf("%d x %d at scale %d: lossless is %v", width, height, scale, lossless)
	}
	planes.EachPath(func() {
		got, w, h, err := d.decodeAll(stream)
		if err != nil || w != width || h != height {
			t.Fatalf("%d x %d at scale %d: got %d x %d, %v", width, height, scale, w, h, err)
		}
		for i, v := range got {
			if v = min(max(v, math.MinInt16), math.MaxInt16); v != want[i] {
				t.Fatalf("%d x %d at scale %d: pixel %d is %d, and funpack gives %d", width, height, scale, i, v, want[i])
			}
		}
	})
}

func TestDecoderIsBitExactAgainstFpack(t *testing.T) {
	d := newDecoder()
	for i, size := range [][2]int{{768, 768}, {500, 500}, {500, 499}, {16, 16}, {15, 17}, {33, 130}, {257, 9}, {64, 64}} {
		for _, scale := range []int{0, 37, 600} {
			sky := []float64{3000, -20}[i%2]
			checkAgainstFpack(t, d, starField(uint64(i), size[0], size[1], sky, 200), size[0], size[1], scale)
		}
	}
	checkAgainstFpack(t, d, slices.Repeat([]int32{1234}, 40*40), 40, 40, 0)
}

func TestDecoderIsBitExactOnRealPixels(t *testing.T) {
	file, err := os.ReadFile(testkit.Data(t, "sky/dss/m64_red.fits"))
	if err != nil {
		t.Fatal(err)
	}
	header, data := splitHDU(t, file)
	width, height := header.integer("NAXIS1"), header.integer("NAXIS2")
	for _, scale := range []int{0, 400} {
		checkAgainstFpack(t, newDecoder(), int16Pixels(data, width*height), width, height, scale)
	}
}

func TestLossyEncodingKeepsWhatFpackKeeps(t *testing.T) {
	pixels := starField(5, 131, 77, 3000, 200)
	_, want := fpack(t, pixels, 131, 77, 500)
	got, _, _, err := newDecoder().decodeAll(new(encoder).encode(pixels, 131, 77, 500))
	if err != nil {
		t.Fatal(err)
	}
	for i, v := range got {
		if min(v, math.MaxInt16) != want[i] {
			t.Fatalf("pixel %d is %d, and through fpack %d", i, v, want[i])
		}
	}
}

func TestLosslessRoundTrip(t *testing.T) {
	d, e := newDecoder(), new(encoder)
	rapid.Check(t, func(t *rapid.T) {
		// From 257 pixels on, a row of the quadtree takes several words.
		width := rapid.OneOf(rapid.IntRange(1, 70), rapid.IntRange(250, 1100)).Draw(t, "width")
		height := rapid.IntRange(1, 70).Draw(t, "height")
		want := starField(rapid.Uint64().Draw(t, "seed"), width, height,
			rapid.Float64Range(-30000, 30000).Draw(t, "sky"), rapid.Float64Range(0, 9000).Draw(t, "noise"))
		stream := e.encode(slices.Clone(want), width, height, 1)
		planes.EachPath(func() {
			if got, _, _, err := d.decodeAll(stream); err != nil || !slices.Equal(got, want) {
				t.Fatalf("pixels differ; error %v", err)
			}
		})
	})
}

func TestEveryTruncationIsRefused(t *testing.T) {
	d, stream := newDecoder(), new(encoder).encode(starField(1, 24, 19, 3000, 50), 24, 19, 1)
	for n := range len(stream) {
		if _, _, _, err := d.decodeAll(stream[:n]); err == nil {
			t.Fatalf("%d of %d bytes decoded", n, len(stream))
		}
	}
}

// FuzzDecode also holds the assembly and its Go twin to the same answer, on garbage too.
func FuzzDecode(f *testing.F) {
	for _, scale := range []int32{1, 500} {
		f.Add(bytes.Clone(new(encoder).encode(starField(1, 21, 18, 3000, 100), 21, 18, scale)))
		f.Add(bytes.Clone(new(encoder).encode(starField(2, 70, 9, -20, 100), 70, 9, scale)))
	}
	d, twin := newDecoder(), newDecoder()
	f.Fuzz(func(t *testing.T, stream []byte) {
		pixels, width, height, err := d.decodeAll(stream)
		if err == nil && len(pixels) != width*height {
			t.Fatalf("%d pixels for %d x %d", len(pixels), width, height)
		}
		planes.EachPath(func() {
			if same, _, _, twinErr := twin.decodeAll(stream); (err == nil) != (twinErr == nil) || !slices.Equal(pixels, same) {
				t.Fatalf("the twins differ; errors %v and %v", err, twinErr)
			}
		})
	})
}

func BenchmarkDecode(b *testing.B) {
	for _, scale := range []int32{1, 800} {
		b.Run(fmt.Sprint("scale ", scale), func(b *testing.B) {
			d, stream := newDecoder(), new(encoder).encode(starField(1, 768, 768, 3000, 200), 768, 768, scale)
			b.SetBytes(768 * 768)
			h, _ := parseStreamHeader(stream)
			for b.Loop() {
				if err := d.decode(h, stream, func(int, []int32) {}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(2*768*768/float64(len(stream)), "compression")
		})
	}
}

func TestATileKeepsSignedUnsignedAndOvershootingPixels(t *testing.T) {
	for _, c := range []struct{ low, high, kept int32 }{
		{math.MinInt16, math.MaxInt16, math.MaxInt16},
		{0, math.MaxUint16, math.MaxUint16},
		{-20, 40000, 40000},
		{-20, math.MaxUint16 + 20, math.MaxUint16 - 20},
	} {
		const width, height = 37, 5
		pixels := starField(1, width, height, 3000, 50)
		pixels[3], pixels[5], pixels[width-1] = c.low, c.high, c.high
		path := filepath.Join(t.TempDir(), "tile")
		if err := os.WriteFile(path, new(encoder).encode(slices.Clone(pixels), width, height, 1), 0o666); err != nil {
			t.Fatal(err)
		}
		var decoded tile
		if err := decoded.read(newDecoder(), path); err != nil {
			t.Fatal(err)
		}
		got, area := make([]float32, len(pixels)), image.Rect(0, 0, width, height)
		decoded.copyTo(got, area, area)
		for i, v := range pixels {
			if want := float32(min(v, c.kept)); got[i] != want {
				t.Fatalf("%+v: pixel %d is %g, want %g", c, i, got[i], want)
			}
		}
	}
}
