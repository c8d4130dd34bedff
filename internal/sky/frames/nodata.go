package frames

import (
	"fmt"
	"image"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/reproject"
)

// screened is an image with NaN wherever its header or its companions say that it has no data.
type screened struct {
	reproject.Raster
	data, overscan image.Rectangle
	saturation     float32 // infinite if there is none
	masks          []mask
	blanked        atomic.Bool // some pixel that was read has been blanked
}

// A mask is a companion image, and the test of its values for pixels that have no data.
type mask struct {
	reproject.Raster
	rejects func(value float32) bool
	applies func() (bool, error)
}

func newScreened(raster reproject.Raster, h fits.Header) *screened {
	whole := boundsOf(raster)
	s := &screened{Raster: raster, data: whole, saturation: float32(math.Inf(1))}
	if level := h.Positive("SATURATE", "SATLEVEL"); level > 0 {
		s.saturation = float32(level)
	}
	// A section that does not fit is left from before the image was trimmed or cut out.
	for _, keyword := range []string{"DATASEC", "TRIMSEC"} {
		if section := parseSection(h.Text(keyword)); !section.Empty() {
			if section.In(whole) {
				s.data = section
			}
			return s
		}
	}
	if section := parseSection(h.Text("BIASSEC")); section.In(whole) && h.Text("TRIM") == "" {
		s.overscan = section
	}
	return s
}

func boundsOf(r reproject.Raster) image.Rectangle {
	width, height := r.Size()
	return image.Rect(0, 0, width, height)
}

// parseSection reads IRAF's [x1:x2,y1:y2], which counts from 1 and includes both ends.
func parseSection(text string) image.Rectangle {
	var x1, x2, y1, y2 int
	if _, err := fmt.Sscanf(strings.ReplaceAll(text, " ", ""), "[%d:%d,%d:%d]", &x1, &x2, &y1, &y2); err != nil {
		return image.Rectangle{}
	}
	return image.Rect(min(x1, x2)-1, min(y1, y2)-1, max(x1, x2), max(y1, y2))
}

// add takes a companion of the same size.
func (s *screened) add(companion hdu) {
	m := mask{Raster: companion.Image, applies: func() (bool, error) { return true, nil }}
	switch bits, sure := badBits(companion); {
	case companion.Channels() > s.Channels():
		return
	case companion.role == Weight:
		m.rejects = func(weight float32) bool { return !(weight > 0) }
	case companion.role != Flags || bits == 0:
		return
	default:
		companion.SetFlags(bits)
		m.rejects = func(flag float32) bool { return flag != 0 }
		if !sure {
			m.applies = sync.OnceValues(m.marksBadPixels)
		}
	}
	s.masks = append(s.masks, m)
}

// marksBadPixels is false of a mask that is set nearly everywhere: that marks the good ones.
func (m mask) marksBadPixels() (bool, error) {
	set, all := 0, 0
	err := sampleRows(m, func(row []float32) (enough bool) {
		for _, flag := range row {
			if flag != 0 {
				set++
			}
		}
		all += len(row)
		return true
	})
	return set < all*3/4, err
}

// selective reports whether any pixel could be blanked.
func (s *screened) selective() bool {
	return len(s.masks) > 0 || s.data != boundsOf(s) || !s.overscan.Empty() || s.saturation < math.MaxFloat32
}

func (s *screened) ReadRect(window image.Rectangle, pixels []float32) error {
	if err := s.Raster.ReadRect(window, pixels); err != nil {
		return err
	}
	n, blanked := window.Dx()*window.Dy(), false
	blank := func(i int) {
		blanked = blanked || !planes.IsNaN(pixels[i])
		pixels[i] = planes.NaN
	}
	if !window.In(s.data) || window.Overlaps(s.overscan) {
		for i := range n {
			if p := window.Min.Add(image.Pt(i%window.Dx(), i/window.Dx())); !p.In(s.data) || p.In(s.overscan) {
				blank(i)
			}
		}
	}
	if s.saturation < math.MaxFloat32 {
		for i, value := range pixels[:n*s.Channels()] {
			if value >= s.saturation {
				blank(i)
			}
		}
	}
	for _, m := range s.masks {
		if err := m.visitRejected(window, blank); err != nil {
			return err
		}
	}
	if blanked {
		s.blanked.Store(true)
	}
	return nil
}

func (m mask) visitRejected(window image.Rectangle, visit func(index int)) error {
	if applies, err := m.applies(); !applies || err != nil {
		return err
	}
	values, release := borrow(window.Dx() * window.Dy() * m.Channels())
	defer release()
	if err := m.ReadRect(window, values); err != nil {
		return err
	}
	for i, value := range values {
		if m.rejects(value) {
			visit(i)
		}
	}
	return nil
}

var pixelBuffers = sync.Pool{New: func() any { return new([]float32) }}

func borrow(n int) (pixels []float32, release func()) {
	buffer := pixelBuffers.Get().(*[]float32)
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	return *buffer, func() { pixelBuffers.Put(buffer) }
}
