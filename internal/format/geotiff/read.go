package geotiff

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/proj"
)

// A File is open for reading. Each band is a variable, named by its description or else as Band1, with
// GDAL's no-data value, scale, offset and unit under CF's names. Errors leave it to the caller to name the file.
type File struct {
	array.Header
	// The outer corner of a pixel is at Origin + col*Across + row*Down.
	Origin, Across, Down [2]float64

	image  *raster
	mask   *raster // its last band is 0 where there is no data; it is the image if that has an alpha band
	keys   proj.GeoKeys
	aux    auxiliary
	prj    string // the text of the .prj file
	corner [2]int // the row and column at which a cropped file starts
}

// Recognize reports whether a file that starts with head is TIFF or BigTIFF.
func Recognize(head []byte) bool {
	return slices.ContainsFunc([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}

// Open reads a file's header, and those of its [SidecarNames] that are given.
func Open(path string, beside []string) (f *File, err error) {
	f = new(File)
	if f.aux, err = readAuxiliary(beside); err != nil {
		return nil, err
	}
	if f.prj, err = sidecars(beside).read(systemEndings); err != nil {
		return nil, err
	}
	if f.image, err = openRaster(path); err != nil {
		return nil, err
	}
	f.keys = parseKeys(f.image.shorts(keysTag), f.image.doubles(doublesTag), f.image.text(textsTag))
	if err = f.place(beside); err == nil {
		err = f.findMask(path, beside)
	}
	if err == nil {
		err = f.listBands()
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// CRS is the system of Origin, Across and Down.
func (f *File) CRS() (*proj.CRS, error) {
	if f.aux.SRS != "" {
		return proj.Parse(f.aux.SRS)
	}
	crs, err := f.keys.CRS()
	if err != nil && f.prj != "" {
		return proj.Parse(f.prj)
	}
	return crs, err
}

// place goes by GDAL's order of precedence.
func (f *File) place(beside sidecars) error {
	scale, tie, m := f.image.doubles(pixelScaleTag), f.image.doubles(tiePointTag), f.image.doubles(transformationTag)
	fromCentre := f.keys[proj.RasterType] == pixelIsPoint
	switch g := numbers(f.aux.GeoTransform); {
	case len(g) == 6:
		f.Origin, f.Across, f.Down, fromCentre = [2]float64{g[0], g[3]}, [2]float64{g[1], g[4]}, [2]float64{g[2], g[5]}, false
	case len(scale) >= 2 && len(tie) >= 6:
		f.Across, f.Down = [2]float64{scale[0], 0}, [2]float64{0, -scale[1]}
		f.Origin = [2]float64{tie[3] - tie[0]*scale[0], tie[4] + tie[1]*scale[1]}
	case len(m) == 16:
		f.Origin, f.Across, f.Down = [2]float64{m[3], m[7]}, [2]float64{m[0], m[4]}, [2]float64{m[1], m[5]}
	default:
		text, err := beside.read(worldEndings)
		if err != nil {
			return err
		}
		w := numbers(text) // the steps across and down, and the first pixel's centre
		if len(w) != 6 {
			return errors.New("this TIFF does not say where its grid lies; make a GeoTIFF of it with gdal_translate")
		}
		f.Across, f.Down, f.Origin, fromCentre = [2]float64(w), [2]float64(w[2:]), [2]float64(w[4:]), true
	}
	for i := 0; i < len(f.Origin) && fromCentre; i++ {
		f.Origin[i] -= (f.Across[i] + f.Down[i]) / 2
	}
	return nil
}

// findMask looks in the file, beside it, and at its bands.
func (f *File) findMask(path string, beside sidecars) error {
	inside, err := openRaster(path)
	if err != nil {
		return err
	}
	if inside.seekMask() {
		f.mask = inside
	} else if inside.close(); beside.find(maskEndings) != "" {
		if f.mask, err = openRaster(beside.find(maskEndings)); err != nil {
			return fmt.Errorf("its .msk file: %w", err)
		}
	} else if f.image.alpha {
		f.mask = f.image
	}
	if f.mask != nil && (f.mask.rows != f.image.rows || f.mask.cols != f.image.cols) {
		return errors.New("its mask is of another size than its image")
	}
	return nil
}

func (f *File) listBands() error {
	kind, err := f.image.kind()
	if err != nil {
		return err
	}
	var inside metadata
	_ = xml.Unmarshal([]byte(f.image.text(metadataTag)), &inside) // most files have none
	for band := range f.image.bands {
		about := f.aux.band(band).over(inside.band(band, f.image.text(noDataTag)))
		v := &array.Variable{Name: fmt.Sprint("Band", band+1), Kind: kind, Dims: []array.Dim{{Name: "y", Size: f.image.rows}, {Name: "x", Size: f.image.cols}}}
		if about.Description != "" && f.Variable(about.Description) == nil {
			v.Name = about.Description
		}
		fill := numbers(about.NoDataValue)
		switch {
		case fill != nil && kind == array.Float32 && math.Abs(math.Abs(fill[0])/math.MaxFloat32-1) < 1e-5: // it is often written with six digits
			// The pixels may hold either the largest number or its rounded form.
			fill[0] = math.Copysign(math.MaxFloat32, fill[0])
			limit := math.MaxFloat32 * (1 - 2e-5)
			v.Attributes = append(v.Attributes, array.Numbers("valid_range", array.Float64, -limit, limit))
		case f.mask != nil && kind.IsInteger() && (fill == nil || array.From(kind, fill...).Floats()[0] != fill[0]):
			v.Kind, fill = withRoomForFill(kind)
		}
		for _, a := range []array.Attribute{
			array.Numbers("_FillValue", array.Float64, fill...),
			array.Numbers("scale_factor", array.Float64, numbers(about.Scale)...), array.Numbers("add_offset", array.Float64, numbers(about.Offset)...),
		} {
			if a.Values.Len() == 1 {
				v.Attributes = append(v.Attributes, a)
			}
		}
		if about.UnitType != "" {
			v.Attributes = append(v.Attributes, array.Text("units", about.UnitType))
		} else if f.image.palette {
			v.Attributes = append(v.Attributes, array.Text("units", "class"))
		}
		f.Variables = append(f.Variables, v)
	}
	return nil
}

// withRoomForFill gives a wider kind, and a value of it that the narrow one lacks.
func withRoomForFill(kind array.Kind) (array.Kind, []float64) {
	switch kind.Size() {
	case 1:
		return array.Int16, []float64{math.MinInt16}
	case 2:
		return array.Int32, []float64{math.MinInt32}
	}
	return array.Float64, nil
}

// Band finds a variable by a name such as Band1 or band_1, whatever its description.
func (f *File) Band(name string) *array.Variable {
	n, err := strconv.Atoi(strings.TrimLeft(strings.TrimPrefix(strings.ToLower(name), "band"), "_ "))
	if err != nil || n < 1 || n > len(f.Variables) {
		return nil
	}
	return f.Variables[n-1]
}

// Crop narrows the file to the square of up to side pixels that starts at a row and column.
func (f *File) Crop(row, col, side int) {
	f.corner = [2]int{row, col}
	for i := range f.Origin {
		f.Origin[i] += float64(col)*f.Across[i] + float64(row)*f.Down[i]
	}
	for _, v := range f.Variables {
		for i, first := range f.corner {
			v.Dims[i].Size = min(side, v.Dims[i].Size-first)
		}
	}
}

// Read returns the stored values of a rectangle of a band. Masked pixels have its fill value, or NaN.
func (f *File) Read(v *array.Variable, start, count []int) (array.Array, error) {
	start = []int{f.corner[0] + start[0], f.corner[1] + start[1]}
	stored, err := f.image.read(slices.Index(f.Variables, v), start, count, v.Attributes.Number("_FillValue", 0))
	if err != nil || f.mask == nil {
		return stored, err
	}
	mask, err := f.mask.read(f.mask.bands-1, start, count, 0)
	if err != nil {
		return stored, err
	}
	masked, fill := stored, v.Attributes.Number("_FillValue", math.NaN())
	if v.Kind != stored.Kind {
		masked = array.New(v.Kind, stored.Len())
	}
	values, shown := make([]float64, count[1]), make([]float64, count[1])
	for first := 0; first < stored.Len(); first += count[1] {
		stored.Get(first, values)
		mask.Get(first, shown)
		for i := range values {
			if shown[i] == 0 {
				values[i] = fill
			}
		}
		masked.Set(first, values)
	}
	return masked, nil
}

// Close releases the file.
func (f *File) Close() error {
	if f.mask != nil && f.mask != f.image {
		f.mask.close()
	}
	f.image.close()
	return nil
}
