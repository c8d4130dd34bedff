package geotiff

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/proj"
	"github.com/terasweep/terasweep/internal/testkit"
)

func TestGDALReadsBandsAndOverviews(t *testing.T) {
	keys, _ := proj.WGS84.GeoKeys()
	m := Image{Width: 1030, Height: 7, Bands: 2, Kind: array.Float64, Top: 7, PixelWidth: 0.125, PixelHeight: 1, Keys: keys, Name: "a<b"}
	m.Read = func(band, col, row, cols, rows int, out array.Array, stride int) error {
		for i := range cols * rows {
			out.Set(i/cols*stride+i%cols, []float64{float64(100000*band + 2000*(row+i/cols) + col + i%cols)})
		}
		return nil
	}
	for magic, mostClassic := range map[string]int64{"II*": math.MaxUint32, "II+": 0} {
		file, err := os.Create(filepath.Join(t.TempDir(), "a.tif"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		if err := write(file, m, mostClassic); err != nil {
			t.Fatal(err)
		}
		if content, _ := os.ReadFile(file.Name()); !strings.HasPrefix(string(content), magic) {
			t.Errorf("it does not start with %s", magic)
		}
		for line, want := range map[string]string{
			"gdalinfo $0":                         "LAYOUT=COG",
			"gdallocationinfo -valonly $0 1029 6": "13029\n113029\n",
			// The mean of columns 1024 to 1027 and rows 0 to 3.
			"gdallocationinfo -valonly -overview 2 $0 1023 0": "4025.5\n104025.5\n",
		} {
			if got := testkit.Finish(t, exec.Command("sh", "-c", line, file.Name())).Expect(t, 0); !strings.Contains(got.Stdout, want) || got.Stderr != "" {
				t.Errorf("%s: %s%s", line, got.Stdout, got.Stderr)
			}
		}
	}
}
