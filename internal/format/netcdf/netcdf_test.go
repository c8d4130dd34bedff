package netcdf

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/testkit"
)

func TestFilesPassThroughThePythonLibrary(t *testing.T) {
	dir := t.TempDir()
	ours := filepath.Join(dir, "ours.nc")
	ramp := make([]float64, 2*501*400) // several chunks, the last of them short
	for i := range ramp {
		ramp[i] = float64(i % 30011)
	}
	err := Write(ours, array.Attributes{array.Text("history", "made in /tmp/abc")}, []array.Data{{
		Variable: array.Variable{Name: "v", Kind: array.Int16, Dims: []array.Dim{{Name: "z", Size: 2}, {Name: "y", Size: 501}, {Name: "x", Size: 400}}},
		Values:   array.From(array.Int16, ramp...),
	}})
	if err != nil {
		t.Fatal(err)
	}
	if err := EditGlobalText(ours, func(s string) string { return strings.ReplaceAll(s, "abc", "xyz") }); err != nil {
		t.Fatal(err)
	}
	testkit.Python(t, `
import sys, netCDF4, numpy as np
with netCDF4.Dataset(sys.argv[1] + "/ours.nc") as d:
    assert d.history == "made in /tmp/xyz"
    assert (d["v"][:].ravel() == np.arange(2*501*400) % 30011).all()
for name, form in ("groups", "NETCDF4"), ("classic", "NETCDF3_CLASSIC"):
    with netCDF4.Dataset(f"{sys.argv[1]}/{name}.nc", "w", format=form) as d:
        d.createDimension("x", 100)
        v = (d.createGroup("data") if name == "groups" else d).createVariable("t", "f4", ["x"])
        v[:] = np.arange(100)
        if name == "groups":
            v.setncattr_string("units", "K")
`, dir)

	f, err := Open(filepath.Join(dir, "groups.nc"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	v := f.Variable("data/t")
	if got, err := f.Read(v, []int{7}, []int{2}); err != nil || !reflect.DeepEqual(got.Floats(), []float64{7, 8}) || v.Attributes.Text("units") != "K" {
		t.Errorf("read %v, %v, %v", got.Floats(), v.Attributes, err)
	}

	for _, name := range []string{"classic.nc", "ours.nc"} {
		path := filepath.Join(dir, name)
		whole, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		whole.Close()
		info, _ := os.Stat(path)
		if err := os.Truncate(path, info.Size()-40); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "truncated") {
			t.Errorf("%s, cut short: %v", name, err)
		}
	}
}

func TestTheLibraryIsNotLoadedAtStart(t *testing.T) {
	out, err := exec.Command("ldd", os.Args[0]).Output()
	if err != nil {
		t.Skip("needs ldd")
	}
	if strings.Contains(string(out), "libnetcdf") {
		t.Errorf("the binary is linked to libnetcdf:\n%s", out)
	}
}

func TestAChildInheritsNeitherALockNorTheSettingThatPreventsIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.nc")
	variable := array.Variable{Name: "v", Kind: array.Int16, Dims: []array.Dim{{Name: "x", Size: 1}}}
	if err := Write(path, nil, []array.Data{{Variable: variable, Values: array.From(array.Int16, 1)}}); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	child := exec.Command("sh", "-ec", `test -z "$HDF5_USE_FILE_LOCKING"; flock --nonblock "$0" true`, path)
	testkit.Finish(t, child).Expect(t, 0)
}
