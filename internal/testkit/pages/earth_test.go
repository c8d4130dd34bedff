package pages

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// The synthetic archive has an outage on 5 July. 2 July is taken away, which leaves the 1st alone, and 7 July is damaged.
func TestEarthReport(t *testing.T) {
	t.Parallel()
	archive, dir := t.TempDir(), t.TempDir()
	testkit.Run(t, 0, "synth", "earth", "--days", "8", "--tiles", "2", "--size", "40", "-o", archive).Expect(t, 0)
	if err := os.RemoveAll(filepath.Join(archive, "archive/MOD07_L2/2016/184")); err != nil {
		t.Fatal(err)
	}
	write(t, must(filepath.Glob(filepath.Join(archive, "archive/MOD07_L2/2016/189/*")))[0], "damaged")
	sites := "site,lat,lon\n" + markup + ",45,5\n"
	for i := range 8 {
		sites += fmt.Sprintf("Tower %d,%d,%d\n", i+2, 41+i, 2+i)
	}
	write(t, filepath.Join(archive, "sites.csv"), sites)
	job := read(archive, "job.toml") + "\n[summarise]\nproducts = [\"MOD07_L2\", \"MOD13A2\"]\n"
	testkit.Run(t, 0, "earth", write(t, filepath.Join(archive, "job.toml"), job), "-o", dir).Expect(t, 3)

	p := openReport(t, dir)
	p.Review("earth")
	checkSites(t, p, where(parseCSV(read(dir, "summary/sites.csv")), testkit.Row{"variable": "Dew_Point"}))
	checkMissingDates(t, p, parseCSV(read(dir, "catalogue.csv")))
	for _, row := range parseCSV(read(dir, "summary/periods.csv")) {
		shown := where(p.table("Period"), testkit.Row{"Variable": row["variable"]})[0]
		expectNumber(t, "the mean of "+row["variable"], shown["Mean"], row.Number("mean"), fourDigits)
		if row["variable"] != "Dew_Point" {
			expectNumber(t, "the total of "+row["variable"], shown["Total"], row.Number("total"), fourDigits)
		} else if shown["Total"] != "" || !strings.Contains(shown["The total covers"], "days are missing") {
			t.Errorf("the total over missing days is not marked: %v", shown)
		}
	}
	p.expectText(chart("Mean Dew_Point"), "longitude (°E)", "latitude (°N)", "Dew_Point (K)", markup)
}

func checkSites(t *testing.T, p page, values []testkit.Row) {
	const first, second = "Dew_Point at the sites, 1 to 5", "Dew_Point at the sites, 6 to 9"
	shown, gaps, dots := slices.Concat(p.numbers(first), p.numbers(second)), p.table("Where"), 0
	if len(shown) != 9*8 {
		t.Fatalf("the charts have %d days at sites", len(shown))
	}
	for _, point := range shown {
		site, date := point["series"], point["x"]
		if row := where(values, testkit.Row{"site": site, "date": date}); len(row) > 0 && row[0]["value"] != "" {
			expectNumber(t, site+" on "+date, point["y"], row[0].Number("value"), 1e-6)
			dots++
		} else if point["y"] != "" || reasonOn(where(gaps, testkit.Row{"Where": site}), date) == "" {
			t.Errorf("the gap of %s on %s is not shown", site, date)
		}
	}
	// Each dot has a label for the pointer.
	drawn := value[int](p, fmt.Sprintf(`%s.querySelectorAll("title").length + %s.querySelectorAll("title").length`, chart(first), chart(second)))
	if drawn != dots || dots == 0 {
		t.Errorf("%d dots are drawn for %d values", drawn, dots)
	}
	p.expectText(chart(first), markup, "2016-07-01")
	if reason := reasonOn(gaps, "2016-07-07"); !strings.Contains(reason, "neither HDF4 nor netCDF") {
		t.Errorf("the gaps that the damaged granule leaves have the reason %q", reason)
	}
}

func reasonOn(gaps []testkit.Row, date string) (reasons string) {
	for _, gap := range gaps {
		if gap["From"] <= date && date <= gap["To"] {
			reasons += gap["Reason"]
		}
	}
	return reasons
}

func checkMissingDates(t *testing.T, p page, catalogue []testkit.Row) {
	gaps := p.table("Tiles")
	for _, entry := range catalogue {
		if entry["status"] == "done" {
			continue
		}
		shown := reasonOn(where(gaps, testkit.Row{"Product": entry["product"]}), entry["date"])
		if shown == "" || !strings.Contains(shown, entry["reason"]) || !strings.Contains(shown, entry["note"]) {
			t.Errorf("%v is shown as %q", entry, shown)
		}
	}
	p.expectText("document.body", "no granule", "declared outage", "safe mode")
}

func TestQuickLooksOfRealSwaths(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	granule := testkit.Data(t, "earth/swath/MOD05_L2.A2019336.0000.061.2019336211522.hdf")
	testkit.Run(t, 0, "reproject", granule, "--var", "Water_Vapor_Infrared", "--size", "120", "-o", dir).Expect(t, 0)
	p := openReport(t, dir)
	p.Review("reproject")
	done := where(parseCSV(read(dir, "catalogue.csv")), testkit.Row{"status": "done"})
	text := value[string](p, "document.body.innerText")
	if bars, blanks := strings.Count(text, " cm\n"), strings.Count(text, "No data in this picture"); bars+blanks != len(done) || bars == 0 || blanks == 0 {
		t.Errorf("%d colour bars and %d blanks for %d tiles", bars, blanks, len(done))
	}
}
