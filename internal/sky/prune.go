package sky

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/tileformat"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// pruneTiles removes the tiles of earlier runs that this one does not cover. The ranks share the pyramid's rows. It is collective.
func (set *tileSet) pruneTiles(run *jobs.Run) error {
	const rowDepth = 2
	err := run.EachFolder(set.dir, rowDepth, func(row string) error {
		err := files.Prune(row, set.keepsTile)
		_ = syscall.Rmdir(row) // if it is now empty
		return err
	})
	if err != nil {
		return err
	}
	return ranks.Do(run.World(), func() error {
		for level := range toast.MaxLevel + 1 {
			_ = syscall.Rmdir(filepath.Join(set.dir, strconv.Itoa(level))) // likewise
		}
		return errors.Join(files.Prune(set.overview.Dir, set.keepsPicture),
			os.RemoveAll(set.record.Folder.Path(manifest.BeforeName)),
			os.RemoveAll(set.record.Folder.Path(manifest.SeamsName)))
	})
}

func (set *tileSet) covers(t toast.Tile, finest int) bool {
	return t.Level >= 0 && t.Level <= finest && set.record.Cover.Has(t)
}

// keepsTile is also true of the files in the pyramid's folder that are not tiles.
func (set *tileSet) keepsTile(path string) bool {
	var t toast.Tile
	_, err := fmt.Sscanf(path[len(set.dir):], "/%d/%d/%d_%d", &t.Level, &t.Y, &t.Y, &t.X)
	format, known := tileformat.OfExtension(filepath.Ext(path))
	if err != nil || !known || format == tileformat.FITS || path != set.pyramid(format).TilePath(t) {
		return true
	}
	return set.formats.Has(format) && set.covers(t, set.record.Grid().Level)
}

// keepsPicture is keepsTile for the overview.
func (set *tileSet) keepsPicture(path string) bool {
	var t toast.Tile
	_, err := fmt.Sscanf(filepath.Base(path), "%d_%d_%d", &t.Level, &t.Y, &t.X)
	return err != nil || path != set.overview.Path(t) || set.covers(t, set.overview.Level)
}
