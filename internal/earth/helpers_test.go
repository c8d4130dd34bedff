package earth_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(path string) string { return string(must(os.ReadFile(path))) }

func only(t *testing.T, pattern ...string) string {
	t.Helper()
	paths := must(filepath.Glob(filepath.Join(pattern...)))
	if len(paths) != 1 {
		t.Fatalf("%v matches %v", pattern, paths)
	}
	return paths[0]
}

// values reads a variable by the CF rules, with NaN for no data.
func values(path, name string) []float64 {
	file := must(netcdf.Open(path))
	defer file.Close()
	v := file.Variable(name)
	all := must(file.Read(v, make([]int, len(v.Dims)), v.Shape())).Floats()
	fill, scale, offset := v.Attributes.Number("_FillValue", nan), v.Attributes.Number("scale_factor", 1), v.Attributes.Number("add_offset", 0)
	for i, stored := range all {
		if all[i] = stored*scale + offset; stored == fill {
			all[i] = nan
		}
	}
	return all
}

func variable(name string, kind array.Kind, dims []array.Dim, values []float64, attributes ...array.Attribute) array.Data {
	return array.Data{Variable: array.Variable{Name: name, Kind: kind, Dims: dims, Attributes: attributes}, Values: array.From(kind, values...)}
}

func rows(path string) (list []testkit.Row) {
	records := must(csv.NewReader(strings.NewReader(read(path))).ReadAll())
	for _, record := range records[1:] {
		row := testkit.Row{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		list = append(list, row)
	}
	return list
}

// expectCatalogue compares the number of entries of each product, status and reason.
func expectCatalogue(t *testing.T, dir string, want map[string]int) {
	t.Helper()
	got := map[string]int{}
	for _, row := range rows(filepath.Join(dir, "catalogue.csv")) {
		got[strings.TrimSpace(row["product"]+" "+row["status"]+" "+row["reason"])]++
		if _, err := os.Stat(filepath.Join(dir, row["file"])); err != nil || (row["file"] != "") != (row["status"] == "done") {
			t.Errorf("the file of %v: %v", row, err)
		}
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the catalogue has\n%v, not\n%v", got, want)
	}
}

// synthesise makes an archive, and returns its folder and the text of its job.
func synthesise(t *testing.T, days, tiles int) (dir, job string) {
	dir = t.TempDir()
	testkit.Run(t, 0, "synth", "earth", "--days", fmt.Sprint(days), "--tiles", fmt.Sprint(tiles), "--size", "20", "-o", dir).Expect(t, 0)
	return dir, read(filepath.Join(dir, "job.toml"))
}
