package regrid

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A canvas is a variable of a tile on which granules are painted in turn.
type canvas struct {
	tilefile.Variable
	statistic granule.Daily
	// scores holds, by layer and cell, the distance to the chosen pixel, or with a statistic the weight so far.
	scores [][]float32
	owners []int32 // of the lead variable: the granule, from 1, that gave each cell its value
	buffer []float64
}

func newCanvas(g grids.Grid, v Variable, first stroke, encoding tilefile.Encoding, statistic granule.Daily) *canvas {
	attributes := append(slices.Clone(first.Attributes), array.Text("resampling", string(first.method)))
	if v.Units != "" {
		attributes = append(slices.DeleteFunc(attributes, func(a array.Attribute) bool { return a.Name == "units" }), array.Text("units", v.Units))
	}
	c := &canvas{statistic: statistic, scores: make([][]float32, len(first.Layers))}
	c.Variable = tilefile.Variable{Name: v.Name(), Attributes: attributes, Encoding: encoding, LayerName: first.LayerName, Wide: first.Wide}
	c.Layers = make([][]float64, len(first.Layers))
	for i := range c.Layers {
		if first.direct {
			c.Stored = append(c.Stored, encoding.Blank(g.Cells()))
		} else {
			c.Layers[i] = tilefile.Blank(g)
		}
	}
	return c
}

// decode turns stored numbers into values, for a granule that cannot be copied onto them.
func (c *canvas) decode() {
	for i, stored := range c.Stored {
		c.Layers[i] = stored.Floats()
		c.Encoding.Decode(c.Layers[i])
	}
	c.Stored = nil
}

func (c *canvas) scratch(n int) []float64 {
	c.buffer = slices.Grow(c.buffer[:0], n)
	return c.buffer[:n]
}

func (c *canvas) under(layer int, strip *sinusoidal.Strip) (values []float64, scores []float32) {
	if c.scores[layer] == nil {
		c.scores[layer] = make([]float32, len(c.Layers[layer]))
	}
	return c.Layers[layer][strip.Start:], c.scores[layer][strip.Start:]
}

func (c *canvas) combine(layer int, strip *sinusoidal.Strip, sampled []float64, weight float32) {
	values, weights := c.under(layer, strip)
	for i, v := range sampled {
		if math.IsNaN(v) {
			continue
		} else if weights[i] > 0 {
			v = c.statistic.Combine(values[i], float64(weights[i]), v, float64(weight))
		}
		values[i], weights[i] = v, weights[i]+weight
	}
}

// requireSteps empties the cells that have fewer.
func (c *canvas) requireSteps(steps int) {
	for layer, weights := range c.scores {
		for i, weight := range weights {
			if int(weight) < steps {
				c.Layers[layer][i] = math.NaN()
			}
		}
	}
}

// share joins the grids that each cover a part of a cell: for a mean by their areas, and for a mode by the larger.
func (c *canvas) share(layer int, strip *sinusoidal.Strip, sampled []float64, method sinusoidal.Method) {
	values, covers := c.under(layer, strip)
	for i, v := range sampled {
		before, cover := float64(covers[i]), strip.Cover[i]
		switch {
		case math.IsNaN(v):
		case before == 0 || method == sinusoidal.Mode && v != values[i] && cover > before:
			values[i], covers[i] = v, float32(cover)
		case method == sinusoidal.Mean || v == values[i]:
			values[i] += (v - values[i]) * cover / (before + cover)
			covers[i] += float32(cover)
		}
	}
}

// choose keeps the nearest valid pixel, except in the cells where lead has chosen a granule.
func (c *canvas) choose(layer int, strip *sinusoidal.Strip, sampled []float64, lead *canvas, number int32) {
	if lead == nil && c.scores[layer] == nil && strip.Regular() { // all are as near, so the first stays
		values := c.Layers[layer][strip.Start:][:len(sampled)]
		for i, v := range sampled {
			if math.IsNaN(values[i]) {
				values[i] = v
			}
		}
		return
	}
	values, distances := c.under(layer, strip)
	for i, v := range sampled {
		if lead != nil && lead.owners != nil && lead.owners[strip.Start+i] != 0 {
			if lead.owners[strip.Start+i] == number {
				values[i] = v
			}
		} else if !math.IsNaN(v) {
			if d := float32(strip.Distance(i)); math.IsNaN(values[i]) || d < distances[i] {
				values[i], distances[i] = v, d
			}
		}
	}
}

func (c *canvas) ownersUnder(strip *sinusoidal.Strip) []int32 {
	if c.owners == nil {
		c.owners = make([]int32, len(c.Layers[0]))
	}
	return c.owners[strip.Start:]
}

// claim notes the cells whose value a granule has just given, or with a statistic was the first to give.
func (c *canvas) claim(strip *sinusoidal.Strip, sampled []float64, number int32) {
	values, distances := c.under(0, strip)
	owners := c.ownersUnder(strip)
	for i, v := range sampled {
		if v == values[i] && (owners[i] == 0 || c.statistic == "" && float32(strip.Distance(i)) == distances[i]) {
			owners[i] = number
		}
	}
}
