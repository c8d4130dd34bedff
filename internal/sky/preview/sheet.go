// Package preview draws a finished sky as one picture, north up: each field in a panel of its own, or
// the whole sphere as a map.
package preview

import (
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

const (
	leastSide, mostSide = 480, 1200
	mostPanels, gap     = 9, 8
	// widestPanel is the chord of a 40 degree radius, past which a tangent plane distorts too much.
	widestPanel = 0.684
)

// Sheet is the layout of a preview.
type Sheet struct {
	size     image.Point
	panels   []panel
	finished []byte // the preview's rows
}

type panel struct {
	area       image.Rectangle
	projection reproject.Projection // from the panel's top left
	pixelAngle float64
}

func layOut(r *stitched.Record) (*Sheet, error) {
	grid := toast.Grid{Level: r.PreviewLevel, Planet: r.Grid().Planet}
	fields, all := r.Fields, reproject.Enclose(r.Fields)
	if all.Chord < 3*fields[0].Chord || len(fields) > mostPanels {
		fields = []reproject.Cap{all}
	}
	if fields[0].Chord > widestPanel {
		size := image.Pt(mostSide, mostSide/2)
		whole := reproject.PlateCarree{Width: size.X, Height: size.Y, Planet: grid.Planet}
		return &Sheet{size: size, panels: []panel{{image.Rectangle{Max: size}, whole, math.Pi / float64(size.Y)}}}, nil
	}

	s := &Sheet{}
	columns := int(math.Ceil(math.Sqrt(float64(len(fields)))))
	room := (mostSide - gap*(columns-1)) / columns
	for i, field := range fields {
		p, err := fit(field, r.Sources, grid, room)
		if err != nil {
			return nil, err
		}
		if len(fields) > 1 {
			p.area = p.area.Add(image.Pt(i%columns, i/columns).Mul(room + gap)).Add(image.Pt(room, room).Sub(p.area.Max).Div(2))
		}
		s.panels, s.size = append(s.panels, p), image.Rectangle{Max: s.size}.Union(p.area).Max
	}
	return s, nil
}

// fit puts a tangent plane around the outlines in a field.
func fit(field reproject.Cap, sources []stitched.Source, grid toast.Grid, room int) (panel, error) {
	lon, lat := field.Center.LonLat()
	east, north := toast.FromLonLat(lon+90, 0), toast.FromLonLat(lon, lat+90)
	if !grid.Planet {
		east = east.Scale(-1)
	}
	var lo, hi reproject.Point
	for _, source := range sources {
		if toast.FromLonLat(source.Center[0], source.Center[1]).Sub(field.Center).Norm() > field.Chord {
			continue
		}
		if len(source.Outline) == 0 {
			lo, hi = reproject.Point{X: -field.Chord, Y: -field.Chord}, reproject.Point{X: field.Chord, Y: field.Chord}
		}
		for _, corner := range source.Outline {
			v := toast.FromLonLat(corner[0], corner[1])
			x, y := v.Dot(east)/v.Dot(field.Center), v.Dot(north)/v.Dot(field.Center)
			lo, hi = reproject.Point{X: min(lo.X, x), Y: min(lo.Y, y)}, reproject.Point{X: max(hi.X, x), Y: max(hi.Y, y)}
		}
	}
	long := max(hi.X-lo.X, hi.Y-lo.Y, 4*grid.PixelAngle())
	angle := long / min(max(long/grid.PixelAngle(), leastSide), float64(room))
	width, height := max(int((hi.X-lo.X)/angle), 1), max(int((hi.Y-lo.Y)/angle), 1)

	header := Header(lon, lat, angle, image.Pt(width, height), grid.Planet).
		With("CRPIX1", 0.5-lo.X/angle).With("CRPIX2", 0.5-lo.Y/angle)
	projection, err := wcs.Parse(header, width, height)
	return panel{image.Rect(0, 0, width, height), frames.TopDown{FITS: projection, Height: height}, angle}, err
}

// Header places a tangent plane with north up, and east to the left on a sky or to the right on a planet.
func Header(lon, lat, pixelAngle float64, size image.Point, planet bool) fits.Header {
	degrees := pixelAngle * 180 / math.Pi
	header := wcs.Tangent(lon, lat, degrees, size.X, size.Y)
	if planet {
		return header.With("CDELT1", degrees)
	}
	return header
}

// Spot is where a direction appears in the preview, or nil.
func (s *Sheet) Spot(v toast.Vec) *manifest.Spot {
	return s.spots([]toast.Vec{v})[0]
}

func (s *Sheet) spots(directions []toast.Vec) []*manifest.Spot {
	spots, points := make([]*manifest.Spot, len(directions)), make([]reproject.Point, len(directions))
	for _, p := range s.panels {
		p.projection.ToPixels(directions, points)
		for i, at := range points {
			if x, y := at.X+0.5, at.Y+0.5; x >= 0 && y >= 0 && x < float64(p.area.Dx()) && y < float64(p.area.Dy()) {
				spots[i] = &manifest.Spot{math.Floor(x) + float64(p.area.Min.X), math.Floor(y) + float64(p.area.Min.Y)}
			}
		}
	}
	return spots
}
