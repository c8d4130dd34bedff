package earth

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// revised is the key of the tasks whose results differ from those of the first rules for times, scales and
// bit fields. Other tasks have no key, so that their results stand even if their granules have been deleted.
const revised = "2"

// cloudOptimized is that of the tasks that write GeoTIFF, which had another layout.
const cloudOptimized = "3"

// weighted is that of the summaries, whose sums were over cells and not areas.
const weighted = "4"

// surveyKey goes by names, since it is needed before the granule is fetched.
func surveyKey(path string, recipe regrid.Recipe) string {
	name, ok := granule.ParseName(path)
	fpar := slices.ContainsFunc(recipe.Variables, func(v regrid.Variable) bool { return granule.IsFPAR(name.Product, v.Variable.Name()) })
	if !ok || !strings.EqualFold(filepath.Ext(path), ".hdf") || fpar || granule.HasCode(name.Product, "02", "14A1", "16", "17") {
		return revised
	}
	return ""
}

func composeKey(recipe regrid.Recipe, sources []*source) string {
	if slices.Contains(recipe.Formats, tilefile.GeoTIFF) {
		return cloudOptimized
	}
	for _, s := range sources {
		if surveyKey(s.path, recipe) != "" {
			return revised
		}
		for i, f := range s.survey.Findings {
			method := recipe.Variables[i].Method
			mayRound := recipe.Formats != nil || recipe.Overlap == regrid.Average || method == sinusoidal.Mean || method == sinusoidal.Bilinear
			if mayRound && f.Unpacking == granule.AsStored.Formula() {
				return revised
			}
		}
	}
	return ""
}
