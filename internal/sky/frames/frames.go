// Package frames opens the sky job's input files as images with a place on the sphere.
package frames

import (
	"errors"
	"image"
	"io"
	"math"
	"os"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/dss"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/picture"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
)

// Image is one picture of the sky. Its rows are in the order of its file.
type Image struct {
	reproject.Image
	Part   string // which of the file's images it is, such as "[2]"; empty if it is the only one
	Depth  tiles.Depth
	Header fits.Header // nil for pictures
	Scale  photometry.Scale
	// Weights has no raster if the image has no such map.
	Weights WeightMap
	// Unverified says that damage, or pixels with no data, would show only when all are read.
	Unverified bool
	// Plain says that its pixels are stored as they are, so that there is nothing to decode.
	Plain bool
	// Tiled says that it is stored in small tiles of whole numbers, which are decoded once and kept.
	Tiled bool
	// Fallback says to use it only where no other image has data.
	Fallback bool
	// Untagged says that it is a picture with no position, whose shape suggests a map of the whole sphere.
	Untagged bool
	// RedAndBlue, if not nil, is the raster without its green, which is the mean of the other two.
	RedAndBlue reproject.Raster
	// FindSolid, if not nil, gives a window in which every pixel has data, and reads none.
	FindSolid func() image.Rectangle

	treatment []string
	screened  *screened // nil unless it is a FITS image
	unfilled  *unfilled
}

// Treatment names what was done to the pixels read so far, and to their positions, beyond taking the first
// image of the file as it is stored. Results that depend on the image have it in their keys.
func (m Image) Treatment() []string {
	steps := slices.Clone(m.treatment)
	if m.screened != nil && m.screened.blanked.Load() || m.unfilled != nil && m.unfilled.blanked.Load() {
		steps = append(steps, "blanked")
	}
	return steps
}

// LikelyTreatment is Treatment as far as the headers and a sample of the rows foretell it.
func (m Image) LikelyTreatment() ([]string, error) {
	steps := slices.Clone(m.treatment)
	t, err := m.Texture()
	if m.screened != nil && m.screened.selective() || t.Noisy && t.ZeroRegions {
		steps = append(steps, "blanked")
	}
	return steps, err
}

// Texture samples a FITS image. It is zero for other kinds.
func (m Image) Texture() (Texture, error) {
	if m.unfilled == nil {
		return Texture{}, nil
	}
	return m.unfilled.texture()
}

// KeepSaturated makes saturated pixels data, for pictures in which a white core is better than a hole. Call it before any read.
func (m Image) KeepSaturated() {
	if m.screened != nil {
		m.screened.saturation = float32(math.Inf(1))
	}
}

// File is an open input, with at least one image.
type File struct {
	Images       []Image
	ScratchBytes int64
	Close        func()

	checkTiles func() error // nil unless it is a raw plate
}

// CheckComplete fails if a file that opening did not need is missing.
func (f *File) CheckComplete() error {
	if f.checkTiles == nil {
		return nil
	}
	return f.checkTiles()
}

// Input is something to stitch, such as a file or a pair of plates.
type Input struct {
	Name  string
	Files []string // their sizes and times tell whether it changed
	Key   string   // whatever else its pixels depend on
	Spec  Spec     // zero unless it is one file
	// Open is given the paths at which this node can read Files.
	Open func(paths []string) (*File, error)
}

// IsImageName picks the files to take from a folder.
var IsImageName = inputs.HasSuffix(".fits", ".fit", ".fts", ".fz", ".fits.gz", ".fit.gz", ".fts.gz", ".fits.bz2",
	".hhh", ".jpg", ".jpeg", ".png")

// IsPictureName picks those of them that are JPEG or PNG.
var IsPictureName = inputs.HasSuffix(".jpg", ".jpeg", ".png")

// Opener opens FITS files, raw DSS plates, and JPEG or PNG pictures. It is safe for concurrent use.
type Opener struct {
	// AnyRole opens a file of masks or the like as if it were sky, for one who wants only its grid.
	AnyRole bool

	scratch     string
	planet      bool
	plates      *dss.Cache
	pictureRoom *semaphore.Weighted
}

// NewOpener takes a node-local folder, whether plate carree pictures are of a planet, and how many
// threads will read at once.
func NewOpener(scratch string, planet bool, threads int) *Opener {
	return &Opener{scratch: scratch, planet: planet, plates: dss.NewCache((48 + 24*threads) << 20), pictureRoom: semaphore.NewWeighted(pictureMemory)}
}

// A Spec names a file, its companions, and the images that are wanted of it.
type Spec struct {
	Path       string
	Companions []Companion
	Selection
}

// Files are its path, and then those of its companions.
func (s Spec) Files() []string { return Files(s.Path, s.Companions) }

// At is the spec with the paths at which this node can read its Files.
func (s Spec) At(paths []string) Spec {
	return Spec{paths[0], At(s.Companions, paths[1:]), s.Selection}
}

// Input is what a spec names.
func (o *Opener) Input(spec Spec) Input {
	open := func(paths []string) (*File, error) { return o.open(spec.At(paths)) }
	return Input{Name: spec.Path, Files: spec.Files(), Key: spec.key(), Spec: spec, Open: open}
}

// Open reads headers only. Its errors start with the path.
func (o *Opener) Open(path string, companions ...Companion) (*File, error) {
	return o.open(Spec{Path: path, Companions: companions})
}

func (o *Opener) open(spec Spec) (*File, error) {
	path := spec.Path
	if dss.IsHeader(path) {
		return o.openPlate(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, inputs.Unreadable(path, err)
	}
	head := make([]byte, 8)
	_, err = io.ReadFull(file, head)
	file.Close()
	if err == nil && picture.Recognize(head) {
		return o.openPicture(path)
	}
	return o.openFITS(spec)
}

// Verify checks that an image has some data and, if it is Unverified, that all of it decodes.
// It returns ErrBlank for an image that is all no-data, and otherwise a window that is known to have data everywhere.
func (m Image) Verify() (solid image.Rectangle, err error) {
	width, height := m.Size()
	if picture, ok := m.Raster.(*decodedPicture); ok && m.Unverified {
		if err := picture.decodeTo(height); err != nil {
			return solid, err
		}
		m.Unverified = false
	}
	whole, step := image.Rect(0, 0, width, height), image.Pt(min(width, 768), 16)
	if m.Unverified {
		step.Y, solid = 128, whole
	} else if m.FindSolid != nil {
		if solid = m.FindSolid(); !solid.Empty() {
			return solid, nil
		}
	}
	pixels := make([]float32, step.X*step.Y*m.Channels())
	err = ErrBlank
	// Borders are often blank, so start in the middle.
	for row, rows := 0, (height+step.Y-1)/step.Y; row < rows; row++ {
		y := row * step.Y
		if !m.Unverified {
			y = (row + rows/2) % rows * step.Y
		}
		for x := 0; x < width; x += step.X {
			window := image.Rect(x, y, x+step.X, y+step.Y).Intersect(whole)
			if failure := m.ReadRect(window, pixels); failure != nil {
				return solid, failure
			}
			plane := pixels[:window.Dx()*window.Dy()]
			if planes.FirstNumber(plane) < len(plane) {
				err = nil
			}
			if m.Unverified && planes.FirstNaN(plane) < len(plane) {
				solid = image.Rectangle{}
			}
			if err == nil && !m.Unverified {
				return solid, nil
			}
		}
	}
	return solid, err
}

// ErrBlank says that an image has no data.
var ErrBlank = errors.New("every pixel is NaN or blank, or else masked or saturated")

// Blame tells the engine whose fault an error in reading an input is. One of scratch space ends the phase,
// so that a good input is never skipped as bad.
func Blame(err error) error {
	if errors.Is(err, files.ErrScratch) {
		return jobs.Fatal(exit.With(exit.Failed, err))
	}
	return jobs.Permanent(err)
}
