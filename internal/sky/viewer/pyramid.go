package viewer

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/toast"
)

const (
	indexName = "index_rel.wtml"
	// surveyTiles is enough tiles to place the data to a small part of its size.
	surveyTiles = 200
)

type pyramid struct {
	files  fs.FS
	levels int
	planet bool
	url    string // of a tile, with {1} for its level, {2} for x and {3} for y
}

// findPyramid opens dir/pyramid, or dir itself. It returns nil if neither has a WTML.
func findPyramid(dir string) (*pyramid, error) {
	for _, folder := range []string{filepath.Join(dir, "pyramid"), dir} {
		path := filepath.Join(folder, indexName)
		index, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, exit.With(exit.BadInput, err)
		}
		defer index.Close()
		p := &pyramid{files: os.DirFS(folder)}
		if err := p.readIndex(index); err != nil {
			return nil, exit.BadInputf("%s: %w", path, err)
		}
		return p, nil
	}
	return nil, nil
}

func (p *pyramid) readIndex(index io.Reader) error {
	decoder := xml.NewDecoder(index)
	for {
		token, err := decoder.Token()
		if err != nil {
			return fmt.Errorf("no ImageSet could be read (%w); write the pyramid again", err)
		}
		element, ok := token.(xml.StartElement)
		if !ok || element.Name.Local != "ImageSet" {
			continue
		}
		var set struct {
			DataSetType string `xml:",attr"`
			Projection  string `xml:",attr"`
			TileLevels  int    `xml:",attr"`
			URL         string `xml:"Url,attr"`
		}
		if err := decoder.DecodeElement(&set, &element); err != nil {
			return err
		}
		if !strings.EqualFold(set.Projection, "Toast") || set.TileLevels < 0 || set.TileLevels > toast.MaxLevel {
			return fmt.Errorf("a %s pyramid of %d levels; view shows only TOAST pyramids of up to %d", set.Projection, set.TileLevels, toast.MaxLevel)
		}
		p.levels, p.planet, p.url = set.TileLevels, !strings.EqualFold(set.DataSetType, "Sky"), set.URL
		if !p.has(toast.Tile{}) {
			return errors.New("the top tile is missing; finish the pyramid first")
		}
		return nil
	}
}

func (p *pyramid) has(t toast.Tile) bool {
	name := strings.NewReplacer("{1}", strconv.Itoa(t.Level), "{2}", strconv.Itoa(t.X), "{3}", strconv.Itoa(t.Y)).Replace(p.url)
	_, err := fs.Stat(p.files, name)
	return err == nil
}

// locate finds the data from the tiles that exist, for a pyramid that has no manifest.
func (p *pyramid) locate() manifest.Field {
	tiles := []toast.Tile{{}}
	for level := 0; level < p.levels && len(tiles) < surveyTiles; level++ {
		var finer []toast.Tile
		for _, tile := range tiles {
			children := tile.Children()
			finer = append(finer, slices.DeleteFunc(children[:], func(t toast.Tile) bool { return !p.has(t) })...)
		}
		if len(finer) == 0 {
			break
		}
		tiles = finer
	}
	if tiles[0].Level == 0 || len(tiles) == 1<<(2*tiles[0].Level) {
		return manifest.Field{Size: 360}
	}

	grid := toast.Grid{Level: tiles[0].Level, Planet: p.planet}
	tileAngle := grid.PixelAngle() * toast.TileSize
	var centres []toast.Vec
	for _, tile := range tiles {
		centres = append(centres, grid.Cell(tile).Center())
	}
	// Grow one patch of neighbouring tiles: the middle of two distant fields is empty sky.
	patch, rest := []toast.Vec{centres[0]}, centres[1:]
	var sum toast.Vec
	for i := 0; i < len(patch); i++ {
		sum = sum.Add(patch[i])
		rest = slices.DeleteFunc(rest, func(v toast.Vec) bool {
			near := v.Angle(patch[i]) < 2*tileAngle
			if near {
				patch = append(patch, v)
			}
			return near
		})
	}
	centre, radius := sum.Unit(), 0.0
	if sum.Norm() < 0.1*float64(len(patch)) { // a band around the sphere has no middle
		centre = patch[0]
	}
	for _, v := range patch {
		radius = max(radius, v.Angle(centre))
	}
	lon, lat := centre.LonLat()
	return manifest.Field{Center: manifest.Position{lon, lat}, Size: (2*radius + tileAngle) * 180 / math.Pi}
}
