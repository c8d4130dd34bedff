package results

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/terasweep/terasweep/internal/events/hist"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/user/table"
)

// FileNames are those that [Results.Write] makes.
var FileNames = []string{rootName, jsonName, cutflowName}

// WorkspaceName is the file that an analysis with a fit makes too.
const WorkspaceName = "workspace.json"

const rootName, jsonName, cutflowName = "histograms.root", "histograms.json", "cutflow.csv"

// jsonVersion is the version of histograms.json.
const jsonVersion = 1

// Write writes histograms.root, histograms.json and cutflow.csv, and the workspace of a fit.
func (r *Results) Write(dir string) (err error) {
	if r.Fit != nil {
		err = files.Write(filepath.Join(dir, WorkspaceName), r.writeWorkspace)
	}
	return errors.Join(
		err,
		files.Write(filepath.Join(dir, rootName), r.writeROOT),
		files.Write(filepath.Join(dir, jsonName), r.writeJSON),
		files.Write(filepath.Join(dir, cutflowName), r.writeCutflow),
	)
}

func (r *Results) writeROOT(out *os.File) error {
	w := root.NewWriter(out)
	for i, s := range append([]Process{{Sums: r.total()}}, r.Processes...) {
		if i > 0 && s.Name == "" {
			continue
		}
		for v, variation := range r.variationsOf(s) {
			for h, spec := range r.Hists {
				name := spec.Name
				if v > 0 {
					name += "__" + variation
				}
				w.Histogram(path.Join(s.Name, name), s.Hists[v][h].ROOT(spec))
			}
		}
	}
	return w.Close()
}

func (r *Results) writeCutflow(out *os.File) error {
	w := table.NewWriter(out, "sample", "variation", "region", "cut", "events", "weighted", "error")
	for _, s := range r.Processes {
		for v, variation := range r.variationsOf(s) {
			for i, step := range r.Steps {
				y := s.Yields[v][i]
				w.Row(s.Name, variation, step.Region, step.Label, strconv.FormatInt(y.Events, 10), decimal(y.W), decimal(math.Sqrt(y.W2)))
			}
		}
	}
	return w.Flush()
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// finite is null in JSON if it has overflowed.
type finite float64

func (v finite) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(v - v)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(v))
}

type jsonFile struct {
	Version    int                 `json:"version"`
	Variations []string            `json:"variations"`
	Samples    []jsonSample        `json:"samples"`
	Skipped    []Skipped           `json:"skipped"`
	Histograms map[string]jsonHist `json:"histograms"`
}

type jsonSample struct {
	Name      string `json:"name"`
	IsData    bool   `json:"data"`
	Files     int    `json:"files"`
	Events    int64  `json:"events"`
	Scale     finite `json:"scale"`
	Group     string `json:"group,omitempty"`
	Variation string `json:"variation,omitempty"`
}

type jsonHist struct {
	Title  string `json:"title"`
	Region string `json:"region,omitempty"`
	jsonAxis
	Y *jsonAxis `json:"y,omitempty"`
	jsonContents
	Samples map[string]jsonContents `json:"samples,omitempty"`
}

type jsonAxis struct {
	Label string    `json:"label"`
	Bins  int       `json:"bins"`
	Low   float64   `json:"low"`
	High  float64   `json:"high"`
	Edges []float64 `json:"edges"`
}

type jsonContents struct {
	Counts     any                     `json:"counts"` // by x and then, if there is one, by y
	SumW2      any                     `json:"sumw2"`
	Underflow  finite                  `json:"underflow"`
	Overflow   finite                  `json:"overflow"`
	Entries    int64                   `json:"entries"`
	Missing    int64                   `json:"missing"`
	Sum        finite                  `json:"sum"`
	Variations map[string]jsonContents `json:"variations,omitempty"`
}

func (r *Results) writeJSON(out *os.File) error {
	file := jsonFile{jsonVersion, r.Variations, nil, append([]Skipped{}, r.Skipped...), map[string]jsonHist{}}
	for _, s := range r.Samples {
		file.Samples = append(file.Samples, jsonSample{s.Name, s.IsData, s.Files, s.Events, finite(s.Scale), s.Group, s.Variation})
	}
	total := Process{Sums: r.total()}
	for i, spec := range r.Hists {
		h := jsonHist{Title: spec.Title, Region: spec.Region, jsonAxis: axisOf(spec.Axes[0]), jsonContents: r.contents(total, i)}
		if len(spec.Axes) == 2 {
			h.Y = new(axisOf(spec.Axes[1]))
		}
		h.Samples = map[string]jsonContents{}
		for _, s := range r.Processes {
			if s.Name != "" {
				h.Samples[s.Name] = r.contents(s, i)
			}
		}
		file.Histograms[spec.Name] = h
	}
	return json.NewEncoder(out).Encode(file)
}

func axisOf(a root.Axis) jsonAxis { return jsonAxis{a.Title, a.Bins, a.Low, a.High, hist.Edges(a)} }

func (r *Results) contents(s Process, i int) jsonContents {
	nominal := contentsOf(r.Hists[i], s.Hists[0][i])
	nominal.Variations = map[string]jsonContents{}
	for v, name := range r.variationsOf(s)[1:] {
		nominal.Variations[name] = contentsOf(r.Hists[i], s.Hists[v+1][i])
	}
	return nominal
}

// contentsOf counts a cell of two dimensions as underflow if it is below either axis.
func contentsOf(spec hist.Spec, h *hist.Hist) jsonContents {
	c := jsonContents{Entries: h.Entries, Missing: h.Missing, Sum: finite(h.X + h.Outside)}
	bins, isPlane := spec.Axes[0].Bins, len(spec.Axes) == 2
	counts, squares := make([][]finite, bins), make([][]finite, bins)
	for i, cell := range h.Cells {
		switch x, y := i%(bins+2), i/(bins+2); {
		case x == 0 || isPlane && y == 0:
			c.Underflow += finite(cell.W)
		case x > bins || isPlane && y > spec.Axes[1].Bins:
			c.Overflow += finite(cell.W)
		default:
			counts[x-1], squares[x-1] = append(counts[x-1], finite(cell.W)), append(squares[x-1], finite(cell.W2))
		}
	}
	if c.Counts, c.SumW2 = counts, squares; !isPlane {
		c.Counts, c.SumW2 = slices.Concat(counts...), slices.Concat(squares...)
	}
	return c
}
