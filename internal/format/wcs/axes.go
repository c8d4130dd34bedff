package wcs

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/format/fits"
)

var (
	isSkyType = matcher(`(RA--|DEC-|.LON|.LAT|..LN|..LT)-.*`)
	// A card for one axis, with a parameter's number or none, and a card for a pair of axes.
	axisCard    = regexp.MustCompile(`^(CTYPE|CUNIT|CRVAL|CRPIX|CDELT|CROTA|PV|PS)(\d)(_\d+)?$`)
	matrixCard  = regexp.MustCompile(`^(CD|PC)(?:00)?0?(\d)(?:_0?|00)(\d)$`)
	isBeyondTwo = matcher(`WCSAXES|(CTYPE|CUNIT|CRVAL|CRPIX|CDELT|CROTA)[3-9]|(PV|PS)[3-9]_\d+|(CD|PC)\d*[3-9](_\d+|\d{3})|(CD|PC)[\d_]*[3-9]`)
)

// SkyAxes are the two axes, counted from 0, that lie on the sky; the first two if the header does not say.
func SkyAxes(h fits.Header) (x, y int) {
	var axes []int
	for axis := 0; axis < 9 && len(axes) < 2; axis++ {
		if isSkyType(strings.ToUpper(h.Text("CTYPE" + strconv.Itoa(axis+1)))) {
			axes = append(axes, axis)
		}
	}
	if len(axes) < 2 {
		return 0, 1
	}
	return axes[0], axes[1]
}

// onSkyAxes drops the WCS cards of other axes, and numbers the sky's 1 and 2.
func onSkyAxes(h fits.Header) fits.Header {
	x, y := SkyAxes(h)
	if y == 1 {
		return h.Without(isBeyondTwo)
	}
	number := map[string]int{strconv.Itoa(x + 1): 1, strconv.Itoa(y + 1): 2}
	var kept fits.Header
	for _, card := range h {
		keyword := fits.Keyword(card)
		if m := axisCard.FindStringSubmatch(keyword); m != nil {
			if number[m[2]] == 0 {
				continue
			}
			keyword = fmt.Sprintf("%s%d%s", m[1], number[m[2]], m[3])
		} else if m := matrixCard.FindStringSubmatch(keyword); m != nil {
			if number[m[2]] == 0 || number[m[3]] == 0 {
				continue
			}
			keyword = fmt.Sprintf("%s%d_%d", m[1], number[m[2]], number[m[3]])
		}
		if keyword != "WCSAXES" {
			kept = append(kept, fmt.Sprintf("%-8s%s", keyword, card[8:]))
		}
	}
	return kept
}
