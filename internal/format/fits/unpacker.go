package fits

import (
	"fmt"
	"os"
	"sync"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/spool"
)

// unpacker reads a tile-compressed image as big-endian float32. Tiles are usually whole rows, which
// windows would decode again and again, so it decodes each band of rows once, into scratch space.
type unpacker struct {
	file       *File
	hdu        int
	bandPixels int64
	planeSize  int64

	mutex   sync.Mutex
	decoded map[int64]bool // by first pixel
	spool   *os.File
}

func newUnpacker(f *File, m *Image) *unpacker {
	tileRows, _ := m.Header.Number("ZTILE2")
	rows := min(max(int(tileRows), 1), m.height)
	rows *= max((1<<20)/(rows*m.width), 1)
	rows = min(rows, max((16<<20)/m.width, 1))
	return &unpacker{file: f, hdu: m.HDU, bandPixels: int64(rows * m.width), planeSize: int64(m.width * m.height),
		decoded: map[int64]bool{}}
}

// ReadAt reads within one plane.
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
		if u.spool, err = spool.Create(u.file.scratch); err != nil {
			return err
		}
	}
	planeEnd := (first/u.planeSize + 1) * u.planeSize
	for band := first - first%u.planeSize%u.bandPixels; band < end; band += u.bandPixels {
		if u.decoded[band] {
			continue
		}
		pixels := make([]float32, min(u.bandPixels, planeEnd-band))
		if err := u.file.handle.read(u.hdu, band, pixels); err != nil {
			return fmt.Errorf("damaged compressed pixels: %w", err)
		}
		raw := make([]byte, 4*len(pixels))
		planes.ToBigFloat32(raw, pixels)
		if _, err := u.spool.WriteAt(raw, 4*band); err != nil {
			return err
		}
		u.decoded[band] = true
	}
	return nil
}

func (u *unpacker) close() {
	if u.spool != nil {
		u.spool.Close()
	}
}
