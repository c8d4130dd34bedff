package fits

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

// A Column is numbers of a table.
type Column struct {
	Name   string
	Values []float64
}

// Table is a whole BINTABLE extension, whose first column is NAME. FITS has only ASCII, so names are escaped as in Go.
func Table(extension string, names []string, columns []Column) []byte {
	escaped, width := make([]string, len(names)), 1
	for i, name := range names {
		quoted := strconv.QuoteToASCII(name)
		escaped[i] = quoted[1 : len(quoted)-1]
		width = max(width, len(escaped[i]))
	}
	h := Header{Card("XTENSION", "BINTABLE"), Card("BITPIX", 8), Card("NAXIS", 2), Card("NAXIS1", width+8*len(columns)),
		Card("NAXIS2", len(names)), Card("PCOUNT", 0), Card("GCOUNT", 1), Card("TFIELDS", 1+len(columns)),
		Card("TTYPE1", "NAME"), Card("TFORM1", fmt.Sprint(width, "A"))}
	for i, column := range columns {
		h = append(h, Card(fmt.Sprint("TTYPE", i+2), column.Name), Card(fmt.Sprint("TFORM", i+2), "D"))
	}
	data := append(h, Card("EXTNAME", extension)).Blocks()
	for i, name := range escaped {
		data = append(append(data, name...), make([]byte, width-len(name))...)
		for _, column := range columns {
			data = binary.BigEndian.AppendUint64(data, math.Float64bits(column.Values[i]))
		}
	}
	return Pad(data)
}
