// Package tileformat names the kinds of file that a pyramid's tiles can be, and encodes those that are pictures.
package tileformat

import (
	"fmt"
	"slices"
	"strings"
)

// Format is a kind of tile, by its name in --tiles and in a HiPS's properties.
type Format string

// The formats. Only FITS is linear, and only JPEG cannot mark no-data.
const (
	PNG  Format = "png"
	JPEG Format = "jpeg"
	FITS Format = "fits"
)

var all = List{PNG, JPEG, FITS}

// Extension has its dot.
func (f Format) Extension() string {
	if f == JPEG {
		return ".jpg"
	}
	return "." + string(f)
}

// OfExtension is the inverse of Extension.
func OfExtension(extension string) (_ Format, known bool) {
	i := slices.IndexFunc(all, func(f Format) bool { return f.Extension() == extension })
	return all[max(i, 0)], i >= 0
}

// A List has each of its formats once, in the order in which viewers should prefer them.
type List []Format

// Parse reads names in any order.
func Parse(names []string) (List, error) {
	var named List
	for _, name := range names {
		format := Format(strings.ToLower(strings.TrimSpace(name)))
		if format == "jpg" {
			format = JPEG
		}
		if !all.Has(format) {
			return nil, fmt.Errorf("no kind of tile is called %q; choose from png, jpeg and fits", name)
		}
		named = append(named, format)
	}
	return slices.DeleteFunc(slices.Clone(all), func(f Format) bool { return !named.Has(f) }), nil
}

// Has reports whether f is listed.
func (l List) Has(f Format) bool { return slices.Contains(l, f) }

// Pictures are those that are stretched.
func (l List) Pictures() List {
	return slices.DeleteFunc(slices.Clone(l), func(f Format) bool { return f == FITS })
}

// String joins the names with spaces.
func (l List) String() string { return strings.Trim(fmt.Sprint([]Format(l)), "[]") }
