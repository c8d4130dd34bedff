package frames

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/sky/photometry"
)

// Selection picks among the images of a FITS file. The zero value takes all that are sky.
type Selection struct {
	HDUs   []string // each a number from 0, an EXTNAME, or EXTNAME,EXTVER
	Filter string
	Plane  int // of a cube, from 1
}

// ErrOtherFilter says that a file has no image in the filter that was selected.
var ErrOtherFilter = errors.New("is not in the filter")

var hduSuffix = regexp.MustCompile(`^(.+)\[([^\[\]]+)\]$`)

// CutHDU splits a name such as file.fits[SCI,2]. Any other name has no HDU.
func CutHDU(name string) (path, hdu string) {
	if m := hduSuffix.FindStringSubmatch(name); m != nil && IsImageName(m[1]) && !files.Exists(name) {
		return m[1], m[2]
	}
	return name, ""
}

// key is empty for the zero value.
func (s Selection) key() string {
	if len(s.HDUs) == 0 && s.Filter == "" && s.Plane == 0 {
		return ""
	}
	return fmt.Sprintf("%q %q %d", s.HDUs, s.Filter, s.Plane)
}

func (u hdu) isCalled(selector string) bool {
	if number, err := strconv.Atoi(strings.TrimSpace(selector)); err == nil {
		return u.HDU == number
	}
	name, version, versioned := strings.Cut(selector, ",")
	return strings.EqualFold(strings.TrimSpace(name), u.Header.Text("EXTNAME")) &&
		(!versioned || strings.TrimSpace(version) == fmt.Sprint(u.version()))
}

func (s Selection) names(u hdu) bool { return slices.ContainsFunc(s.HDUs, u.isCalled) }

// promote makes the named HDUs sky, whatever their headers call them.
func (s Selection) promote(hdus []hdu) error {
	for _, selector := range s.HDUs {
		if !slices.ContainsFunc(hdus, func(u hdu) bool { return u.isCalled(selector) }) {
			var names []string
			for _, u := range hdus {
				names = append(names, u.label())
			}
			return fmt.Errorf("has no image [%s]; choose among %s", selector, strings.Join(names, " "))
		}
	}
	for i := range hdus {
		if s.names(hdus[i]) {
			hdus[i].role = Science
		}
	}
	return nil
}

func (u hdu) label() string {
	if name := u.Header.Text("EXTNAME"); name != "" {
		return fmt.Sprintf("[%s,%v]", name, u.version())
	}
	return fmt.Sprintf("[%d]", u.HDU)
}

// takes reports whether an image of the sky is selected.
func (s Selection) takes(u hdu) bool {
	return (len(s.HDUs) == 0 || s.names(u)) && (s.Filter == "" || photometry.Read(u.cards).Band.Is(s.Filter))
}

// slice narrows an HDU to the selected plane. A flat weight map or mask serves for every plane.
func (s Selection) slice(u hdu) error {
	switch {
	case s.Plane == 0 || u.Channels() == 1 && (s.Plane == 1 || !u.maybeSky()):
		return nil
	case s.Plane > u.Channels():
		return fmt.Errorf("HDU %d has no plane %d; give --plane from 1 to %d", u.HDU, s.Plane, u.Channels())
	}
	u.SetPlane(s.Plane - 1)
	return nil
}
