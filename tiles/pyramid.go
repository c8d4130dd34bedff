package tiles

import (
	"encoding/xml"
	"fmt"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/toast"
)

// Pyramid is a folder of PNG tiles, from level 0 to that of its grid.
type Pyramid struct {
	Dir  string
	Grid toast.Grid
}

// TilePath is DIR/L/Y/Y_X.png.
func (p Pyramid) TilePath(t toast.Tile) string {
	return filepath.Join(p.Dir, fmt.Sprintf("%d/%d/%d_%d.png", t.Level, t.Y, t.Y, t.X))
}

// WTMLPath is the index that WorldWide Telescope opens.
func (p Pyramid) WTMLPath() string { return filepath.Join(p.Dir, "index_rel.wtml") }

// WriteWTML writes the index, with tile addresses relative to it.
func (p Pyramid) WriteWTML(name string) error {
	type element struct {
		XMLName    xml.Name
		Attributes []xml.Attr `xml:",any,attr"`
		Children   []element
	}
	tag := func(tag string, pairs ...string) element {
		e := element{XMLName: xml.Name{Local: tag}}
		for i := 0; i < len(pairs); i += 2 {
			e.Attributes = append(e.Attributes, xml.Attr{Name: xml.Name{Local: pairs[i]}, Value: pairs[i+1]})
		}
		return e
	}
	kind := "Sky"
	if p.Grid.Planet {
		kind = "Planet"
	}
	folder := tag("Folder", "Name", name, "Group", "Explorer", "Type", "Sky", "Browseable", "True", "Searchable", "True")
	folder.Children = []element{tag("ImageSet", "Name", name, "DataSetType", kind, "BandPass", "Visible",
		"Projection", "Toast", "BaseTileLevel", "0", "TileLevels", fmt.Sprint(p.Grid.Level), "BaseDegreesPerTile", "180",
		"BottomsUp", "False", "FileType", ".png", "Sparse", "True", "WidthFactor", "2", "CenterX", "0", "CenterY", "0",
		"OffsetX", "0", "OffsetY", "0", "Rotation", "0", "ElevationModel", "False", "Generic", "False", "StockSet", "False",
		"QuadTreeMap", "", "Url", "{1}/{3}/{3}_{2}.png")}
	content, err := xml.MarshalIndent(folder, "", "  ")
	if err != nil {
		return err
	}
	return files.WriteBytes(p.WTMLPath(), fmt.Appendf(nil, "%s%s\n", xml.Header, content))
}
