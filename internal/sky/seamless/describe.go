package seamless

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/toast"
)

// plainestChannel is the one in which a seam's jumps add up to most.
func plainestChannel(pair gradient.Pair) (channel int) {
	for c, sum := range pair.Sum {
		if math.Abs(sum) > math.Abs(pair.Sum[channel]) {
			channel = c
		}
	}
	return channel
}

// prominence is a seam's mean step times its length. The eye follows a long, faint line, and misses a sharp corner.
func prominence(pair gradient.Pair) float64 { return math.Abs(pair.Sum[plainestChannel(pair)]) }

// worstOf returns the seams that a solution describes.
func worstOf(pairs []gradient.Pair) []gradient.Pair {
	worst := slices.Clone(pairs)
	slices.SortStableFunc(worst, func(p, q gradient.Pair) int { return cmp.Compare(prominence(q), prominence(p)) })
	return worst[:min(len(worst), maxSeams)]
}

func plainestFirst(a, b Seam) int {
	return cmp.Or(cmp.Compare(b.Before*float32(b.Length), a.Before*float32(a.Length)), cmp.Compare(a.A, b.A), cmp.Compare(a.B, b.B))
}

// describe measures a seam's step, with and without the correction, along its plainest stretch.
func (s *Solution) describe(pair gradient.Pair) (Seam, error) {
	channel := plainestChannel(pair)
	edges, err := s.edgesNearWorst(pair)
	if err != nil {
		return Seam{}, err
	}
	stretch := plainestStretch(edges, channel)
	if len(stretch) == 0 {
		stretch = []gradient.Edge{pair.Worst}
	}
	offsetAt := s.offsetReader(channel)
	var before, after float64
	for _, e := range stretch {
		p, q := e.Ends(s.grid())
		from, fromErr := offsetAt(p)
		to, toErr := offsetAt(q)
		if err := cmp.Or(fromErr, toErr); err != nil {
			return Seam{}, err
		}
		correction := (s.Constants[channel][e.To] + to) - (s.Constants[channel][e.From] + from)
		before += towardsB(e, e.Jump[channel])
		after += towardsB(e, e.Jump[channel]+correction)
	}
	mean := func(sum float64) float32 { return float32(math.Abs(sum) / float64(len(stretch))) }
	return Seam{A: pair.A, B: pair.B, Length: pair.Edges, At: middleOf(stretch), Before: mean(before), After: mean(after)}, nil
}

// towardsB turns a step along an edge into one from the lower label to the higher.
func towardsB(e gradient.Edge, step float32) float64 {
	if e.From > e.To {
		return -float64(step)
	}
	return float64(step)
}

func startOf(e gradient.Edge) image.Point { return image.Pt(int(e.X), int(e.Y)) }

func chunkOf(p image.Point) image.Rectangle {
	return image.Rect(0, 0, toast.TileSize, toast.TileSize).Add(p.Div(toast.TileSize).Mul(toast.TileSize))
}

// edgesNearWorst returns a seam's edges in the sector of its largest jump, less those that leave their chunk.
func (s *Solution) edgesNearWorst(pair gradient.Pair) ([]gradient.Edge, error) {
	var edges []gradient.Edge
	b := partBuffers.Get().(*partBuffer)
	defer partBuffers.Put(b)
	for _, i := range s.near(s.grid(), chunkOf(startOf(pair.Worst)).Intersect(s.grid().Bounds())) {
		if err := s.readEdges(s.Sectors[i], b); err != nil {
			return nil, err
		}
		for _, e := range b.edges {
			if min(e.From, e.To) != pair.A || max(e.From, e.To) != pair.B {
				continue
			}
			if p, q := e.Ends(s.grid()); q.In(chunkOf(p)) {
				edges = append(edges, e)
			}
		}
	}
	return edges, nil
}

// plainestStretch keeps the edges of the chunk in which the jumps add up to most.
func plainestStretch(edges []gradient.Edge, channel int) []gradient.Edge {
	sums := map[image.Rectangle]float64{}
	for _, e := range edges {
		sums[chunkOf(startOf(e))] += towardsB(e, e.Jump[channel])
	}
	var best image.Rectangle
	for _, e := range edges {
		if chunk := chunkOf(startOf(e)); best.Empty() || math.Abs(sums[chunk]) > math.Abs(sums[best]) {
			best = chunk
		}
	}
	return slices.DeleteFunc(edges, func(e gradient.Edge) bool { return !startOf(e).In(best) })
}

// middleOf is the start of the edge that is nearest to the centroid of all.
func middleOf(edges []gradient.Edge) image.Point {
	var sum image.Point
	for _, e := range edges {
		sum = sum.Add(startOf(e))
	}
	distance := func(e gradient.Edge) int {
		d := startOf(e).Sub(sum.Div(len(edges)))
		return d.X*d.X + d.Y*d.Y
	}
	return startOf(slices.MinFunc(edges, func(a, b gradient.Edge) int { return cmp.Compare(distance(a), distance(b)) }))
}

// offsetReader gives the smooth offset of single pixels, and keeps the last chunk.
func (s *Solution) offsetReader(channel int) func(image.Point) (float32, error) {
	var chunk image.Rectangle
	offsets := make([]float32, toast.TileSize*toast.TileSize)
	return func(p image.Point) (float32, error) {
		if !p.In(chunk) {
			chunk = chunkOf(p).Intersect(s.grid().Bounds())
			if err := s.Offset(channel, chunk, offsets[:chunk.Dx()*chunk.Dy()]); err != nil {
				return 0, err
			}
		}
		return offsets[(p.Y-chunk.Min.Y)*chunk.Dx()+p.X-chunk.Min.X], nil
	}
}
