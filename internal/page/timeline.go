package page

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

// A Span is a coloured stretch of a lane.
type Span struct {
	From, To     float64
	Color, Label string  // the label shows under the pointer
	Fill         float64 // the share of the lane's height; 0 means all of it
}

// HTML draws the timeline across the page.
func (t Timeline) HTML() HTML { return t.draw("", 1080, 0).html() }

func (t Timeline) draw(class string, width, pad float64) drawing {
	const top, tallest, longestName, lineHeight, letterWidth = 4, 640, 28, 14, 7
	laneHeight := max(2, min(24, tallest/float64(max(1, len(t.Lanes)))))
	bottom := top + laneHeight*float64(len(t.Lanes))
	edges, letters := []float64{}, 0
	for _, lane := range t.Lanes {
		letters = max(letters, min(longestName, len([]rune(lane.Name))))
		for _, span := range lane.Spans {
			edges = append(edges, span.From, span.To)
		}
	}
	x := t.X.fit(edges, pad, float64(12+letterWidth*letters), width-16)
	var b builder
	b.xAxis(x, top, bottom)
	freeFrom := 0.0
	for i, lane := range t.Lanes {
		base := top + laneHeight*float64(i+1)
		if base >= freeFrom {
			b.printf(`<text x="%.1f" y="%.1f" text-anchor="end">%s</text>`, x.from-6, base-laneHeight/2+5, ending(lane.Name, longestName))
			freeFrom = base + lineHeight
		}
		for _, span := range lane.Spans {
			height := laneHeight * 0.86
			if span.Fill > 0 {
				height *= min(1, span.Fill)
			}
			if from, to := x.at(span.From), x.at(span.To); isFinite(from + to) {
				b.printf(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"><title>%s</title></rect>`,
					min(from, to), base-height, max(0.6, to-from, from-to), height, span.Color, span.Label)
			}
		}
	}
	return drawing{class, t.Title, width, bottom + 42, b.html(), t.Legend}
}

// ending shortens a name from the front, where paths are alike.
func ending(name string, letters int) string {
	if runes := []rune(name); len(runes) > letters {
		return "…" + string(runes[len(runes)-letters+1:])
	}
	return name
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
func (c Bars) HTML() HTML { return c.draw().html() }

// SVG draws the bars as a file of their own.
func (c Bars) SVG() []byte { return c.draw().file() }

func (c Bars) draw() drawing {
	t := Timeline{Title: c.Title, X: c.X}
	for i, part := range c.Parts {
		t.Legend = append(t.Legend, Key{part, Color(i)})
	}
	for _, bar := range c.Bars {
		lane, end := Lane{Name: bar.Name}, 0.0
		for i, v := range bar.Values {
			if v != 0 && isFinite(v) {
				lane.Spans = append(lane.Spans, Span{From: end, To: end + v, Color: Color(i), Label: bar.Name + ": " + tickLabel(v)})
				end += v
			}
		}
		t.Lanes = append(t.Lanes, lane)
	}
	return t.draw("chart", 540, 0.03)
}
