package page

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/terasweep/terasweep/internal/user/table"
)

// A Timeline has one row of spans for each lane.
type Timeline struct {
	Title  string
	X      Axis
	Lanes  []Lane
	Legend []Key
}

// A Lane is one row.
type Lane struct {
	Name  string
	Spans []Span
}

// A Span is a coloured stretch of a lane. On an axis of dates it holds all of its first and last day.
type Span struct {
	From, To     float64
	Color, Label string  // the label shows under the pointer
	Fill         float64 // the share of the lane's height; 0 means all of it
	Base         float64 // the share that is under it
}

// HTML draws the timeline across the page, and again for a narrow screen.
func (t Timeline) HTML() HTML {
	const pageWidth = 1080
	wide := t.figure(pageWidth, 0)
	numbers := csvURL([]string{"lane", "from", "to", "label"}, func(w *table.Writer) {
		for _, lane := range t.Lanes {
			for _, span := range lane.Spans {
				w.Row(lane.Name, t.X.text(span.From), t.X.text(span.To), span.Label)
			}
		}
	})
	return wide.html("timeline", wide.svg()+t.figure(chartWidth, 0).svg(), numbers)
}

func (t Timeline) figure(width vg.Length, pad float64) figure {
	const tallest, xAxisHeight = 640, 56
	lanes := max(1, len(t.Lanes))
	laneHeight := max(2, min(t.roomyLane(), tallest/vg.Length(lanes)))
	edges := []float64{}
	var names plot.ConstantTicks
	for i, lane := range t.Lanes {
		if i%int(1+(lineHeight-3)/laneHeight) == 0 {
			names = append(names, plot.Tick{Value: float64(lanes-i) - 0.5, Label: padded(ending(legible(lane.Name), min(28, int(width/22))))})
		}
		for _, span := range lane.Spans {
			edges = append(edges, span.From, span.To)
		}
	}
	f := figure{title: t.Title, width: width, legend: t.Legend, tips: new(tips)}
	x, y := t.X.fit(edges, pad), Axis{Max: float64(lanes)}
	p := newPanel(x, y, width*3/4, xAxisHeight+laneHeight*vg.Length(lanes))
	p.Y.Tick.Marker = names
	p.Add(lanePlotter{t.Lanes, x, y, f.tips}, frame{})
	f.panels = []panel{p}
	return f
}

// roomyLane is the height at which the thinnest span is easy to see.
func (t Timeline) roomyLane() vg.Length {
	height := 24.0
	for _, lane := range t.Lanes {
		for _, span := range lane.Spans {
			height = max(height, 10/cmp.Or(span.Fill, 1))
		}
	}
	return vg.Length(height)
}

type lanePlotter struct {
	lanes []Lane
	x, y  Axis
	tips  *tips
}

// Plot draws one shape for each colour, with failures on top.
func (l lanePlotter) Plot(c draw.Canvas, p *plot.Plot) {
	const gap, thinnest = 0.07, 1
	at := newPlacer(c, p, l.x, l.y)
	reach := 0.0
	if l.x.Dates {
		reach = 0.5
	}
	var colours []string
	shapes := map[string]vg.Path{}
	for i, lane := range l.lanes {
		for _, span := range lane.Spans {
			if !isFinite(span.From + span.To) {
				continue
			}
			base := float64(len(l.lanes)-1-i) + gap + (1-2*gap)*span.Base
			height := (1 - 2*gap) * min(1, cmp.Or(span.Fill, 1))
			area := vg.Rectangle{Min: at(min(span.From, span.To)-reach, base), Max: at(max(span.From, span.To)+reach, base+height)}
			area.Max.X = max(area.Max.X, area.Min.X+thinnest)
			area.Max.Y = max(area.Max.Y, area.Min.Y+thinnest)
			if shapes[span.Color] == nil && span.Color != Red {
				colours = append(colours, span.Color)
			}
			shapes[span.Color] = append(shapes[span.Color], area.Path()...)
			l.tips.add(area, span.Label)
		}
	}
	for _, colour := range append(colours, Red) {
		fill(c, parseColor(colour), shapes[colour])
	}
}

// Bars is a chart of horizontal bars, each stacked from the same parts.
type Bars struct {
	Title string
	X     Axis
	Parts []string // the names of a bar's values; nil if each bar has one
	Bars  []Bar
}

// A Bar is one row of [Bars].
type Bar struct {
	Name   string
	Values []float64
}

// HTML draws the bars.
func (c Bars) HTML() HTML {
	parts := c.Parts
	if parts == nil {
		parts = []string{c.X.Label}
	}
	numbers := csvURL(slices.Concat([]string{"name"}, parts), func(w *table.Writer) {
		for _, bar := range c.Bars {
			row := []string{bar.Name}
			for _, v := range bar.Values {
				row = append(row, cell(v))
			}
			w.Row(row...)
		}
	})
	f := c.figure()
	return f.html("chart", f.svg(), numbers)
}

// SVG draws the bars as a file of their own.
func (c Bars) SVG() []byte { return []byte(c.figure().svg() + "\n") }

func (c Bars) figure() figure {
	t := Timeline{Title: c.Title, X: c.X}
	for i, part := range c.Parts {
		t.Legend = append(t.Legend, Key{Name: part, Color: Color(i)})
	}
	for _, bar := range c.Bars {
		lane, end := Lane{Name: bar.Name}, 0.0
		for i, v := range bar.Values {
			if v != 0 && isFinite(v) {
				lane.Spans = append(lane.Spans, Span{From: end, To: end + v, Color: Color(i), Label: bar.Name + ": " + Significant(v)})
				end += v
			}
		}
		t.Lanes = append(t.Lanes, lane)
	}
	return t.figure(chartWidth, 0.03)
}
