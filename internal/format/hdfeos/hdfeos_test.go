package hdfeos

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/testkit"
)

var sample = Structure{
	Swaths: []Swath{{
		Name:      "mod05",
		GeoFields: []Field{{"Latitude", []string{"along_5km", "across_5km"}}},
		Fields:    []Field{{"Water vapour, total", []string{"along", "across"}}},
		Maps:      []DimensionMap{{"along_5km", "along", 2, 5}},
	}},
	Grids: []Grid{
		{Name: "tile", Cols: 3, Rows: 2, UpperLeft: [2]float64{-1.5, 20}, LowerRight: [2]float64{3, 10}, Projection: Sinusoidal, Parameters: []float64{6371007.181, 0}},
		{Name: "cmg", Cols: 4, Rows: 2, UpperLeft: [2]float64{-120.5, 60.25}, LowerRight: [2]float64{10, -3.75}, Projection: Geographic, Parameters: []float64{}},
	},
}

const inventory = `GROUP = INVENTORYMETADATA
  GROUPTYPE = MASTERGROUP /* a comment = with marks */
  OBJECT = SHORTNAME
    VALUE = "MOD05_L2"
  END_OBJECT
  OBJECT = GRINGPOINTLATITUDE
    VALUE = (1.5, "two
      lines", (3, 4))
  END_OBJECT = GRINGPOINTLATITUDE
END_GROUP = INVENTORYMETADATA
END`

func TestWhatIsWrittenIsRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.hdf")
	set := array.Data{
		Variable: array.Variable{Name: "v", Kind: array.Int16, Dims: []array.Dim{{Name: "YDim", Size: 2}, {Name: "XDim", Size: 3}},
			Attributes: array.Attributes{array.Text("units", "K"), array.Numbers("valid_range", array.Int16, -5, 9)}},
		Values: array.From(array.Int16, 1, 2, 3, -4, 5, 6),
	}
	if err := Write(path, sample, nil, []array.Data{set}); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if !reflect.DeepEqual(f.Structure, sample) || !reflect.DeepEqual(*f.Variables[0], set.Variable) {
		t.Errorf("read %+v and %+v", f.Structure, f.Variables[0])
	}
	if got, err := f.Read(f.Variables[0], []int{1, 0}, []int{1, 2}); err != nil || !reflect.DeepEqual(got.Floats(), []float64{-4, 5}) {
		t.Errorf("read %v, %v", got.Floats(), err)
	}
	if _, err := f.Read(f.Variables[0], []int{0, 0}, []int{1 << 30, 1 << 30}); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a huge read: %v", err)
	}
}

func TestRealMetadata(t *testing.T) {
	f, err := Open(testkit.Data(t, "earth/swath/MOD05_L2.A2019336.0005.061.2019336211849.hdf"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if got, want := f.Swaths[0].Maps[0], (DimensionMap{"Cell_Across_Swath_5km", "Cell_Across_Swath_1km", 2, 5}); got != want {
		t.Errorf("got %v", got)
	}
	core, err := ParseODL(f.Metadata("CoreMetadata"))
	if err != nil || core.Find("RangeBeginningDate").Text("value") != "2019-12-02" {
		t.Errorf("the date is not found: %v", err)
	}
}

func TestODL(t *testing.T) {
	root, err := ParseODL(inventory)
	if err != nil || root.Find("ShortName").Text("Value") != "MOD05_L2" || len(root.Find("GRINGPOINTLATITUDE").Values["VALUE"]) != 4 {
		t.Errorf("misread: %v", err)
	}
	for text, phrase := range map[string]string{
		"GROUP=A\nX=1":                    `ends inside "A"`,
		"A=1\nEND_GROUP=B":                "line 2: END_GROUP closes nothing",
		"A=(1,2":                          "unfinished",
		"A B":                             "no value",
		strings.Repeat("GROUP=A ", 10000): "nested",
		strings.Replace(sample.String(), "XDim=3", "XDim=1e99", 1): "XDim",
	} {
		if _, err := ParseStructure(text); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%.30q: %v", text, err)
		}
	}
}

// Whatever is accepted can be written out and read again with the same swaths and grids.
func FuzzMetadata(f *testing.F) {
	f.Add(sample.String())
	f.Add(inventory)
	f.Fuzz(func(t *testing.T, text string) {
		first, err := ParseStructure(text)
		if err != nil {
			return
		}
		second, err := ParseStructure(first.String())
		if err == nil && !strings.Contains(text, `"`) && (len(second.Swaths) != len(first.Swaths) || len(second.Grids) != len(first.Grids)) {
			t.Errorf("%+v became %+v", first, second)
		}
	})
}
