package viewer

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/sky/hips"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// A survey is a HiPS of images.
type survey struct {
	Order    int               `json:"order"`
	TileSide int               `json:"tileSide"`
	Format   tileformat.Format `json:"format"` // the one to show

	files fs.FS
	field manifest.Field
}

// findSurvey opens dir/hips, or dir itself. It returns nil if neither is a HiPS.
func findSurvey(dir string) (*survey, error) {
	for _, folder := range []string{filepath.Join(dir, manifest.HiPSName), dir} {
		properties, _, err := hips.ReadProperties(folder)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, exit.With(exit.BadInput, err)
		}
		s, err := newSurvey(properties)
		if err != nil {
			return nil, exit.BadInputf("%s: %w", filepath.Join(folder, hips.PropertiesName), err)
		}
		s.files = os.DirFS(folder)
		return s, nil
	}
	return nil, nil
}

func newSurvey(p hips.Properties) (*survey, error) {
	const deepestOrder = 29
	number := func(keyword string) float64 {
		value, err := strconv.ParseFloat(p.Value(keyword), 64)
		if err != nil || !(math.Abs(value) < 1e6) {
			return 0
		}
		return value
	}
	order, err := strconv.Atoi(p.Value("hips_order"))
	if err != nil || order < 0 || order > deepestOrder {
		return nil, errors.New("has no usable hips_order; write the HiPS again")
	}
	formats, err := tileformat.Parse(strings.Fields(p.Value("hips_tile_format")))
	if err != nil || len(formats) == 0 || cmp.Or(p.Value("dataproduct_type"), "image") != "image" {
		return nil, errors.New("view shows only a HiPS of images, with png, jpeg or fits tiles")
	}
	field := manifest.Field{Center: manifest.Position{number("hips_initial_ra"), number("hips_initial_dec")}, Size: cmp.Or(number("hips_initial_fov"), 360)}
	return &survey{Order: order, TileSide: cmp.Or(int(number("hips_tile_width")), hips.TileSide), Format: formats[0], field: field}, nil
}
