// Package granule reads Earth-science files as images with a place and a date:
// the swaths and grids of HDF-EOS and CF, and GeoTIFF.
// Its errors give the cause, and leave it to the caller to name the file.
package granule

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/geotiff"
	"github.com/terasweep/terasweep/internal/format/hdfeos"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A File is an open granule. It keeps the geometry that it has read, and the fields of
// one day, so that many tiles can share them. It is not safe for concurrent use.
type File struct {
	Product string
	Minute  int // of the day, at which a MODIS name says that a swath starts; otherwise -1

	span       calendar.Span // what the name or metadata give, if dated. A time coordinate overrides it
	dated      bool
	start, end time.Time // of a swath, or zero

	assumed   *grids.Grid // places variables of its size that say nothing of where they lie
	header    *array.Header
	reader    reader
	borrowed  []*array.Variable // those of its geolocation files
	structure hdfeos.Structure
	hdf       *hdfeos.File  // nil unless it is HDF4
	tiff      *geotiff.File // nil unless it is one
	shortName string        // the product whose conventions the file follows

	sources                 map[string]sinusoidal.Source
	images                  map[Selector]*Image
	fields                  map[string]*Field
	fieldsDay               calendar.Day
	sourceBytes, fieldBytes int
	ahead                   readAhead
}

type reader interface {
	Read(v *array.Variable, start, count []int) (array.Array, error)
	Close() error
}

type format int

const (
	netCDFFormat format = iota // or other HDF5
	hdf4Format
	tiffFormat
	zipFormat
)

// Sniff returns an error that says what a file is, unless it starts as one that can be read.
func Sniff(path string) error {
	_, err := sniff(path)
	return err
}

func sniff(path string) (format, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, errors.Unwrap(err)
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 512))
	switch {
	case err != nil:
		return 0, errors.Unwrap(err)
	case hdfeos.Recognize(head):
		return hdf4Format, nil
	case netcdf.Recognize(head):
		return netCDFFormat, nil
	case geotiff.Recognize(head):
		return tiffFormat, nil
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return zipFormat, nil
	case bytes.HasPrefix(head, []byte("GRIB")):
		return 0, errors.New("this is GRIB; ask the archive for netCDF, or convert it with cdo -f nc4 copy")
	case len(head) == 0:
		return 0, errors.New("the file is empty; fetch it again")
	case bytes.HasPrefix(bytes.TrimLeft(head, "\ufeff \t\r\n"), []byte("<")):
		return 0, errors.New("this is an HTML or XML page, not data: probably a server's error or login page; check the token and fetch it again")
	case bytes.HasPrefix(head, []byte("\x1f\x8b")) || bytes.HasPrefix(head, []byte("BZh")):
		return 0, errors.New("the file is compressed; unpack it first")
	}
	return 0, errors.New("neither HDF4 nor netCDF, HDF5 or GeoTIFF")
}

// Open reads a file's header.
func Open(path string) (*File, error) { return open(path, path, path, SidecarsOf(path)) }

// open takes the name of the granule, and that of the file that users know it by, which may be a zip.
func open(path, name, outer string, sidecars []string) (*File, error) {
	kind, err := sniff(path)
	if err != nil {
		return nil, err
	}
	f := &File{Minute: -1, images: map[Selector]*Image{}, sources: map[string]sinusoidal.Source{}, fields: map[string]*Field{}}
	switch kind {
	case hdf4Format:
		if f.hdf, err = hdfeos.Open(path); err == nil {
			f.header, f.reader, f.structure = &f.hdf.Header, f.hdf, f.hdf.Structure
		}
	case tiffFormat:
		if f.tiff, err = geotiff.Open(path, sidecars); err == nil {
			f.header, f.reader = &f.tiff.Header, f.tiff
		}
	case netCDFFormat:
		err = f.openNetCDF(path)
	default:
		err = errors.New("the file is a zip; unpack it first")
	}
	if err != nil {
		return nil, err
	}
	f.mendAttributes()
	f.identify(name, outer)
	return f, nil
}

// openNetCDF also reads HDF-EOS5's structure, which is a variable of text, in parts.
func (f *File) openNetCDF(path string) error {
	file, err := netcdf.Open(path)
	if err != nil {
		return err
	}
	f.header, f.reader = &file.Header, file
	err = tilefile.CheckVersion(f.header.Attributes)
	text := ""
	for i := 0; err == nil; i++ {
		part := file.Variable(fmt.Sprint("HDFEOS INFORMATION/StructMetadata.", i))
		if part == nil || !file.IsText(part) {
			f.structure, err = hdfeos.ParseStructure(text)
			break
		}
		var texts []string
		texts, err = file.ReadText(part)
		text += strings.Join(texts, "")
	}
	if err != nil {
		file.Close()
	}
	return err
}

// identify trusts a MODIS name first, since that is what archives and users go by.
func (f *File) identify(path, outer string) {
	global := f.header.Attributes
	product := cmp.Or(global.Text("ShortName"), global.Text("short_name"))
	start := cmp.Or(global.Text("time_coverage_start"), global.Text("start_time"), global.Text("RangeBeginningDate"))
	if id := global.Text("id"); product == "" && global.Text("gds_version_id") != "" { // GHRSST
		product = id
	}
	if product == "" && f.header.Variable("navigation_data/latitude") != nil && global.Text("platform") != "" { // Ocean Color
		product = strings.ToUpper(global.Text("platform") + "_" + global.Text("instrument"))
	}
	f.start, f.end = clockIn(start), clockIn(cmp.Or(global.Text("time_coverage_end"), global.Text("stop_time")))
	if f.hdf != nil {
		if core, err := hdfeos.ParseODL(cmp.Or(f.hdf.Metadata("CoreMetadata"), f.hdf.Metadata("OldCoreMetadata"))); err == nil {
			product = cmp.Or(core.Find("ShortName").Text("Value"), product)
			start = cmp.Or(core.Find("RangeBeginningDate").Text("Value"), start)
			f.start = clockIn(start + core.Find("RangeBeginningTime").Text("Value"))
			f.end = clockIn(core.Find("RangeEndingDate").Text("Value") + core.Find("RangeEndingTime").Text("Value"))
		}
	}
	if name, ok := ParseName(path); ok {
		f.Product, f.span, f.dated = name.Product, calendar.OneDay(name.Day), true
		if clock, err := strconv.Atoi(name.Slot); err == nil {
			f.Minute = clock/100*60 + clock%100
			f.start = name.Day.Time().Add(time.Duration(f.Minute) * time.Minute)
			f.end = f.start.Add(granuleLength(name.Product))
		}
	} else {
		f.Product = strings.TrimLeft(safeName(cmp.Or(product, productIn(outer))), ".")
		f.span, f.dated = coverage(start, global.Text("time_coverage_end"), baseName(path)+" "+baseName(outer))
		if f.tiff != nil && !f.dated {
			f.identifyByEnding(path)
		}
	}
	if f.end.Before(f.start) {
		f.end = f.start
	}
	f.Product = cmp.Or(f.Product, "data")
	f.shortName = cmp.Or(product, f.Product)
}

func baseName(name string) string { return path.Base(name) }

// safeName suits a folder or a netCDF variable.
func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || strings.ContainsRune(`/\:`, r) {
			return '_'
		}
		return r
	}, name)
}

// Close releases the file.
func (f *File) Close() {
	for len(f.ahead) > 0 {
		f.ahead.drop(0)
	}
	_ = f.reader.Close()
}

// Bytes is about how much memory the file holds on to.
func (f *File) Bytes() int { return f.sourceBytes + f.fieldBytes + f.ahead.bytes() }

// IsAnonymous reports whether nothing but its name tells the file from another quantity's or another time's.
func (f *File) IsAnonymous() bool { return f.tiff != nil && f.Minute < 0 }

// find looks a variable up by its name, and failing that without its group, with
// underscores for spaces, and in any letter case.
func (f *File) find(name string) *array.Variable {
	if v := f.header.Variable(name); v != nil {
		return v
	}
	for _, v := range slices.Concat(f.header.Variables, f.borrowed) {
		if strings.EqualFold(safeName(baseName(v.Name)), safeName(name)) {
			return v
		}
	}
	if f.tiff != nil {
		return f.tiff.Band(name)
	}
	return nil
}

// Has reports whether the file has a variable, image or not.
func (f *File) Has(name string) bool { return f.find(name) != nil }

// Images lists the variables that can be placed on a map.
func (f *File) Images() (names []string) {
	for _, v := range f.header.Variables {
		if _, err := f.layOut(v); err == nil {
			names = append(names, v.Name)
		}
	}
	return names
}

// Unknown is the error for variables that the file lacks. It lists those that exist.
func (f *File) Unknown(names ...string) error {
	images := f.Images()
	if len(images) == 0 {
		for _, v := range f.header.Variables { // say why, if any has a reason
			if _, err := f.findLayout(v); err != nil {
				return err
			} else if err := f.noGeolocation(v); err != nil {
				return err
			}
		}
		return errors.New("no variable in it is an image with latitudes and longitudes, or on a map")
	}
	return fmt.Errorf("no variable %s; it has %s", strings.Join(slices.Compact(names), " or "), strings.Join(images, ", "))
}
