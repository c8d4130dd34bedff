package coadd

import (
	"math"

	"github.com/terasweep/terasweep/internal/format/fits"
)

// Table is the FITS extension that lists a result's inputs. It has the offsets of the first channel, and NaN
// for a weight that was not measured.
func Table(rows []Row) []byte {
	names := make([]string, len(rows))
	columns := []fits.Column{{Name: "SCALE"}, {Name: "OFFSET"}, {Name: "WEIGHT"}}
	for i, row := range rows {
		names[i] = row.Name
		if row.Weight == 0 {
			row.Weight = math.NaN()
		}
		for k, value := range [...]float64{row.Scale, row.Offset[0], row.Weight} {
			columns[k].Values = append(columns[k].Values, value)
		}
	}
	return fits.Table("INPUTS", names, columns)
}
