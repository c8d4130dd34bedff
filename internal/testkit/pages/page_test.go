package pages

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/testkit/browser"
)

// markup is a name that raises a dialog if a page takes it for HTML.
const markup = "<img src=x onerror=alert(1)>"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func read(path ...string) string { return string(must(os.ReadFile(filepath.Join(path...)))) }

func readJSON[T any](path ...string) (value T) {
	return must(value, json.Unmarshal([]byte(read(path...)), &value))
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := files.WriteBytes(path, []byte(content)); err != nil {
		t.Fatal(err)
	}
	return path
}

func parseCSV(text string) (rows []testkit.Row) {
	records := must(csv.NewReader(strings.NewReader(text)).ReadAll())
	for _, record := range records[1:] {
		row := testkit.Row{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// where keeps the rows that have each given column's value.
func where(rows []testkit.Row, wanted testkit.Row) []testkit.Row {
	return slices.DeleteFunc(slices.Clone(rows), func(row testkit.Row) bool {
		for column, value := range wanted {
			if row[column] != value {
				return true
			}
		}
		return false
	})
}

// expectNumber compares the number that a cell starts with, to a share of its size.
func expectNumber(t *testing.T, what, cell string, want, share float64) {
	t.Helper()
	number, _, _ := strings.Cut(strings.ReplaceAll(cell, ",", ""), " ")
	got, err := strconv.ParseFloat(number, 64)
	if err != nil || !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is shown as %q, and is %g", what, cell, want)
	}
}

// fourDigits is the error of rounding to them.
const fourDigits = 5.1e-4

// serve starts a command that serves pages, and returns its address.
func serve(t *testing.T, args ...string) (server *testkit.Process, url string) {
	t.Helper()
	server = testkit.Start(t, testkit.Command(t, 0, args...))
	server.Await(t, "the server listens", func() bool {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(server.Stderr())
		return url != ""
	})
	return server, url
}

type page struct {
	*browser.Page
	t *testing.T
}

func open(t *testing.T, url string) page { return page{browser.Open(t, url, 1280, 800), t} }

func openReport(t *testing.T, dir string) page {
	return open(t, "file://"+filepath.Join(dir, "report.html"))
}

func value[T any](p page, expression string) (result T) {
	p.t.Helper()
	p.Eval(expression, &result)
	return result
}

// expectText looks in an element, folded parts included.
func (p page) expectText(element string, phrases ...string) {
	p.t.Helper()
	text := value[string](p, element+".textContent")
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			p.t.Errorf("%s lacks %q", element, phrase)
		}
	}
}

func fact(label string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("dt")].find(term => term.textContent == %q).nextSibling.textContent`, label)
}

// table returns the rows of the first table that has the heading.
func (p page) table(heading string) []testkit.Row {
	p.t.Helper()
	return value[[]testkit.Row](p, fmt.Sprintf(`{
		const [head, ...rows] = [...document.querySelectorAll("th")].find(cell => cell.textContent == %q).closest("table").rows;
		rows.map(row => Object.fromEntries([...row.cells].map((cell, i) => [head.cells[i].textContent, cell.textContent])));
	}`, heading))
}

// chart is the first figure in view whose title starts so.
func chart(title string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("figure > svg")].find(svg => svg.checkVisibility() && svg.ariaLabel?.startsWith(%q)).parentNode`, title)
}

// save returns what a click on a chart's link would download.
func (p page) save(title, extension string) string {
	p.t.Helper()
	return value[string](p, fmt.Sprintf(`{
		const link = %s.querySelector("[download$=%s]");
		link.onclick?.();
		fetch(link.href).then(response => response.text());
	}`, chart(title), extension))
}

func (p page) numbers(title string) []testkit.Row {
	p.t.Helper()
	return parseCSV(p.save(title, "csv"))
}
