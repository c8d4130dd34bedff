package regrid

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A TileDay is one tile to make.
type TileDay struct {
	Recipe
	Product string
	Tile    sinusoidal.Tile
	Day     calendar.Day
}

// Compose resamples granules, one at a time, and writes the outputs that [tilefile.Paths] lists.
// If no granule reaches the tile, it writes nothing and returns false.
func (r *Reader) Compose(t TileDay, granules, outputs []string) (bool, error) {
	c := composition{TileDay: t, grid: sinusoidal.Grid{Tile: t.Tile, Size: t.Size}, canvases: make([]*canvas, len(t.Variables)), alone: len(granules) == 1}
	var used []string
	for number, path := range granules {
		file, err := r.open(path, t.Radius)
		if err != nil {
			return false, err
		}
		if reached, err := c.add(file, int32(number+1)); err != nil {
			return false, err
		} else if reached {
			used = append(used, filepath.Base(path))
		}
	}
	r.Reading("")
	if len(used) == 0 {
		for _, path := range outputs { // an earlier run may have had other granules
			os.Remove(path)
		}
		return false, nil
	}
	tile := tilefile.Tile{Grid: c.grid, Day: t.Day, Attributes: array.Attributes{
		array.Text("product", t.Product), array.Text("granules", strings.Join(used, " ")), array.Text("overlap", string(cmp.Or(t.Overlap, Nearest))),
	}}
	for i, name := range t.Names() {
		v := tilefile.Variable{Name: name}
		if c.canvases[i] != nil {
			v = c.canvases[i].Variable
		}
		tile.Variables = append(tile.Variables, v)
	}
	return true, tile.Write(outputs, t.Formats)
}

type composition struct {
	TileDay
	grid     sinusoidal.Grid
	canvases []*canvas // by variable; nil until a granule has it
	lead     *canvas   // the first measured variable, which flags follow
	values   int
	alone    bool // there is one granule, so nothing overlaps
}

// A stroke is one variable of one granule.
type stroke struct {
	*granule.Field
	canvas *canvas
	method sinusoidal.Method
	source sinusoidal.Source
}

// add paints a granule, and reports whether any of its pixels reach the tile.
func (c *composition) add(file *granule.File, number int32) (reached bool, err error) {
	var measures, flags []stroke
	for i, v := range c.Variables {
		if !file.Has(v.Variable.Name()) {
			continue // a product may have a file for each variable
		} else if m, err := imageFor(file, v); err != nil {
			return false, err
		} else if !m.Covers(c.Day) {
			continue
		}
		s, err := c.prepare(file, i)
		if err != nil {
			return false, err
		}
		if s.Categorical() {
			flags = append(flags, s)
		} else {
			measures, c.lead = append(measures, s), cmp.Or(c.lead, s.canvas)
		}
	}
	for strokes := slices.Concat(measures, flags); len(strokes) > 0; {
		source := strokes[0].source
		for strip := range sinusoidal.Strips(source, c.grid) {
			reached = true
			for _, s := range strokes {
				if s.source == source {
					c.paint(s, strip, number)
				}
			}
		}
		strokes = slices.DeleteFunc(strokes, func(s stroke) bool { return s.source == source })
	}
	return reached, nil
}

func (c *composition) prepare(file *granule.File, i int) (s stroke, err error) {
	v := c.Variables[i]
	if s.Field, err = file.Read(v.Request, c.Day); err != nil {
		return s, err
	}
	if s.source, err = sourceOf(s.Image, c.Radius); err != nil {
		return s, err
	}
	s.method = v.methodFor(s.Image)
	encoding := s.Encoding
	if s.method == sinusoidal.Mean || s.method == sinusoidal.Bilinear || !c.alone && c.statistic(s, v) != "" {
		encoding = unpacked(encoding)
	}
	if c.canvases[i] == nil {
		if c.values += len(s.Layers) * c.Size * c.Size; c.values > MaxValues {
			return s, fmt.Errorf("with the %d layers of %s a tile would pass the limit of %d values; choose a layer, as in %s[0], or a smaller size",
				len(s.Layers), v.Name(), MaxValues, v.Variable.Name())
		}
		c.canvases[i] = newCanvas(c.grid, v, s, encoding, c.statistic(s, v))
	}
	s.canvas = c.canvases[i]
	if len(s.Layers) != len(s.canvas.Layers) {
		return s, fmt.Errorf("%s has %d layers here, and %d in an earlier granule", v.Name(), len(s.Layers), len(s.canvas.Layers))
	}
	if encoding != s.canvas.Encoding {
		s.canvas.Encoding = tilefile.Encoding{Kind: max(unpacked(encoding).Kind, unpacked(s.canvas.Encoding).Kind)}
	}
	return s, nil
}

// statistic is how overlapping values are combined, or "" if one is chosen. The files of a
// latitude-longitude grid are times of the day, like the steps within one file.
func (c *composition) statistic(s stroke, v Variable) granule.Daily {
	_, isLatLon := s.source.(*sinusoidal.LatLon)
	switch {
	case s.Categorical():
		return ""
	case isLatLon:
		return cmp.Or(v.Daily, granule.Mean)
	case c.Overlap == Average:
		return granule.Mean
	}
	return ""
}

func unpacked(e tilefile.Encoding) tilefile.Encoding {
	return tilefile.Encoding{Kind: max(e.Kind, array.Float32)}
}

func (c *composition) paint(s stroke, strip *sinusoidal.Strip, number int32) {
	for layer, values := range s.Layers {
		out := s.canvas.Layers[layer][strip.Start:][:len(strip.Pixel)]
		if c.alone {
			strip.Sample(s.method, values, out)
			continue
		}
		sampled := s.canvas.scratch(len(out))
		strip.Sample(s.method, values, sampled)
		switch {
		case s.canvas.statistic != "":
			s.canvas.combine(layer, strip, sampled, float32(max(s.Steps, 1)))
		case s.Categorical():
			s.canvas.choose(layer, strip, sampled, c.lead, number)
		default:
			s.canvas.choose(layer, strip, sampled, nil, number)
		}
		if layer == 0 && s.canvas == c.lead {
			s.canvas.claim(strip, sampled, number)
		}
	}
}
