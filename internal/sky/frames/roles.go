package frames

import (
	"slices"
	"strings"
	"unicode"

	"github.com/terasweep/terasweep/internal/format/fits"
)

// Role is what an HDU or a file holds.
type Role int

// The roles. An Unnamed HDU is sky unless it repeats the grid of another.
const (
	Unnamed     Role = iota
	Science          // the sky itself
	Weight           // no data where it is 0; also a map of coverage or exposure
	Flags            // no data where certain bits are set
	Uncertainty      // errors or variances
	Ancillary        // anything else that is not sky
	Head             // SCAMP's text file of header cards
)

func (r Role) String() string {
	return [...]string{"an image", "an image", "a weight map", "a mask", "a map of errors", "an ancillary map", "a header"}[r]
}

// roleWords are the words by which archives name an HDU's role, in EXTNAME, PRODTYPE and the like.
var roleWords = wordTable(map[Role]string{
	Science:     "sci science image signal flux data",
	Weight:      "wht wgt wt weight weights weightmap wtmap ivar invvar ivm coverage cov expmap",
	Flags:       "dq dqmask mask msk bpm flag flags quality qual",
	Uncertainty: "err error errors unc uncert uncertainty sigma stdev stddev rms rmsmap noise stat var varmap variance",
	Ancillary: "con ctx context samp time area exp nexp maskbits psf bkg background preview thumbnail " +
		"wcsdvarr d2imarr zeroframe refout",
})

func wordTable(lists map[Role]string) map[string]Role {
	table := map[string]Role{}
	for role, words := range lists {
		for word := range strings.FieldsSeq(words) {
			table[word] = role
		}
	}
	return table
}

// roleOf returns the role that a header states, and the word that states it. Any other word wins over one
// for science, as in IMAGE_ERR or an EXTNAME of SCI in a file whose PRODTYPE is wtmap.
func roleOf(h fits.Header) (role Role, word string) {
	for _, keyword := range []string{"EXTNAME", "EXTTYPE", "HDUCLAS2", "PRODTYPE", "PRODCATG", "IMTYPE", "FILETYPE", "DES_EXT"} {
		words := wordsOf(h.Text(keyword))
		if slices.Contains(words, "sub") || slices.Contains(words, "subtracted") {
			continue // BKG_SUB is the sky without its background
		}
		for _, w := range words {
			found := roleWords[strings.TrimRight(w, "0123456789")]
			if found > Science {
				return found, w
			} else if found == Science && keyword == "EXTNAME" {
				role, word = found, w
			}
		}
	}
	return role, word
}

// NamedNotSky reports whether a file's name has a word such as "mask" or "weight".
func NamedNotSky(path string) bool {
	return slices.ContainsFunc(wordsOf(Stem(path)), func(word string) bool { return roleWords[word] > Science })
}

func wordsOf(text string) []string { return strings.FieldsFunc(strings.ToLower(text), isSeparator) }

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// An hdu is an image of a file with its role, and with the cards that apply to it.
type hdu struct {
	*fits.Image
	cards fits.Header
	role  Role
	word  string
}

func (u hdu) maybeSky() bool { return u.role <= Science }

func (u hdu) version() float64 { return max(u.Header.Positive("EXTVER"), 1) }

func (u hdu) sameSize(other hdu) bool {
	width, height := u.Size()
	otherWidth, otherHeight := other.Size()
	return width == otherWidth && height == otherHeight
}

// partnerAmong finds which of some companions, all of one kind, goes with one of a file's sky images.
func (u hdu) partnerAmong(companions, images []hdu) (hdu, bool) {
	otherSize := func(other hdu) bool { return !u.sameSize(other) }
	companions = slices.DeleteFunc(slices.Clone(companions), otherSize)
	images = slices.DeleteFunc(slices.Clone(images), otherSize)
	// A label decides if no other image or companion has it too.
	only := func(among []hdu, same func(hdu) bool) int {
		i := slices.IndexFunc(among, same)
		if i >= 0 && slices.ContainsFunc(among[i+1:], same) {
			return -1
		}
		return i
	}
	for _, same := range []func(hdu) bool{
		func(other hdu) bool { return u.chip() != "" && other.chip() == u.chip() },
		func(other hdu) bool { return other.version() == u.version() },
	} {
		if i := only(companions, same); i >= 0 && only(images, same) >= 0 {
			return companions[i], true
		}
	}
	if len(companions) != len(images) {
		return hdu{}, false
	}
	return companions[slices.IndexFunc(images, func(other hdu) bool { return other.HDU == u.HDU })], true
}

// chip is the HDU's name without the word for its role.
func (u hdu) chip() string {
	words := wordsOf(u.Header.Text("EXTNAME"))
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return roleWords[word] != Unnamed }), " ")
}
