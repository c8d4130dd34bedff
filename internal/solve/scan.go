package solve

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
)

const (
	// maxSeamPixels bounds the runs and the edges, which every rank keeps in memory.
	maxSeamPixels = 1 << 25
	// scanPixels is the size of one thread's step.
	scanPixels = 1 << 20
)

func (j *job) tooRagged() error {
	return exit.BadInputf("%s: its seams and no-data borders are over %d pixels long; are the labels those of sources?", j.Pixels, maxSeamPixels)
}

// scan finds the runs of this rank's share of the rows, and joins all ranks' into j.cover.
func (j *job) scan() error {
	height, rankCount := j.shape.Height, j.world.Size()
	lo, hi := j.world.Rank()*height/rankCount, (j.world.Rank()+1)*height/rankCount
	step := max(scanPixels/j.shape.Width, 1)
	found := make([][]run, (hi-lo+step-1)/step)
	var count atomic.Int64
	err := ranks.Each(j.ctx, j.Job.Threads, len(found), func(i int) error {
		return j.read(func(r *reader) error {
			for y := lo + i*step; y < min(lo+(i+1)*step, hi); y++ {
				found[i] = j.scanRow(r, y, found[i])
			}
			if count.Add(int64(len(found[i]))) > int64(maxSeamPixels+height) {
				return j.tooRagged()
			}
			return nil
		})
	})
	runs, err := ranks.Concat(j.world, slices.Concat(found...), err)
	if err != nil {
		return err
	}
	j.cover = newCover(runs, j.shape.Width, j.topology())
	if len(j.cover.pieces) == 0 {
		return exit.Shared(exit.BadInputf("%s: no pixel has data; all are NaN, transparent or of --no-data-label", j.Pixels))
	}
	return nil
}

// scanRow appends the runs of one label in a row, cut where the pixels have no data.
func (j *job) scanRow(r *reader, y int, runs []run) []run {
	gaps, width := j.gaps(r, y), j.shape.Width
	for x := 0; x < width; {
		next := run{lo: int32(x), hi: int32(width)}
		if labels := r.rows[labelsInput]; labels != nil {
			rest, size := labels.Row(y)[x*labels.PixelBytes():], labels.PixelBytes()
			next.hi = int32(x + 1 + commonPrefix(rest, rest[size:])/size)
			next.label, next.source = j.label(rest[:size])
		}
		end := int(next.hi)
		for x < end {
			part := next
			if part.lo = int32(x); gaps != nil {
				part.hi = int32(x + 1 + commonPrefix(gaps[x:end], gaps[x+1:end]))
				if gaps[x] != 0 {
					part.source = noData
				}
			}
			if part.source == noData {
				part.label = 0
			}
			if last := len(runs) - 1; x > 0 && runs[last].source == part.source && runs[last].label == part.label {
				runs[last].hi = part.hi
			} else {
				runs = append(runs, part)
			}
			x = int(part.hi)
		}
	}
	return runs
}

// label reads one pixel of the labels. A colour counts as the number 0xRRGGBB.
func (j *job) label(pixel []byte) (label uint64, source int32) {
	shape := j.images[labelsInput].Shape
	value := shape.Kind.Value(pixel, 0)
	for c := 1; c < shape.Colours(); c++ {
		value = math.Ldexp(value, 8*shape.Kind.Size()) + shape.Kind.Value(pixel, c)
	}
	if math.IsNaN(value) || j.NoDataLabel != nil && value == float64(*j.NoDataLabel) || shape.Alpha && shape.Kind.Value(pixel, shape.Channels-1) == 0 {
		return 0, noData
	}
	if shape.Kind.Float() {
		return math.Float64bits(value + 0), 0 // -0 + 0 is 0
	}
	var word [8]byte
	copy(word[:], pixel[:shape.Colours()*shape.Kind.Size()])
	return binary.LittleEndian.Uint64(word[:]), 0
}

// gaps marks the pixels of a row that are transparent or not finite. It is nil if there are none.
func (j *job) gaps(r *reader, y int) (gaps []byte) {
	for c := range j.shape.Channels {
		alpha := c == j.shape.Colours()
		if !alpha && !j.shape.Kind.Float() {
			continue
		}
		for x, v := range r.channel(&r.wide, pixelsInput, y, c) {
			if !finite(v) || alpha && v == 0 {
				if gaps == nil {
					gaps = make([]byte, j.shape.Width)
				}
				gaps[x] = 1
			}
		}
	}
	return gaps
}

// commonPrefix is the number of bytes at the start of b that a, which is no shorter, shares.
func commonPrefix(a, b []byte) int {
	const stride = 256
	n := 0
	for n+stride <= len(b) && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for ; n+8 <= len(b); n += 8 {
		if differ := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
