package page

import (
	"fmt"
	"image/color"
	"math"
	"strconv"
	"strings"
)

// palette is that of Petroff (2021), which stays distinct for colour-blind readers, without its red and with its greys last.
var palette = [...]string{"#3f90da", "#ffa90e", "#832db6", "#92dadd", "#a96b59", "#b9ac70", "#e76300", "#717581", "#94a4a2"}

// Color is the colour of the i-th series. When the palette has run out, it comes again darker, and then lighter.
func Color(i int) string {
	base := parseColor(palette[i%len(palette)])
	mix := [...]struct{ toward, share float64 }{{0, 0}, {0, 0.45}, {255, 0.55}}[i/len(palette)%3]
	channel := func(v uint8) uint8 { return uint8(float64(v) + (mix.toward-float64(v))*mix.share) }
	return fmt.Sprintf("#%02x%02x%02x", channel(base.R), channel(base.G), channel(base.B))
}

// Colours that are not in the palette.
const (
	Red   = "#d63a46" // marks failures
	Black = "#000000"
)

// parseColor takes "#rrggbb".
func parseColor(hex string) color.NRGBA {
	rgb, _ := strconv.ParseUint(strings.TrimPrefix(hex, "#"), 16, 24) // colours are the program's own
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: 255}
}

// Ramp is transparent, and then 255 shades through five colours of viridis.
func Ramp() color.Palette {
	anchors := [][3]float64{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}
	colours := color.Palette{color.NRGBA{}}
	for i := range 255 {
		at := float64(i) / 254.001 * float64(len(anchors)-1)
		a, b, t := anchors[int(at)], anchors[int(at)+1], at-math.Floor(at)
		mix := func(k int) uint8 { return uint8(a[k] + t*(b[k]-a[k]) + 0.5) }
		colours = append(colours, color.NRGBA{mix(0), mix(1), mix(2), 255})
	}
	return colours
}
