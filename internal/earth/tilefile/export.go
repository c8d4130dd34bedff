package tilefile

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/kshedden/gonpy"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/geotiff"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A Format is a kind of file that is written beside the netCDF on request, one for each variable.
type Format string

// The formats. Both hold physical values as float32, or float64 for a wide variable, with NaN for no data.
const (
	GeoTIFF Format = "geotiff"
	NPY     Format = "npy"
)

// Formats lists those that a user may ask for.
var Formats = []Format{GeoTIFF, NPY}

// Paths lists the files of a tile, in the order that [Tile.Write] takes them:
// STEM.nc, STEM.png, and then STEM.VARIABLE.tif and so on.
func Paths(stem string, variables []string, formats []Format) []string {
	paths := []string{stem + ".nc", stem + ".png"}
	for _, name := range variables {
		for _, format := range formats {
			paths = append(paths, stem+"."+name+map[Format]string{GeoTIFF: ".tif", NPY: ".npy"}[format])
		}
	}
	return paths
}

// Write writes the files that [Paths] lists, and returns the quick look's scale. A variable without layers is left out of all.
func (t *Tile) Write(paths []string, formats []Format) (Scale, error) {
	present := *t
	present.Variables = slices.DeleteFunc(slices.Clone(t.Variables), func(v Variable) bool { return len(v.Layers) == 0 })
	if err := present.WriteNetCDF(paths[0]); err != nil {
		return Scale{}, err
	}
	scale, err := present.writeQuickLook(paths[1])
	if err != nil {
		return scale, err
	}
	for i, v := range t.Variables {
		for k, format := range formats {
			path := paths[2+i*len(formats)+k]
			if len(v.Layers) == 0 {
				os.Remove(path)
			} else if err := files.Write(path, func(f *os.File) error { return t.export(f, v, format) }); err != nil {
				return scale, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return scale, nil
}

func (t *Tile) export(w io.Writer, v Variable, format Format) error {
	if v.Wide {
		return exportAs(w, t.Grid, v, format, (*gonpy.NpyWriter).WriteFloat64)
	}
	return exportAs(w, t.Grid, v, format, (*gonpy.NpyWriter).WriteFloat32)
}

func exportAs[T geotiff.Sample](w io.Writer, g sinusoidal.Grid, v Variable, format Format, writeNPY func(*gonpy.NpyWriter, []T) error) error {
	cells := len(v.Layers[0])
	values := make([]T, 0, cells*len(v.Layers))
	for _, layer := range v.Layers {
		for _, value := range layer {
			values = append(values, T(value))
		}
	}
	if format == GeoTIFF {
		return geotiff.Write(w, geotiff.Image[T]{
			Width: g.Size, Height: g.Size, Bands: slices.Collect(slices.Chunk(values, cells)),
			Left: g.X(0) - g.CellWidth()/2, Top: g.Y(0) + g.CellWidth()/2, PixelWidth: g.CellWidth(), SphereRadius: sinusoidal.EarthRadius,
		})
	}
	out, err := gonpy.NewWriter(keptOpen{w})
	if err != nil {
		return err
	}
	if out.Shape = []int{g.Size, g.Size}; len(v.Layers) > 1 {
		out.Shape = []int{len(v.Layers), g.Size, g.Size}
	}
	return writeNPY(out, values)
}

type keptOpen struct{ io.Writer }

func (keptOpen) Close() error { return nil }
