package viewer

import (
	"os"
	"path/filepath"
)

// A scene is what the page knows besides the tiles. Angles are in degrees.
type scene struct {
	Name    string   `json:"name"`
	Planet  bool     `json:"planet"`
	Before  bool     `json:"before"`
	Report  bool     `json:"report"`
	Fields  []field  `json:"fields"` // the page opens on the first
	Sources []source `json:"sources"`
}

type field struct {
	Lon  float64 `json:"lon"`
	Lat  float64 `json:"lat"`
	Size float64 `json:"size"`
}

type source struct {
	Name    string       `json:"name"`
	Outline [][2]float64 `json:"outline"`
}

func (p *pyramid) describe() (*scene, error) {
	dir, err := filepath.Abs(p.dir)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(filepath.Join(dir, reportName))
	s := &scene{Name: filepath.Base(dir), Planet: p.planet, Report: err == nil, Sources: []source{}}
	s.Fields = []field{p.survey()}
	return s, nil
}
