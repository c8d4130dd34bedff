package table

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

var siteColumns = []Column{{Name: "name", Aliases: []string{"site name"}}, {Name: "lat", Aliases: []string{"latitude"}}, {Name: "height"}, {Name: "note", Optional: true}}

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readSites(path string) (string, error) {
	sites, err := Read(path, siteColumns...)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, r := range sites.Rows {
		lat, err := r.Number("lat", -90, 90)
		if err != nil {
			return "", err
		}
		height, err := r.Number("height", math.Inf(-1), math.Inf(1))
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&out, "%s %g %g|", r.Text("name"), lat, height)
	}
	return out.String(), nil
}

func TestOrdinaryFormsReadAlike(t *testing.T) {
	const clean = "name,lat,height\nLägeren,47.478,1200.5\nEl Sur,-35.6,7\n"
	wide := []byte{0xff, 0xfe}
	for _, u := range utf16.Encode([]rune(strings.ReplaceAll(clean, ",", "\t"))) {
		wide = append(wide, byte(u), byte(u>>8))
	}
	for name, text := range map[string]string{
		"clean":          clean,
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"Windows-1252":   strings.ReplaceAll(clean, "ä", "\xe4"),
		"UTF-16 tabs":    string(wide),
		"decimal commas": "sep=;\nname;lat;height\nLägeren;47,478;1.200,5\nEl Sur;-35,6;7\n",
		"quoted commas":  "name,lat,height\nLägeren,\"47,478\",\"1200,5\"\nEl Sur,\"-35,6\",7\n",
		"thousands":      "name,lat,height\nLägeren,47.478,\"1,200.5\"\nEl Sur,\u221235.6,7e0\n",
		"title":          "Sites, 2024;;\nname;Towers\n;;\n" + strings.ReplaceAll(clean, ",", ";") + ";;\n  \n",
		"headings":       "HEIGHT [m], Latitude (deg) ,Site_Name,\n1200.5, 47.478, \"La\u0308geren\",\n7,-35.6,El\u00a0Sur,\n",
		"comments":       "# name,lat,height\n,(deg),(m)\nLägeren,47.478,1200.5\n# gone,1,2\nEl Sur,-35.6,7",
		"arcseconds":     "name,lat,height,note\nLägeren,47.478,1200.5,12\" off\nEl Sur,-35.6,7\n",
	} {
		got, err := readSites(save(t, text))
		if want := "Lägeren 47.478 1200.5|El Sur -35.6 7|"; err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "t.csv: the file is empty",
		"name,lat,height\n":                    "no rows below the header",
		"title\n\nname,height\na,1\n":          `t.csv:3: no column "lat"`,
		"name,Lat,LAT,height\na,1,2,3\n":       `t.csv:1: columns 2 and 3 both mean "lat"`,
		"name,lat,height\n\na,47,5,12\n":       "t.csv:3: 4 values under a header of 3",
		"name;lat;height\na;47;1,250\n":        `t.csv:2: height "1,250" could mean 1250 or 1.250`,
		"name;lat;height\na;47,5;1.250\n":      "could mean 1.250 or 1250",
		"name,lat,height\na,NaN,1\n":           `lat "NaN" is not a number`,
		"name,lat,height\na,,1\n":              "lat is empty",
		"name,lat,height\na,147,1\n":           "not between -90 and 90",
		"name,lat,height\n\"a,1,1\nb,2,2\n":    "t.csv:2: a quoted value does not end",
		"name,lat,height\na,1,1\nTotal,1,1\n":  "t.csv:3: \"Total\" looks like a row of totals",
		"name,lat,height\n\"a\nb\",1,1\nc,x,1": "t.csv:4: lat",
	} {
		if _, err := readSites(save(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestUnknownColumns(t *testing.T) {
	for text, want := range map[string]string{
		"n,N\n1,2.5\n":                      "n=1 N=2.5 ",
		"Runs;\n\nn;N\n007;2,5\n":           "n=007 N=2.5 ",
		"x\n0,5\n1,5\n":                     "x=0.5 x=1.5 ",
		"a;b\n1,5;2,5\n":                    "a=1.5 b=2.5 ",
		",a,b\n0,x,y\n":                     "=0 a=x b=y ",
		"list,colour\n\"1,2\",#ff8800\n":    "list=1,2 colour=#ff8800 ",
		"host\tgap\tv\n10.200.100.123\t\t1": "host=10.200.100.123 gap= v=1 ",
	} {
		params, err := Read(save(t, text))
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		got := ""
		for _, r := range params.Rows {
			for _, h := range params.Header {
				v, _ := r.Value(h)
				got += h + "=" + v + " "
			}
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if _, err := Read(save(t, "1,2\n3,4\n")); err == nil || !strings.Contains(err.Error(), "add a header") {
		t.Errorf("a table without a header: %v", err)
	}
}

func TestFileIsRelativeToTheTable(t *testing.T) {
	path := save(t, "red,blue\n.\\é.fits,\n/data/b.fits,gone.fits\n")
	onDisk := filepath.Join(filepath.Dir(path), "e\u0301.fits")
	if err := os.WriteFile(onDisk, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	plates, err := Read(path, Column{Name: "red"}, Column{Name: "blue"})
	if err != nil {
		t.Fatal(err)
	}
	a, b := plates.Rows[0], plates.Rows[1]
	got := [4]string{a.File("red"), a.File("blue"), b.File("red"), b.File("blue")}
	if want := [4]string{onDisk, "", "/data/b.fits", filepath.Join(filepath.Dir(path), "gone.fits")}; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWriterKeepsTextAsText(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, "name", "value")
	w.Row("=1+1", "-1.5e-3")
	w.Row("-a, \"b\"", "@x")
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	if want := "name,value\n'=1+1,-1.5e-3\n\"'-a, \"\"b\"\"\",'@x\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("Sites\n\nname;lat;height\n;(deg);[m]\n\"a\";47,5;1.200,5\n")
	f.Add("# name,lat,height\na,1e1,\"1,000\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, columns := range [][]Column{nil, siteColumns} {
			table, err := parse("t.csv", text, columns)
			if err != nil {
				continue
			}
			for _, r := range table.Rows {
				for _, h := range table.Header {
					_, _ = r.Value(h)
					if v, err := r.Number(h, -90, 90); err == nil && !(math.Abs(v) <= 90) {
						t.Errorf("%v is out of bounds", v)
					}
				}
			}
		}
	})
}
