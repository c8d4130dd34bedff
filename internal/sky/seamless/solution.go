package seamless

import (
	"encoding/json"
	"fmt"
	"image"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes/memo"
	"github.com/terasweep/terasweep/multigrid"
	"github.com/terasweep/terasweep/toast"
)

// shape is the size of a problem.
type shape struct{ Level, Channels, Sources int }

func (s shape) grid() multigrid.Grid {
	w, h := toast.Grid{Level: s.Level}.StripSize()
	return multigrid.Grid{Width: w, Height: h, Topology: multigrid.Toast}
}

// Seam describes the seam between two sources, at a stretch of up to a chunk where it was plain.
type Seam struct {
	A, B          uint32      // the labels
	Length        int         // in pixel sides
	At            image.Point // in the strip
	Before, After float32     // the mean step along the stretch, in the channel where the seam was plainest
}

// Summary is what a solution says of itself.
type Summary struct {
	Key         string
	Mode        gradient.Mode
	StoredLevel int
	Constants   [][]float32 // by channel, then by label
	// Smooth is false if Offset gives only zeros.
	Smooth bool
	// Convergence is that of the stored level, by channel.
	Convergence []multigrid.Convergence
	// Seams holds the worst of the SeamCount seams, by Before times Length.
	Seams     []Seam
	SeamCount int
	// MeanSteps is false in a solution that needs RemeasureSeams.
	MeanSteps bool
}

// header is the JSON at the end of a solution's file. Before it come the preamble,
// the sectors' smoothed edges and each channel's stored level; after it, its length.
type header struct {
	Summary
	shape
	atlas
}

func (h *header) edgesAt(s sector) int64 { return preambleSize + s.Start*int64(edgeSize(h.Channels)) }

// storedAt is the position of a row of the stored level. That of the channel after the last is the header's.
func (h *header) storedAt(channel, y int) int64 {
	end := sector{Start: h.edges()}
	if !h.Smooth {
		return h.edgesAt(end)
	}
	g := h.grid().Coarsen(h.StoredLevel)
	return h.edgesAt(end) + 4*int64(g.Width)*int64(channel*g.Height+y)
}

func smoothingFor(mode gradient.Mode) multigrid.Smoothing {
	if mode == gradient.Zero {
		return multigrid.Precise // raw jumps hold whole stars
	}
	return multigrid.Quick
}

// Solution gives the offsets that make a stitched sky seamless:
//
//	seamless = pixel + Constants[channel][label] + Offset
//
// It is safe for concurrent use.
type Solution struct {
	header
	file files.Random
	// Coarse blocks reach over many sectors, which would drive out the few whole parts that fit.
	wholeParts, coarseParts *memo.Cache[partKey, *multigrid.Sparse]
	refiners                []*multigrid.Refiner
}

type partKey struct{ sector, channel int }

const (
	// cachedEdges is how many edges' right-hand sides stay in memory whole, at about 80 bytes each.
	cachedEdges = 1 << 20
	// coarseFrom is the least coarsening in a coarse part, which takes a tenth of the room of a whole one.
	coarseFrom = 3
	// coarsePerWhole is how many times as many of those stay.
	coarsePerWhole = 5
)

// cachedParts is the least that stay whole: the sectors around a block, and some for each thread.
func cachedParts(channels int) int { return channels * (16 + 4*runtime.GOMAXPROCS(0)) }

// Open opens the file that Solve wrote.
func Open(path string, open files.Opener) (*Solution, error) {
	f, err := open(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	h, err := readHeader(f)
	if err != nil {
		f.Close()
		return nil, err
	}
	return newSolution(h, f), nil
}

func readHeader(f files.Random) (h header, err error) {
	start, end := make([]byte, preambleSize), make([]byte, 4)
	_, _ = f.ReadAt(start, 0) // a short file fails the check
	if err := checkPreamble(f.Name(), solvedMagic, start); err != nil {
		return h, err
	}
	if _, err := f.ReadAt(end, f.Size()-4); err != nil {
		return h, err
	}
	length := int64(le.Uint32(end))
	at := f.Size() - 4 - length
	if at < preambleSize {
		return h, damaged(f.Name())
	}
	text := make([]byte, length)
	if _, err := f.ReadAt(text, at); err != nil {
		return h, err
	}
	if json.Unmarshal(text, &h) != nil || !h.valid() || h.storedAt(h.Channels, 0) != at {
		return h, damaged(f.Name())
	}
	return h, nil
}

func (h *header) valid() bool {
	if h.Level < 0 || h.Level > toast.MaxLevel || h.Channels < 1 || h.Channels > gradient.MaxChannels || len(h.Constants) != h.Channels ||
		h.StoredLevel < 0 || h.StoredLevel >= h.grid().Coarsenings() || h.Side < minSectorSide || h.Side > max(h.grid().Width, usualSectorSide) ||
		h.Mode < gradient.Overlap || h.Mode > gradient.None {
		return false
	}
	var edges int64
	for i, s := range h.Sectors {
		if s.Start != edges || s.Edges < 0 || s.Edges > math.MaxInt32 || i > 0 && byRows(h.key(h.Sectors[i-1].Area.Min), h.key(s.Area.Min)) >= 0 {
			return false
		}
		edges += int64(s.Edges)
	}
	return !slices.ContainsFunc(h.Constants, func(c []float32) bool { return len(c) != h.Sources })
}

func newSolution(h header, f files.Random) *Solution {
	s := &Solution{header: h, file: f}
	whole := max(cachedParts(h.Channels), h.sectorsHolding(cachedEdges))
	s.wholeParts, s.coarseParts = memo.New(whole, s.loadPart), memo.New(coarsePerWhole*whole, s.loadCoarsePart)
	for channel := range h.Channels {
		s.refiners = append(s.refiners, multigrid.NewRefiner(multigrid.Refinement{
			Grid: h.grid(), Coarsening: h.StoredLevel,
			Smoothing: smoothingFor(h.Mode),
			Stored:    io.NewSectionReader(f, h.storedAt(channel, 0), h.storedAt(1, 0)-h.storedAt(0, 0)),
			Parts: func(coarsening int, r image.Rectangle) (parts []*multigrid.Sparse, err error) {
				cache := s.wholeParts
				if coarsening >= coarseFrom {
					cache = s.coarseParts
				}
				for _, i := range s.reaching(s.grid(), coarsening, r) {
					part, err := cache.Get(partKey{i, channel})
					if err != nil {
						return nil, err
					}
					parts = append(parts, part)
				}
				return parts, nil
			},
		}))
	}
	return s
}

// Close closes the solution's file.
func (s *Solution) Close() error { return s.file.Close() }

// Offset fills dst, by rows, with one channel's smooth offset over a rectangle of the strip.
// Whole 256-pixel chunks waste no work, and neighbouring chunks share most of theirs.
func (s *Solution) Offset(channel int, area image.Rectangle, dst []float32) error {
	if !s.Smooth {
		clear(dst[:area.Dx()*area.Dy()])
		return nil
	}
	return s.refiners[channel].Read(0, area, dst)
}

// loadPart builds a sector's share of the right-hand side, on all grids down to the stored one.
func (s *Solution) loadPart(key partKey) (*multigrid.Sparse, error) {
	b := partBuffers.Get().(*partBuffer)
	defer partBuffers.Put(b)
	if err := s.readEdges(s.Sectors[key.sector], b); err != nil {
		return nil, err
	}
	return multigrid.NewSparse(s.grid(), s.StoredLevel, gradient.Points(s.grid(), b.edges, key.channel, s.Constants[key.channel])), nil
}

// readEdges fills b with a sector's smoothed edges.
func (s *Solution) readEdges(sector sector, b *partBuffer) error {
	size := sector.Edges * edgeSize(s.Channels)
	b.data = slices.Grow(b.data[:0], size)[:size]
	if _, err := s.file.ReadAt(b.data, s.edgesAt(sector)); err != nil {
		return fmt.Errorf("%s: %w", s.file.Name(), err)
	}
	var ok bool
	if b.edges, ok = parseEdges(b.edges[:0], b.data, s.shape); !ok {
		return damaged(s.file.Name())
	}
	return nil
}

func (s *Solution) loadCoarsePart(key partKey) (*multigrid.Sparse, error) {
	whole, err := s.wholeParts.Get(key)
	if err != nil {
		return nil, err
	}
	return whole.From(coarseFrom), nil
}

type partBuffer struct {
	data  []byte
	edges []gradient.Edge
}

var partBuffers = sync.Pool{New: func() any { return new(partBuffer) }}
