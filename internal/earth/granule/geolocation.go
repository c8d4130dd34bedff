package granule

import (
	"fmt"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
)

// A joinedReader reads each variable from the file that has it.
type joinedReader struct {
	reader
	others []*File
	owners map[*array.Variable]*File
}

func (j *joinedReader) Read(v *array.Variable, start, count []int) (array.Array, error) {
	if owner := j.owners[v]; owner != nil {
		return owner.reader.Read(v, start, count)
	}
	return j.reader.Read(v, start, count)
}

func (j *joinedReader) Close() error {
	for _, f := range j.others {
		f.Close()
	}
	return j.reader.Close()
}

// isNumbered reports whether a product is of the MODIS or VIIRS series.
func isNumbered(product string) bool { return HasCode(product, strings.Split("0123456789", "")...) }

// IsGeolocation reports whether a product is MOD03, VNP03MOD or one of their kin.
func IsGeolocation(product string) bool { return HasCode(product, "03") }

// GeolocationOf names the product that places a swath of MODIS or VIIRS, or is "".
func GeolocationOf(product string) string {
	product = strings.ToUpper(product)
	switch {
	case !isNumbered(product) || IsGeolocation(product):
		return ""
	case IsMODIS(product):
		return product[:3] + "03"
	case strings.Contains(product, "IMG"):
		return product[:3] + "03IMG"
	case strings.Contains(product, "DNB"):
		return product[:3] + "03DNB"
	}
	return product[:3] + "03MOD"
}

// Overflight is the same for the granules that one satellite took in the same minutes. It is "" for other files.
func Overflight(path string) string {
	name, ok := ParseName(path)
	if !ok || len(name.Slot) != len("HHMM") || !isNumbered(name.Product) {
		return ""
	}
	return fmt.Sprint(name.Product[:3], name.Day, name.Slot)
}

// A NoGeolocationError names the file that a swath needs.
type NoGeolocationError struct{ variable, needed string }

func (e *NoGeolocationError) Error() string {
	return fmt.Sprintf("%s has no geolocation of its own; it needs %s, so give that file too", e.variable, e.needed)
}

// noGeolocation is nil unless the file is a swath of a product that has a geolocation file.
func (f *File) noGeolocation(v *array.Variable) error {
	product := GeolocationOf(f.Product)
	if product == "" || f.Minute < 0 || len(v.Dims) < 2 {
		return nil
	}
	const imageryCols = 6400
	if v.Dims[len(v.Dims)-1].Size == imageryCols {
		product = product[:3] + "03IMG"
	}
	for _, c := range f.borrowed {
		if isLatitude(c) && !strings.HasSuffix(product, "IMG") {
			return fmt.Errorf("%s has the shape %v, which its geolocation of %v does not fit", v.Name, v.Shape(), c.Shape())
		}
	}
	return &NoGeolocationError{v.Name, fmt.Sprintf("%s.A%s.%02d%02d.*", product, f.span.Day.Time().Format("2006002"), f.Minute/60, f.Minute%60)}
}
