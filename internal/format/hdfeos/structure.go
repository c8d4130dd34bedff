package hdfeos

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Structure is what StructMetadata says of a file's data sets.
type Structure struct {
	Swaths []Swath
	Grids  []Grid
}

// A Field names a data set and its dimensions.
type Field struct {
	Name string
	Dims []string
}

// A Swath is fields that share geolocation.
type Swath struct {
	Name              string
	GeoFields, Fields []Field
	Maps              []DimensionMap
}

// A DimensionMap says that index i of Geo lies at index Offset + i*Increment of Data.
// If Increment is negative, Data is the coarser, and its index i lies at |Offset| + i*|Increment| of Geo.
type DimensionMap struct {
	Geo, Data         string
	Offset, Increment int
}

// The projections that MODIS grids use.
const (
	Sinusoidal = "GCTP_SNSOID"
	Geographic = "GCTP_GEO"
)

// A Grid is fields on a map. Their dimensions XDim and YDim are its columns and rows.
type Grid struct {
	Name                  string
	Cols, Rows            int
	UpperLeft, LowerRight [2]float64 // x and y of the outer corners, in degrees if Geographic and otherwise metres
	Projection            string
	Parameters            []float64 // as GCTP orders them
	Origin                string    // the corner of the first pixel, such as HDFE_GD_UL, which "" also means
	Fields                []Field
}

// ParseStructure reads the text of StructMetadata, of HDF-EOS2 or HDF-EOS5.
func ParseStructure(text string) (s Structure, err error) {
	root, err := ParseODL(text)
	if err != nil {
		return s, err
	}
	var r numberReader
	for _, n := range root.Find("SwathStructure").Children {
		swath := Swath{Name: n.Text("SwathName"), GeoFields: fields(n, "GeoField"), Fields: fields(n, "DataField")}
		for _, m := range n.Find("DimensionMap").Children {
			swath.Maps = append(swath.Maps, DimensionMap{m.Text("GeoDimension"), m.Text("DataDimension"), r.whole(m, "Offset"), r.whole(m, "Increment")})
		}
		s.Swaths = append(s.Swaths, swath)
	}
	for _, n := range root.Find("GridStructure").Children {
		s.Grids = append(s.Grids, r.grid(n))
	}
	return s, r.err
}

func fields(n *Node, kind string) (list []Field) {
	for _, field := range n.Find(kind).Children {
		list = append(list, Field{field.Text(kind + "Name"), field.Values["DIMLIST"]})
	}
	return list
}

// A numberReader keeps its first error.
type numberReader struct{ err error }

func (r *numberReader) grid(n *Node) Grid {
	g := Grid{
		Name: n.Text("GridName"), Cols: r.whole(n, "XDim"), Rows: r.whole(n, "YDim"),
		Projection: strings.TrimPrefix(n.Text("Projection"), "HE5_"), Parameters: r.numbers(n, "ProjParams", 0),
		Origin: strings.TrimPrefix(n.Text("GridOrigin"), "HE5_"), Fields: fields(n, "DataField"),
	}
	if g.Projection == Geographic && n.Text("UpperLeftPointMtrs") == "DEFAULT" {
		g.UpperLeft, g.LowerRight = [2]float64{-180, 90}, [2]float64{180, -90}
		return g
	}
	g.UpperLeft, g.LowerRight = [2]float64(r.numbers(n, "UpperLeftPointMtrs", 2)), [2]float64(r.numbers(n, "LowerRightMtrs", 2))
	if g.Projection == Geographic {
		g.UpperLeft, g.LowerRight = convert(g.UpperLeft, unpackDegrees), convert(g.LowerRight, unpackDegrees)
	}
	return g
}

// numbers returns at least the given count, with zeros for those that are missing.
func (r *numberReader) numbers(n *Node, key string, least int) []float64 {
	texts := n.Values[strings.ToUpper(key)]
	values := make([]float64, max(len(texts), least))
	if len(texts) < least {
		r.err = cmp.Or(r.err, fmt.Errorf("%.40q lacks %s", n.Name, key))
	}
	for i, text := range texts {
		if v, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(v) <= math.MaxInt32 {
			values[i] = v
		} else {
			r.err = cmp.Or(r.err, fmt.Errorf("%s of %.40q is %.40q, not a number of a sensible size", key, n.Name, text))
		}
	}
	return values
}

func (r *numberReader) whole(n *Node, key string) int { return int(r.numbers(n, key, 1)[0]) }

func convert(corner [2]float64, f func(float64) float64) [2]float64 {
	return [2]float64{f(corner[0]), f(corner[1])}
}

// unpackDegrees reads GCTP's DDDMMMSSS.SS.
func unpackDegrees(packed float64) float64 {
	degrees := math.Trunc(packed / 1e6)
	minutes := math.Trunc((packed - degrees*1e6) / 1e3)
	return degrees + minutes/60 + (packed-degrees*1e6-minutes*1e3)/3600
}

func packDegrees(degrees float64) float64 {
	whole, fraction := math.Modf(degrees)
	minutes, fraction := math.Modf(fraction * 60)
	return whole*1e6 + minutes*1e3 + fraction*60
}
