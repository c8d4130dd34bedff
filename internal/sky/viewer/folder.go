package viewer

import (
	"math"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/user/exit"
)

const reportName = "report.html"

var galacticCentre = manifest.Position{266.405, -28.936}

// A folder is the output of sky, or one pyramid from any program. It has a TOAST pyramid, a HiPS or both.
type folder struct {
	dir   string
	toast *pyramid
	hips  *survey
}

func openFolder(dir string) (f folder, err error) {
	if _, err := os.ReadDir(dir); err != nil {
		return f, exit.BadInputf("%w; give the folder that terasweep sky wrote", err)
	}
	f.dir = dir
	if f.toast, err = findPyramid(dir); err != nil {
		return f, err
	}
	f.hips, err = findSurvey(dir)
	if f.toast != nil {
		return f, nil // a HiPS that cannot be shown is not offered
	}
	if err == nil && f.hips == nil {
		err = exit.BadInputf("%s: no pyramid here (no pyramid/%s or hips/properties); make one with terasweep sky, or finish a stopped run", dir, indexName)
	}
	return f, err
}

// A scene is what the page knows besides the tiles.
type scene struct {
	Name    string            `json:"name"` // "" to take it from the page's address
	Planet  bool              `json:"planet"`
	TOAST   bool              `json:"toast"`
	HiPS    *survey           `json:"hips"`
	Before  bool              `json:"before"`
	Report  string            `json:"report"` // its address, or ""
	Fields  []manifest.Field  `json:"fields"` // the page opens on the first
	Sources []manifest.Source `json:"sources"`
	// Seam is where a sky with no middle of its own opens, if it has a before; it may be nil.
	Seam *manifest.Field `json:"seam"`
	// Instance names the run of terasweep view that serves the page, and is "" for any other server.
	Instance string `json:"instance"`
	Pixels   bool   `json:"pixels"` // the server gives their values
}

func (f folder) describe() (*scene, error) {
	s := &scene{Planet: f.toast != nil && f.toast.planet, TOAST: f.toast != nil, HiPS: f.hips, Sources: []manifest.Source{}}
	if files.Exists(filepath.Join(f.dir, manifest.FileName)) {
		sky, err := manifest.Read(f.dir)
		if err != nil {
			return nil, err
		}
		s.Fields, s.Seam = sky.Fields, plainestSeam(sky)
		for i, name := range sky.ShortNames() {
			s.Sources = append(s.Sources, manifest.Source{Name: name, Center: sky.Sources[i].Center, Outline: sky.Sources[i].Outline})
		}
	}
	switch {
	case len(s.Fields) > 0:
	case f.toast != nil:
		s.Fields = []manifest.Field{f.toast.locate()}
	default:
		s.Fields = []manifest.Field{f.hips.field}
	}
	// A whole sky has no centre of its own, and the galaxy's is the best place to start.
	if s.Fields[0].Size >= 360 && !s.Planet {
		s.Fields[0].Center = galacticCentre
	}
	return s, nil
}

// plainestSeam is, for a whole sky, the few inputs around its first seam.
func plainestSeam(sky *manifest.Sky) *manifest.Field {
	if len(sky.Seams) == 0 || len(sky.Fields) == 0 || sky.Fields[0].Size < 360 {
		return nil
	}
	const inputsAcross, squareDegrees = 5, 41253
	return &manifest.Field{Center: sky.Seams[0].At, Size: inputsAcross * math.Sqrt(squareDegrees/float64(max(1, len(sky.Sources))))}
}
