// Package manifest describes a finished sky, as sky.json in its folder.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// Version is that of the format which Write stores.
const Version = 1

// The files of a finished sky.
const (
	FileName    = "sky.json"
	PyramidName = "pyramid"
	HiPSName    = "hips"
	PageName    = "index.html"
	ViewerName  = "viewer" // what the page loads
	PreviewName = "preview.png"
	BeforeName  = "before.png" // the preview with its seams left in; absent if there are none to mend
	SeamsName   = "seams.png"  // where the seams lie in the preview, on a clear ground; likewise
)

// Sky is the content of sky.json. Positions are longitude (or RA) and latitude (or Dec) in degrees.
type Sky struct {
	Version  int       `json:"version"`
	Level    int       `json:"level"`
	Planet   bool      `json:"planet"`
	Channels int       `json:"channels"`
	SeamMode string    `json:"seam_mode"`
	Stretch  string    `json:"stretch"`
	Range    []float64 `json:"range"` // black and white, or those of red, green and blue
	Unit     string    `json:"unit,omitempty"`
	Tiles    int       `json:"tiles"` // at the finest level of the TOAST pyramid; 0 if there is none
	HiPS     *HiPS     `json:"hips,omitempty"`
	// Mended says that the solve changed some pixels, so that there is a "before" to show.
	Mended bool `json:"mended"`
	// Fields are the separate patches of data, largest first.
	Fields  []Field   `json:"fields"`
	Sources []Source  `json:"sources"`
	Seams   []Seam    `json:"seams"` // the plainest first
	Skipped []Skipped `json:"skipped"`
}

// HiPS sums up the sky's HiPS.
type HiPS struct {
	Order   int    `json:"order"`
	Formats string `json:"formats"` // as in its properties
	Tiles   int    `json:"tiles"`   // of the deepest order
}

// Position is a place on the sphere.
type Position [2]float64

// Spot is a pixel of the preview, from its top left.
type Spot [2]float64

// Field is a patch of overlapping or neighbouring images.
type Field struct {
	Center Position `json:"center"`
	Size   float64  `json:"size"` // the diameter in degrees; 360 for the whole sphere
}

// Source is one image. Its label in the store is its index plus 1.
type Source struct {
	Name     string     `json:"name"`
	Center   Position   `json:"center"`
	Outline  []Position `json:"outline"`  // empty for a map of the whole sphere
	Constant []float64  `json:"constant"` // what was added to each channel, in linear units
	Spot     *Spot      `json:"spot,omitempty"`
}

// Seam is the border between two sources.
type Seam struct {
	Sources [2]int   `json:"sources"` // indexes
	At      Position `json:"at"`
	Length  int      `json:"length"` // in pixels
	// Before is the mean step across it near At, and After what the whole correction leaves of that.
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	Spot   *Spot   `json:"spot,omitempty"`
}

// Read loads the manifest of the sky in dir.
func Read(dir string) (*Sky, error) {
	path := filepath.Join(dir, FileName)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, exit.BadInputf("%s: holds no finished sky; make one with terasweep sky", dir)
	} else if err != nil {
		return nil, exit.With(exit.BadInput, err)
	}
	var sky Sky
	err = json.Unmarshal(content, &sky)
	if sky.Version > Version {
		return nil, exit.BadInputf("%s: has format version %d, and this terasweep reads up to %d; upgrade it", path, sky.Version, Version)
	}
	if err == nil && len(sky.Range) != 2 && len(sky.Range) != 6 {
		err = errors.New("it has no range")
	}
	if err != nil {
		return nil, exit.BadInputf("%s: is damaged (%w); run terasweep pyramid again", path, err)
	}
	return &sky, nil
}

// Write stores the manifest in dir.
func (s Sky) Write(dir string) error {
	s.Version = Version
	content, err := json.Marshal(s)
	if err != nil {
		return fmt.Errorf("%s: %w", FileName, err)
	}
	return files.WriteBytes(filepath.Join(dir, FileName), append(content, '\n'))
}
