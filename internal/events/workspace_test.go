package events_test

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
)

type template struct {
	Name      string
	Data      []float64
	Modifiers []struct {
		Name, Type string
		Data       json.RawMessage
	}
}

type workspace struct {
	Channels     []struct{ Samples []template }
	Observations []template
}

func TestTheFitPairsVariationsHoweverTheyAreSpelt(t *testing.T) {
	t.Parallel()
	dir := succeed(t, 0, analysis(t, `sample top = "*"
vary jes up: weight *= 2; down: weight *= 0.5
vary tagUp: weight *= 3
vary tagDown: weight *= 0.25
vary pu_DOWN: weight *= 0.75
vary pu_UP: weight *= 4
vary lone_down: weight *= 0.5
vary jes: weight *= 1.25
vary mu: weight *= 1.125
hist h(1, 0, 1) = x
fit top in h`), numbered(t, "a.root", 0, 1))
	var got []string
	for _, m := range readJSON[workspace](t, dir, "workspace.json").Channels[0].Samples[0].Modifiers {
		got = append(got, m.Name+" "+m.Type+" "+string(m.Data))
	}
	equal(t, "the modifiers", got, []string{
		`staterror_h staterror [1]`,
		`mu normfactor null`,
		`jes normsys {"hi":2,"lo":0.5}`,
		`tag normsys {"hi":3,"lo":0.25}`,
		`pu normsys {"hi":4,"lo":0.75}`,
		`lone_down normsys {"hi":0.5,"lo":1.5}`,
		`jes_ normsys {"hi":1.25,"lo":0.75}`,
		`mu_ normsys {"hi":1.125,"lo":0.875}`,
	})
}

func TestTheFitExpectsDataWhereNothingIsSimulated(t *testing.T) {
	t.Parallel()
	files := t.TempDir()
	roottest.Write(t, filepath.Join(files, "top.root"), 9, roottest.Scalar("x", root.Float64, 0, 0))
	roottest.Write(t, filepath.Join(files, "data.root"), 9, roottest.Scalar("x", root.Float64, 0, 0, 0, 2, 2))
	dir, result := analyse(t, 0, analysis(t, `sample data = "data.root" data; sample top = "top.root"
hist fine(3, 0, 3) = x
hist coarse(1, 0, 3) = x
fit top in fine, coarse`), files)
	result.Expect(t, 0, "fine has data in bins without simulation")
	w := readJSON[workspace](t, dir, "workspace.json")
	equal(t, "the observations", w.Observations[0].Data, []float64{3, 0, 2})
	equal(t, "the samples of each channel", []int{len(w.Channels[0].Samples), len(w.Channels[1].Samples)}, []int{2, 1})
	strays := w.Channels[0].Samples[len(w.Channels[0].Samples)-1]
	equal(t, "the fixed sample", []any{strays.Name, strays.Data, len(strays.Modifiers)}, []any{"not__simulated", []float64{0, 0, 2}, 0})
}
