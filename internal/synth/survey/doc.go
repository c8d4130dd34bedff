// Package survey makes a synthetic photographic sky survey with a known answer.
//
// A plate's pixel is
//
//	min(saturation, vignetting * gain * (sky + glow) + noise)
//
// where the sky (stars, a Milky Way and nebulae) is common to all plates, the
// vignetting is common to the plates of one telescope and colour, and the rest
// is drawn for each plate. Every value follows from the seed alone, so any
// window of any plate can be made on any rank.
package survey

// CountsPerGrey is the step in a plate's 16-bit pixels that makes one grey level of 255.
const CountsPerGrey = 100

// A Band is the colour of a plate.
type Band int

// The bands.
const (
	Red Band = iota
	Blue
)

func (b Band) String() string { return [...]string{"red", "blue"}[b] }
