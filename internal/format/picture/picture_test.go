package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/user/table"
)

func save(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "picture")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// decode reads a picture seven rows at a time.
func decode(path string) (*Reader, []byte, error) {
	r, err := Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	var pixels []byte
	for y := 0; y < r.Height; y += 7 {
		rows := make([]byte, min(7, r.Height-y)*r.RowBytes())
		if err := r.ReadRows(rows); err != nil {
			return nil, nil, err
		}
		pixels = append(pixels, rows...)
	}
	return r, pixels, nil
}

func readAVM(path string) (AVM, error) {
	r, err := Open(path)
	if err != nil {
		return AVM{}, err
	}
	defer r.Close()
	return r.AVM()
}

func noise(width, height int) (asPNG, asJPEG []byte) {
	img := image.NewGray(image.Rect(0, 0, width, height))
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	var p, j bytes.Buffer
	_ = png.Encode(&p, img)
	_ = jpeg.Encode(&j, img, nil)
	return p.Bytes(), j.Bytes()
}

const afterIHDR = 33

func withChunk(file, chunk []byte, at int) []byte {
	return bytes.Join([][]byte{file[:at], chunk, file[at:]}, nil)
}

func TestPixelsMatchPillow(t *testing.T) {
	dir := t.TempDir()
	listing := testkit.Python(t, `
import struct, sys, zlib, numpy as np
from PIL import Image
rng = np.random.default_rng(1)
rgba = Image.fromarray(rng.integers(0, 256, (23, 37, 4), dtype="u1"))
rgb = rgba.convert("RGB")
def expect(name, pixels):
    pixels.tofile(f"{sys.argv[1]}/{name}.raw")
    print(name, pixels.size // (23 * 37), 8 * pixels.itemsize)
def case(name, image, mode, **options):
    image.save(f"{sys.argv[1]}/{name}", **options)
    expect(name, np.array(Image.open(f"{sys.argv[1]}/{name}").convert(mode)))
for mode in ("L", "LA", "RGB", "RGBA"):
    case(mode + ".png", rgba.convert(mode), mode)
case("bits.png", rgb.convert("1"), "L")
case("palette.png", rgb.quantize(13), "RGB")
case("clear.png", rgb.quantize(13), "RGBA", transparency=3)
case("deep.png", Image.fromarray(rng.integers(0, 65536, (23, 37), dtype="u2")), "I;16")
case("grey.jpg", rgb.convert("L"), "L")
case("rgb.jpg", rgb, "RGB")
case("progressive.jpg", rgb, "RGB", progressive=True)
case("cmyk.jpg", rgb.convert("CMYK"), "RGB")

deep = rng.integers(0, 65536, (23, 37, 3), dtype="u2")
passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
rows = b"".join(b"\0" + row.astype(">u2").tobytes() for y, x, dy, dx in passes for row in deep[y::dy, x::dx])
chunk = lambda body: struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
with open(sys.argv[1] + "/interlaced.png", "wb") as f:
    f.write(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + struct.pack(">IIBBBBB", 37, 23, 16, 2, 0, 0, 1))
        + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND"))
expect("interlaced.png", deep)
`, dir)
	for line := range strings.Lines(listing) {
		name := strings.Fields(line)[0]
		r, got, err := decode(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		want, _ := os.ReadFile(filepath.Join(dir, name+".raw"))
		if shape := fmt.Sprintln(name, r.Channels, r.Depth); shape != line || !bytes.Equal(got, want) {
			t.Errorf("got %q, want %q; same pixels: %v", shape, line, bytes.Equal(got, want))
		}
	}
}

func TestDamagedPicturesAreRefused(t *testing.T) {
	asPNG, asJPEG := noise(64, 64)
	claiming := func(side uint32) []byte {
		file := bytes.Clone(asPNG)
		binary.BigEndian.PutUint32(file[16:], side)
		binary.BigEndian.PutUint32(file[20:], side)
		binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
		return file
	}
	flipped := bytes.Clone(asPNG)
	flipped[len(flipped)/2] ^= 1
	for want, content := range map[string][]byte{
		"not a JPEG or PNG":    []byte("SIMPLE  =  T"),
		"the file ends early":  asPNG[:len(asPNG)/2],
		"Premature end":        asJPEG[:len(asJPEG)-200],
		"IDAT":                 flipped,
		"claims 99999 x 99999": claiming(99999),
		"over the limit":       claiming(1 << 30),
	} {
		path := save(t, content)
		if _, _, err := decode(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// tan is the tangent-plane projection of FITS, for pixels that count from 0 and from the bottom.
func tan(a AVM, x, y float64) (ra, dec float64) {
	x, y = x+1-a.Pixel[0], y+1-a.Pixel[1]
	xi, eta := (a.CD[0]*x+a.CD[1]*y)*degree, (a.CD[2]*x+a.CD[3]*y)*degree
	sin, cos := math.Sincos(a.Value[1] * degree)
	return a.Value[0] + math.Atan2(xi, cos-eta*sin)/degree, math.Atan2(sin+eta*cos, math.Hypot(xi, cos-eta*sin)) / degree
}

func TestRealTagsMatchReferencePositions(t *testing.T) {
	points, err := table.Read(testkit.Data(t, "sky/wcs-points.csv"))
	if err != nil {
		t.Fatal(err)
	}
	checked := 0
	for _, p := range points.Rows {
		if !strings.HasPrefix(p.Text("file"), "avm/") {
			continue
		}
		a, err := readAVM(p.File("file"))
		if err != nil {
			t.Fatal(err)
		}
		number := func(column string) float64 { v, _ := p.Number(column, -360, 360); return v }
		// PyAVM zooms about FITS pixel 0, half a pixel of the original outside the picture's corner.
		const shift = (1 - 320.0/16877) / 2
		ra, dec := tan(a, number("x")+shift, number("y")+shift)
		if off := 3600 * math.Hypot(ra-number("ra_deg"), dec-number("dec_deg")); !(off < 1e-4) {
			t.Errorf("line %d: off by %g arcseconds", p.Line, off)
		}
		checked++
	}
	if checked != 14 {
		t.Errorf("checked %d points, want 14", checked)
	}
}

// A fit is written to a PNG. PyAVM, and astropy on the cards read back, must both find the first position.
func TestFittedTagsMatchPyAVM(t *testing.T) {
	plain, _ := noise(60, 40)
	var args []string
	var truths []AVM
	for i, cd := range [][4]float64{
		matrix([2]float64{-0.01, 0.01}, 140),
		{-0.01, 0.001, 0.002, 0.011}, // skewed
		{0.01, 0, 0, 0.01},           // mirrored
	} {
		truth := AVM{Value: [2]float64{120, 70}, Pixel: [2]float64{30.5, 20.5}, CD: cd}
		fit, misfit := FitTAN(60, 40, func(x, y float64) (float64, float64) { return tan(truth, x, 39-y) })
		if misfit > 1e-6 || bytes.Contains(fit.XMP(), []byte("CDMatrix")) != (i > 0) {
			t.Errorf("case %d: misfit %g, tags %s", i, misfit, fit.XMP())
		}
		path := save(t, withChunk(plain, fit.PNGChunk(), afterIHDR))
		back, err := readAVM(path)
		if err != nil {
			t.Fatal(err)
		}
		args, truths = append(args, path, back.Cards()), append(truths, truth, truth)
	}
	out := strings.NewReader(testkit.Python(t, `
import sys
from astropy.io.fits import Header
from astropy.wcs import WCS
from pyavm import AVM
for path, cards in zip(sys.argv[1::2], sys.argv[2::2]):
    for wcs in AVM.from_image(path).to_wcs(), WCS(Header.fromstring(cards)):
        print(*wcs.pixel_to_world_values(3, 35))
`, args...))
	for i, truth := range truths {
		var ra, dec float64
		_, err := fmt.Fscan(out, &ra, &dec)
		if wantRA, wantDec := tan(truth, 3, 35); err != nil || math.Hypot(ra-wantRA, dec-wantDec) > 1e-8 {
			t.Errorf("reading %d: got %v, %v (%v), want %v, %v", i, ra, dec, err, wantRA, wantDec)
		}
	}
}

const attributeTags = `<rdf:Description xmlns:a="` + avmNamespace + `" a:Spatial.CoordinateFrame="gal" a:Spatial.Rotation="0">
<a:Spatial.ReferenceValue><rdf:Seq><rdf:li>10</rdf:li><rdf:li>-2,5</rdf:li></rdf:Seq></a:Spatial.ReferenceValue>
<dc:title>Caf` + "\xe9" + ` & more</dc:title>
<a:Spatial.ReferenceDimension><rdf:Seq><rdf:li>120</rdf:li><rdf:li>80</rdf:li></rdf:Seq></a:Spatial.ReferenceDimension>
<a:Spatial.ReferencePixel><rdf:Seq><rdf:li>60</rdf:li><rdf:li>40</rdf:li></rdf:Seq></a:Spatial.ReferencePixel>
<a:Spatial.Scale><rdf:Seq><rdf:li>0.5</rdf:li><rdf:li>0.5</rdf:li></rdf:Seq></a:Spatial.Scale></rdf:Description>`

func TestTagForms(t *testing.T) {
	plain, plainJPEG := noise(60, 40)
	for _, file := range [][]byte{plain, plainJPEG} {
		if _, err := readAVM(save(t, file)); !errors.Is(err, ErrNoAVM) {
			t.Errorf("an untagged picture: %v", err)
		}
	}
	body := fmt.Appendf(nil, "tEXt%s\x00\nxmp\n%d\n%x\n", pngHexLabel, len(attributeTags), attributeTags)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(body)-4)), body...)
	got, err := readAVM(save(t, withChunk(plain, binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(body)), len(plain)-12)))
	want := AVM{"GAL", 2000, "TAN", 60, 40, [2]float64{10, -2.5}, [2]float64{30.25, 20.25}, [4]float64{-1, 0, 0, 1}, true}
	if err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, c := range [][3]string{{">80<", ">50<", "cropped"}, {">10<", ">NaN<", "ReferenceValue"}, {"gal", "moon", "CoordinateFrame"}, {"Scale", "Other", "no scale"}} {
		if _, err := parseAVM([]byte(strings.ReplaceAll(attributeTags, c[0], c[1])), 60, 40); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func FuzzTags(f *testing.F) {
	asPNG, asJPEG := noise(2, 2)
	a, _ := parseAVM([]byte(attributeTags), 60, 40)
	segment := binary.BigEndian.AppendUint16([]byte{0xff, 0xe1}, uint16(2+len(jpegXMPLabel+attributeTags)))
	f.Add(withChunk(asPNG, a.PNGChunk(), afterIHDR))
	f.Add(withChunk(asJPEG, append(segment, jpegXMPLabel+attributeTags...), 2))
	f.Fuzz(func(t *testing.T, file []byte) {
		inPNG, _ := pngXMP(bytes.NewReader(file))
		inJPEG, _ := jpegXMP(bytes.NewReader(file))
		for _, packet := range [][]byte{inPNG, inJPEG} {
			if a, err := parseAVM(packet, 60, 40); err == nil && len(a.Cards())%80 != 0 {
				t.Errorf("ragged cards: %q", a.Cards())
			}
		}
	})
}
