package frames

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/reproject"
)

// A WeightMap tells the noise of each pixel of an image.
type WeightMap struct {
	reproject.Raster
	Kind MapKind
	// Exponent is the power of two in units of which the raster gives the map's values.
	Exponent int
}

// MapKind is what the values of a weight map are. Later kinds are preferred.
type MapKind int

// The kinds.
const (
	NoMap MapKind = iota
	// Coverage, such as an exposure map, is in proportion to the inverse variance.
	Coverage
	// Weights are inverse variances, perhaps but for a factor.
	Weights
	Errors
	Variances
	InverseVariances
)

func (u hdu) mapKind() MapKind {
	is := func(words string) bool {
		return slices.Contains(strings.Fields(words), strings.TrimRight(u.word, "0123456789"))
	}
	switch {
	case u.role == Weight && is("ivar invvar ivm"):
		return InverseVariances
	case u.role == Weight && is("coverage cov expmap area conf mcov rrhr ose"):
		return Coverage
	case u.role == Weight:
		return Weights
	case u.role != Uncertainty:
		return NoMap
	case is("var varmap variance stat wt"):
		return Variances
	}
	return Errors
}

// weighBy takes a companion as the image's weight map, unless it has a better one.
func (m *Image) weighBy(companion hdu) {
	kind, exponent := companion.mapKind(), companion.bringIntoRange()
	if kind > m.Weights.Kind && companion.Channels() <= m.Channels() {
		m.Weights = WeightMap{companion.Image, kind, exponent}
	}
}

// bringIntoRange rescales a map that lies beyond float32 because its image's unit is small, as erg/s/cm2/Angstrom
// is, and returns the exponent. Huge variances and tiny weights are left alone: they mark bad pixels.
func (u hdu) bringIntoRange() int {
	const farthest = 100
	kind := u.mapKind()
	if kind < Weights || kind == Errors {
		return 0
	}
	exponent := u.TypicalExponent()
	if kind == Variances && exponent > -farthest || kind != Variances && exponent < farthest {
		return 0
	}
	u.SetExponent(exponent)
	return exponent
}

// checkShape refuses a kind of weight map of which none fits any of a file's images.
func checkShape(maps, images []hdu) error {
	if len(maps) == 0 || maps[0].mapKind() == NoMap {
		return nil
	}
	for _, m := range maps {
		if slices.ContainsFunc(images, m.sameSize) {
			return nil
		}
	}
	width, height := images[0].Size()
	mapWidth, mapHeight := maps[0].Size()
	return fmt.Errorf("has %d x %d pixels, and %s for it, in HDU %d of %s, has %d x %d; give one of the image's shape, or remove it",
		width, height, maps[0].role, maps[0].HDU, maps[0].Path(), mapWidth, mapHeight)
}
