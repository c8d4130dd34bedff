package netcdf

// #include "binding.h"
import "C"

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/terasweep/terasweep/internal/format/array"
)

// maxTextItems limits the strings, or the characters, of a variable that is read whole.
const maxTextItems = 16 << 20

// IsText reports whether a variable holds strings or characters.
func (f *File) IsText(v *array.Variable) bool {
	return f.IsCharacters(v) || f.places[v].kind == C.NC_STRING
}

// IsCharacters reports whether a variable's last dimension runs along its strings.
func (f *File) IsCharacters(v *array.Variable) bool { return f.places[v].kind == C.NC_CHAR }

// ReadText returns all the strings of a text variable.
func (f *File) ReadText(v *array.Variable) ([]string, error) {
	shape, items := v.Shape(), 1
	for _, size := range shape {
		if size > 0 && items > maxTextItems/size {
			return nil, fmt.Errorf("%s is over the limit of %d characters or strings", v.Name, maxTextItems)
		}
		items *= size
	}
	if items == 0 {
		return nil, nil
	}
	origin := make([]int, len(shape))
	var texts []string
	if !f.IsCharacters(v) {
		pointers := make([]*C.char, items)
		if err := f.get(v, origin, shape, unsafe.Pointer(&pointers[0])); err != nil {
			return nil, err
		}
		err := library.Do(func() error {
			texts = takeStrings(pointers)
			return nil
		})
		return texts, err
	}
	characters, length := make([]byte, items), 1
	if len(shape) > 0 {
		length = shape[len(shape)-1]
	}
	err := f.get(v, origin, shape, unsafe.Pointer(&characters[0]))
	for at := 0; at < items; at += length {
		texts = append(texts, string(bytes.TrimRight(characters[at:at+length], "\x00")))
	}
	return texts, err
}

// takeStrings copies the library's strings, and frees them.
func takeStrings(pointers []*C.char) []string {
	texts := make([]string, len(pointers))
	for i, pointer := range pointers {
		texts[i] = C.GoString(pointer)
	}
	C.dl_nc_free_string(C.size_t(len(pointers)), &pointers[0])
	return texts
}
