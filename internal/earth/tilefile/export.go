package tilefile

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/geotiff"
	"github.com/terasweep/terasweep/internal/format/netcdf"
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
			paths = append(paths, format.Path(stem, name))
		}
	}
	return paths
}

// Path is that of a variable's file.
func (f Format) Path(stem, variable string) string {
	return stem + "." + variable + map[Format]string{GeoTIFF: ".tif", NPY: ".npy"}[f]
}

// Write writes the files that [Paths] lists, and returns the quick look's scale. A variable without layers is left out of all.
// Of a map's block it writes only the netCDF, for an [Assembly].
func (t *Tile) Write(paths []string, formats []Format) (Scale, error) {
	present := *t
	present.Variables = slices.DeleteFunc(slices.Clone(t.Variables), func(v Variable) bool { return len(v.Layers) == 0 })
	if t.Grid.Map != nil {
		return Scale{}, present.writeBlock(paths[0])
	}
	if err := present.WriteNetCDF(paths[0]); err != nil {
		return Scale{}, err
	}
	size := min(t.Grid.Size, 400)
	scale, err := writeQuickLook(paths[1], present.Variables[0], Thumbnail(present.Variables[0].Layers[0], size), size)
	if err != nil {
		return scale, err
	}
	for i, v := range t.Variables {
		read := func(layer, col, row, cols, rows int, out array.Array, stride int) error {
			for r := range rows {
				out.Set(r*stride, v.Layers[layer][(row+r)*t.Grid.Size+col:][:cols])
			}
			return nil
		}
		for k, format := range formats {
			path := paths[2+i*len(formats)+k]
			if len(v.Layers) == 0 {
				os.Remove(path)
			} else if err := export(path, format, t.Grid, v, read); err != nil {
				return scale, err
			}
		}
	}
	return scale, nil
}

// An Export copies one variable of a finished netCDF file into another format.
type Export struct {
	Grid     grids.Grid
	Variable string
	Format   Format
}

// Run holds only a few chunks in memory.
func (e Export) Run(from, to string) error {
	file, err := netcdf.Open(from)
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	defer file.Close()
	stored := file.Variable(e.Variable)
	if stored == nil {
		return fmt.Errorf("%s has no %s", from, e.Variable)
	}
	r := newReader(file, stored)
	if e.Format == GeoTIFF && IsTile(file.Attributes) {
		if r.chunks, err = netcdf.OpenChunks(from); err != nil {
			return fmt.Errorf("%s: %w", from, err)
		}
		defer r.chunks.Close()
	}
	return export(to, e.Format, e.Grid, describe(stored), r.read)
}

// A rectangleReader is a [geotiff.Image.Read].
type rectangleReader = func(layer, col, row, cols, rows int, out array.Array, stride int) error

func export(path string, format Format, g grids.Grid, v Variable, read rectangleReader) error {
	w := g.Frame()
	m := geotiff.Image{
		Width: w.Cols, Height: w.Rows, Bands: len(v.Layers), Kind: array.Float32, Left: w.Left, Top: w.Top, PixelWidth: w.Width, PixelHeight: w.Height,
		Name: v.Name, Units: v.Attributes.Text("units"), Classes: v.Wide || v.Encoding.Kind.IsInteger() && v.Encoding.Scale == 1, Read: read,
	}
	if v.Wide {
		m.Kind = array.Float64
	}
	err := files.Write(path, func(f *os.File) (err error) {
		if format == NPY {
			return writeNPY(f, m)
		}
		if m.Keys, err = g.CRS().GeoKeys(); err != nil {
			return err
		}
		return geotiff.Write(f, m)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// writeNPY goes through the image a band of rows at a time, which gonpy cannot.
func writeNPY(file *os.File, m geotiff.Image) error {
	const prefixBytes, alignment, mostValues = 10, 64, 1 << 23
	shape := fmt.Sprint(m.Height, ", ", m.Width)
	if m.Bands > 1 {
		shape = fmt.Sprint(m.Bands, ", ", shape)
	}
	header := fmt.Sprintf("{'descr': '<f%d', 'fortran_order': False, 'shape': (%s), }", m.Kind.Size(), shape)
	header += strings.Repeat(" ", alignment-1-(prefixBytes+len(header))%alignment) + "\n"
	out := bufio.NewWriter(file)
	fmt.Fprintf(out, "\x93NUMPY\x01\x00%s%s", []byte{byte(len(header)), 0}, header)
	height := min(max(mostValues/m.Width, 1), netcdf.ChunkSide, m.Height)
	values := array.New(m.Kind, height*m.Width)
	for band := range m.Bands {
		for row := 0; row < m.Height; row += height {
			rows := min(height, m.Height-row)
			if err := m.Read(band, 0, row, m.Width, rows, values, m.Width); err != nil {
				return err
			}
			if _, err := out.Write(values.Bytes[:rows*m.Width*m.Kind.Size()]); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}
