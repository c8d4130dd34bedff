package reproject

import "image"

// Source is an image that is opened only while it is needed.
type Source struct {
	Footprint
	// Channels are those of its raster. Outside a co-add, two are red and blue, and green is their mean.
	Channels int
	// Solid is a window in which it is known to have data everywhere. It may be empty.
	Solid image.Rectangle
	// Weight is the inverse variance of its pixels in a co-add. If it is Weighted, its raster's last channel
	// multiplies that, and is NaN or above 0.
	Weight   float32
	Weighted bool
	// Noise is the standard deviation that clipping expects of a pixel of weight 1. If it is infinite, none is clipped.
	Noise float32
	// StarArea is the solid angle of its stars, in any measure that all sources share; 0 if it is not known.
	StarArea float64
	// Fallback makes it lose every pixel at which a source that is not one has data.
	Fallback bool
	// Draft allows positions to be off by half a pixel, for thumbnails.
	Draft bool
	// ChunkSize, if not 0, is the side of the aligned squares in which it is best read.
	ChunkSize int
	// Tiled says that it is stored in small tiles, so that a window need not be wide to be cheap.
	Tiled bool
	// Blank, if not nil, reports that a window holds no data, and so need not be read.
	Blank func(window image.Rectangle) bool
	// Open may be called often and from several goroutines. The image must last until release is called.
	Open func() (m Image, release func(), err error)
}

// Mosaic is a set of sources, prepared for one output resolution. It is safe for concurrent use.
type Mosaic struct {
	layers   []layer
	channels int
	cache    *blockCache
	coadd    *Coadd // nil if each pixel has one source, and is bilinear
	margin   int    // the pixels around a patch that clipping looks at
}

// NewMosaic prepares sources for output pixels whose side is pixelAngle radians. It keeps about
// cacheBytes of their pixels in memory.
func NewMosaic(sources []Source, pixelAngle float64, cacheBytes int) *Mosaic {
	m := &Mosaic{layers: make([]layer, len(sources)), channels: 1, cache: newBlockCache(cacheBytes)}
	for i := range sources {
		m.layers[i] = newLayer(&sources[i], pixelAngle)
		if m.layers[i].colours() > 1 {
			m.channels = 3
		}
	}
	return m
}

// Channels is 3 if any source has colour, and otherwise 1.
func (m *Mosaic) Channels() int { return m.channels }

// coarsest is how many of a layer's pixels may lie between samples before stars start to fall through.
const coarsest = 1.2

// layer is a source, halved as often as the output resolution calls for.
type layer struct {
	*Source
	halvings int
	bounds   image.Rectangle // after halving
	// samples is how many are averaged across each side of an output pixel: 1 or 2.
	samples     int
	sampleAngle float64
	// weight turns a distance from the edge into a claim on a pixel. Finer images claim more.
	weight float32

	// In a co-add: the weight for an output pixel, and 1 over the departure that is clipped at weight 1.
	sharp                       bool
	inverseVariance, strictness float32
}

// colours is the number of channels besides any weight map.
func (l *layer) colours() int {
	if l.Weighted {
		return l.Channels - 1
	}
	return l.Channels
}

func newLayer(s *Source, pixelAngle float64) layer {
	l := layer{Source: s, bounds: image.Rect(0, 0, s.Width, s.Height), samples: 1, weight: float32(1 / s.PixelAngle)}
	if pixelAngle > coarsest*s.PixelAngle {
		l.samples = 2
	}
	l.sampleAngle = pixelAngle / float64(l.samples)
	for l.sampleAngle > coarsest*l.pixelAngle() {
		l.halvings++
		l.bounds.Max = l.bounds.Max.Add(image.Pt(1, 1)).Div(2)
		l.weight *= 2
	}
	if s.Fallback {
		l.weight *= 1e-20
	}
	return l
}

func (l *layer) pixelAngle() float64 { return l.PixelAngle * float64(int(1)<<l.halvings) }

// fromSource converts a position in the source to one in the layer.
func (l *layer) fromSource(p Point) Point {
	scale := 1 / float64(int(1)<<l.halvings)
	return Point{(p.X+0.5)*scale - 0.5, (p.Y+0.5)*scale - 0.5}
}

// inset is the distance of a position from the nearer edge, along each axis, and never quite 0.
func (l *layer) inset(x, y float32) (dx, dy float32) {
	width, height := float32(l.bounds.Dx()), float32(l.bounds.Dy())
	if l.Wraps {
		return width / 2, insetIn(height, y)
	}
	return insetIn(width, x), insetIn(height, y)
}

// insetIn branches, which is predictable here, and quicker than min and max with their care for NaN.
func insetIn(length, at float32) float32 {
	const least = 1.0 / 64
	inset := at + 0.5
	if far := length - 0.5 - at; far < inset {
		inset = far
	}
	if inset < least {
		return least
	}
	return inset
}

// claim grows with both insets. Taking only the smaller would leave frames that lie side by side tied
// over whole areas.
func (l *layer) claim(dx, dy float32) float32 { return float32(dx*dy) / (dx + dy) * l.weight }

// claims fills a row with the claims at fixed-point positions, which count from a pixel of the layer.
func (l *layer) claims(row []float32, xs, ys []int32, origin image.Point) {
	x0, y0 := int64(origin.X)*one, int64(origin.Y)*one
	width, height := float32(l.bounds.Dx()), float32(l.bounds.Dy())
	for i := range row {
		dx := width / 2
		if !l.Wraps {
			dx = insetIn(width, float32(x0+int64(xs[i]))/one)
		}
		row[i] = l.claim(dx, insetIn(height, float32(y0+int64(ys[i]))/one))
	}
}
