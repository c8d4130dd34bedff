package viewer

import (
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/sky/manifest"
)

var galacticCentre = manifest.Position{266.405, -28.936}

// A scene is what the page knows besides the tiles.
type scene struct {
	Name    string            `json:"name"`
	Planet  bool              `json:"planet"`
	Before  bool              `json:"before"`
	Report  bool              `json:"report"`
	Fields  []manifest.Field  `json:"fields"` // the page opens on the first
	Sources []manifest.Source `json:"sources"`
}

func (p *pyramid) describe() (*scene, error) {
	dir, err := filepath.Abs(p.dir)
	if err != nil {
		return nil, err
	}
	s := &scene{Name: filepath.Base(dir), Planet: p.planet, Report: files.Exists(filepath.Join(dir, reportName)), Sources: []manifest.Source{}}
	if files.Exists(filepath.Join(dir, manifest.FileName)) {
		sky, err := manifest.Read(p.dir)
		if err != nil {
			return nil, err
		}
		s.Fields, s.Sources = sky.Fields, append(s.Sources, sky.Sources...)
		for i, name := range sky.ShortNames() {
			s.Sources[i].Name = name
		}
	}
	if len(s.Fields) == 0 {
		s.Fields = []manifest.Field{p.survey()}
	}
	// A whole sky has no centre of its own, and the galaxy's is the best place to start.
	if s.Fields[0].Size >= 360 && !s.Planet {
		s.Fields[0].Center = galacticCentre
	}
	return s, nil
}
