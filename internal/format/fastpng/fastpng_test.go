package fastpng

import (
	"bytes"
	"compress/flate"
	"image/color"
	"image/png"
	"io"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/planes"
)

func TestStandardDecoderReadsAnyCutIntoStrips(t *testing.T) {
	var c Compressor
	rapid.Check(t, func(t *rapid.T) {
		shape := Shape{rapid.IntRange(1, 70).Draw(t, "w"), rapid.IntRange(1, 20).Draw(t, "h"), rapid.IntRange(1, 4).Draw(t, "c")}
		stride := shape.Width * shape.Channels
		rows := make([]byte, stride*shape.Height)
		copy(rows, rapid.SliceOfN(rapid.Byte(), len(rows)/rapid.IntRange(1, 9).Draw(t, "noisy"), len(rows)).Draw(t, "pixels"))

		var s Stream
		file := s.Start(nil, shape, nil)
		var above []byte
		for y, step := 0, rapid.IntRange(1, 20).Draw(t, "step"); y < shape.Height; y += step {
			strip := rows[y*stride : min(y+step, shape.Height)*stride]
			file, above = s.Add(file, c.Compress(shape, strip, above)), strip[len(strip)-stride:]
		}
		decoded, err := png.Decode(bytes.NewReader(s.Finish(file)))
		if err != nil {
			t.Fatal(err)
		}
		for i := range shape.Width * shape.Height {
			p := rows[i*shape.Channels:][:shape.Channels]
			want := color.NRGBA{p[0], p[0], p[0], 255}
			if len(p) >= 3 {
				want.G, want.B = p[1], p[2]
			}
			if len(p)%2 == 0 {
				want.A = p[len(p)-1]
			}
			if got := color.NRGBAModel.Convert(decoded.At(i%shape.Width, i/shape.Width)); got != want {
				t.Fatalf("pixel %d is %v, want %v", i, got, want)
			}
		}
	})
}

func TestGreyAsRGBKeepsItsLevels(t *testing.T) {
	var c Compressor
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(1, 300).Draw(t, "w"), rapid.IntRange(1, 90).Draw(t, "h")
		noise, random := rapid.Float64Range(0, 9).Draw(t, "noise"), rand.New(rand.NewPCG(1, 2))
		rows := make([]byte, width*height)
		for i := range rows {
			rows[i] = byte(100 + int(noise*noise*random.ExpFloat64()/4))
		}
		decoded, err := png.Decode(bytes.NewReader(c.EncodeAsRGB(nil, width, rows)))
		if err != nil {
			t.Fatal(err)
		}
		for i, level := range rows {
			if got := decoded.At(i%width, i/width); got != (color.RGBA{level, level, level, 255}) {
				t.Fatalf("pixel %d is %v, want %d", i, got, level)
			}
		}
	})
}

// The skew runs from nearly all one byte, whose code is a bit, to noise.
func TestEveryVectorPathGivesTheSameFile(t *testing.T) {
	var c Compressor
	rapid.Check(t, func(t *rapid.T) {
		skew, common := rapid.Float64Range(0, 1).Draw(t, "skew"), rapid.Byte().Draw(t, "common")
		data, random := make([]byte, rapid.IntRange(1, 9000).Draw(t, "length")), rand.New(rand.NewPCG(1, 2))
		for i := range data {
			if data[i] = common; random.Float64() > skew {
				data[i] = byte(40 * random.NormFloat64())
			}
		}
		var first []byte
		planes.EachPath(func() {
			c.deflated = deflate(c.deflated, data)
			if first == nil {
				first = bytes.Clone(c.deflated)
			}
			if !bytes.Equal(c.deflated, first) {
				t.Fatalf("the bytes differ with AVX2 %t", planes.AVX2)
			}
		})
		if back, _ := io.ReadAll(flate.NewReader(bytes.NewReader(first))); !bytes.Equal(back, data) {
			t.Fatal("the standard decoder reads other bytes")
		}
	})
}
