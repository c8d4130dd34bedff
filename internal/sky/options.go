// Package sky turns images into one seamless TOAST pyramid.
//
// The stages are inspect (check every input and find where it lies), stitch (list the seams, and
// resample into the store if there is to be one), solve (find the offsets that remove them), pyramid (add the offsets, stretch,
// and write the tiles) and preview. The solve is in lockstep; the others are sweeps.
package sky

import (
	"cmp"
	"math/bits"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/plates"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/toast"
)

// Job is how a command was started.
type Job struct {
	World *mpi.World
	jobs.Options
	// Ranks is the count for which a dry run predicts; 0 means this job's.
	Ranks int

	display display
}

// AutoLevel as StitchOptions.Level keeps the inputs' resolution.
const AutoLevel = -1

// InputOptions say which images to take, and how to combine them.
type InputOptions struct {
	Images  []string // files, their HDUs, folders, globs and @lists
	Filter  string
	Plane   int               // of cubes, from 1
	Combine reproject.Combine // empty to choose from the data
	SkipBad bool
}

func (o InputOptions) check() error {
	if o.Plane < 0 {
		return exit.BadInputf("--plane %d: planes count from 1", o.Plane)
	}
	return nil
}

// StitchOptions say what to stitch, and how.
type StitchOptions struct {
	InputOptions
	Plates plates.Options
	Level  int
	Array  string // such as 256x64; empty to choose from the data
	Seams  gradient.Mode
	Planet bool
	Store  StoreMode
}

func (o StitchOptions) check() error {
	switch {
	case len(o.Images) == 0 && !o.Plates.Given():
		return exit.BadInputf("name some images, or give --plates, or --red and --blue")
	case o.Level < AutoLevel || o.Level > toast.MaxLevel:
		return exit.BadInputf("--level %d: give a level from 0 to %d", o.Level, toast.MaxLevel)
	case o.Combine != "" && o.Combine != reproject.Deepest && o.Seams != gradient.Overlap && o.Seams != gradient.None:
		return exit.BadInputf("--seams %s is for --combine deepest; a co-add has no seams, and takes overlap or none", o.Seams)
	}
	_, err := o.arrayRows()
	return cmp.Or(err, o.InputOptions.check())
}

// arrayRows is 0 if the array is left to the data.
func (o StitchOptions) arrayRows() (int, error) {
	if o.Array == "" {
		return 0, nil
	}
	across, down, _ := strings.Cut(strings.ToLower(o.Array), "x")
	columns, _ := strconv.Atoi(across)
	rows, _ := strconv.Atoi(down)
	if rows < 1 || bits.OnesCount(uint(rows)) != 1 || columns != 4*rows {
		return 0, exit.BadInputf("--array %s: the strip is four times as wide as high, and cut by powers of two; give one such as 256x64 or 16x4", o.Array)
	}
	return rows, nil
}

// isInput picks the images in a folder, but not those that an earlier run made there.
func (j Job) isInput(path string) bool {
	output, _ := filepath.Abs(j.Dir)
	file, _ := filepath.Abs(path)
	name, inside := strings.CutPrefix(file, output+string(filepath.Separator))
	top, _, _ := strings.Cut(name, string(filepath.Separator))
	made := []string{manifest.PyramidName, manifest.HiPSName, manifest.PreviewName, manifest.BeforeName, manifest.SeamsName, "flats"}
	return frames.IsImageName(path) && (!inside || !slices.Contains(made, top))
}
