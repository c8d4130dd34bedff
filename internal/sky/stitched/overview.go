package stitched

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// Overview keeps the pictures of the pyramid's upper levels in a form that is quick to read back,
// with and without their seams. The top of the pyramid, the previews and the viewer's "before" come from it.
type Overview struct {
	Dir    string
	Level  int // the finest that it holds
	Planes int
}

// Overview is that of this stitch. Mended says that pictures have a second set of planes, with the seams left in.
func (r *Record) Overview(mended bool) Overview {
	o := Overview{Dir: r.Folder.Path("overview"), Level: r.OverviewLevel(r.Cover.Count(toast.Tile{})), Planes: r.Store.Channels}
	if mended {
		o.Planes *= 2
	}
	return o
}

// OverviewLevel is the overview's finest, for a cover of so many chunks. A task makes all that is under a tile of
// that level: from 16 to 1,024 tiles of the finest. Where there are many it is at least 64, so that the overview stays small.
func (r *Record) OverviewLevel(chunks int) int {
	finest, leastDepth := r.Grid().Level, 2
	if chunks > 4096 {
		leastDepth = 3
	}
	level := max(r.PreviewLevel, finest-5)
	for level < finest-leastDepth && chunks>>(2*(finest-level)) < 1024 {
		level++
	}
	return level
}

// Path is the file of one picture.
func (o Overview) Path(t toast.Tile) string {
	return filepath.Join(o.Dir, fmt.Sprintf("%d_%d_%d", t.Level, t.Y, t.X))
}

// Read fills a picture that has the overview's number of planes.
func (o Overview) Read(t toast.Tile, picture tiles.Picture) error {
	content, err := os.ReadFile(o.Path(t))
	if err != nil {
		return err
	}
	if err := picture.UnmarshalBinary(content); err != nil {
		return fmt.Errorf("%s: %w; delete it and run terasweep pyramid", o.Path(t), err)
	}
	return nil
}
