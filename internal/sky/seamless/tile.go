package seamless

import (
	"encoding/binary"
	"fmt"
	"image"
	"math"
	"os"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/toast"
)

// Tile is a unit of the stitched strip: a square whose side is a power of two and
// whose corner is a multiple of that, and the file that WriteTile made for it.
type Tile struct {
	Area image.Rectangle
	Path string
}

// Coverage says how many pixels of one 256-pixel chunk came from one source.
type Coverage struct {
	X, Y   int32 // the chunk's top left pixel in the strip
	Label  uint32
	Pixels uint32
}

func (c Coverage) chunk() image.Rectangle {
	return image.Rect(0, 0, toast.TileSize, toast.TileSize).Add(image.Pt(int(c.X), int(c.Y)))
}

const (
	tileMagic    = "TSWSEAMS"
	solvedMagic  = "TSWSOLVE"
	version      = 1
	preambleSize = 12
	tileHeadSize = preambleSize + 12
	coverageSize = 16
)

var le = binary.LittleEndian

func preamble(magic string) []byte { return le.AppendUint32([]byte(magic), version) }

func checkPreamble(path, magic string, data []byte) error {
	switch {
	case len(data) < preambleSize || string(data[:len(magic)]) != magic:
		return damaged(path)
	case le.Uint32(data[len(magic):]) > version:
		return fmt.Errorf("%s: format version %d is newer than this terasweep reads (%d); use a newer terasweep",
			path, le.Uint32(data[len(magic):]), version)
	}
	return nil
}

func damaged(path string) error {
	return fmt.Errorf("%s: damaged, or left by another run; delete it and run the same command again", path)
}

// WriteTile stores the raw edges that start in a tile, and the tile's coverage. Jumps must be finite.
func WriteTile(path string, channels int, edges []gradient.Edge, cover []Coverage) error {
	data := make([]byte, 0, tileHeadSize+len(cover)*coverageSize+len(edges)*edgeSize(channels))
	data = append(data, preamble(tileMagic)...)
	for _, n := range []int{channels, len(edges), len(cover)} {
		data = le.AppendUint32(data, uint32(n))
	}
	data, _ = binary.Append(data, le, cover) // its size is fixed
	return files.WriteBytes(path, appendEdges(data, edges, channels))
}

// tileFile is an open file that WriteTile made.
type tileFile struct {
	files.Random
	shape
	edges, covers int
}

// withTile opens a tile's file, and checks its head against its size.
func (s *solver) withTile(path string, use func(tileFile) error) error {
	f, err := s.problem.Open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	head := make([]byte, tileHeadSize)
	_, _ = f.ReadAt(head, 0) // a short file fails the checks
	if err := checkPreamble(path, tileMagic, head); err != nil {
		return err
	}
	t := tileFile{f, s.shape, int(le.Uint32(head[16:])), int(le.Uint32(head[20:]))}
	if int(le.Uint32(head[12:])) != s.Channels || f.Size() != int64(tileHeadSize+t.covers*coverageSize+t.edges*edgeSize(s.Channels)) {
		return damaged(path)
	}
	return use(t)
}

func (t tileFile) appendCoverage(cover []Coverage) ([]Coverage, error) {
	data := make([]byte, t.covers*coverageSize)
	if _, err := t.ReadAt(data, tileHeadSize); err != nil {
		return nil, err
	}
	for ; len(data) > 0; data = data[coverageSize:] {
		c := Coverage{int32(le.Uint32(data)), int32(le.Uint32(data[4:])), le.Uint32(data[8:]), le.Uint32(data[12:])}
		if int(c.Label) >= t.Sources || !c.chunk().Min.In(t.grid().Bounds()) {
			return nil, damaged(t.Name())
		}
		cover = append(cover, c)
	}
	return cover, nil
}

func (t tileFile) appendEdges(edges []gradient.Edge) ([]gradient.Edge, error) {
	data := make([]byte, t.edges*edgeSize(t.Channels))
	if _, err := t.ReadAt(data, int64(tileHeadSize+t.covers*coverageSize)); err != nil {
		return nil, err
	}
	edges, ok := parseEdges(edges, data, t.shape)
	if !ok {
		return nil, damaged(t.Name())
	}
	return edges, nil
}

// readTiles appends one kind of record from each tile's file.
func readTiles[T any](records []T, tiles []Tile, s *solver, read func(tileFile, []T) ([]T, error)) (_ []T, err error) {
	for i := 0; err == nil && i < len(tiles); i++ {
		err = s.withTile(tiles[i].Path, func(t tileFile) (err error) {
			records, err = read(t, records)
			return err
		})
	}
	return records, err
}

const overlapFlag = 4

func edgeSize(channels int) int { return 17 + 4*channels }

func appendEdges(data []byte, edges []gradient.Edge, channels int) []byte {
	for _, e := range edges {
		data = le.AppendUint32(le.AppendUint32(data, uint32(e.X)), uint32(e.Y))
		data = le.AppendUint32(le.AppendUint32(data, e.From), e.To)
		flags := byte(e.Dir)
		if e.Overlap {
			flags |= overlapFlag
		}
		data = append(data, flags)
		for _, jump := range e.Jump[:channels] {
			data = le.AppendUint32(data, math.Float32bits(jump))
		}
	}
	return data
}

// parseEdges appends to edges, and says whether all that it read fit the shape.
func parseEdges(edges []gradient.Edge, data []byte, s shape) ([]gradient.Edge, bool) {
	size, bounds := edgeSize(s.Channels), s.grid().Bounds()
	edges = slices.Grow(edges, len(data)/size)
	for ; len(data) >= size; data = data[size:] {
		edges = edges[:len(edges)+1]
		e := &edges[len(edges)-1]
		e.X, e.Y, e.From, e.To = int32(le.Uint32(data)), int32(le.Uint32(data[4:])), le.Uint32(data[8:]), le.Uint32(data[12:])
		e.Dir, e.Overlap = gradient.Direction(data[16]%overlapFlag), data[16]&overlapFlag != 0
		e.Jump = [gradient.MaxChannels]float32{}
		for c := range s.Channels {
			// An infinite pixel says nothing about the seam.
			if jump := math.Float32frombits(le.Uint32(data[17+4*c:])); jump-jump == 0 {
				e.Jump[c] = jump
			}
		}
		if e.From == e.To || int(max(e.From, e.To)) >= s.Sources || !image.Pt(int(e.X), int(e.Y)).In(bounds) {
			return edges, false
		}
	}
	return edges, true
}
