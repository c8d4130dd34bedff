// Package hips writes a sky as a Hierarchical Progressive Survey (IVOA HiPS 1.0).
//
// Orders count up from the sphere, as TOAST's levels do. Only the deepest is drawn. Each of the others is the mean
// of the one below in linear units, and every order is stretched on its own.
package hips

import (
	"fmt"
	"image"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
)

// A Survey is a HiPS to be written.
type Survey struct {
	Dir string
	// Overview is a folder for the linear tiles that tasks hand to those above them.
	Overview string
	// Key changes whenever the pixels or the stretch do.
	Key      string
	Order    int // the deepest
	Channels int // 1 or 3; FITS tiles need 1
	Formats  tileformat.List
	Stretch  *tiles.Stretch
	Scale    photometry.Scale

	// FromStore says that Draw reads the run's folder, and not the inputs.
	FromStore bool
	// Meets reports whether the sky may have data in a cap. It may err towards true.
	Meets func(reproject.Cap) bool
	// Draw fills a block with an area of a grid that has the deepest order's pixels. It is called on several goroutines.
	Draw func(grid reproject.Grid, area image.Rectangle, block *reproject.Block) error
}

const mocName = "Moc.fits"

func (s *Survey) tilePath(c Cell, format tileformat.Format) string {
	const perFolder = 10000
	return filepath.Join(s.Dir, fmt.Sprintf("Norder%d/Dir%d/Npix%d%s", c.Order, c.Index/perFolder*perFolder, c.Index, format.Extension()))
}

func (s *Survey) allskyPath(order int, format tileformat.Format) string {
	return filepath.Join(s.Dir, fmt.Sprintf("Norder%d/Allsky%s", order, format.Extension()))
}

var overviewName = regexp.MustCompile(`^hips_\d+_\d+$`)

func (s *Survey) overviewPath(c Cell) string {
	return filepath.Join(s.Overview, fmt.Sprintf("hips_%d_%d", c.Order, c.Index))
}

// isStale reports whether a file has the name of a tile or an Allsky that this survey lacks.
func (s *Survey) isStale(path string, coverage *moc) bool {
	format, known := tileformat.OfExtension(filepath.Ext(path))
	if !known {
		return false
	}
	var c Cell
	var folder int64
	// What cannot be read stays 0, and then gives another path.
	_, _ = fmt.Sscanf(strings.TrimPrefix(path, filepath.Clean(s.Dir)), "/Norder%d/Dir%d/Npix%d", &c.Order, &folder, &c.Index)
	switch {
	case c.Order < 0:
		return false
	case path == s.allskyPath(c.Order, format):
		return !s.Formats.Has(format) || c.Order != s.allskyOrder()
	case path == s.tilePath(c, format):
		return !s.Formats.Has(format) || c.Order > s.Order || !coverage.meets(c)
	}
	return false
}

// below lists the children of the cells that may have data, in the order of their indexes.
func (s *Survey) below(cells []Cell) (children []Cell) {
	for _, c := range cells {
		for i := range 4 {
			if s.Meets(c.child(i).Cap()) {
				children = append(children, c.child(i))
			}
		}
	}
	return children
}

// cells lists those of an order that may have data. It costs in proportion to their number.
func (s *Survey) cells(order int) (cells []Cell) {
	for face := range int64(faces) {
		if c := (Cell{0, face}); s.Meets(c.Cap()) {
			cells = append(cells, c)
		}
	}
	for range order {
		cells = s.below(cells)
	}
	return cells
}
