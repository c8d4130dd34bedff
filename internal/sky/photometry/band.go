package photometry

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
)

// Band is the part of the spectrum that an image shows.
type Band struct {
	Filter     string  `json:"filter,omitempty"`
	Wavelength float64 `json:"wavelength,omitempty"` // in the header's own unit
	Frequency  float64 `json:"frequency,omitempty"`  // in Hz
}

// filterKeywords are in order of preference. Those of one group are wheels that the light passes in turn.
var filterKeywords = [][]string{
	{"FILTER", "PUPIL"}, {"FILTER1", "FILTER2"}, {"FILTNAM1", "FILTNAM2"}, {"FPA.FILTER"}, {"ESO INS FILT1 NAME"}, {"BAND"}, {"CHNLNUM"},
}

func readBand(h fits.Header) Band {
	b := Band{Wavelength: h.Positive("WAVELNTH", "WAVELENG", "WAVELEN")}
	for _, wheels := range filterKeywords {
		var names []string
		for _, keyword := range wheels {
			if name := h.Text(keyword); !isEmptySlot(name) {
				names = append(names, name)
			}
		}
		b.Filter = cmp.Or(b.Filter, strings.Join(names, " "))
	}
	// One colour of the DSS was taken through several Schott glasses, whose names end in a wavelength.
	if wcs.IsPlate(h) && strings.ContainsFunc(b.Filter, unicode.IsDigit) {
		b.Filter = ""
	}
	for axis := 1; axis <= 4; axis++ {
		if n := strconv.Itoa(axis); strings.HasPrefix(h.Text("CTYPE"+n), "FREQ") {
			b.Frequency = h.Positive("CRVAL" + n)
		}
	}
	b.Frequency = cmp.Or(b.Frequency, h.Positive("RESTFRQ", "RESTFREQ"))
	return b
}

func isEmptySlot(name string) bool {
	name = strings.ToLower(name)
	return strings.HasPrefix(name, "clear") || slices.Contains([]string{"", "open", "none", "empty", "n/a", "unknown"}, name)
}

func (b Band) words() []string {
	return strings.FieldsFunc(strings.ToLower(b.Filter), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// differs is false where either band is unknown. A filter may be named in full or in short, as "r DECam SDSS" or "r".
func (b Band) differs(other Band) bool {
	within := func(some, all []string) bool {
		return !slices.ContainsFunc(some, func(word string) bool { return !slices.Contains(all, word) })
	}
	apart := func(x, y float64) bool {
		const sameBand = 0.1 // the pointings of a radio survey lose different channels
		return x > 0 && y > 0 && math.Abs(math.Log(x/y)) > sameBand
	}
	if b.Filter != "" && other.Filter != "" {
		return !within(b.words(), other.words()) && !within(other.words(), b.words())
	}
	return apart(b.Wavelength, other.Wavelength) || apart(b.Frequency, other.Frequency)
}

// Is reports whether the filter has the given name, in full or as some of its words, in any letter case.
func (b Band) Is(name string) bool {
	wanted, own := Band{Filter: name}.words(), b.words()
	return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(own, word) })
}

func (b Band) String() string {
	switch {
	case b.Filter != "":
		return "filter " + b.Filter
	case b.Wavelength > 0:
		return fmt.Sprintf("wavelength %g", b.Wavelength)
	case b.Frequency == 0:
		return "no filter"
	}
	return fmt.Sprintf("%g MHz", b.Frequency/1e6)
}
