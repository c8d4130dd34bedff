package root_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/testkit"
)

// writeSample writes a tree with a scalar and a list of each type: entry i has the scalar i%100 and
// the list 0, 1, ... up to i%4.
func writeSample(t testing.TB, compression root.Compression, blocks ...int) string {
	path := filepath.Join(t.TempDir(), "sample.root")
	out, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	schema := root.Schema{Path: "folder/tree", Compression: compression, Fields: []root.Field{{Name: "n", Type: root.Int32}}}
	for kind := root.Int8; kind <= root.Float64; kind++ {
		schema.Fields = append(schema.Fields, root.Field{Name: "one_" + kind.String(), Type: kind}, root.Field{Name: "list_" + kind.String(), Type: kind, Counter: "n"})
	}
	w := root.NewWriter(out)
	tree := w.Tree(schema)
	for _, entries := range blocks {
		columns := make([]root.Column, len(schema.Fields))
		for c, f := range schema.Fields {
			column := &columns[c]
			column.Offsets = []int32{0}
			for i := tree.Entries(); i < tree.Entries()+entries; i++ {
				values := []float64{float64(i % 100)}
				if f.Name == "n" {
					values[0] = float64(i % 4)
				} else if f.Counter != "" {
					values = []float64{0, 1, 2}[:i%4]
				}
				column.Raw = f.Type.Append(column.Raw, values...)
				column.Offsets = append(column.Offsets, int32(len(column.Raw)/f.Type.Size()))
			}
		}
		if err := tree.Append(schema.Pack(entries, columns)); err != nil {
			t.Fatal(err)
		}
	}
	tree.Close()
	w.Histogram("h", root.Histogram{Axes: []root.Axis{{Bins: 2, High: 3, Edges: []float64{0, 1, 3}}}, SumW: []float64{1, 2, 3, 4}, SumW2: []float64{5, 6, 7, 8}, Entries: 9})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestUprootReadsWhatIsWritten(t *testing.T) {
	got := testkit.Python(t, `
import sys, uproot
for path in sys.argv[1:]:
    file = uproot.open(path)
    arrays = file["folder/tree"].arrays(library="np")
    n = len(arrays.pop("n"))
    for name, array in arrays.items():
        want = [i % 100 if name.startswith("one") else [0, 1, 2][:i % 4] for i in range(n)]
        assert [v.tolist() for v in array] == want, name
        assert n == 0 or array[0].dtype.name == name.split("_")[1], name
    h = file["h"]
    print(n, len(arrays), *h.values(flow=True), *h.variances(flow=True), *h.axis().edges())
`, writeSample(t, root.Zlib, 500, 1, 0, 77), writeSample(t, root.Zstd, 900), writeSample(t, root.Zlib))
	const rest = " 20 1.0 2.0 3.0 4.0 5.0 6.0 7.0 8.0 0.0 1.0 3.0"
	if want := "578" + rest + "\n900" + rest + "\n0" + rest; strings.TrimSpace(got) != want {
		t.Errorf("uproot read\n%s\nwant\n%s", got, want)
	}
}
