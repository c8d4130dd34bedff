package results

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"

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

func (r *Results) writeWorkspace(out *os.File) error {
	config := map[string]any{"poi": signalStrength, "parameters": []any{}}
	w := workspace{Version: "1.0.0", Measurements: []any{map[string]any{"name": r.Fit.Signal.Text, "config": config}}}
	observed := r.sum(true)
	for _, name := range r.Fit.Hists {
		i := slices.IndexFunc(r.Hists, func(h hist.Spec) bool { return h.Name == name.Text })
		c, counts := channel{Name: name.Text}, rates(r.Hists[i], hist.New(r.Hists[i]))
		for _, p := range r.Processes {
			if t := r.template(p, i); !p.IsData && (floats.Sum(t.Data) > 0 || p.Name == r.Fit.Signal.Text) {
				c.Samples = append(c.Samples, t)
				floats.Add(counts, t.Data)
			}
		}
		if observed != nil {
			counts = rates(r.Hists[i], observed.Hists[0][i])
		}
		w.Channels, w.Observations = append(w.Channels, c), append(w.Observations, observation{name.Text, counts})
	}
	return json.NewEncoder(out).Encode(w)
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

func (r *Results) template(p Process, i int) template {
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
	for v, name := range r.Variations {
		stem, isDown := strings.CutSuffix(name, "_down")
		if v == 0 || r.isMember(v) || isDown && slices.Contains(r.Variations, stem+"_up") {
			continue
		}
		up, down := rates(spec, p.Hists[v][i]), make([]float64, len(t.Data))
		stem, isUp := strings.CutSuffix(name, "_up")
		if other := slices.Index(r.Variations, stem+"_down"); isUp && other >= 0 {
			name, down = stem, rates(spec, p.Hists[other][i])
		} else {
			for bin, nominal := range t.Data {
				down[bin] = max(nominal+(nominal-up[bin]), 0)
			}
		}
		t.Modifiers = append(t.Modifiers, systematic(name, t.Data, up, down)...)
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
