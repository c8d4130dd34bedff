package reproject

import "math"

// surfaceFit is one coordinate over a square: a quadratic on the triangle left of the diagonal, and
// another on the right. TOAST is smooth within such triangles, but not across their sides.
type surfaceFit [2]quadratic

// quadratic is in u, rightwards, and v, downwards, from the square's top left corner.
type quadratic struct{ c, u, v, uu, uv, vv float64 }

// fitPoints passes through the positions of a square's nine points, by rows.
func fitPoints(nine *[9]Point, rising bool, side float64) (x, y surfaceFit) {
	var xs, ys [9]float64
	for i, p := range nine {
		xs[i], ys[i] = p.X, p.Y
	}
	return fitSurface(&xs, rising, side), fitSurface(&ys, rising, side)
}

func fitSurface(nine *[9]float64, rising bool, side float64) surfaceFit {
	if rising {
		return surfaceFit{fitTriangle(nine, 0, 0, side), fitTriangle(nine, 1, 1, side)}
	}
	return surfaceFit{fitTriangle(nine, 0, 1, side), fitTriangle(nine, 1, 0, side)}
}

// fitTriangle takes the corner of the square that has the right angle, as 0 or 1 along each axis.
func fitTriangle(nine *[9]float64, right, down int, side float64) quadratic {
	at, across, along := 2*right+6*down, 1-2*right, 3-6*down
	corner, midU, endU, midV, endV := nine[at], nine[at+across], nine[at+2*across], nine[at+along], nine[at+2*along]
	du, dv := float64(1-2*right)/side, float64(1-2*down)/side
	q := quadratic{c: corner, u: (4*midU - 3*corner - endU) * du, v: (4*midV - 3*corner - endV) * dv,
		uu: 2 * (corner + endU - 2*midU) * du * du, vv: 2 * (corner + endV - 2*midV) * dv * dv,
		uv: 4 * (nine[4] + corner - midU - midV) * du * dv}
	// Move the origin from that corner to the top left.
	u, v := -float64(right)*side, -float64(down)*side
	q.c, q.u, q.v = q.at(u, v), q.u+2*q.uu*u+q.uv*v, q.v+2*q.vv*v+q.uv*u
	return q
}

func (q *quadratic) at(u, v float64) float64 {
	return q.c + u*(q.u+u*q.uu+v*q.uv) + v*(q.v+v*q.vv)
}

// bounds holds every value on a rectangle.
func (q *quadratic) bounds(u0, u1, v0, v1 float64) (lo, hi float64) {
	a, b, c, d := q.at(u0, v0), q.at(u1, v0), q.at(u0, v1), q.at(u1, v1)
	sag := (math.Abs(q.uu)*(u1-u0)*(u1-u0) + math.Abs(q.vv)*(v1-v0)*(v1-v0)) / 4
	return min(a, b, c, d) - sag, max(a, b, c, d) + sag
}

// at takes a point of a square whose side is 1.
func (f *surfaceFit) at(u, v float64, rising bool) float64 {
	if rising && u+v > 1 || !rising && u > v {
		return f[1].at(u, v)
	}
	return f[0].at(u, v)
}
