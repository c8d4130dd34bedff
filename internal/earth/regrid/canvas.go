package regrid

import (
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/granule"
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

func newCanvas(g sinusoidal.Grid, v Variable, first stroke, encoding tilefile.Encoding, statistic granule.Daily) *canvas {
	attributes := append(slices.Clone(first.Attributes), array.Text("resampling", string(first.method)))
	if v.Units != "" {
		attributes = append(slices.DeleteFunc(attributes, func(a array.Attribute) bool { return a.Name == "units" }), array.Text("units", v.Units))
	}
	c := &canvas{statistic: statistic, scores: make([][]float32, len(first.Layers))}
	c.Variable = tilefile.Variable{Name: v.Name(), Attributes: attributes, Encoding: encoding, LayerName: first.LayerName, Wide: first.Wide}
	for range first.Layers {
		c.Layers = append(c.Layers, tilefile.Blank(g))
	}
	return c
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

// choose keeps the nearest valid pixel, except in the cells where lead has chosen a granule.
func (c *canvas) choose(layer int, strip *sinusoidal.Strip, sampled []float64, lead *canvas, number int32) {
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

// claim notes the cells whose value a granule has just given, or with a statistic was the first to give.
func (c *canvas) claim(strip *sinusoidal.Strip, sampled []float64, number int32) {
	if c.owners == nil {
		c.owners = make([]int32, len(c.Layers[0]))
	}
	values, distances := c.under(0, strip)
	owners := c.owners[strip.Start:]
	for i, v := range sampled {
		if v == values[i] && (owners[i] == 0 || c.statistic == "" && float32(strip.Distance(i)) == distances[i]) {
			owners[i] = number
		}
	}
}
