package plates_test

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func text(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

// rowsOf gives the red plate, blue plate and group of each field.
func rowsOf(table string) (rows [][]string) {
	for _, line := range strings.Fields(text(table))[1:] {
		rows = append(rows, strings.Split(line, ","))
	}
	return rows
}

func joinRows(rows [][]string, separator, end string) (joined string) {
	for _, row := range rows {
		joined += strings.Join(row, separator) + end
	}
	return joined
}

func pictures(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "color", "*.png"))) }

func smallSurvey(t *testing.T, args ...string) (dir, table string) {
	t.Helper()
	return synth(t, append([]string{"--fields", "6", "--near", "190,30", "--truth-every", "0"}, args...)...)
}

func TestBadPlatesAreNamedOrSkipped(t *testing.T) {
	cases := map[string]struct {
		// spoil gets the rows with whole paths, and returns the plate that the message must name.
		spoil    func(t *testing.T, rows [][]string) string
		cause    string
		pictures int
	}{
		"missing tile": {func(t *testing.T, rows [][]string) string {
			if err := os.Remove(strings.TrimSuffix(rows[1][0], "hhh") + "00"); err != nil {
				t.Fatal(err)
			}
			return rows[1][0]
		}, "is missing", 6},
		"corrupt tile": {func(t *testing.T, rows [][]string) string {
			tile := strings.TrimSuffix(rows[2][1], "hhh") + "00"
			write(t, tile, text(tile)[:200])
			return rows[2][1]
		}, "corrupt", 6},
		"no solution": {func(t *testing.T, rows [][]string) string {
			return write(t, rows[3][0], strings.NewReplacer("AMD", "XXX", "PLT", "YYY", "PPO", "ZZZ").Replace(text(rows[3][0])))
		}, "no plate solution", 6},
		"missing file": {func(_ *testing.T, rows [][]string) string {
			rows[4][1] += ".fits"
			return rows[4][1]
		}, "(line 6 of", 6},
		"pair apart": {func(t *testing.T, rows [][]string) string {
			far, table := synth(t, "--fields", "1", "--near", "10,-60", "--truth-every", "0")
			rows[5][1] = filepath.Join(far, rowsOf(table)[0][1])
			return rows[5][1]
		}, "does not overlap", 7},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			source, table := smallSurvey(t, "--raw")
			rows := rowsOf(table)
			for _, row := range rows {
				row[0], row[1] = filepath.Join(source, row[0]), filepath.Join(source, row[1])
			}
			plate, dir := c.spoil(t, rows), t.TempDir()
			write(t, table, "red,blue,group\n"+joinRows(rows, ",", "\n"))

			testkit.Run(t, 0, "color", "--plates", table, "-o", dir).Expect(t, 2, plate, c.cause, "--skip-bad")
			if len(pictures(dir)) > 0 {
				t.Error("pictures were made before the refusal")
			}
			testkit.Run(t, 0, "color", "--plates", table, "-o", dir, "--skip-bad").Expect(t, 3, plate, c.cause, "no partner")
			if got := len(pictures(dir)); got != c.pictures {
				t.Errorf("%d pictures, not %d", got, c.pictures)
			}
			if name != "corrupt tile" {
				return
			}
			testkit.Run(t, 0, "sky", "--plates", table, "-o", dir, "--dry-run").Expect(t, 0)
			stderr := testkit.Run(t, 2, "sky", "--plates", table, "-o", dir, "--skip-bad", "-q").Expect(t, 3, c.cause).Stderr
			if strings.Count(stderr, plate) != 1 || !strings.Contains(text(dir, "report.html"), plate) {
				t.Errorf("the plate must be listed once, and in the report:\n%s", stderr)
			}
		})
	}
}

func TestEveryWayToNameThePlatesGivesTheSamePictures(t *testing.T) {
	source, table := smallSurvey(t)
	rows, clean := rowsOf(table), finish(t, 0, "color", "--plates", table)
	forms := map[string]string{
		"semicolons": "\ufeffRelevé du ciel;;\r\n;;\r\nRed;BLUE;Group\r\n" + joinRows(rows, ";", "\r\n;;\r\n"),
		"quoted":     "\"Red plate\",\"Blue plate\",\"group\"\n\"" + strings.TrimSuffix(joinRows(rows, `","`, "\"\n\""), `"`),
		"tabs":       "red\tblue\tgroup\n" + joinRows(append(rows, rows[0]), " \t ", "\n"),
	}
	for name, content := range forms {
		testkit.SameFiles(t, clean, finish(t, 0, "color", "--plates", write(t, filepath.Join(source, name+".csv"), content)), "color", "flats")
	}

	// Plates then come in another order, which may move a sum by its last bit.
	dir := finish(t, 0, "color", "--red", filepath.Join(source, "red", "*.fits"), "--blue", filepath.Join(source, "blue"))
	for _, row := range rows {
		if pair := filepath.Join(source, row[0]) + ",red,synthetic-north-130x130-red," + filepath.Join(source, row[1]); !strings.Contains(text(dir, "corrections.csv"), pair) {
			t.Errorf("no line starts %s", pair)
		}
	}
}

func TestGreenIsTheMeanUnlessItHasPlates(t *testing.T) {
	source, _ := smallSurvey(t)
	other, _ := smallSurvey(t, "--seed", "2")
	args := []string{"color", "--red", filepath.Join(source, "red"), "--blue", filepath.Join(source, "blue"), "--stretch", "linear", "--range", "0,8000"}
	offMean := func(dir string) (count int) {
		picture := must(png.Decode(bytes.NewReader([]byte(text(pictures(dir)[0])))))
		for i := range 100 * 100 {
			r, g, b, _ := picture.At(15+i%100, 15+i/100).RGBA()
			if excess := int(2*(g>>8)) - int(r>>8) - int(b>>8); max(r, b) < 0xff00 && (excess < -2 || excess > 2) {
				count++
			}
		}
		return count
	}
	if two, three := offMean(finish(t, 0, args...)), offMean(finish(t, 0, append(args, "--green", filepath.Join(other, "red"))...)); two > 0 || three < 5000 {
		t.Errorf("green is not the mean in %d pixels with two bands, and %d with three", two, three)
	}
}

func TestLaterCommandsGoOnFromEarlierOnes(t *testing.T) {
	_, table := smallSurvey(t)
	dir := finish(t, 0, "flat", "--plates", table)
	made := func(pattern string) (times string) {
		for _, path := range must(filepath.Glob(filepath.Join(dir, pattern))) {
			times += must(os.Stat(path)).ModTime().String()
		}
		if times == "" {
			t.Fatalf("nothing matches %s", pattern)
		}
		return times
	}
	measures := made("measures/*")
	testkit.Run(t, 0, "color", "--plates", table, "-o", dir).Expect(t, 0)
	testkit.Run(t, 0, "sky", "--plates", table, "-o", dir).Expect(t, 0)
	earlier := func() string { return made("flats/*") + made("stitch.zarr/pixels/c/*/*/*") + made("solution.bin") }
	before, top := earlier(), text(dir, "pyramid/0/0/0_0.png")
	testkit.Run(t, 0, "sky", "--plates", table, "-o", dir, "--stretch", "log").Expect(t, 0)
	if made("measures/*") != measures || earlier() != before || text(dir, "pyramid/0/0/0_0.png") == top {
		t.Error("plates must be measured once, and --stretch must redo the pyramid alone")
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	source, table := smallSurvey(t)
	rows, red := rowsOf(table), filepath.Join(source, "red")
	far, _ := synth(t, "--fields", "1", "--near", "10,-60", "--truth-every", "0")
	for phrase, args := range map[string][]string{
		"name the plates":    {"color"},
		"not both":           {"flat", "--plates", table, "--red", red},
		"glob in quotes":     {"color", "--red", rows[0][0], rows[1][0]},
		"its own plates":     {"color", "--red", red, "--blue", red},
		"no other pair does": {"color", "--red", red, "--blue", filepath.Join(far, "blue")},
		"no row names":       {"flat", "--plates", write(t, filepath.Join(source, "empty.csv"), "red,blue,group\n,,north\n")},
		"two numbers":        {"color", "--plates", table, "--range", "5"},
		"--level 13":         {"synth", "sky", "--level", "13"},
		"RA,DEC":             {"synth", "sky", "--near", "10,100"},
		"dss2r or dss2b":     {"synth", "sky", "--layout", write(t, filepath.Join(source, "layout.csv"), "survey,plate,ra_deg,dec_deg\ndss,xe1,0,0\n")},
	} {
		testkit.Run(t, 0, append(args, "-o", t.TempDir())...).Expect(t, 2, phrase)
	}
}
