// Package dap answers DAP2 requests (ESE-RFC-004) from a netCDF file.
//
// DAP2 lacks signed bytes, 64-bit integers and groups, and netCDF's client reads its unsigned types as
// signed. So such a variable is sent as the smallest signed or floating type that holds its values. One
// that no type holds is left out, and named in the global attribute dap_left_out.
package dap

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
)

// sentAs is the type that carries each kind of number.
var sentAs = [...]array.Kind{
	array.Int8: array.Int16, array.Uint8: array.Int16, array.Int16: array.Int16,
	array.Uint16: array.Int32, array.Int32: array.Int32, array.Float32: array.Float32,
	array.Uint32: array.Float64, array.Int64: array.Float64, array.Uint64: array.Float64, array.Float64: array.Float64,
}

var typeNames = [...]string{0: "String", array.Int16: "Int16", array.Int32: "Int32", array.Float32: "Float32", array.Float64: "Float64"}

// A Dataset is an open file. It answers one request at a time.
type Dataset struct {
	file      *netcdf.File
	bigEndian *netcdf.BigEndian
	name      string
	variables []*variable
	leftOut   []string
}

type variable struct {
	stored     *array.Variable
	name       string     // with _ between a group and its member
	kind       array.Kind // how to read the stored bits; 0 for text
	dims       []array.Dim
	chunk      []int
	attributes array.Attributes
	texts      []string
	textDim    array.Dim // the length of a string, for clients that want characters
}

// Open reads a file's header.
func Open(path string) (*Dataset, error) {
	file, err := netcdf.Open(path)
	if err != nil {
		return nil, err
	}
	bigEndian, err := file.BigEndian(path)
	if err != nil {
		file.Close()
		return nil, err
	}
	d := &Dataset{file: file, bigEndian: bigEndian, name: filepath.Base(path)}
	for _, stored := range file.Variables {
		if v, err := d.describe(stored); err != nil {
			d.leftOut = append(d.leftOut, err.Error())
		} else {
			d.variables = append(d.variables, v)
		}
	}
	return d, nil
}

// Close releases the file.
func (d *Dataset) Close() error { return cmp.Or(d.bigEndian.Close(), d.file.Close()) }

func (d *Dataset) find(name string) int {
	return slices.IndexFunc(d.variables, func(v *variable) bool { return v.name == name })
}

func (d *Dataset) describe(stored *array.Variable) (*variable, error) {
	v := &variable{stored: stored, name: plainStart(strings.ReplaceAll(stored.Name, "/", "_")), kind: stored.Kind, dims: stored.Dims, attributes: stored.Attributes}
	v.chunk = d.file.Chunk(stored)
	switch {
	case d.find(v.name) >= 0:
		return nil, fmt.Errorf("%s would have another variable's name", stored.Name)
	case slices.Contains(stored.Shape(), 0): // netCDF's client would then fail to read the small variables
		return nil, fmt.Errorf("%s has no values", stored.Name)
	case d.file.IsText(stored):
		return v, d.readText(v)
	case v.kind == 0:
		return nil, fmt.Errorf("%s has a type that DAP2 lacks", stored.Name)
	case v.kind == array.Int8 && strings.EqualFold(v.attributes.Text("_Unsigned"), "true"):
		v.makeUnsigned()
	}
	// netCDF's client fetches all small variables at once, so one that cannot be sent would fail the rest.
	const small = 1 << 20
	if all := whole(v); all.size() <= small {
		return v, d.checkExact(all)
	}
	return v, nil
}

// makeUnsigned applies _Unsigned to bytes, since it would mean something else once they are widened.
func (v *variable) makeUnsigned() {
	v.kind, v.attributes = array.Uint8, nil
	for _, a := range v.stored.Attributes {
		if a.Values.Kind == array.Int8 {
			a.Values.Kind = array.Uint8
		}
		if !strings.EqualFold(a.Name, "_Unsigned") {
			v.attributes = append(v.attributes, a)
		}
	}
}

func (d *Dataset) readText(v *variable) (err error) {
	v.texts, err = d.file.ReadText(v.stored)
	if last := len(v.dims) - 1; d.file.IsCharacters(v.stored) && last >= 0 {
		v.dims, v.textDim = v.dims[:last], v.dims[last]
	}
	for _, text := range v.texts {
		v.textDim.Size = max(v.textDim.Size, len(text))
	}
	if err == nil && len(v.texts) != whole(v).size() {
		return fmt.Errorf("%s has strings of no length", v.stored.Name)
	}
	return err
}

// checkExact refuses 64-bit integers that a Float64 would round. The fill value may be, since its attribute is too.
func (d *Dataset) checkExact(s slab) error {
	if !isLong(s.kind) {
		return nil
	}
	fill := s.attributes.Find("_FillValue").Values.Bytes
	return s.read(d.file, func(block array.Array) error {
		for word := range slices.Chunk(block.Bytes, 8) {
			if !isExact(s.kind, word) && !slices.Equal(word, fill) {
				return fmt.Errorf("%s holds %s, which no type of DAP2 does; open the file with #mode=bytes", s.stored.Name, longText(s.kind, word))
			}
		}
		return nil
	})
}

func isLong(kind array.Kind) bool { return kind == array.Int64 || kind == array.Uint64 }

// isExact reports whether a Float64 tells a 64-bit integer from its neighbours.
func isExact(kind array.Kind, word []byte) bool {
	bits := binary.NativeEndian.Uint64(word)
	if kind == array.Int64 && int64(bits) < 0 {
		bits = -bits
	}
	return bits <= 1<<53
}

func longText(kind array.Kind, word []byte) string {
	bits := binary.NativeEndian.Uint64(word)
	if kind == array.Int64 {
		return strconv.FormatInt(int64(bits), 10)
	}
	return strconv.FormatUint(bits, 10)
}

// An Answer has a known length, and is read from the file as it is written.
type Answer struct {
	Length int64
	Write  func(io.Writer) error
}

// Answer prepares "dds", "das" or "dods" for a constraint, which is the request's raw query.
func (d *Dataset) Answer(response, constraint string) (Answer, error) {
	if response == "das" {
		return textAnswer(d.das()), nil
	}
	slabs, err := d.project(constraint)
	if err != nil {
		return Answer{}, err
	}
	if response == "dds" {
		return textAnswer(d.dds(slabs)), nil
	}
	return d.data(slabs)
}

func textAnswer(text string) Answer {
	return Answer{int64(len(text)), func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}}
}
