package frames

import (
	"math"
	"strings"
)

// conventions are the bad bits of masks that are known by a word in their file's name.
var conventions = map[string]uint64{
	"mskimg": 6141,  // ZTF: all but the bits for detected sources
	"bimsk":  32520, // Spitzer IRAC: MOPEX's fatal pattern
	"imsk":   32520,
}

// badBits are the bits of a mask that spoil a pixel. Others only inform. It is not sure if the mask follows
// no known convention, and so might be set where pixels are good.
func badBits(mask hdu) (bits uint64, sure bool) {
	h := mask.cards
	switch telescope := strings.ToUpper(h.Text("TELESCOP")); {
	case h.Text("MP_BAD") != "":
		// The LSST pipelines, which also reduce HSC, give each plane's bit in the header.
		for _, plane := range []string{"MP_BAD", "MP_SAT", "MP_CR", "MP_NO_DATA", "MP_UNMASKEDNAN"} {
			if bit, ok := h.Number(plane); ok && bit >= 0 {
				bits |= 1 << int(bit)
			}
		}
		return bits, true
	case telescope == "JWST":
		const doNotUse, nonScience = 1, 512
		return doNotUse | nonScience, true
	case telescope == "HST" && h.Text("DETECTOR") == "IR":
		const blob, rampCosmicRay = 512, 8192 // the fit of the ramp leaves such reads out
		return ^uint64(blob | rampCosmicRay), true
	case telescope == "HST":
		const cteTail, warm, rejectedInOnePart = 32, 64, 8192
		return ^uint64(cteTail | warm | rejectedInOnePart), true
	case conventions[mask.word] != 0:
		return conventions[mask.word], true
	case h.Text("FPA.FILTER") != "":
		return 0, true // Pan-STARRS has blanked its bad pixels already
	}
	return math.MaxUint64, strings.HasPrefix(mask.word, "dq") || mask.word == "bpm"
}
