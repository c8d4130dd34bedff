package dss

import (
	"errors"
	"fmt"
	"image"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/planes"
)

const (
	headerSuffix = ".hhh"

	// maxTilesAcross is what one base-36 digit can number.
	maxTilesAcross = 36

	// maxTileBytes is above the size of any tile of noise.
	maxTileBytes = 5 * maxTileSide * maxTileSide
)

// IsHeader reports whether path is named like the header of a raw plate.
func IsHeader(path string) bool { return strings.EqualFold(filepath.Ext(path), headerSuffix) }

// A Plate is an open raw plate. It holds no file open, and is safe for
// concurrent use. Rows count from the bottom, as in FITS.
type Plate struct {
	Width, Height int
	Cards         []string // the header, 80 characters a card, without END
	Tiles         []string // paths, row by row

	path     string
	tileSize image.Point
	tiling   Tiling
	cache    *Cache
}

// Open reads the header at path and checks that every tile is there. Whether
// tiles decode shows only when they are read.
func Open(path string, cache *Cache) (*Plate, error) {
	p := &Plate{path: path, cache: cache}
	err := p.readHeaders()
	if err == nil {
		err = p.findTiles()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// A Tiling is how many tiles a plate has each way.
type Tiling struct{ Columns, Rows int }

// ReadTiling reads only the header at path and the first tile.
func ReadTiling(path string) (Tiling, error) {
	p := &Plate{path: path}
	if err := p.readHeaders(); err != nil {
		return Tiling{}, fmt.Errorf("%s: %w", path, err)
	}
	return p.tiling, nil
}

// Paths lists, row by row, the tiles that go with the header at path.
func (t Tiling) Paths(header string) []string {
	paths := make([]string, t.Columns*t.Rows)
	for i := range paths {
		paths[i] = tilePath(header, i%t.Columns, i/t.Columns)
	}
	return paths
}

func (p *Plate) readHeaders() error {
	header, err := readCards(p.path)
	if err != nil {
		return cause(err)
	}
	header.zeroCorner()
	p.Cards = header
	p.Width, p.Height = header.integer("NAXIS1", "XPIXELS"), header.integer("NAXIS2", "YPIXELS")
	if p.Width == 0 || p.Height == 0 {
		return errors.New("the header gives no size in NAXIS1 and NAXIS2")
	}

	// The header does not give the tiling, but the first tile does.
	first := tilePath(p.path, 0, 0)
	start, err := readUpTo(first, headerSize)
	if err != nil {
		return tileError(first, err)
	}
	h, err := parseStreamHeader(start)
	if err != nil {
		return tileError(first, corrupt(err))
	}
	p.tileSize = image.Pt(h.width, h.height)
	p.tiling = Tiling{(p.Width + h.width - 1) / h.width, (p.Height + h.height - 1) / h.height}
	if max(p.tiling.Columns, p.tiling.Rows) > maxTilesAcross {
		return fmt.Errorf("%d x %d pixels need more than %d tiles of %d x %d a side; the header and %s do not belong together",
			p.Width, p.Height, maxTilesAcross, h.width, h.height, filepath.Base(first))
	}
	return nil
}

func (p *Plate) findTiles() error {
	p.Tiles = p.tiling.Paths(p.path)
	var missing []error
	for _, path := range p.Tiles {
		if _, err := os.Stat(path); err != nil {
			missing = append(missing, tileError(path, err))
		}
	}
	if len(missing) > 1 {
		return fmt.Errorf("%w, like %d more of the %d tiles", missing[0], len(missing)-1, len(p.Tiles))
	}
	return errors.Join(missing...)
}

// tilePath names a tile in the letter case of the header's suffix.
func tilePath(header string, column, row int) string {
	suffix := filepath.Ext(header)
	digits := strconv.FormatInt(int64(row), 36) + strconv.FormatInt(int64(column), 36)
	if suffix != headerSuffix {
		digits = strings.ToUpper(digits)
	}
	return strings.TrimSuffix(header, suffix) + "." + digits
}

// TileSize is the unit in which reading costs.
func (p *Plate) TileSize() image.Point { return p.tileSize }

// Read fills pixels with the rows of window, which must lie within the plate.
func (p *Plate) Read(window image.Rectangle, pixels []float32) error {
	bounds := image.Rect(0, 0, p.Width, p.Height)
	if !window.In(bounds) {
		return fmt.Errorf("%s: window %v is outside the plate", p.path, window)
	}
	size := p.tileSize
	for row := window.Min.Y / size.Y; row*size.Y < window.Max.Y; row++ {
		for column := window.Min.X / size.X; column*size.X < window.Max.X; column++ {
			path, corner := p.Tiles[row*p.tiling.Columns+column], image.Pt(column*size.X, row*size.Y)
			area := image.Rectangle{Min: corner, Max: corner.Add(size)}.Intersect(bounds)
			t, err := p.cache.Get(tileFile{path, size.X * size.Y})
			if err == nil && (t.width < area.Dx() || t.height < area.Dy() || t.width > size.X || t.height > size.Y) {
				err = corrupt(fmt.Errorf("it has %d x %d pixels, not %d x %d", t.width, t.height, area.Dx(), area.Dy()))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", p.path, tileError(path, err))
			}
			part := area.Intersect(window)
			for y := part.Min.Y; y < part.Max.Y; y++ {
				from := t.pixels[(y-corner.Y)*t.width+part.Min.X-corner.X:][:part.Dx()]
				to := pixels[(y-window.Min.Y)*window.Dx()+part.Min.X-window.Min.X:][:len(from)]
				planes.FromUint16(to, from, t.base)
			}
		}
	}
	return nil
}

// A tile holds the low 16 bits of pixels that are at least base, which serves
// signed and unsigned scans.
type tile struct {
	width, height int
	base          int32
	pixels        []uint16
}

func readTile(d *decoder, path string) (*tile, error) {
	stream, err := readUpTo(path, maxTileBytes)
	if err != nil {
		return nil, err
	}
	pixels, width, height, err := d.decode(stream)
	if err != nil {
		return nil, corrupt(err)
	}
	t := &tile{width: width, height: height, base: math.MinInt16, pixels: make([]uint16, len(pixels))}
	if t.pack(pixels) {
		return t, nil
	}
	t.base = 0
	if t.pack(pixels) {
		return t, nil
	}
	// Lossy coding can overshoot either range a little; garbage does so by far.
	low, high := pixels[0], pixels[0]
	for _, v := range pixels {
		low, high = min(low, v), max(high, v)
	}
	const overshoot = 1 << 12
	if low < math.MinInt16-overshoot || high > math.MaxUint16+overshoot {
		return nil, corrupt(errors.New("its pixels do not fit in 16 bits"))
	}
	t.base = low
	for i, v := range pixels {
		t.pixels[i] = uint16(min(v, low+math.MaxUint16))
	}
	return t, nil
}

// pack stores pixels and reports whether they all fitted.
func (t *tile) pack(pixels []int32) bool {
	packed, base := t.pixels[:len(pixels)], t.base
	i, all := packVector(packed, pixels, base)
	for ; i < len(pixels); i++ {
		packed[i] = uint16(pixels[i])
		all |= pixels[i] - base
	}
	return all>>16 == 0
}

func readUpTo(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	content := make([]byte, min(info.Size(), limit))
	_, err = io.ReadFull(f, content)
	return content, err
}

// ErrCorrupt marks a tile that was read but does not decode.
var ErrCorrupt = errors.New("is corrupt")

func corrupt(err error) error { return fmt.Errorf("%w: %w", ErrCorrupt, err) }

func tileError(path string, err error) error {
	name := filepath.Base(path)
	switch {
	case errors.Is(err, ErrCorrupt):
		return fmt.Errorf("tile %s %w", name, err)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("tile %s is missing", name)
	}
	return fmt.Errorf("tile %s: %w", name, cause(err))
}

// cause strips the operation and path from an error of package os.
func cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
