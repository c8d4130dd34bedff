package granule

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/user/say"
)

// A Part is a granule as it lies on disk.
type Part struct {
	Path        string
	Member      string   // its name in the file, if that is a zip
	Geolocation []string // files of the same minutes, which may say where its pixels lie
}

// Members lists the data files in a zip, such as the Climate Data Store delivers whatever its name. For another file it gives nil.
func Members(name string) (members []string, err error) {
	if kind, err := sniff(name); err != nil || kind != zipFormat {
		return nil, err
	}
	archive, err := zip.OpenReader(name)
	if err != nil {
		return nil, fmt.Errorf("%w; it may be truncated, so fetch it again", err)
	}
	defer archive.Close()
	for _, f := range archive.File {
		if HasDataSuffix(f.Name) && !strings.HasPrefix(path.Base(f.Name), ".") && !strings.EqualFold(path.Ext(f.Name), ".zip") {
			members = append(members, f.Name)
		}
	}
	if members == nil {
		return nil, errors.New("the zip holds no netCDF, HDF or GeoTIFF file; if it holds GRIB, ask the store for netCDF")
	}
	return members, nil
}

// Open reads the headers. The geolocation's variables count as the granule's own, unless it has one of that name.
func (p Part) Open() (f *File, err error) {
	if p.Member == "" {
		f, err = Open(p.Path)
	} else if f, err = p.openMember(); err != nil {
		err = fmt.Errorf("%s: %w", p.Member, err)
	}
	if err != nil || p.Geolocation == nil {
		return f, err
	}
	joined := &joinedReader{reader: f.reader, owners: map[*array.Variable]*File{}}
	f.reader = joined
	for _, name := range p.Geolocation {
		other, err := Open(name)
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("its geolocation %s: %w", name, err)
		}
		joined.others = append(joined.others, other)
		for _, v := range other.header.Variables {
			joined.owners[v] = other
			f.borrowed = append(f.borrowed, v)
		}
	}
	return f, nil
}

// openMember unpacks into $TMPDIR, since the libraries need a file. It loses its name as soon as it is open.
func (p Part) openMember() (*File, error) {
	archive, err := zip.OpenReader(p.Path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	var packed *zip.File
	for _, f := range archive.File {
		if f.Name == p.Member {
			packed = f
		}
	}
	if packed == nil {
		return nil, errors.New("the zip no longer holds it")
	}
	if disk, err := files.DiskOf(os.TempDir()); err == nil && packed.UncompressedSize64 > uint64(disk.Free) {
		return nil, fmt.Errorf("it unpacks to more than the %s free in %s; set TMPDIR to a larger disk", say.Bytes(disk.Free), os.TempDir())
	}
	in, err := packed.Open()
	if err != nil {
		return nil, err
	}
	defer in.Close()
	out, err := os.CreateTemp("", "terasweep-member-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(out.Name())
	_, err = io.Copy(out, in)
	if err := cmp.Or(err, out.Close()); err != nil {
		return nil, err
	}
	return open(out.Name(), p.Member, p.Path)
}

// A joinedReader reads each variable from the file that has it.
type joinedReader struct {
	reader
	others []*File
	owners map[*array.Variable]*File
}

func (j *joinedReader) Read(v *array.Variable, start, count []int) (array.Array, error) {
	if owner := j.owners[v]; owner != nil {
		return owner.reader.Read(v, start, count)
	}
	return j.reader.Read(v, start, count)
}

func (j *joinedReader) Close() error {
	for _, f := range j.others {
		f.Close()
	}
	return j.reader.Close()
}

// isNumbered reports whether a product is of the MODIS or VIIRS series.
func isNumbered(product string) bool { return HasCode(product, strings.Split("0123456789", "")...) }

// IsGeolocation reports whether a product is MOD03, VNP03MOD or one of their kin.
func IsGeolocation(product string) bool { return HasCode(product, "03") }

// GeolocationOf names the product that places a swath of MODIS or VIIRS, or is "".
func GeolocationOf(product string) string {
	product = strings.ToUpper(product)
	switch {
	case !isNumbered(product) || IsGeolocation(product):
		return ""
	case IsMODIS(product):
		return product[:3] + "03"
	case strings.Contains(product, "IMG"):
		return product[:3] + "03IMG"
	case strings.Contains(product, "DNB"):
		return product[:3] + "03DNB"
	}
	return product[:3] + "03MOD"
}

// Overflight is the same for the granules that one satellite took in the same minutes. It is "" for other files.
func Overflight(path string) string {
	name, ok := ParseName(path)
	if !ok || len(name.Slot) != len("HHMM") || !isNumbered(name.Product) {
		return ""
	}
	return fmt.Sprint(name.Product[:3], name.Day, name.Slot)
}

// A NoGeolocationError names the file that a swath needs.
type NoGeolocationError struct{ variable, needed string }

func (e *NoGeolocationError) Error() string {
	return fmt.Sprintf("%s has no geolocation of its own; it needs %s, so give that file too", e.variable, e.needed)
}

// noGeolocation is nil unless the file is a swath of a product that has a geolocation file.
func (f *File) noGeolocation(v *array.Variable) error {
	product := GeolocationOf(f.Product)
	if product == "" || f.Minute < 0 || len(v.Dims) < 2 {
		return nil
	}
	const imageryCols = 6400
	if v.Dims[len(v.Dims)-1].Size == imageryCols {
		product = product[:3] + "03IMG"
	}
	for _, c := range f.borrowed {
		if isLatitude(c) && !strings.HasSuffix(product, "IMG") {
			return fmt.Errorf("%s has the shape %v, which its geolocation of %v does not fit", v.Name, v.Shape(), c.Shape())
		}
	}
	return &NoGeolocationError{v.Name, fmt.Sprintf("%s.A%s.%02d%02d.*", product, f.span.Day.Time().Format("2006002"), f.Minute/60, f.Minute%60)}
}
