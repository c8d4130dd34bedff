package geotiff

import (
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"maps"
	"slices"

	"github.com/terasweep/terasweep/internal/format/proj"
)

// The tags of GeoTIFF and GDAL.
const (
	pixelScaleTag     = 33550
	tiePointTag       = 33922
	transformationTag = 34264
	keysTag           = 34735
	doublesTag        = 34736
	textsTag          = 34737
	metadataTag       = 42112
	noDataTag         = 42113
)

// The values of [proj.RasterType].
const (
	pixelIsArea  uint16 = 1
	pixelIsPoint uint16 = 2
)

// A tag is an entry of a directory. Its value is a string or a slice of numbers; int64 is for offsets, whatever their size in the file.
type tag struct {
	id    uint16
	value any
}

// metadata is GDAL's, with an item for each thing that it knows of a band.
type metadata struct {
	XMLName xml.Name `xml:"GDALMetadata"`
	Items   []item   `xml:"Item"`
}

type item struct {
	Name   string `xml:"name,attr"`
	Sample *int   `xml:"sample,attr"`
	Role   string `xml:"role,attr"`
	Value  string `xml:",chardata"`
}

// tags are in the order of their numbers, as TIFF requires.
func (w *writer) tags(depth int, offsets, lengths []int64) []tag {
	perBand := func(value int) []uint16 { return slices.Repeat([]uint16{uint16(value)}, w.Bands) }
	l := w.levels[depth]
	tags := []tag{
		{254, []uint32{uint32(min(depth, 1))}}, // is it an overview?
		{256, []uint32{uint32(l.width)}},
		{257, []uint32{uint32(l.height)}},
		{258, perBand(8 * w.Kind.Size())},
		{259, []uint16{8}}, // deflate
		{262, []uint16{1}}, // black is zero
		{277, []uint16{uint16(w.Bands)}},
		{284, []uint16{uint16(min(w.Bands, 2))}}, // one band after another
		{322, []uint16{uint16(w.side)}},
		{323, []uint16{uint16(w.side)}},
		{324, offsets},
		{325, lengths},
	}
	if w.Bands > 1 {
		tags = append(tags, tag{338, perBand(0)[1:]}) // the further bands are not alpha
	}
	tags = append(tags, tag{339, perBand(3)}) // floating point
	if depth == 0 {
		tags = append(tags, tag{pixelScaleTag, []float64{w.PixelWidth, w.PixelHeight, 0}}, tag{tiePointTag, []float64{0, 0, 0, w.Left, w.Top, 0}})
		tags = append(append(tags, keyTags(w.Keys)...), tag{metadataTag, w.metadata()})
	}
	return append(tags, tag{noDataTag, "nan"})
}

func (m Image) metadata() string {
	var all metadata
	for band := range m.Bands {
		name := m.Name
		if m.Bands > 1 {
			name = fmt.Sprint(name, "_", band)
		}
		all.Items = append(all.Items, item{"DESCRIPTION", &band, "description", name})
		if m.Units != "" {
			all.Items = append(all.Items, item{"UNITTYPE", &band, "unittype", m.Units})
		}
	}
	text, _ := xml.Marshal(all) // it holds nothing that cannot be encoded
	return string(text)
}

// keyTags gives each key as its number, the tag that holds its value, a count, and the value or its index.
func keyTags(keys proj.GeoKeys) []tag {
	keys = maps.Clone(keys)
	keys[proj.RasterType] = pixelIsArea
	directory := []uint16{1, 1, 0, uint16(len(keys))}
	var doubles []float64
	texts := ""
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		switch v := keys[key].(type) {
		case uint16:
			directory = append(directory, key, 0, 1, v)
		case float64:
			directory = append(directory, key, doublesTag, 1, uint16(len(doubles)))
			doubles = append(doubles, v)
		case string:
			directory = append(directory, key, textsTag, uint16(len(v)+1), uint16(len(texts)))
			texts += v + "|"
		}
	}
	tags := []tag{{keysTag, directory}}
	if doubles != nil {
		tags = append(tags, tag{doublesTag, doubles})
	}
	if texts != "" {
		tags = append(tags, tag{textsTag, texts})
	}
	return tags
}

// parseKeys is the inverse of keyTags. It leaves out a key that points nowhere.
func parseKeys(directory []uint16, doubles []float64, texts string) proj.GeoKeys {
	keys := proj.GeoKeys{}
	for at := 4; at+4 <= len(directory); at += 4 {
		key, where, count, index := directory[at], directory[at+1], int(directory[at+2]), int(directory[at+3])
		switch {
		case where == 0:
			keys[key] = uint16(index)
		case where == doublesTag && count > 1 && index+count <= len(doubles):
			keys[key] = doubles[index : index+count]
		case where == doublesTag && index < len(doubles):
			keys[key] = doubles[index]
		case where == textsTag && index < len(texts):
			keys[key] = texts[index:min(index+count, len(texts))]
		}
	}
	return keys
}

// encode writes the start of a TIFF or BigTIFF: a preamble, the directories, and then the values that do not fit in their entries.
func encode(directories [][]tag, preamble string, big bool) []byte {
	order := binary.LittleEndian
	out, word, countBytes := []byte("II*\x00"), 4, 2
	if big {
		out, word, countBytes = []byte("II+\x00\x08\x00\x00\x00"), 8, 8
	}
	put := func(to []byte, value, bytes int) []byte {
		return append(to, order.AppendUint64(nil, uint64(value))[:bytes]...)
	}
	first := (len(out) + word + len(preamble) + 1) &^ 1
	out = append(put(out, first, word), preamble...)
	out = append(out, make([]byte, first-len(out))...)
	end := first
	for _, tags := range directories {
		end += countBytes + len(tags)*(4+2*word) + word
	}
	var values []byte
	for i, tags := range directories {
		out = put(out, len(tags), countBytes)
		for _, t := range tags {
			var value []byte
			var kind, size int
			switch v := t.value.(type) {
			case string:
				kind, size, value = 2, 1, []byte(v+"\x00")
			case []uint16:
				kind, size = 3, 2
			case []uint32:
				kind, size = 4, 4
			case []float64:
				kind, size = 12, 8
			case []int64:
				kind, size = map[int]int{4: 4, 8: 16}[word], word
				for _, offset := range v {
					value = put(value, int(offset), word)
				}
			}
			if value == nil {
				value, _ = binary.Append(nil, order, t.value)
			}
			out = put(put(put(out, int(t.id), 2), kind, 2), len(value)/size, word)
			if len(value) <= word {
				out = append(append(out, value...), make([]byte, word-len(value))...)
			} else {
				out = put(out, end+len(values), word)
				values = append(append(values, value...), make([]byte, len(value)%2)...)
			}
		}
		next := len(out) + word
		if i == len(directories)-1 {
			next = 0
		}
		out = put(out, next, word)
	}
	return append(out, values...)
}
