package root

import (
	"context"
	"math"
	"slices"
	"strings"
)

// Histogram reads the bins of a TH1, TH2 or TH3. Its SumW2 is nil if it has none.
func (f *File) Histogram(ctx context.Context, path string) (h Histogram, err error) {
	i := slices.IndexFunc(f.Objects, func(o Object) bool { return o.Path == strings.TrimPrefix(path, "/") })
	if i < 0 {
		return h, badf("it holds nothing named %s; \"terasweep branches\" lists what it does", path)
	}
	class := f.Objects[i].Class
	if len(class) != 4 || !slices.Contains([]string{"TH1", "TH2", "TH3"}, class[:3]) || arrayTypes[class[3]] == Unsupported {
		return h, badf("%s is a %s, and no TH1, TH2 or TH3", path, class)
	}
	b, err := f.record(ctx, f.Objects[i].where)
	if err != nil {
		return h, err
	}
	dimensions := int(class[2] - '0')
	b.begin()
	_, end := b.begin()
	if dimensions > 1 {
		b.begin()
	}
	_, h.Title = b.named()
	for range 3 { // line, fill and marker
		b.skipObject()
	}
	b.take(4)
	h.Axes = []Axis{b.axis(), b.axis(), b.axis()}[:dimensions]
	b.take(2*2 + 8*8) // bars, statistics and limits
	b.numbers(Float64)
	h.SumW2 = b.numbers(Float64)
	b.finish(end)
	h.SumW = b.numbers(arrayTypes[class[3]])
	cells := 1.0
	for _, axis := range h.Axes {
		if cells *= float64(axis.Bins + 2); axis.Bins < 1 || axis.Edges != nil && len(axis.Edges) != axis.Bins+1 {
			cells = math.NaN()
		}
	}
	if b.err == nil && (float64(len(h.SumW)) != cells || h.SumW2 != nil && len(h.SumW2) != len(h.SumW)) {
		return h, corruptf("the bins of %s do not match its axes", path)
	}
	return h, b.err
}

func (b *buffer) axis() (a Axis) {
	_, end := b.begin()
	_, a.Title = b.named()
	b.skipObject()
	a.Bins, a.Low, a.High = b.i32(), b.f64(), b.f64()
	a.Edges = b.numbers(Float64)
	b.finish(end)
	return a
}

// numbers reads a TArray. It is nil if that is empty.
func (b *buffer) numbers(t Type) []float64 {
	raw := b.take(b.i32() * t.Size())
	if len(raw) == 0 {
		return nil
	}
	numbers := make([]float64, len(raw)/t.Size())
	t.Decode(numbers, raw)
	return numbers
}
