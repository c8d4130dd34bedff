package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/user/say"
)

func (r *Results) cutflowSection(simulated *Sums) page.Section {
	body := []page.HTML{
		page.Markup("<p>Weighted events after each cut, with their statistical errors. %s has every digit.</p>", page.Link(cutflowName, cutflowName)),
		r.cutflow(0, simulated),
	}
	for v, name := range r.Variations[1:] {
		if !r.isMember(v + 1) {
			body = append(body, page.Details(name, r.cutflow(v+1, simulated)))
		}
	}
	return page.Section{Title: "Cutflow", Body: body}
}

// cutflow has the simulated samples, their total, and then the data.
func (r *Results) cutflow(variation int, simulated *Sums) page.HTML {
	var header []string
	rows := make([][]string, len(r.Steps))
	column := func(heading string, cell func(step int) string) {
		header = append(header, heading)
		for i := range rows {
			rows[i] = append(rows[i], cell(i))
		}
	}
	samples := func(data bool) {
		for _, s := range r.Processes {
			if s.IsData == data {
				column(cmp.Or(s.Name, "Weighted"), func(i int) string { return yieldText(s.Yields[variation][i]) })
			}
		}
	}
	if slices.ContainsFunc(r.Steps, func(s compile.Step) bool { return s.Region != "" }) {
		column("Region", func(i int) string { return r.Steps[i].Region })
	}
	column("Cut", func(i int) string { return r.Steps[i].Label })
	samples(false)
	if simulated != nil && len(r.Processes) > 1 {
		column("All simulation", func(i int) string { return yieldText(simulated.Yields[variation][i]) })
	}
	if simulated != nil && variation == 0 && len(r.Variations) > 1 {
		column("Variations", func(i int) string { return r.shiftText(simulated, i) })
	}
	samples(true)
	column("Unweighted, all samples", func(i int) string {
		events := 0
		for _, s := range r.Processes {
			events += int(s.Yields[variation][i].Events)
		}
		return say.Count(events)
	})
	return page.Table(header, rows)
}

// yieldText is never rounded by more than its error.
func yieldText(y loop.Yield) string {
	yield, spread := page.Significant(y.W), math.Sqrt(y.W2)
	if size := math.Abs(y.W); spread > 0 && spread < size/1000 && size < math.Inf(1) {
		digits := 1 + int(math.Floor(math.Log10(size))-math.Floor(math.Log10(spread)))
		yield = fmt.Sprintf("%#.*g", digits, y.W)
		if spread >= 1 {
			yield = fmt.Sprintf("%.0f", y.W)
		}
	}
	return yield + " ± " + errorText(spread)
}

func (r *Results) shiftText(simulated *Sums, step int) string {
	var total shifts
	for v, varied := range simulated.Yields {
		if v > 0 && !r.isMember(v) {
			total.add(varied[step].W - simulated.Yields[0][step].W)
		}
	}
	return "+" + errorText(total.up) + " −" + errorText(total.down)
}

// errorText has two digits, or all that stand before the point.
func errorText(v float64) string {
	if v >= 9.95 && v < 1e7 || v == 0 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%#.2g", v)
}
