package jobfile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/user/exit"
)

func fixture(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join(testkit.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

const stored, example = "testdata/formats/earth-job-v1.toml", "docs/examples/evapotranspiration.toml"

func TestTheStoredJobAndTheExampleAreRead(t *testing.T) {
	j, err := Parse("job.toml", fixture(t, stored))
	if err != nil {
		t.Fatal(err)
	}
	if p := j.Products[0]; j.Last-j.First != 30 || p.Size != 240 || p.Variables[1].Name() != "emissivity" || len(p.Variables[1].Keep) != 1 || j.Derive.Sources[0][1].Constant != 25 {
		t.Errorf("read %+v and %+v", j, p)
	}
	if j, err = Parse("job.toml", fixture(t, example)); err != nil || j.Tiles[0].String() != "h18v04" || j.Products[0].Period != 16 {
		t.Errorf("read %+v, %v", j, err)
	}
}

func TestOrdinaryFormsGiveTheSameJob(t *testing.T) {
	path := filepath.Join(t.TempDir(), "job.toml")
	read := func(text string) *Job {
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		j, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		return j
	}
	plain := fixture(t, stored)
	other := strings.NewReplacer("\n", "\r\n", "2016-07-01", `"2016/7/1"`, "2016-07-31", "2016213", "2016-07-04", "2016-07-04T00:00:00Z", "[area]", "[Area] # Île",
		"h18v04", "H18V04", "net_radiation", "Net-Radiation", `["priestley-taylor"]`, `"Priestley-Taylor"`, "240", `"240"`, "MOD11A1/LST_Day", "mod11a1/lst_day").Replace(plain)
	if a, b := read(plain), read("\ufeff"+other); !reflect.DeepEqual(a, b) {
		t.Errorf("%+v\nis not\n%+v", b, a)
	}
}

func TestMistakesGiveTheirLine(t *testing.T) {
	for _, c := range [][3]string{
		{"format_version = 1", "format_version = 2\nnew = 1", ":1: the job is of version 2"},
		{"2016-07-01", `"01/07/2016"`, ":2: first: \"01/07/2016\" is not a date that starts with its year"},
		{"2016-07-31", "2016-06-31", ":3: last:"},
		{"2016-07-31", "2016-06-01", ":3: last is before first"},
		{"2016-07-31", "9999-07-31", ":3: the job has"},
		{"size = 240", "sise = 240", `:4: the job has no setting "sise"; it takes first, last, size`},
		{"size = 240", "size = 240\nSize = 1", ":5: size is given twice"},
		{`"h19v04"`, "h19v04", ":7: "},
		{`tiles = ["h18v04", "h19v04"]`, "box = [5,5, 44, 10, 48]", ":7: box must be"},
		{`tiles = ["h18v04", "h19v04"]`, `sites = "absent.csv"`, ":7: sites: absent.csv"},
		{"products.MOD11A1", `products."../x"`, `:9: "../x" cannot name a product`},
		{"{doy}", "{jday}", ":10: source: {jday} is not one of"},
		{"https:", "s3:", ":10: source: give an address"},
		{"source =", "#", ":9: MOD11A1 needs source"},
		{"0-1 = 0", "0-1 = 10", ":11: keep:"},
		{`"mean"`, `"cubic"`, ":14: method:"},
		{`"emissivity"`, `"LST_Day_1km"`, ":14: name: two variables"},
		{"[derive]\n", "[derive]\ncommand = 'x {out}'\n", ":21: derive needs models or a command"},
		{"elevation = 300", "", ":22: models: priestley-taylor needs pressure or elevation"},
		{"MOD11A1/LST_Day_1km", "MOD11A1/LST", `:25: tmax: "MOD11A1/LST" is neither a number nor one of MOD11A1/LST_Day_1km, MOD11A1/emissivity`},
		{"12.5", "12,5", ":26: "},
		{"= 14", "= " + strings.Repeat("[", 100_000), ":2"},
	} {
		_, err := Parse("job.toml", strings.Replace(fixture(t, stored), c[0], c[1], 1))
		if err == nil || !strings.HasPrefix(err.Error(), "job.toml"+c[2]) || exit.Status(err) != exit.BadInput {
			t.Errorf("%.40q for %q: %v", c[1], c[0], err)
		}
	}
}

func FuzzJob(f *testing.F) {
	f.Add(fixture(f, stored))
	f.Add(fixture(f, example))
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "sites") { // it would open whatever file the text names
			t.Skip()
		}
		if _, err := Parse("job.toml", text); err != nil && !strings.HasPrefix(err.Error(), "job.toml:") {
			t.Error(err)
		}
	})
}
