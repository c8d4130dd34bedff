package stitched

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/seamless"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// ErrUnsolved says that a stitch has no solution, or only that of an earlier stitch.
var ErrUnsolved = errors.New("is stitched but not solved")

// SolutionKey names a solution of this stitch, made with the given options.
func (r *Record) SolutionKey(options ...any) string { return fmt.Sprint(r.Key, options) }

// OpenSolution opens the solution of this stitch.
func (r *Record) OpenSolution() (*seamless.Solution, error) { return r.openSolution(files.OpenRandom) }

func (r *Record) openSolution(open files.Opener) (*seamless.Solution, error) {
	s, err := seamless.Open(r.Folder.SolutionPath(), open)
	if err == nil && strings.HasPrefix(s.Key, r.Key) {
		return s, nil
	}
	if err == nil {
		s.Close()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return nil, exit.BadInputf("%s: %w; run terasweep solve %[1]s", r.Folder, ErrUnsolved)
}

// Tile is a tile of the finest level, or a band of its rows, in linear units, by rows as in the strip. No-data is NaN.
type Tile struct {
	Raw    []float32 // as stitched, one channel after another
	Mended []float32 // seamless
	Labels []uint32
	Top    int // a band's first row
	// Turned says that each plane must be reversed to lie as in the square.
	Turned bool
}

// Reader reads tiles of a stitch. Use one for each goroutine.
type Reader struct {
	record   *Record
	solution *seamless.Solution
	chunks   chunkReader
	chunk    tiles.Chunk
	mended   []float32
	offsets  [gradient.MaxChannels]offsetRows
	runs     []labelRun
}

const red, green, blue = 0, 1, 2

type labelRun struct {
	start, end int
	label      uint32
}

// A chunkReader is a store's reader, or what stands in for it.
type chunkReader interface {
	Read(at toast.Tile, chunk tiles.Chunk) error
	Close()
}

// NewReader returns a reader. With no solution, tiles' Mended is their Raw.
func (r *Record) NewReader(solution *seamless.Solution) *Reader {
	reader := &Reader{record: r, solution: solution, chunks: &redrawer{record: r}, chunk: r.Store.NewChunk()}
	if r.HasStore() {
		reader.chunks = r.Store.NewReader()
	}
	if solution != nil && Mends(solution.Summary) {
		reader.mended = make([]float32, len(reader.chunk.Pixels))
	}
	return reader
}

// Mends reports whether a solution changes any pixel.
func Mends(s seamless.Summary) bool {
	return s.Smooth || slices.ContainsFunc(slices.Concat(s.Constants...), func(c float32) bool { return c != 0 })
}

// Close closes the files that the reader has open. It can still be used.
func (r *Reader) Close() { r.chunks.Close() }

// TakeTally counts what went into the tiles that were co-added since its last call.
func (r *Reader) TakeTally() reproject.Tally {
	if d, ok := r.chunks.(*redrawer); ok && d.renderer != nil {
		return d.renderer.TakeTally()
	}
	return reproject.Tally{}
}

// Read returns a covered tile of the grid's level, which is valid until the next call.
func (r *Reader) Read(t toast.Tile) (Tile, error) {
	if t.Level == 0 {
		return r.readWholeSky()
	}
	return r.readChunk(t)
}

// ReadBands hands over a tile from the top down. Where it is drawn from one source to a pixel, it comes in bands
// that stay in the processor's cache from the resampler to use.
func (r *Reader) ReadBands(t toast.Tile, use func(Tile)) error {
	d, redrawn := r.chunks.(*redrawer)
	if !redrawn || t.Level == 0 {
		tile, err := r.Read(t)
		if err == nil {
			use(tile)
		}
		return err
	}
	view, err := d.view(t)
	if err != nil {
		return err
	}
	rows := toast.TileSize
	if d.drawing.Seamed() {
		rows = reproject.PatchSize
	}
	size := rows * toast.TileSize
	band := tiles.Chunk{Pixels: r.chunk.Pixels[:size*r.record.Store.Channels], Labels: r.chunk.Labels[:size]}
	for top := 0; top < toast.TileSize; top += rows {
		if err := d.draw(view, top, band); err != nil {
			return err
		}
		tile, err := r.mend(t, top, band)
		if err != nil {
			return err
		}
		use(tile)
	}
	return nil
}

func (r *Reader) readChunk(t toast.Tile) (Tile, error) {
	if err := r.chunks.Read(t, r.chunk); err != nil {
		return Tile{}, err
	}
	return r.mend(t, 0, r.chunk)
}

// mend takes the seams out of the rows of a chunk from the top one on.
func (r *Reader) mend(t toast.Tile, top int, band tiles.Chunk) (Tile, error) {
	area, turned := r.record.Grid().StripRect(t)
	tile, size := Tile{band.Pixels, band.Pixels, band.Labels, top, turned}, len(band.Labels)
	area.Min.Y += top
	area.Max.Y = area.Min.Y + size/area.Dx()
	r.runs = r.runs[:0]
	for start, end := range Runs(tile.Labels) {
		label := tile.Labels[start]
		r.runs = append(r.runs, labelRun{start, end, label})
		if int(label) > len(r.record.Sources) {
			return tile, fmt.Errorf("%s: has label %d of only %d sources; stitch again", r.record.Store.Dir, label, len(r.record.Sources))
		}
		for plane := 0; label == 0 && plane < len(tile.Raw); plane += size {
			planes.Fill(tile.Raw[plane+start:plane+end], planes.NaN)
		}
	}
	if r.mended == nil {
		return tile, nil
	}
	tile.Mended = r.mended[:len(tile.Raw)]
	for c, constants := range r.solution.Constants {
		if r.record.MeanGreen && c == green {
			continue
		}
		from, to := tile.Raw[c*size:][:size], tile.Mended[c*size:][:size]
		if !r.solution.Smooth {
			for _, run := range r.runs {
				planes.Shift(to[run.start:run.end], from[run.start:], constants[run.label])
			}
			continue
		}
		offsets, err := r.offsets[c].read(r.solution, c, area)
		if err != nil {
			return tile, err
		}
		for _, run := range r.runs {
			planes.AddAndShift(to[run.start:run.end], offsets[run.start:], from[run.start:], constants[run.label])
		}
	}
	if r.record.MeanGreen {
		planes.Row(size).Mean(tile.Mended[green*size:], tile.Mended[red*size:], tile.Mended[blue*size:])
	}
	return tile, nil
}

// readWholeSky joins the four chunks of an image of level 0.
func (r *Reader) readWholeSky() (Tile, error) {
	const size = toast.TileSize * toast.TileSize
	values := size * r.record.Store.Channels
	whole := Tile{Raw: make([]float32, values), Mended: make([]float32, values), Labels: make([]uint32, size)}
	planes.Fill(whole.Raw, planes.NaN)
	planes.Fill(whole.Mended, planes.NaN)
	for quarter := range r.record.Cover.Under(toast.Tile{}, 1) {
		part, err := r.readChunk(quarter)
		if err != nil {
			return whole, err
		}
		paste(whole.Raw, part.Raw, quarter, part.Turned)
		paste(whole.Mended, part.Mended, quarter, part.Turned)
		paste(whole.Labels, part.Labels, quarter, part.Turned)
	}
	return whole, nil
}

func paste[T any](whole, part []T, quarter toast.Tile, turned bool) {
	const half = toast.TileSize / 2
	for i, value := range part {
		plane, x, y := i/(half*half), i%half, i/half%half
		if turned {
			x, y = half-1-x, half-1-y
		}
		whole[((2*plane+quarter.Y)*half+y)*2*half+quarter.X*half+x] = value
	}
}

// Runs lists the start and end of each run of equal labels.
func Runs(labels []uint32) func(yield func(start, end int) bool) {
	return func(yield func(start, end int) bool) {
		for start := 0; start < len(labels); {
			end := start + planes.RunLength(labels[start:])
			if !yield(start, end) {
				return
			}
			start = end
		}
	}
}
