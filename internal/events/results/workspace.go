package results

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/terasweep/terasweep/internal/events/hist"
)

// A workspace is a HistFactory model in the JSON that pyhf and cabinetry read.
type workspace struct {
	Version      string        `json:"version"`
	Channels     []channel     `json:"channels"`
	Observations []observation `json:"observations"`
	Measurements []any         `json:"measurements"`
}

type channel struct {
	Name    string     `json:"name"`
	Samples []template `json:"samples"`
}

type observation struct {
	Name string    `json:"name"`
	Data []float64 `json:"data"`
}

type template struct {
	observation
	Modifiers []modifier `json:"modifiers"`
}

type modifier struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Data any    `json:"data"`
}

// signalStrength names the parameter of interest.
const signalStrength = "mu"

// straysName is no process's, for its double underscore.
const straysName = "not__simulated"

func (r *Results) writeWorkspace(out *os.File) error {
	config := map[string]any{"poi": signalStrength, "parameters": []any{}}
	w := workspace{Version: "1.0.0", Measurements: []any{map[string]any{"name": r.Fit.Signal.Text, "config": config}}}
	observed, nuisances := r.sum(true), r.nuisances()
	for _, name := range r.Fit.Hists {
		i := r.histNamed(name.Text)
		c, counts := channel{Name: name.Text}, r.totalRates(i, false)
		for _, p := range r.Processes {
			if t := r.template(p, i, nuisances); !p.IsData && (floats.Sum(t.Data) > 0 || p.Name == r.Fit.Signal.Text) {
				c.Samples = append(c.Samples, t)
			}
		}
		if observed != nil {
			counts = rates(r.Hists[i], observed.Hists[0][i])
		}
		if strays := r.strays(i); floats.Sum(strays) > 0 {
			c.Samples = append(c.Samples, template{observation{straysName, strays}, []modifier{}})
		}
		w.Channels, w.Observations = append(w.Channels, c), append(w.Observations, observation{name.Text, counts})
	}
	return json.NewEncoder(out).Encode(w)
}

func (l *Layout) histNamed(name string) int {
	return slices.IndexFunc(l.Hists, func(h hist.Spec) bool { return h.Name == name })
}

// totalRates adds up the data, or the simulation.
func (r *Results) totalRates(i int, data bool) []float64 {
	total := rates(r.Hists[i], hist.New(r.Hists[i]))
	for _, p := range r.Processes {
		if p.IsData == data {
			floats.Add(total, rates(r.Hists[i], p.Hists[0][i]))
		}
	}
	return total
}

// strays are the data in bins where nothing is expected. They would make the likelihood 0 for any parameters,
// so a fixed sample accounts for them.
func (r *Results) strays(i int) []float64 {
	counts := r.totalRates(i, true)
	for bin, rate := range r.totalRates(i, false) {
		if rate > 0 {
			counts[bin] = 0
		}
	}
	return counts
}

// FitWarnings name the histograms of the fit that have data where there is no simulation.
func (r *Results) FitWarnings() (warnings []string) {
	if r.Fit == nil {
		return nil
	}
	for _, name := range r.Fit.Hists {
		if floats.Sum(r.strays(r.histNamed(name.Text))) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s has data in bins without simulation; in %s they are the fixed sample %s, and wider bins would let the fit use them",
				name.Text, WorkspaceName, straysName))
		}
	}
	return warnings
}

// binsOf returns the cells within range, with x running fastest.
func binsOf(spec hist.Spec, h *hist.Hist) (bins []hist.Cell) {
	rows := slices.Collect(slices.Chunk(h.Cells, spec.Axes[0].Bins+2))
	if len(spec.Axes) == 2 {
		rows = rows[1 : len(rows)-1]
	}
	for _, row := range rows {
		bins = append(bins, row[1:len(row)-1]...)
	}
	return bins
}

// rates are the contents of the bins. A Poisson mean cannot be negative.
func rates(spec hist.Spec, h *hist.Hist) (contents []float64) {
	for _, bin := range binsOf(spec, h) {
		contents = append(contents, max(bin.W, 0))
	}
	return contents
}

func (r *Results) template(p Process, i int, nuisances []nuisance) template {
	spec := r.Hists[i]
	t := template{observation: observation{p.Name, rates(spec, p.Hists[0][i])}}
	var errors []float64
	for _, bin := range binsOf(spec, p.Hists[0][i]) {
		errors = append(errors, math.Sqrt(bin.W2))
	}
	t.Modifiers = []modifier{{"staterror_" + spec.Name, "staterror", errors}}
	if p.Name == r.Fit.Signal.Text {
		t.Modifiers = append(t.Modifiers, modifier{signalStrength, "normfactor", nil})
	}
	for _, n := range nuisances {
		up, down := rates(spec, p.Hists[n.up][i]), rates(spec, p.Hists[n.down][i])
		if n.down == 0 {
			for bin, nominal := range t.Data {
				down[bin] = max(nominal+(nominal-up[bin]), 0)
			}
		}
		t.Modifiers = append(t.Modifiers, systematic(n.name, t.Data, up, down)...)
	}
	return t
}

// systematic splits a variation into a change of rate and one of shape, which share a parameter.
func systematic(name string, nominal, up, down []float64) (modifiers []modifier) {
	const negligible = 1e-12
	total, high, low := floats.Sum(nominal), floats.Sum(up), floats.Sum(down)
	if total > 0 && high > 0 && low > 0 && max(math.Abs(high-total), math.Abs(low-total)) > negligible*total {
		modifiers = append(modifiers, modifier{name, "normsys", map[string]float64{"hi": high / total, "lo": low / total}})
		floats.Scale(total/high, up)
		floats.Scale(total/low, down)
	}
	if !floats.EqualApprox(up, nominal, negligible) || !floats.EqualApprox(down, nominal, negligible) {
		modifiers = append(modifiers, modifier{name, "histosys", map[string][]float64{"hi_data": up, "lo_data": down}})
	}
	return modifiers
}
