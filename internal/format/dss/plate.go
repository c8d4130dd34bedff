package dss

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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

// Open reads the header at path. Whether tiles decode shows only when they are read.
func Open(path string, cache *Cache) (*Plate, error) {
	p := &Plate{path: path, cache: cache}
	if err := p.readHeaders(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p.Tiles = p.tiling.Paths(path)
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
	start, err := readUpTo(nil, first, headerSize)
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

// CheckTiles fails unless every tile is there. It asks the filesystem about hundreds of files, so it is no part of Open.
func (p *Plate) CheckTiles() error {
	var missing []error
	for _, path := range p.Tiles {
		if _, err := os.Stat(path); err != nil {
			missing = append(missing, tileError(path, err))
		}
	}
	switch len(missing) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%s: %w", p.path, missing[0])
	}
	return fmt.Errorf("%s: %w, like %d more of the %d tiles", p.path, missing[0], len(missing)-1, len(p.Tiles))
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
			var misfit error
			err := p.cache.Use(tileFile{path, size.X * size.Y}, func(t *tile) {
				if t.width < area.Dx() || t.height < area.Dy() || t.width > size.X || t.height > size.Y {
					misfit = corrupt(fmt.Errorf("it has %d x %d pixels, not %d x %d", t.width, t.height, area.Dx(), area.Dy()))
					return
				}
				t.copyTo(pixels, window, area)
			})
			if err = cmp.Or(err, misfit); err != nil {
				return fmt.Errorf("%s: %w", p.path, tileError(path, err))
			}
		}
	}
	return nil
}

var (
	// ErrCorrupt marks a tile that was read but does not decode.
	ErrCorrupt = errors.New("is corrupt")
	// ErrMissing marks a tile that has no file.
	ErrMissing = errors.New("is missing")
)

func corrupt(err error) error { return fmt.Errorf("%w: %w", ErrCorrupt, err) }

func tileError(path string, err error) error {
	name := filepath.Base(path)
	switch {
	case errors.Is(err, ErrCorrupt):
		return fmt.Errorf("tile %s %w", name, err)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("tile %s %w", name, ErrMissing)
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
