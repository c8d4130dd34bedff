package pages

import (
	"encoding/xml"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/terasweep/terasweep/internal/testkit"
)

// rare is too long for a line of a legend.
const rare = "DYJetsToLL_M50_TuneCP5_13TeV_amcatnloFXFX_pythia8_RunIISummer20UL18NanoAODv9_106X"

// The cross sections are made up, so that one yield is small and some ratios are large.
const analysis = `luminosity 1
sample data = "cms2012_singlemu_1000.root" data
sample common = "nanoAOD_2015_CMS_Open_Data_ttbar.root" xsec 400
sample ` + rare + ` = "nano_dy.root" xsec 0.03
vary lumi up: weight *= 1.2; down: weight *= 0.9
cut "` + markup + `": count(Muon) >= 1
hist pt(20, 0, 100) "Muon pT (GeV)" = Muon.pt
hist map(12, -3, 3, 10, 0, 100) "Muon η and pT" = Muon.eta, Muon.pt
hist n` + rare + `(1, 0, 1) = count(Muon where pt > 1000 and abs(eta) < 2.4 and abs(phi) < 3 and charge > 0 and mass > 0) + 5`

type histogram struct {
	Counts, Sumw2 []float64
	Samples       map[string]histogram
}

func TestEventsReport(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	args := []string{"events", write(t, filepath.Join(t.TempDir(), "a.events"), analysis), "-o", dir}
	for _, name := range []string{"cms2012_singlemu_1000", "nanoAOD_2015_CMS_Open_Data_ttbar", "nano_dy"} {
		args = append(args, testkit.Data(t, "events/"+name+".root"))
	}
	testkit.Run(t, 0, args...).Expect(t, 0)
	p := openReport(t, dir)
	p.Review("events")
	checkCutflow(t, p, parseCSV(read(dir, "cutflow.csv")))
	checkStack(t, p, readJSON[struct{ Histograms struct{ Pt histogram } }](dir, "histograms.json").Histograms.Pt)
	p.expectText(chart("Muon η"), "entries per bin")

	// No muon has 1000 GeV, so the last histogram has only overflow.
	p.expectText("document.body", "Out of range: 993 of 993 entries of the data")

	var picture struct{ XMLName xml.Name }
	if err := xml.Unmarshal([]byte(p.save("Muon pT", "svg")), &picture); err != nil || picture.XMLName.Space != "http://www.w3.org/2000/svg" {
		t.Errorf("the saved picture is %v: %v", picture.XMLName, err)
	}
	if pdf := p.save("Muon η", "pdf"); !strings.HasPrefix(pdf, "%PDF-") || !strings.HasSuffix(pdf, "%%EOF\n") {
		t.Error("the saved PDF is not whole")
	}

	p.Run(chromedp.Focus(".switch input", chromedp.ByQuery), chromedp.KeyEvent(" "))
	p.expectText(chart("Muon pT"), "1e-4", "1e-2", "1e2")
	p.Review("events-log")
}

func checkCutflow(t *testing.T, p page, cutflow []testkit.Row) {
	shown := where(p.table("Cut"), testkit.Row{"Cut": markup})[0]
	expectYield := func(column string, yield, spread float64) {
		_, errorText, _ := strings.Cut(shown[column], "± ")
		expectNumber(t, "the yield of "+column, shown[column], yield, fourDigits)
		expectNumber(t, "the error of "+column, errorText, spread, 0.05)
	}
	var total, spread float64
	for _, sample := range []string{"common", rare, "data"} {
		row := where(cutflow, testkit.Row{"sample": sample, "cut": markup})[0]
		expectYield(sample, row.Number("weighted"), row.Number("error"))
		if sample != "data" {
			total, spread = total+row.Number("weighted"), math.Hypot(spread, row.Number("error"))
		}
	}
	expectYield("All simulation", total, spread)
	expectNumber(t, "the shift up", shown["Variations"], 0.2*total, 0.05)
}

func checkStack(t *testing.T, p page, pt histogram) {
	numbers := p.numbers("Muon pT")
	bands, ratios := where(numbers, testkit.Row{"series": "statistics and variations"}), where(numbers, testkit.Row{"series": "data / simulation"})
	points, offScale := where(numbers, testkit.Row{"series": "data"}), 0
	// Table 1 and 2 of Gehrels (1986), at one sigma.
	gehrels := map[float64][2]float64{0: {0, 1.841}, 1: {0.173, 3.300}, 2: {0.708, 4.638}, 3: {1.367, 5.918}}
	for bin, simulated := range pt.Counts {
		observed, what := pt.Samples["data"].Counts[bin], fmt.Sprint(" of bin ", bin)
		expectNumber(t, "the data"+what, points[bin]["y"], observed, 0)
		if limits, listed := gehrels[observed]; listed {
			expectNumber(t, "the lower limit"+what, points[bin]["y_low"], limits[0], 2e-3)
			expectNumber(t, "the upper limit"+what, points[bin]["y_high"], limits[1], 2e-3)
		}
		if simulated <= 0 {
			continue
		}
		expectNumber(t, "the band's top"+what, bands[bin]["y_high"], simulated+math.Hypot(math.Sqrt(pt.Sumw2[bin]), 0.2*simulated), 1e-6)
		expectNumber(t, "the ratio"+what, ratios[bin]["y"], observed/simulated, 1e-6)
		if observed > 2*simulated {
			offScale++
		}
	}
	if offScale == 0 {
		t.Error("no ratio is above 2, so the marks are not tested")
	}
	p.expectText(chart("Muon pT"), "off the scale", "entries / 5")
}
