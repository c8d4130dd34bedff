package hdfeos

import (
	"fmt"
	"strings"
)

// String is the structure as StructMetadata text.
func (s Structure) String() string {
	var w odlWriter
	w.nest("GROUP", "SwathStructure", func() {
		for i, swath := range s.Swaths {
			w.nest("GROUP", fmt.Sprint("SWATH_", i+1), func() { w.swath(swath) })
		}
	})
	w.nest("GROUP", "GridStructure", func() {
		for i, grid := range s.Grids {
			w.nest("GROUP", fmt.Sprint("GRID_", i+1), func() { w.grid(grid) })
		}
	})
	w.linef("END")
	return w.String()
}

type odlWriter struct {
	strings.Builder
	depth int
}

func (w *odlWriter) linef(format string, args ...any) {
	fmt.Fprintf(w, strings.Repeat("\t", w.depth)+format+"\n", args...)
}

func (w *odlWriter) nest(kind, name string, body func()) {
	w.linef("%s=%s", kind, name)
	w.depth++
	body()
	w.depth--
	w.linef("END_%s=%s", kind, name)
}

func (w *odlWriter) swath(s Swath) {
	w.linef(`SwathName="%s"`, s.Name)
	w.nest("GROUP", "DimensionMap", func() {
		for i, m := range s.Maps {
			w.nest("OBJECT", fmt.Sprint("DimensionMap_", i+1), func() {
				w.linef(`GeoDimension="%s"`, m.Geo)
				w.linef(`DataDimension="%s"`, m.Data)
				w.linef("Offset=%d", m.Offset)
				w.linef("Increment=%d", m.Increment)
			})
		}
	})
	w.fields("GeoField", s.GeoFields)
	w.fields("DataField", s.Fields)
}

func (w *odlWriter) grid(g Grid) {
	if g.Projection == Geographic {
		g.UpperLeft, g.LowerRight = convert(g.UpperLeft, packDegrees), convert(g.LowerRight, packDegrees)
	}
	w.linef(`GridName="%s"`, g.Name)
	w.linef("XDim=%d", g.Cols)
	w.linef("YDim=%d", g.Rows)
	w.linef("UpperLeftPointMtrs=(%f,%f)", g.UpperLeft[0], g.UpperLeft[1])
	w.linef("LowerRightMtrs=(%f,%f)", g.LowerRight[0], g.LowerRight[1])
	w.linef("Projection=%s", g.Projection)
	w.linef("ProjParams=(%s)", strings.ReplaceAll(strings.Trim(fmt.Sprintf("%f", g.Parameters), "[]"), " ", ","))
	w.fields("DataField", g.Fields)
}

func (w *odlWriter) fields(kind string, fields []Field) {
	w.nest("GROUP", kind, func() {
		for i, f := range fields {
			w.nest("OBJECT", fmt.Sprint(kind, "_", i+1), func() {
				w.linef(`%sName="%s"`, kind, f.Name)
				w.linef(`DimList=("%s")`, strings.Join(f.Dims, `","`))
			})
		}
	})
}
