package geotiff

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The endings of the files that GIS programs keep beside an image. The first two are added to its name, and the others replace its extension.
var (
	auxEndings    = []string{".aux.xml"}
	maskEndings   = []string{".msk"}
	worldEndings  = []string{".tfw", ".tifw", ".tiffw", ".wld"}
	systemEndings = []string{".prj"}
)

// SidecarNames lists the files that bear on an image's values or place if they exist, in their order of precedence.
func SidecarNames(path string) (names []string) {
	add := func(stem string, endings ...[]string) {
		for _, ending := range slices.Concat(endings...) {
			names = append(names, stem+ending, stem+strings.ToUpper(ending))
		}
	}
	add(path, auxEndings, maskEndings)
	add(strings.TrimSuffix(path, filepath.Ext(path)), worldEndings, systemEndings)
	return names
}

// IsSidecar goes by the name.
func IsSidecar(path string) bool {
	return sidecars{path}.find(slices.Concat(auxEndings, maskEndings, worldEndings, systemEndings)) != ""
}

// sidecars are the paths of an image's. A node's copies of them need not lie beside it.
type sidecars []string

// find gives the first with one of the endings, or "".
func (s sidecars) find(endings []string) string {
	for _, path := range s {
		if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(path), ending) }) {
			return path
		}
	}
	return ""
}

// read gives "" if there is none.
func (s sidecars) read(endings []string) (string, error) {
	path := s.find(endings)
	if path == "" {
		return "", nil
	}
	text, err := os.ReadFile(path)
	return strings.TrimPrefix(string(text), "\ufeff"), err
}

// An auxiliary is the .aux.xml file in which GDAL, QGIS and ArcGIS keep what they do not write into an image. It overrides the image's tags.
type auxiliary struct {
	SRS, GeoTransform string
	Bands             []bandFacts `xml:"PAMRasterBand"`
}

// bandFacts are empty where they are not known.
type bandFacts struct {
	Number                                            int `xml:"band,attr"` // from 1
	Description, NoDataValue, Scale, Offset, UnitType string
}

func readAuxiliary(beside sidecars) (s auxiliary, err error) {
	text, err := beside.read(auxEndings)
	if text != "" {
		err = xml.Unmarshal([]byte(strings.ToValidUTF8(text, "?")), &s)
	}
	if err != nil {
		return s, fmt.Errorf("its .aux.xml file, which may hold its scale or no-data value: %w", err)
	}
	return s, nil
}

func (s auxiliary) band(index int) bandFacts {
	for _, b := range s.Bands {
		if b.Number == index+1 {
			return b
		}
	}
	return bandFacts{}
}

func (m metadata) band(index int, noData string) bandFacts {
	roles := map[string]string{}
	for _, i := range m.Items {
		if i.Sample != nil && *i.Sample == index {
			roles[cmp.Or(i.Role, strings.ToLower(i.Name))] = i.Value
		}
	}
	return bandFacts{index + 1, roles["description"], noData, roles["scale"], roles["offset"], cmp.Or(roles["unittype"], roles["units"])}
}

// over takes from other what b lacks.
func (b bandFacts) over(other bandFacts) bandFacts {
	return bandFacts{
		other.Number, cmp.Or(b.Description, other.Description), cmp.Or(b.NoDataValue, other.NoDataValue),
		cmp.Or(b.Scale, other.Scale), cmp.Or(b.Offset, other.Offset), cmp.Or(b.UnitType, other.UnitType),
	}
}

// numbers is nil if any word is not one.
func numbers(text string) (list []float64) {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		v, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return nil
		}
		list = append(list, v)
	}
	return list
}
