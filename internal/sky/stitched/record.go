// Package stitched is what the stages of the sky job leave for one another in its folder.
package stitched

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/coadd"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// Folder is the output folder of a sky.
type Folder string

// Path is that of a file in the folder.
func (f Folder) Path(name string) string { return filepath.Join(string(f), name) }

// RecordPath exists only while the stitch is whole.
func (f Folder) RecordPath() string { return f.Path("stitch.json") }

// StoreDir is the Zarr group.
func (f Folder) StoreDir() string { return f.Path("stitch.zarr") }

// EdgesDir holds the seam edges of each tile of the array.
func (f Folder) EdgesDir() string { return f.Path("edges") }

// EdgesPath is the file for one tile of the array.
func (f Folder) EdgesPath(a tiles.Array, t toast.Tile) string {
	at := a.Position(t)
	return filepath.Join(f.EdgesDir(), fmt.Sprintf("%d/%d", at.Y, at.X))
}

// SolutionPath holds the offsets that remove the seams.
func (f Folder) SolutionPath() string { return f.Path("solution.bin") }

// RecipePath holds what it takes to draw the sky from its inputs again.
func (f Folder) RecipePath() string { return f.Path(RecipeName) }

// RecipeName is that file's name.
const RecipeName = "recipe.bin"

// A record without a store has a version of its own, which earlier releases refuse by name.
const storedVersion, version = 1, 2

// Record describes a finished stitch.
type Record struct {
	Version  int    `json:"version"`
	Key      string `json:"key"` // changes with the store's content
	SeamMode string `json:"seam_mode"`
	// Plan changes with the inputs and the layout, even where the content then comes out the same.
	Plan string `json:"plan,omitempty"`
	// Layout is nil if the stitch has a store, which holds that. Without one, its pixels are drawn from its inputs.
	Layout *tiles.Layout `json:"layout,omitempty"`
	// Scale is what is true of all the pixels.
	photometry.Scale
	// FullLevel is 0 unless the store is only a preview of a sky of this level, which is then drawn from its inputs.
	FullLevel int `json:"full_level,omitempty"`
	// FinestPixel is the side of the smallest pixels of any source, in radians.
	FinestPixel float64 `json:"finest_pixel,omitempty"`
	// Changed is when the newest input was. Unlike the time of the run, it is the same for every run.
	Changed time.Time `json:"changed,omitzero"`
	// Cover holds the chunks that have data.
	Cover   tiles.Cover        `json:"cover"`
	Sources []Source           `json:"sources"`
	Fields  []reproject.Cap    `json:"fields"` // largest first
	Skipped []manifest.Skipped `json:"skipped"`
	// PreviewLevel is the level of the pyramid that has about as many pixels as a screen.
	PreviewLevel int `json:"preview_level"`
	// Marks are the pixels of the square at that level through which a seam runs.
	Marks Marks `json:"marks"`
	// Samples are evenly spread pixels, from which the default range is taken.
	Samples Samples `json:"samples"`
	// MeanGreen says that every source's green is the mean of its red and blue, and so the mended sky's is too.
	MeanGreen bool `json:"mean_green,omitempty"`
	// Combine is empty unless the sources were co-added, and Tally then counts what went into the pixels.
	Combine reproject.Combine `json:"combine,omitempty"`
	Tally   reproject.Tally   `json:"tally,omitzero"`

	Folder Folder `json:"-"`
	// Store has the shape of the pixels, even if they are not stored.
	Store tiles.Store `json:"-"`

	inputs *lazyDrawing
}

// NewRecord starts the record of a stitch that has the layout of a store, and keeps that or not.
func NewRecord(f Folder, store tiles.Store, keep bool) *Record {
	r := &Record{Folder: f, Store: store, Cover: tiles.Cover{Level: store.Array.ChunkLevel()}, inputs: new(lazyDrawing)}
	r.Store.Dir = f.StoreDir()
	if !keep {
		r.Layout = new(store.Layout())
	}
	return r
}

// HasStore reports whether the pixels are stored.
func (r *Record) HasStore() bool { return r.Layout == nil }

// WithoutStore is the same stitch, drawn from its inputs.
func (r *Record) WithoutStore() *Record {
	drawn := *r
	drawn.Layout = new(r.Store.Layout())
	return &drawn
}

// Share gives the other ranks as much of rank 0's record as it takes to draw the sky. It is collective.
func Share(world *mpi.World, r *Record) *Record {
	var brief Record
	if world.Rank() == 0 {
		brief = *r
		brief.Sources, brief.Fields = make([]Source, len(r.Sources)), r.Fields[:1]
		brief.Marks, brief.Samples = nil, nil
	}
	brief = ranks.Broadcast(world, brief)
	if world.Rank() == 0 {
		return r
	}
	brief.inputs = new(lazyDrawing)
	return &brief
}

// Source is an image of the stitch. Its label is its index plus 1.
type Source struct {
	Name    string              `json:"name"`
	Center  manifest.Position   `json:"center"`
	Outline []manifest.Position `json:"outline"`
	// Row has only a scale, or not even that, unless the sources were co-added.
	coadd.Row
}

// Load reads the record of the stitch in a folder.
func Load(f Folder) (*Record, error) {
	content, err := os.ReadFile(f.RecordPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, exit.BadInputf("%s: holds no finished stitch; make one with terasweep stitch or terasweep sky", f)
	} else if err != nil {
		return nil, exit.With(exit.BadInput, err)
	}
	r := &Record{Folder: f, inputs: new(lazyDrawing)}
	err = json.Unmarshal(content, r)
	if r.Version > version {
		return nil, exit.BadInputf("%s: has format version %d, and this terasweep reads up to %d; upgrade it", f.RecordPath(), r.Version, version)
	} else if err != nil {
		return nil, exit.BadInputf("%s: is damaged (%w); delete it and stitch again", f.RecordPath(), err)
	}
	valid := true
	if r.HasStore() {
		r.Store, err = tiles.OpenStore(f.StoreDir())
	} else {
		r.Store, valid = r.Layout.In(f.StoreDir())
	}
	if err != nil {
		return nil, exit.With(exit.BadInput, err)
	}
	if !valid || r.Cover.Level != r.Store.Array.ChunkLevel() || len(r.Fields) == 0 || r.PreviewLevel < 0 || r.PreviewLevel > r.Grid().Level {
		return nil, exit.BadInputf("%s: does not describe %s; delete it and stitch again", f.RecordPath(), f.StoreDir())
	}
	return r, nil
}

// Save writes the record, which marks the stitch as finished.
func (r *Record) Save() error {
	r.Version = version
	if r.HasStore() {
		r.Version = storedVersion
	}
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return files.WriteBytes(r.Folder.RecordPath(), append(content, '\n'))
}

// SamePixels reports whether two records list the same chunks of the same store, from the same sources.
func (r *Record) SamePixels(other *Record) bool {
	sameName := func(a, b Source) bool { return a.Name == b.Name }
	return r.Store == other.Store && r.HasStore() == other.HasStore() && slices.Equal(r.Cover.Runs, other.Cover.Runs) && slices.EqualFunc(r.Sources, other.Sources, sameName)
}

// Grid is the stitched image's.
func (r *Record) Grid() toast.Grid { return r.Store.Array.Grid }

// PixelAngle is the side, in radians, of the pixels at the sky's full resolution.
func (r *Record) PixelAngle() float64 {
	return toast.Grid{Level: max(r.Grid().Level, r.FullLevel)}.PixelAngle()
}

// DefaultStretch is the stretch and range that suit the data, once each source's constant is added.
func (r *Record) DefaultStretch(constants [][]float32) (curve string, limits [2]float64) {
	if r.Store.Depth == tiles.Uint8 {
		return "linear", [2]float64{0, 255}
	}
	return "asinh", r.Samples.Range(constants)
}

// Blank reports that a window of the square, at a level up to the grid's, has no data.
func (r *Record) Blank(level int, window image.Rectangle) bool {
	around := toast.Tile{Level: level, X: window.Min.X / toast.TileSize, Y: window.Min.Y / toast.TileSize}
	for x, y := (window.Max.X-1)/toast.TileSize, (window.Max.Y-1)/toast.TileSize; x != around.X || y != around.Y; x, y = x/2, y/2 {
		around = around.Ancestor(around.Level - 1)
	}
	return !r.Cover.Has(around)
}

// Source is the square at a level up to the grid's as something to resample. The raster is asked
// only for whole tiles that have data.
func (r *Record) Source(level int, raster reproject.Raster) reproject.Source {
	grid := toast.Grid{Level: level, Planet: r.Grid().Planet}
	return reproject.Source{
		Footprint: reproject.Footprint{Width: grid.Size(), Height: grid.Size(), PixelAngle: grid.PixelAngle()},
		Channels:  raster.Channels(), ChunkSize: toast.TileSize,
		Blank: func(window image.Rectangle) bool { return r.Blank(level, window) },
		Open: func() (reproject.Image, func(), error) {
			return reproject.Image{Raster: raster, Projection: reproject.Square(grid)}, func() {}, nil
		},
	}
}
