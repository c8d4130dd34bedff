package script_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// pair writes a.nc and b.nc, in which v has the same values, stored as the arguments say.
const pair = `
import sys, netCDF4, numpy as np
for name, settings in zip("ab", sys.argv[2:]):
    settings = eval(f"dict({settings})")
    with netCDF4.Dataset(f"{sys.argv[1]}/{name}.nc", "w", format="NETCDF3_CLASSIC") as f:
        f.createDimension("time", None), f.createDimension("x", 3)
        f.createVariable("other", "f4", ["time"])[:] = [1]
        v = f.createVariable("v", settings.pop("kind", "f4"), ["time", "x"], fill_value=settings.pop("fill", None))
        gap = settings.pop("gap", False)
        v.setncatts(settings)
        v[:] = np.ma.array([[280.25, 290.5, 285]], mask=[[0, 0, gap]])
`

// isRight says whether o.nc has only values that are inputs, or means or sums of them.
const isRight = `
import sys, netCDF4, numpy as np
values = netCDF4.Dataset(sys.argv[1])["v"][:].astype("f8").reshape(-1)
print(all(any(abs(v - right) < 0.03 for right in (280.25, 290.5, 285, 285.375, 285.25, 560.5, 581, 570)) for v in np.ma.compressed(values)) and (abs(values[-3:][:2] % 1) > 0.1).all())
`

// Each command is stopped exactly if NCO, under bash, gets it wrong.
func TestCommandsThatNCOGetsWrongAreStopped(t *testing.T) {
	t.Parallel()
	const packed, repacked = "kind='i2', scale_factor=.01, add_offset=280.", "kind='i2', scale_factor=.02, add_offset=270."
	for _, c := range []struct{ a, b, line, cause string }{
		{packed, repacked, "ncrcat a.nc b.nc o.nc", "packed differently"},
		{packed, repacked, "ls ?.nc | ncrcat --no_tmp_fl -R o.nc", "packed differently"},
		{packed, repacked, "cp a.nc o.nc; ncrcat --rec_apn b.nc o.nc", "packed differently"},
		{"", repacked, "ncecat a.nc b.nc o.nc", "packed differently"},
		{packed, packed, "ncrcat a.nc b.nc o.nc", ""},
		{packed, repacked, "ncra a.nc b.nc o.nc", ""},
		{packed, repacked, "ncrcat -x -v v a.nc b.nc o.nc; cp a.nc o.nc", ""},
		{packed, packed, "ncflint -w .5,.5 a.nc b.nc o.nc", "rounded"},
		{"kind='i2'", "", "ncrcat a.nc b.nc o.nc", "rounded"},
		{"fill=-999", "fill=1e20, gap=True", "ncrcat a.nc b.nc o.nc", "missing values"},
		{"fill=-999", "fill=1e20", "ncrcat a.nc b.nc o.nc", ""},
		{"fill=-999", "fill=1e20, gap=True", "nces a.nc b.nc o.nc", ""},
		{"", "fill=1e20, gap=True", "ncbo -y add a.nc b.nc o.nc", "missing values"},
		{"missing_value=np.float32(-999), gap=True", "", "ncwa -a x a.nc o.nc", "missing values"},
		{"missing_value=np.float32(-999)", "missing_value=np.float32(-999), gap=True", "ncra a.nc b.nc o.nc", "missing values"},
		{"missing_value=np.float32(-999)", "missing_value=np.float32(-999), gap=True", "ncrcat a.nc b.nc o.nc", ""},
	} {
		t.Run(fmt.Sprint(c.line, c.b), func(t *testing.T) {
			d := newDesk(t, c.line+"\ntouch after\n")
			testkit.Python(t, pair, d.dir, c.a, c.b)
			d.bash().Expect(t, 0)
			if right := strings.TrimSpace(testkit.Python(t, isRight, d.dir+"/o.nc")) == "True"; right != (c.cause == "") {
				t.Fatalf("NCO's result is right: %v", right)
			}
			d.sh("rm o.nc after")
			if c.cause == "" {
				d.run(0).Expect(t, 0)
			} else {
				d.run(0).Expect(t, 2, "s.sh:1:", "would give wrong values", c.cause)
				d.sh("test ! -e after")
			}
		})
	}
}

func TestDifferentUnitsAreNotJoined(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "ncrcat -O a.nc b.nc o.nc")
	testkit.Python(t, pair, d.dir, "units='K'", "units='Kelvin'")
	d.run(0).Expect(t, 0)
	testkit.Python(t, pair, d.dir, "units='K'", "units='degC'")
	d.run(0).Expect(t, 2, "v has the units K in a.nc, and degC in b.nc")
}
