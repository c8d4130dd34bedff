package geotiff

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"
)

// A sidecar is the .aux.xml file in which GDAL, QGIS and ArcGIS keep what they do not write into an image. It overrides the image's tags.
type sidecar struct {
	SRS, GeoTransform string
	Bands             []bandFacts `xml:"PAMRasterBand"`
}

// bandFacts are empty where they are not known.
type bandFacts struct {
	Number                                            int `xml:"band,attr"` // from 1
	Description, NoDataValue, Scale, Offset, UnitType string
}

func readSidecar(path string) (s sidecar, err error) {
	text, err := os.ReadFile(path + ".aux.xml")
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return s, nil
	} else if err == nil {
		err = xml.Unmarshal([]byte(strings.ToValidUTF8(string(text), "?")), &s)
	}
	if err != nil {
		return s, fmt.Errorf("its .aux.xml file, which may hold its scale or no-data value: %w", err)
	}
	return s, nil
}

func (s sidecar) band(index int) bandFacts {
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

// readWorldFile gives the steps across and down, and the first pixel's centre, or nil.
func readWorldFile(path string) []float64 {
	text, _ := os.ReadFile(strings.TrimSuffix(path, filepath.Ext(path)) + ".tfw") // the caller says what is missing
	return numbers(string(text))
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
