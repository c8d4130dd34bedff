package correction_test

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/correction"
	"github.com/terasweep/terasweep/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func content(path string) []byte {
	text := must(os.ReadFile(path))
	if !strings.HasSuffix(path, ".gz") {
		return text
	}
	return must(io.ReadAll(must(gzip.NewReader(strings.NewReader(string(text))))))
}

func columnsOf(c *correction.Correction, rows [][]any) []correction.Column {
	columns := make([]correction.Column, len(c.Inputs))
	for _, row := range rows {
		for i := range columns {
			value, isNumber := row[i].(float64)
			if !isNumber {
				value, columns[i].Strings = float64(len(columns[i].Strings)), append(columns[i].Strings, row[i].(string))
			}
			columns[i].Values = append(columns[i].Values, value)
		}
	}
	return columns
}

// agree evaluates every correction of a file, for all points at once and for each alone.
func agree(t *testing.T, path string, expected []byte) {
	var cases map[string][][]any
	if err := json.Unmarshal(expected, &cases); err != nil {
		t.Fatal(err)
	}
	set, values, failures := must(correction.ReadSet(content(path))), 0, 0
	for _, name := range set.Names() {
		c, rows := must(set.Only(name).Parse(name)), cases[name]
		if len(rows) == 0 {
			t.Fatalf("%s has no points", name)
		}
		got := make([]float64, len(rows))
		if err := c.Evaluate(got, columnsOf(c, rows), make([]float64, len(rows))); err != nil {
			t.Errorf("%s fails where it is not needed: %v", name, err)
		}
		for i, row := range rows {
			err := c.Evaluate([]float64{0}, columnsOf(c, rows[i:i+1]), nil)
			want, hasValue := row[len(row)-1].(float64)
			switch {
			case !hasValue && err != nil && strings.Contains(err.Error(), name):
				failures++
			case hasValue && err == nil && math.Abs(got[i]-want) <= 1e-12*math.Abs(want)+1e-18: // some formulas cancel to 0
				values++
			default:
				t.Errorf("%s gives %v, %v at %v", name, got[i], err, row)
			}
		}
	}
	t.Logf("%s: %d corrections agree in %d values and %d errors", filepath.Base(path), len(set), values, failures)
}

func TestEveryKindOfNodeEqualsCorrectionlib(t *testing.T) {
	agree(t, "testdata/nodes.json", content("testdata/nodes-expected.json"))
}

func TestRealCorrectionsEqualAnotherEvaluation(t *testing.T) {
	for _, name := range []string{"testSF2d.corr.json.gz", "jet_jerc_Summer22_V3.json.gz"} {
		path := testkit.Data(t, "events/corrections/"+name)
		agree(t, path, []byte(testkit.Python(t, "import runpy; runpy.run_path('testdata/expected.py')", path, "400")))
	}
}

func TestCertifiedBlocksEqualTheList(t *testing.T) {
	path := testkit.Data(t, "events/corrections/Cert_294927-306462_13TeV_EOY2017ReReco_Collisions17_JSON.txt")
	var listed map[string][][2]float64
	if err := json.Unmarshal(content(path), &listed); err != nil {
		t.Fatal(err)
	}
	certified := must(correction.ReadCertified(content(path)))
	for name, ranges := range listed {
		for block := 0.0; block < ranges[len(ranges)-1][1]+2; block++ {
			want := false
			for _, r := range ranges {
				want = want || r[0] <= block && block <= r[1]
			}
			if certified.Has(must(strconv.ParseFloat(name, 64)), block) != want || certified.Has(1, block) {
				t.Fatalf("block %v of run %s", block, name)
			}
		}
	}
}

func withData(data string) string {
	return `{"schema_version": 2, "corrections": [{"name": "c", "inputs": [{"name": "x", "type": "real"}], "data": ` + data + `}]}`
}

func withFormula(text string) string {
	return withData(`{"nodetype": "formula", "parser": "TFormula", "variables": ["x"], "expression": "` + text + `"}`)
}

func TestFaultsAreNamed(t *testing.T) {
	const nested = `{"nodetype": "transform", "input": "x", "rule": 1, "content": `
	for text, want := range map[string]string{
		`{"schema_version": 1}`:           `"schema_version": 2`,
		`{"schema_version": 2`:            "not correctionlib's JSON",
		withData(`{"nodetype": "lwtnn"}`): `"lwtnn" cannot be evaluated`,
		withData(`{"nodetype": "binning", "input": "x", "edges": [0, 1], "content": [1, 2], "flow": "clamp"}`): "1 bins and 2 contents",
		withData(`{"nodetype": "binning", "input": "x", "edges": [1, 1], "content": [1], "flow": "clamp"}`):    "do not rise",
		withData(`{"nodetype": "binning", "input": "y", "edges": [0, 1], "content": [1], "flow": "clamp"}`):    `no input "y"`,
		withData(strings.Repeat(nested, 201) + "1" + strings.Repeat("}", 201)):                                 "nested over 200 deep",
		withFormula(strings.Repeat("(", 300)):                                                                  "nested over 200 deep",
		withFormula(strings.Repeat("x+", 1<<16)):                                                               "over 65536 bytes",
		withFormula("x + y"):                                                                                   "uses y",
		withFormula("[1] * x"):                                                                                 "needs 2 parameters",
		withFormula("gamma(x)"):                                                                                `"gamma"`,
	} {
		set, err := correction.ReadSet([]byte(text))
		if err == nil {
			_, err = set.Parse("c")
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.200s gives %v, want %s", text, err, want)
		}
	}
}

func FuzzCorrection(f *testing.F) {
	set := must(correction.ReadSet(content("testdata/nodes.json")))
	for _, name := range set.Names() {
		var parts []json.RawMessage
		for _, part := range set.Only(name) {
			parts = append(parts, part)
		}
		f.Add(must(json.Marshal(map[string]any{"schema_version": 2, "corrections": parts})), 0.5)
	}
	f.Add([]byte(`{"1": [[1, 5], [3, 9]]}`), 1.0)
	f.Fuzz(func(t *testing.T, text []byte, x float64) {
		if certified, err := correction.ReadCertified(text); err == nil {
			certified.Has(1, x)
		}
		set, _ := correction.ReadSet(text)
		for _, name := range set.Names() {
			c, err := set.Parse(name)
			if err != nil {
				continue
			}
			var rows [][]any
			for _, value := range []float64{x, 0, 4, -1e300, math.Inf(1), math.NaN()} {
				var row []any
				for _, input := range c.Inputs {
					row = append(row, map[bool]any{false: value, true: "up"}[input.Type == correction.String])
				}
				rows = append(rows, row)
			}
			_ = c.Evaluate(make([]float64, len(rows)), columnsOf(c, rows), nil)
		}
	})
}
