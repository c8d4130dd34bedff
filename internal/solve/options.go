// Package solve is the solve command on plain images: it removes seams, scales or replaces
// gradients, and writes the result. Images pass through by rows, so their size is bound by disk.
package solve

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/gradient"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/multigrid"
)

// AutoLevel as Options.StoredLevel chooses it from the problem.
const AutoLevel = -1

// Options are the command's arguments, under the names of its flags.
type Options struct {
	Pixels, Labels, GX, GY string // the input files; all but Pixels may be ""
	Output                 string
	Topology               string
	Seams                  gradient.Mode
	Tolerance              float64
	Screen                 float64
	GradientScale          float64
	NoDataLabel            *int64
	Range                  []float64 // nil, or black and white
	StoredLevel            int
	MemoryMiB              int

	// Job has the common flags. Its Dir, if not "", is where to keep a report of the run.
	Job jobs.Options
}

var topologies = []string{multigrid.Plane: "plane", multigrid.Cylinder: "cylinder", multigrid.Toast: "toast"}

func (o Options) topology() multigrid.Topology {
	return multigrid.Topology(slices.Index(topologies, strings.ToLower(o.Topology)))
}

// format is the output's ending, in one spelling.
func (o Options) format() string {
	return strings.Replace(strings.ToLower(filepath.Ext(o.Output)), ".tiff", ".tif", 1)
}

func (o Options) inputs() []string { return []string{o.Pixels, o.Labels, o.GX, o.GY} }

// editsGradients says that the right-hand side is not zero away from the seams.
func (o Options) editsGradients() bool { return o.GradientScale != 1 || o.GX != "" || o.GY != "" }

func (o Options) check() error {
	switch {
	case o.topology() < 0:
		return exit.BadInputf("--topology %s: choose plane, cylinder or toast", o.Topology)
	case o.Seams == gradient.Overlap:
		return exit.BadInputf("--seams overlap needs the source images, which only sky has; choose median or zero")
	case !(o.Tolerance > 0 && o.Tolerance <= 255):
		return exit.BadInputf("--tolerance %g: give a number above 0, up to 255", o.Tolerance)
	case !(o.Screen >= 0 && o.Screen <= 1e12):
		return exit.BadInputf("--screen %g: give a number from 0 to 1e12", o.Screen)
	case !(math.Abs(o.GradientScale) <= 1e6):
		return exit.BadInputf("--gradient-scale %g: give a number from -1e6 to 1e6", o.GradientScale)
	case o.Range != nil && (len(o.Range) != 2 || !(o.Range[0] < o.Range[1]) || math.IsInf(o.Range[1]-o.Range[0], 0)):
		return exit.BadInputf("--range takes two numbers, LO,HI, with LO below HI")
	case o.MemoryMiB < 1 || o.MemoryMiB > 1<<30:
		return exit.BadInputf("--memory %d: give a positive number of MiB", o.MemoryMiB)
	case o.NoDataLabel != nil && o.Labels == "":
		return exit.BadInputf("--no-data-label needs --labels")
	case !slices.Contains([]string{".npy", ".png", ".tif"}, o.format()):
		return exit.BadInputf("%s: the output's name must end in .npy, .png, .tif or .tiff", o.Output)
	}
	return nil
}

// workFolder holds the unpacked inputs and the unfinished result. The next run reuses one that a killed run left.
func (o Options) workFolder() string {
	return filepath.Join(filepath.Dir(o.Output), "."+filepath.Base(o.Output)+".partial")
}

func (o Options) workFile(name string) string { return filepath.Join(o.workFolder(), name) }

func (o Options) output() files.Named {
	return files.Named{Path: o.Output, Inputs: o.inputs(), Force: o.Job.Force}
}

// checkOutput makes the work folder, which proves that the output can be written.
func (o Options) checkOutput() error {
	if err := o.output().Check(); err != nil {
		return err
	}
	if err := os.MkdirAll(o.workFolder(), 0o777); err != nil {
		return fmt.Errorf("%s cannot be written; choose another output: %w", o.Output, err)
	}
	return nil
}
