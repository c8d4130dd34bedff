// Package granule reads Earth-science files as images with a place and a date:
// HDF-EOS swaths and grids, CF swaths, and latitude-longitude or sinusoidal grids.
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

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/hdfeos"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// A File is an open granule. It keeps the geometry that it has read, and the fields of
// one day, so that many tiles can share them. It is not safe for concurrent use.
type File struct {
	Product string
	Minute  int // of the day, at which a MODIS name says that a swath starts; otherwise -1

	span  calendar.Span // what the name or metadata give, if dated. A time coordinate overrides it
	dated bool

	assumed   *sinusoidal.Grid // places variables of its size that say nothing of where they lie
	header    *array.Header
	reader    reader
	hdf       *hdfeos.File // nil for netCDF
	shortName string       // the product whose conventions the file follows

	sources                 map[string]sinusoidal.Source
	images                  map[Selector]*Image
	fields                  map[string]*Field
	fieldsDay               calendar.Day
	sourceBytes, fieldBytes int
}

type reader interface {
	Read(v *array.Variable, start, count []int) (array.Array, error)
	Close() error
}

// Sniff returns an error that says what a file is, unless it starts as HDF4 or netCDF does.
func Sniff(path string) error {
	_, err := sniff(path)
	return err
}

func sniff(path string) (isHDF4 bool, err error) {
	file, err := os.Open(path)
	if err != nil {
		return false, errors.Unwrap(err)
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 512))
	switch {
	case err != nil:
		return false, errors.Unwrap(err)
	case hdfeos.Recognize(head) || netcdf.Recognize(head):
		return hdfeos.Recognize(head), nil
	case len(head) == 0:
		return false, errors.New("the file is empty; fetch it again")
	case bytes.HasPrefix(bytes.TrimLeft(head, "\ufeff \t\r\n"), []byte("<")):
		return false, errors.New("this is an HTML or XML page, not data: probably a server's error or login page; check the token and fetch it again")
	case bytes.HasPrefix(head, []byte("\x1f\x8b")) || bytes.HasPrefix(head, []byte("PK")) || bytes.HasPrefix(head, []byte("BZh")):
		return false, errors.New("the file is compressed; unpack it first")
	}
	return false, errors.New("neither HDF4 nor netCDF")
}

// Open reads a file's header.
func Open(path string) (*File, error) {
	isHDF4, err := sniff(path)
	if err != nil {
		return nil, err
	}
	f := &File{Minute: -1, images: map[Selector]*Image{}, sources: map[string]sinusoidal.Source{}, fields: map[string]*Field{}}
	if isHDF4 {
		if f.hdf, err = hdfeos.Open(path); err != nil {
			return nil, err
		}
		f.header, f.reader = &f.hdf.Header, f.hdf
	} else {
		file, err := netcdf.Open(path)
		if err != nil {
			return nil, err
		}
		f.header, f.reader = &file.Header, file
	}
	if err := tilefile.CheckVersion(f.header.Attributes); err != nil {
		f.Close()
		return nil, err
	}
	f.identify(path)
	return f, nil
}

// identify trusts a MODIS name first, since that is what archives and users go by.
func (f *File) identify(path string) {
	global := f.header.Attributes
	product := cmp.Or(global.Text("ShortName"), global.Text("short_name"))
	start := cmp.Or(global.Text("time_coverage_start"), global.Text("start_time"), global.Text("RangeBeginningDate"))
	if id := global.Text("id"); product == "" && global.Text("gds_version_id") != "" { // GHRSST
		product = id
	}
	if f.hdf != nil {
		if core, err := hdfeos.ParseODL(cmp.Or(f.hdf.Metadata("CoreMetadata"), f.hdf.Metadata("OldCoreMetadata"))); err == nil {
			product = cmp.Or(core.Find("ShortName").Text("Value"), product)
			start = cmp.Or(core.Find("RangeBeginningDate").Text("Value"), start)
		}
	}
	if name, ok := ParseName(path); ok {
		f.Product, f.span, f.dated = name.Product, calendar.OneDay(name.Day), true
		if clock, err := strconv.Atoi(name.Slot); err == nil {
			f.Minute = clock/100*60 + clock%100
		}
	} else {
		f.Product = strings.TrimLeft(safeName(cmp.Or(product, productIn(path))), ".")
		f.span, f.dated = coverage(start, global.Text("time_coverage_end"), baseName(path))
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
func (f *File) Close() { _ = f.reader.Close() }

// Bytes is about how much memory the file holds on to.
func (f *File) Bytes() int { return f.sourceBytes + f.fieldBytes }

// find looks a variable up by its name, and failing that without its group, with
// underscores for spaces, and in any letter case.
func (f *File) find(name string) *array.Variable {
	if v := f.header.Variable(name); v != nil {
		return v
	}
	for _, v := range f.header.Variables {
		if strings.EqualFold(safeName(baseName(v.Name)), safeName(name)) {
			return v
		}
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
		return errors.New("no variable in it is an image with latitudes and longitudes, or on a sinusoidal grid")
	}
	return fmt.Errorf("no variable %s; it has %s", strings.Join(slices.Compact(names), " or "), strings.Join(images, ", "))
}
