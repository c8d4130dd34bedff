package sinusoidal

import "math"

// buckets holds points sorted by the square that they fall in, row after row, so
// that the points of neighbouring squares in a row are one slice.
type buckets struct {
	points     []point
	starts     []int32 // of each square in points, and then the end
	squares    []int32 // of each point before sorting
	box        box
	cols, rows int
	side       float32
	perMetre   float32
}

func (b *buckets) sort(points []point, around box, spacing float32) {
	const mostAcross = 512
	width, height := around.right-around.left, around.top-around.bottom
	b.box, b.side = around, max(spacing, max(width, height)/mostAcross)
	b.perMetre = 1 / b.side
	b.cols, b.rows = int(width*b.perMetre)+1, int(height*b.perMetre)+1
	b.points, b.squares = resized(b.points, len(points)), resized(b.squares, len(points))

	// A counting sort, whose counts are shifted so that they end up as the starts.
	b.starts = resized(b.starts, b.cols*b.rows+2)
	clear(b.starts)
	counts, squares := b.starts[2:], b.squares
	for i, p := range points {
		square := int32(int((p.v-around.bottom)*b.perMetre)*b.cols + int((p.u-around.left)*b.perMetre))
		squares[i] = square
		counts[square]++
	}
	total := int32(0)
	for i, n := range counts {
		total += n
		counts[i] = total
	}
	next, sorted := b.starts[1:], b.points
	for i, square := range squares {
		sorted[next[square]] = points[i]
		next[square]++
	}
}

// search finds each cell's nearest point within radius. It looks as far around a group as
// the last group needed, and further only if a nearer point could lie beyond that.
func (b *buckets) search(groups []group, radius float32, m *matches) {
	limit := math.Nextafter32(radius*radius, math.MaxFloat32)
	var unmatched group
	for lane := range lanes {
		unmatched.distance[lane], unmatched.pixel[lane] = limit, -1
	}
	margin := b.side
	for i := range groups {
		g := &groups[i]
		g.distance, g.pixel = unmatched.distance, unmatched.pixel
		for {
			worst := b.scanAround(g, margin)
			if worst <= margin || margin >= radius {
				margin = 1.15 * worst
				break
			}
			if margin = 2*margin + b.side; worst < margin {
				margin = worst
			}
		}
		if g.cells == lanes {
			*(*[lanes]int32)(m.pixel[g.start:]), *(*[lanes]float32)(m.distance[g.start:]) = g.pixel, g.distance
		} else {
			copy(m.pixel[g.start:], g.pixel[:g.cells])
			copy(m.distance[g.start:], g.distance[:g.cells])
		}
	}
}

// scanAround tries every point within margin of the group, and returns the longest distance left.
func (b *buckets) scanAround(g *group, margin float32) float32 {
	left := max(int((g.box.left-margin-b.box.left)*b.perMetre), 0)
	right := min(int((g.box.right+margin-b.box.left)*b.perMetre), b.cols-1)
	bottom := max(int((g.box.bottom-margin-b.box.bottom)*b.perMetre), 0)
	top := min(int((g.box.top+margin-b.box.bottom)*b.perMetre), b.rows-1)
	return scan(g, b.points, b.starts[bottom*b.cols+left:top*b.cols+right+2], right-left+1, b.cols)
}

// scanPortable tries the points of width squares in each row; the rows of starts are stride apart.
// The conversions stop the compiler from fusing operations, so that the bits match the vector code.
func scanPortable(g *group, points []point, starts []int32, width, stride int) float32 {
	worst := float32(0)
	for lane := range lanes {
		u, v, w, best, pixel := g.u[lane], g.v[lane], g.w[lane], g.distance[lane], g.pixel[lane]
		for row := 0; row < len(starts)-width; row += stride {
			for _, p := range points[starts[row]:starts[row+width]] {
				du, dv, dw := p.u-u, p.v-v, p.w-w
				if d := float32(float32(du*du)+float32(dv*dv)) + float32(dw*dw); d < best {
					best, pixel = d, p.pixel
				}
			}
		}
		g.distance[lane], g.pixel[lane], worst = best, pixel, max(worst, best)
	}
	return float32(math.Sqrt(float64(worst)))
}
