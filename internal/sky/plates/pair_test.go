package plates

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/testkit"
)

func addPlate(t *testing.T, plates []*plate, name string, b band, ra, dec float64) []*plate {
	p := plateOf(t, newSchmidt(ra, dec, 100, 0).image(nil), b)
	p.Path, p.index = name, len(plates)
	return append(plates, p)
}

// The survey numbers its fields, so the plates' names tell whether pairing by position is right.
func TestRealLayoutPairsByFieldNumber(t *testing.T) {
	var plates []*plate
	for _, row := range testkit.Reference(t, "sky/dss-plate-centres.csv") {
		if b, used := map[string]band{"dss2r": red, "dss2b": blue}[row["survey"]]; used {
			plates = addPlate(t, plates, row["plate"], b, row.Number("ra_deg"), row.Number("dec_deg"))
		}
	}
	number := func(p *plate) string { return strings.TrimLeft(p.Path, "abcdefghijklmnopqrstuvwxyz") }
	lone := 0
	for _, f := range pairByPosition(plates) {
		if f[blue] == nil {
			lone++
		} else if f[red] == nil || number(f[red]) != number(f[blue]) {
			t.Errorf("field %v", each(f.plates(), func(p *plate) string { return p.Path }))
		}
	}
	if lone != 186 {
		t.Errorf("%d red plates have no partner, not 186", lone)
	}
}

func TestPairingUsesEveryPlateAndOnlyOverlaps(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var plates []*plate
		pole := rapid.SampledFrom([]float64{10, 90}).Draw(r, "top")
		for range rapid.IntRange(1, 12).Draw(r, "plates") {
			plates = addPlate(t, plates, "", band(rapid.IntRange(0, 2).Draw(r, "band")),
				rapid.Float64Range(-8, 8).Draw(r, "ra"), pole-rapid.Float64Range(0, 12).Draw(r, "dec"))
		}
		fields := pairByPosition(plates)
		for _, p := range plates {
			if !slices.ContainsFunc(fields, func(f field) bool { return f[p.Band] == p }) {
				r.Fatalf("plate %d is in no field", p.index)
			}
		}
		for i, f := range fields {
			if slices.Index(fields, f) != i || slices.ContainsFunc(f.plates(), func(p *plate) bool { return !p.overlaps(&f.base().Outline) }) {
				r.Fatalf("field %d repeats another, or its plates are apart", i)
			}
		}
	})
}

func TestOverlapFollowsTheEdges(t *testing.T) {
	base := plateOf(t, newSchmidt(0, 0, 100, 0).image(nil), red)
	for _, c := range []struct {
		ra, dec, rotation float64
		want              bool
	}{{6.3, 0, 0, true}, {6.6, 0, 0, false}, {6.6, 0, 45, true}, {6.2, 6.2, 0, true}, {6.2, 6.2, 45, false}, {180, 0, 0, false}} {
		if got := base.overlaps(&plateOf(t, newSchmidt(c.ra, c.dec, 100, c.rotation).image(nil), blue).Outline); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
