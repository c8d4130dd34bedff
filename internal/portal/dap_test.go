package portal_test

import (
	"encoding/base64"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func runRoute(script, path string) string {
	return "/dap/run/" + base64.RawURLEncoding.EncodeToString([]byte(script)) + "/" + path
}

// sameInXarray takes pairs of a file and its address.
const sameInXarray = `
import sys, numpy, xarray
for path, address in zip(sys.argv[1::2], sys.argv[2::2]):
    for decode in False, True:
        want, got = (xarray.open_dataset(p, engine="netcdf4", mask_and_scale=decode, decode_times=False, decode_timedelta=False) for p in (path, address))
        assert set(want.variables) == set(got.variables), (path, set(want.variables) ^ set(got.variables))
        assert want.encoding["unlimited_dims"] == got.encoding["unlimited_dims"], path
        for name, a in want.variables.items():
            b = got.variables[name]
            assert a.dims == b.dims, (path, name, a.dims, b.dims)
            for part in {d: slice(n // 3, None, max(2, n // 5)) for d, n in a.sizes.items()}, {}:
                x, y = a[part].values, b[part].values
                if x.dtype.kind in "OSU":
                    x, y = (numpy.char.decode(z) if z.dtype.kind == "S" else z.astype("U") for z in (x, y))
                if decode and x.dtype.kind == "f":
                    y = y.astype(x.dtype)
                numpy.testing.assert_array_equal(x, y, f"{path} {name}")
            for key, value in a.attrs.items():
                if key != "_Unsigned":
                    numpy.testing.assert_array_equal(value, b.attrs[key], f"{path} {name} {key}")
`

func TestRealClientsReadRealFiles(t *testing.T) {
	t.Parallel()
	earth := testkit.Data(t, "earth")
	u := newSite(t, "--data", earth+":/earth").start().user("ana")
	pattern := "model/tas_rect*.nc grid/daily*.nc"
	if os.Getenv("TERASWEEP_LONG") != "" {
		pattern = "*/*.nc"
	}
	var pairs []string
	for name := range strings.FieldsSeq(u.sh(`cd "$1"; ls `+pattern, earth)) {
		pairs = append(pairs, earth+"/"+name, u.url("/dap/data/earth/"+name))
	}
	testkit.Python(t, sameInXarray, pairs...)

	const name = "/model/tas_Amon_CanESM2_rcp85_r1i1p1_200701-200712.nc"
	for _, command := range []string{
		`ncdump -v time,lat,time_bnds,height "$1" | sed -n '/UNLIMITED/p; /^data:/,$p' | sort`,
		`ncks -H -C -v tas -d time,1,,5 -d lat,3,60,7 -d lon,,,9 "$1" | tail -n +2`,
		`ncra -O -v tas -d time,2,9,2 "$1" mean.nc; ncks -H -C -v tas mean.nc`,
		`ncrcat -O -v tas -d lat,5 "$1" "$1" joined.nc; ncks -H -v tas joined.nc`,
	} {
		if want, got := u.sh(command, earth+name), u.sh(command, u.url("/dap/data/earth"+name)); got != want || len(want) < 500 {
			t.Errorf("%s printed\n%.1000s\nwant\n%.1000s", command, got, want)
		}
	}
	want := u.sh(`ncks -H -C -s '%g\n' -v tas -d time,1,11,5 -d lat,3,17,7 -d lon,100 "$1" | grep .`, earth+name)
	got := u.sh(`getdap -D -c 'tas[1:5:11][3:7:17][100]' "$1" | sed -n 's/.*= {/{/p' | grep -o '[0-9.]\+'`, u.url("/dap/data/earth"+name))
	if got != want {
		t.Errorf("getdap printed %q, want %q", got, want)
	}
}

func TestNoValueIsChangedToFitDAP(t *testing.T) {
	t.Parallel()
	u := newSite(t).start().user("ana")
	testkit.Python(t, `
import sys, netCDF4, numpy
with netCDF4.Dataset(sys.argv[1] + "/types.nc", "w") as f:
    f.createDimension("n", 3)
    for kind in "i1", "u1", "i2", "u2", "i4", "u4":
        f.createVariable(kind, kind, "n")[:] = [numpy.iinfo(kind).min, 1, numpy.iinfo(kind).max]
    f.createVariable("i8", "i8", "n")[:] = [-2**53, 1, 2**53]
    f.createVariable("scalar", "i2")[:] = -7
    f.createVariable("words", str, "n")[:] = numpy.array(["", "a b", "x" * 100], object)
    v = f.createVariable("f4", "f4", "n")
    v[:] = [numpy.nan, -numpy.inf, 1e-40]
    v.note, v.tenth = 'a "quote" and a \\', numpy.float32(0.1)
with netCDF4.Dataset(sys.argv[1] + "/long.nc", "w") as f:
    f.createVariable("id", "i8")[:] = 2**53 + 1
    f.createVariable("x", "f4")[:] = 1
    f.createDimension("time", None)
    f.createDimension("öst", 2)
    f.createVariable("unwritten", "f4", ("time", "öst"))
    f.createVariable("évaporation", "f4", "öst")[:] = [3, 4]
`, u.data)
	testkit.Python(t, sameInXarray, u.data+"/types.nc", u.url("/dap/data/data/types.nc"))
	u.get("/dap/data/data/long.nc.das").expect(http.StatusOK, "dap_left_out", "9007199254740993")
	if dump := u.sh(`ncdump "$1"`, u.url("/dap/data/data/long.nc")); !strings.Contains(dump, "vaporation = 3, 4 ;") || !strings.Contains(dump, "unwritten has no values") {
		t.Error(dump)
	}
	u.get("/dap/data/data/long.nc.dods?id").expect(http.StatusBadRequest)
	for _, constraint := range []string{"absent", "i2[3]", "i2[2:1]", "i2[0:0:2]", "i2[-1]", "i2[0][0]", "i2[0", "i2&i2>1", "i2[99999999999999999999]"} {
		u.get("/dap/data/data/types.nc.dods?"+constraint).expect(http.StatusBadRequest, "Error {")
	}
	u.sh("head -c 3000 data/types.nc >data/cut.nc")
	u.get("/dap/data/data/cut.nc.dds").expect(http.StatusUnprocessableEntity, "cut.nc")
	u.get("/dap/data/data/types.nc.dds").expect(http.StatusOK)
}

func TestAScriptIsTheAddressOfItsResult(t *testing.T) {
	t.Parallel()
	u := newSite(t).seed().start().user("ana")
	const script = "ncrcat /data/s*.nc all.nc\nncra all.nc mean.nc"
	expect := func(mean string, jobs int) {
		t.Helper()
		got := u.sh(`ncks -H -C -s %g -v v "$1"`, u.url(runRoute(script, "mean.nc")))
		if all := decode[[]job](u.get("/api/jobs")); strings.TrimSpace(got) != mean || len(all) != jobs {
			t.Fatalf("%q after %d jobs, want %s after %d", got, len(all), mean, jobs)
		}
	}
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() { u.get(runRoute(script, "mean.nc.dds")).expect(http.StatusOK) })
	}
	clients.Wait()
	expect("1.5", 1)
	u.write("data/unrelated.txt", "")
	expect("1.5", 1)
	u.sh("ncap2 -O -s v=2*v data/seed.nc data/seed.nc")
	expect("3", 2)
	u.sh("ncap2 -s v=3*v data/seed.nc data/second.nc")
	expect("6", 3)
	u.checked(func() answer { return u.get(runRoute("echo\nif", "a.nc.dds")) }).expect(http.StatusBadRequest, "address.sh:2")
	u.get(runRoute("ncra /data/absent.nc a.nc", "a.nc.dds")).expect(http.StatusUnprocessableEntity, "absent.nc")
}
