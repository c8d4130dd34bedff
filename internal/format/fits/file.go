// Package fits reads and writes FITS images a window at a time.
//
// CFITSIO walks the file and decodes tile compression. Plain pixels are read directly, so that any
// number of goroutines can read at once. Rows count as in the file: row 0 is the first one stored.
package fits

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// The limits of what Open accepts.
const (
	MaxSide          = 1 << 20
	MaxHDUs          = 10000
	MaxUnpackedBytes = 256 << 30
)

// ErrNotFITS says that a file does not start as FITS does.
var ErrNotFITS = errors.New("not a FITS file")

// File is an open FITS file. Its errors, and those of its images, start with its path.
type File struct {
	Path string
	// Images are the HDUs with pixels in two or more dimensions.
	Images []*Image
	// Primary is the header of the first HDU.
	Primary Header
	HDUs    int
	// ScratchBytes is the most scratch space that the file takes while it is open.
	ScratchBytes int64

	data    *os.File
	handle  handle
	scratch string
}

// Open reads the headers of a file and checks that its data are all there. A gzip or bzip2 stream,
// whatever its name, is first unpacked in the folder scratch.
func Open(path, scratch string) (*File, error) {
	data, err := os.Open(path)
	if err != nil {
		return nil, inputs.Unreadable(path, err)
	}
	f := &File{Path: path, data: data, scratch: scratch}
	if err = f.unpack(); err == nil {
		err = f.listImages()
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Close frees the file and its scratch space.
func (f *File) Close() {
	for _, image := range f.Images {
		image.close()
	}
	if f.handle.file != nil {
		f.handle.close()
	}
	f.data.Close()
}

func (f *File) startsWith(prefix string) bool {
	head := make([]byte, len(prefix))
	_, err := f.data.ReadAt(head, 0)
	return err == nil && string(head) == prefix
}

const signature = "SIMPLE  ="

func (f *File) listImages() error {
	info, err := f.data.Stat()
	if err != nil {
		return err
	}
	if !f.startsWith(signature) {
		return fmt.Errorf("%w (%d bytes that do not start with SIMPLE)", ErrNotFITS, info.Size())
	}
	if f.handle, err = openHandle(files.SpoolPath(f.data)); err != nil {
		return fmt.Errorf("truncated or damaged header: %w", err)
	}
	for next := int64(0); f.HDUs == 0 || f.extensionAt(next); f.HDUs++ {
		if f.HDUs == MaxHDUs {
			return fmt.Errorf("has more than the limit of %d HDUs", MaxHDUs)
		}
		u, err := f.handle.describe(f.HDUs)
		if err != nil {
			return fmt.Errorf("truncated or damaged header in HDU %d: %w", f.HDUs, err)
		}
		// Some writers leave out the last block's padding.
		if next = u.dataEnd; info.Size() <= next-blockSize {
			return truncated(f.HDUs, info.Size(), next)
		}
		if f.HDUs == 0 {
			f.Primary = u.header
		}
		if len(u.axes) < 2 || slices.Contains(u.axes, 0) {
			continue
		}
		image, err := newImage(f, u, info.Size())
		if err != nil {
			return err
		}
		f.Images = append(f.Images, image)
	}
	return nil
}

// extensionAt tells another HDU from the end of the file, or from junk after it.
func (f *File) extensionAt(offset int64) bool {
	head := make([]byte, len("XTENSION"))
	_, err := f.data.ReadAt(head, offset)
	return err == nil && string(head) == "XTENSION"
}

func truncated(hdu int, size, needed int64) error {
	return fmt.Errorf("truncated: %d bytes where HDU %d needs %d; fetch the file again", size, hdu, needed)
}
