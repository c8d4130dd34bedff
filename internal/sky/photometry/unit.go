package photometry

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A unit is a parsed BUNIT: a number times powers of base symbols.
type unit struct {
	factor     float64
	multiplied bool // the text starts with a number
	powers     map[string]int
}

const (
	degree    = math.Pi / 180
	arcminute = degree / 60
	arcsecond = degree / 3600
)

type symbol struct {
	base   string
	power  int
	factor float64
}

// symbols are in lower case. Any other word is a base of its own.
var symbols = func() map[string]symbol {
	all := map[string]symbol{}
	for names, s := range map[string]symbol{
		"jy jansky janskys":                     {"jy", 1, 1},
		"nanomaggy nanomaggie nanomaggies nmgy": {"jy", 1, 3.631e-6},
		"maggy maggies mgy":                     {"jy", 1, 3631},
		"k kelvin":                              {"k", 1, 1},
		"adu adus dn count counts ct cts cnt":   {"count", 1, 1},
		"electron electrons e":                  {"electron", 1, 1},
		"photon photons ph":                     {"photon", 1, 1},
		"s sec second seconds":                  {"s", 1, 1},
		"ks":                                    {"s", 1, 1e3},
		"pixel pixels pix px":                   {"pixel", 1, 1},
		"beam":                                  {"beam", 1, 1},
		"sr ster steradian":                     {"rad", 2, 1},
		"deg degree":                            {"rad", 1, degree},
		"arcmin":                                {"rad", 1, arcminute},
		"arcsec":                                {"rad", 1, arcsecond},
		"w":                                     {"w", 1, 1},
		"erg ergs":                              {"erg", 1, 1},
		"m":                                     {"m", 1, 1},
		"cm":                                    {"m", 1, 0.01},
		"km":                                    {"m", 1, 1e3},
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = s
		}
	}
	return all
}()

var prefixes = map[string]float64{"M": 1e6, "k": 1e3, "m": 1e-3, "milli": 1e-3, "u": 1e-6, "micro": 1e-6, "n": 1e-9, "nano": 1e-9}

var (
	powerOfTen = regexp.MustCompile(`^10(?:\*\*|\^)[({]?([-+]?\d+)[)}]?`)
	multiplier = regexp.MustCompile(`^\d+\.?\d*([eE][-+]?\d+)?`)
	// A term is what joins it to the one before, a word, and its power.
	term = regexp.MustCompile(`([^\pL_]*)([\pL_]+)(?:(?:\*\*|\^)?[({]?([-+]?\d+)[)}]?)?`)
)

// parseUnit reads the standard's syntax, and the spellings of real headers such as W/m^2-sr and JY/BEAM.
func parseUnit(text string) unit {
	u := unit{factor: 1, powers: map[string]int{}}
	if m := powerOfTen.FindStringSubmatch(text); m != nil {
		exponent, _ := strconv.Atoi(m[1])
		u.factor, u.multiplied, text = math.Pow10(exponent), true, text[len(m[0]):]
	} else if number := multiplier.FindString(text); number != "" {
		u.factor, _ = strconv.ParseFloat(number, 64)
		u.multiplied, text = true, text[len(number):]
	}
	// In capitals, MJY is mega for a steradian and milli for a beam or a pixel.
	if strings.HasPrefix(text, "MJY") && !strings.Contains(strings.ToLower(text), "sr") {
		text = "m" + text[1:]
	}
	sign, bracketed := 1, false
	for _, m := range term.FindAllStringSubmatch(strings.ReplaceAll(text, " per ", "/"), -1) {
		joint := m[1]
		bracketed = strings.Contains(joint, "(") || bracketed && !strings.Contains(joint, ")")
		if strings.Contains(joint, "/") {
			sign = -1
		} else if joint != "-" && !bracketed {
			sign = 1
		}
		power, err := strconv.Atoi(m[3])
		if err != nil {
			power = 1
		}
		s := symbolOf(m[2])
		u.factor *= math.Pow(s.factor, float64(sign*power))
		u.powers[s.base] += sign * power * s.power
	}
	return u
}

func symbolOf(word string) symbol {
	if s, ok := symbols[strings.ToLower(word)]; ok {
		return s
	}
	for prefix, factor := range prefixes {
		rest, _ := strings.CutPrefix(word, prefix)
		if s := symbols[strings.ToLower(rest)]; s.base == "jy" || s.base == "k" || s.base == "w" {
			s.factor *= factor
			if s.base == "k" && prefix == "M" {
				s.factor = 1e-3 // MK in capitals: no sky is at megakelvins
			}
			return s
		}
	}
	return symbol{strings.ToLower(word), 1, 1}
}

// counted says that the unit is a detector's, or none: it has no flux scale of its own.
func (u unit) counted() bool { return len(u.powers) == 0 || u.has("count", "electron", "photon") }

func (u unit) has(bases ...string) bool {
	return slices.ContainsFunc(bases, func(base string) bool { return u.powers[base] != 0 })
}

// perPixel says that a value is the flux in its pixel, and so grows with the pixel's area.
// Counts with a multiplier are those of a survey's derived map, such as ROSAT's, which are per solid angle.
func (u unit) perPixel() bool {
	if u.has("rad", "beam") {
		return false
	}
	return u.has("pixel", "jy", "w", "erg") || u.has("count", "electron", "photon") && !u.multiplied
}

// quantity names what is measured, whatever area it is spread over.
func (u unit) quantity(ignored ...string) string {
	var parts []string
	for _, base := range slices.Sorted(maps.Keys(u.powers)) {
		if base != "pixel" && base != "beam" && base != "rad" && u.powers[base] != 0 && !slices.Contains(ignored, base) {
			parts = append(parts, fmt.Sprint(base, u.powers[base]))
		}
	}
	return strings.Join(parts, " ")
}

// PerPixel reports whether a BUNIT is a flux in each pixel, such as Jy/pixel or counts, and not a surface brightness.
func PerPixel(bunit string) bool { return parseUnit(bunit).perPixel() }
