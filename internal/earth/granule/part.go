package granule

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/geotiff"
	"github.com/terasweep/terasweep/internal/user/say"
)

// A Part is a granule as it lies on disk.
type Part struct {
	Path        string
	Member      string   // one of those that [Part.Members] lists
	Geolocation []string // files of the same minutes, which may say where its pixels lie
	Sidecars    []string // of a GeoTIFF
}

// PartOf sorts the files that come with a granule.
func PartOf(path string, others []string) Part {
	p := Part{Path: path}
	for _, other := range others {
		if geotiff.IsSidecar(other) {
			p.Sidecars = append(p.Sidecars, other)
		} else {
			p.Geolocation = append(p.Geolocation, other)
		}
	}
	return p
}

// SidecarNames lists the files that belong to a granule if they exist. It has none if its name says that it is no GeoTIFF.
func SidecarNames(name string) []string {
	if HasDataSuffix(name) && !IsNamedTIFF(name) {
		return nil
	}
	return geotiff.SidecarNames(name)
}

// IsNamedTIFF goes by the extension.
func IsNamedTIFF(name string) bool { return strings.HasPrefix(strings.ToLower(path.Ext(name)), ".tif") }

// SidecarsOf lists those that this node has.
func SidecarsOf(name string) []string {
	return slices.DeleteFunc(SidecarNames(name), func(sidecar string) bool { return !files.Exists(sidecar) })
}

// Members lists the data files in a zip, such as the Climate Data Store delivers whatever its name,
// or the pieces of a GeoTIFF that is too large to read whole. For another file it gives nil.
func (p Part) Members() (members []string, err error) {
	if kind, err := sniff(p.Path); kind == tiffFormat {
		return p.pieces()
	} else if kind != zipFormat {
		return nil, err
	}
	archive, err := zip.OpenReader(p.Path)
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

const (
	pieceSide  = 4096
	pieceName  = "piece at %d,%d"
	mostPieces = 1024
)

func (p Part) pieces() (members []string, err error) {
	f, err := geotiff.Open(p.Path, p.Sidecars)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	rows, cols := f.Variables[0].Dims[0].Size, f.Variables[0].Dims[1].Size
	if rows <= MaxPixels/max(cols, 1) {
		return nil, nil
	}
	for row := 0; row < rows; row += pieceSide {
		for col := 0; col < cols; col += pieceSide {
			if members = append(members, fmt.Sprintf(pieceName, row, col)); len(members) > mostPieces {
				return nil, fmt.Errorf("its %d by %d pixels are over the limit of %d squares of %d; cut it into several files", rows, cols, mostPieces, pieceSide)
			}
		}
	}
	return members, nil
}

func (p Part) piece() (row, col int, isPiece bool) {
	_, err := fmt.Sscanf(p.Member+"$", pieceName+"$", &row, &col)
	return row, col, err == nil
}

// Name is that of the granule's own file.
func (p Part) Name() string {
	if _, _, isPiece := p.piece(); isPiece || p.Member == "" {
		return path.Base(p.Path)
	}
	return path.Base(p.Member)
}

// Open reads the headers. The geolocation's variables count as the granule's own, unless it has one of that name.
func (p Part) Open() (f *File, err error) {
	if p.Member == "" {
		f, err = open(p.Path, p.Path, p.Path, p.Sidecars)
	} else if row, col, isPiece := p.piece(); isPiece {
		if f, err = open(p.Path, p.Path, p.Path, p.Sidecars); err == nil && f.tiff != nil {
			f.tiff.Crop(row, col, pieceSide)
		}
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
	var unpacked []string
	for i, name := range append([]string{p.Member}, SidecarNames(p.Member)...) {
		at := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == name })
		if at < 0 && i == 0 {
			return nil, errors.New("the zip no longer holds it")
		} else if at < 0 {
			continue
		}
		ending := strings.TrimPrefix(name, strings.TrimSuffix(p.Member, path.Ext(p.Member)))
		out, err := os.CreateTemp("", "terasweep-member-*"+ending)
		if err != nil {
			return nil, err
		}
		defer os.Remove(out.Name())
		if err := cmp.Or(unpackMember(out, archive.File[at]), out.Close()); err != nil {
			return nil, err
		}
		unpacked = append(unpacked, out.Name())
	}
	return open(unpacked[0], p.Member, p.Path, unpacked[1:])
}

func unpackMember(out io.Writer, packed *zip.File) error {
	if disk, err := files.DiskOf(os.TempDir()); err == nil && packed.UncompressedSize64 > uint64(disk.Free) {
		return fmt.Errorf("it unpacks to more than the %s free in %s; set TMPDIR to a larger disk", say.Bytes(disk.Free), os.TempDir())
	}
	in, err := packed.Open()
	if err != nil {
		return err
	}
	defer in.Close()
	_, err = io.Copy(out, in)
	return err
}
