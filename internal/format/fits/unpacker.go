package fits

import (
	"fmt"
	"os"
	"sync"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
)

// unpacker reads a tile-compressed image as big-endian float32. Tiles are usually whole rows, which
// windows would decode again and again, so it decodes each band of rows once, into scratch space.
type unpacker struct {
	file       *File
	hdu        int
	axes       []int
	bandPixels int64
	planeSize  int64
	flags      uint64 // as in coding

	mutex   sync.Mutex
	decoded map[int64]bool // by first pixel
	spool   *os.File
}

func newUnpacker(f *File, m *Image) *unpacker {
	tileRows, _ := m.Header.Number("ZTILE2")
	rows := min(max(int(tileRows), 1), m.height)
	rows *= max((1<<20)/(rows*m.width), 1)
	rows = min(rows, max((16<<20)/m.width, 1))
	return &unpacker{file: f, hdu: m.HDU, axes: m.Axes, bandPixels: int64(rows * m.width), planeSize: int64(m.width * m.height),
		decoded: map[int64]bool{}}
}

func (u *unpacker) ReadAt(raw []byte, offset int64) (int, error) {
	if err := u.decode(offset/4, (offset+int64(len(raw)))/4); err != nil {
		return 0, err
	}
	return u.spool.ReadAt(raw, offset)
}

func (u *unpacker) decode(first, end int64) (err error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.spool == nil {
		if u.spool, err = files.Spool(u.file.scratch); err != nil {
			return err
		}
	}
	for band, next := first-first%u.planeSize%u.bandPixels, int64(0); band < end; band = next {
		planeEnd := (band/u.planeSize + 1) * u.planeSize
		next = min(band+u.bandPixels, planeEnd)
		if u.decoded[band] {
			continue
		}
		pixels := make([]float32, next-band)
		if err := u.read(band, pixels); err != nil {
			return fmt.Errorf("damaged compressed pixels: %w", err)
		}
		raw := make([]byte, 4*len(pixels))
		planes.ToBigFloat32(raw, pixels)
		if _, err := (files.SpoolWriter{File: u.spool}).WriteAt(raw, 4*band); err != nil {
			return err
		}
		u.decoded[band] = true
	}
	return nil
}

func (u *unpacker) read(first int64, pixels []float32) error {
	rows := rowsOf(u.hdu, u.axes, first, len(pixels))
	if u.flags == 0 {
		return u.file.handle.read(rows, pixels)
	}
	words := make([]int64, len(pixels))
	err := u.file.handle.readIntegers(rows, words)
	for i, word := range words {
		pixels[i] = flagged(word, u.flags)
	}
	return err
}

func (u *unpacker) close() {
	if u.spool != nil {
		u.spool.Close()
	}
}
