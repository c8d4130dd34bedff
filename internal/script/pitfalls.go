package script

import (
	"fmt"

	"github.com/terasweep/terasweep/internal/format/netcdf"
)

type packing struct{ scale, offset float64 }

// packingWarning names the first file that is packed otherwise than the first of all, or returns "".
func packingWarning(names, paths []string) string {
	var first map[string]packing
	for i, path := range paths {
		f, err := netcdf.Open(path)
		if err != nil {
			continue // NCO has had its say
		}
		f.Close()
		packings := map[string]packing{}
		for _, v := range f.Variables {
			p := packing{v.Attributes.Number("scale_factor", 1), v.Attributes.Number("add_offset", 0)}
			if expected, ok := first[v.Name]; ok && p != expected && v.Kind.IsInteger() {
				return fmt.Sprintf("warning: %s is packed differently in %s and %s, so ncrcat's values for it are wrong; unpack the files first with ncpdq -U",
					v.Name, names[0], names[i])
			}
			packings[v.Name] = p
		}
		if first == nil {
			first = packings
		}
	}
	return ""
}
