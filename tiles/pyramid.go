package tiles

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/toast"
)

// Pyramid is a folder of pictures, from level 0 to that of its grid.
type Pyramid struct {
	Dir       string
	Grid      toast.Grid
	Extension string // of the tiles; "" means .png
}

func (p Pyramid) extension() string { return cmp.Or(p.Extension, ".png") }

// TilePath is DIR/L/Y/Y_X.png, or the same with another extension.
func (p Pyramid) TilePath(t toast.Tile) string {
	return filepath.Join(p.Dir, fmt.Sprintf("%d/%d/%d_%d%s", t.Level, t.Y, t.Y, t.X, p.extension()))
}

// WTMLPath is the index that WorldWide Telescope opens.
func (p Pyramid) WTMLPath() string { return filepath.Join(p.Dir, "index_rel.wtml") }

// A Place is a view to which WorldWide Telescope can go. Its angles are in degrees.
type Place struct {
	Name             string
	Lon, Lat, Height float64
}

// WriteWTML writes the index, with tile addresses relative to it. Each place shows the pyramid.
func (p Pyramid) WriteWTML(name string, places []Place) error {
	kind := "Sky"
	if p.Grid.Planet {
		kind = "Planet"
	}
	set := tag("ImageSet", "Name", name, "DataSetType", kind, "BandPass", "Visible",
		"Projection", "Toast", "BaseTileLevel", "0", "TileLevels", fmt.Sprint(p.Grid.Level), "BaseDegreesPerTile", "180",
		"BottomsUp", "False", "FileType", p.extension(), "Sparse", "True", "WidthFactor", "2", "CenterX", "0", "CenterY", "0",
		"OffsetX", "0", "OffsetY", "0", "Rotation", "0", "ElevationModel", "False", "Generic", "False", "StockSet", "False",
		"QuadTreeMap", "", "Url", "{1}/{3}/{3}_{2}"+p.extension())
	folder := tag("Folder", "Name", name, "Group", "Explorer", "Type", "Sky", "Browseable", "True", "Searchable", "True").with(set)
	for _, place := range places {
		if p.Grid.Planet {
			folder = folder.with(place.onPlanet(set))
		} else {
			folder = folder.with(place.onSky(set))
		}
	}
	content, err := xml.MarshalIndent(folder, "", "  ")
	if err != nil {
		return err
	}
	return files.WriteBytes(p.WTMLPath(), fmt.Appendf(nil, "%s%s\n", xml.Header, content))
}

// widestZoom is the engine's limit.
const widestZoom = 360

// onSky has RA in hours, and a zoom of six times the view's height.
func (p Place) onSky(set element) element {
	return tag("Place", "Name", p.Name, "DataSetType", "Sky", "RA", decimal(p.Lon/15), "Dec", decimal(p.Lat),
		"ZoomLevel", decimal(min(6*p.Height, widestZoom)), "Rotation", "0", "Angle", "0", "Opacity", "100").
		with(tag("ForegroundImageSet").with(set))
}

// onPlanet has the zoom at which the engine's camera, 4/180 radii up for each unit, sees that much ground.
func (p Place) onPlanet(set element) element {
	const groundDegrees = 1.0548
	return tag("Place", "Name", p.Name, "DataSetType", "Planet", "Lng", decimal(p.Lon), "Lat", decimal(p.Lat),
		"ZoomLevel", decimal(min(p.Height/groundDegrees, widestZoom)), "Rotation", "0", "Angle", "0", "Opacity", "100").
		with(tag("BackgroundImageSet").with(set))
}

func decimal(value float64) string { return fmt.Sprintf("%.8f", value) }

type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []element
}

// tag takes each attribute's name and then its value.
func tag(name string, pairs ...string) element {
	e := element{XMLName: xml.Name{Local: name}}
	for i := 0; i < len(pairs); i += 2 {
		e.Attributes = append(e.Attributes, xml.Attr{Name: xml.Name{Local: pairs[i]}, Value: pairs[i+1]})
	}
	return e
}

func (e element) with(child element) element {
	e.Children = append(e.Children, child)
	return e
}
