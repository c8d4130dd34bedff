package page

import (
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/terasweep/terasweep/internal/user/say"
)

var (
	labelFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 13}
	titleFont = font.From(labelFont, 15)
)

func textStyle(f font.Font) text.Style {
	return text.Style{Color: color.Black, Font: f, YAlign: draw.YCenter, Handler: plot.DefaultTextHandler}
}

// roomFor allows for a browser that has only a wider font.
func roomFor(label string, f font.Font) vg.Length { return 1.14 * textStyle(f).Width(label) }

// legible makes users' text one line that XML accepts.
func legible(label string) string { return say.Printable(strings.ToValidUTF8(label, "\uFFFD")) }

// padded ends a label with spaces, so that in a wider font it does not run into what stands to its right.
func padded(label string) string {
	spare := roomFor(label, labelFont) - textStyle(labelFont).Width(label)
	return label + strings.Repeat(" ", 1+int(spare/textStyle(labelFont).Width(" ")))
}

// wrap breaks a label into lines that fit: at spaces, and within a word that is longer than a line.
func wrap(label string, f font.Font, room vg.Length) (lines []string) {
	for _, word := range strings.Fields(legible(label)) {
		if last := len(lines) - 1; last >= 0 && roomFor(lines[last]+" "+word, f) <= room {
			lines[last] += " " + word
			continue
		}
		line := ""
		for _, letter := range word {
			if line != "" && roomFor(line+string(letter), f) > room {
				lines, line = append(lines, line), ""
			}
			line += string(letter)
		}
		lines = append(lines, line)
	}
	return lines
}

// axisLabel has up to two lines. It may be a whole expression of an analysis.
func axisLabel(label string, room vg.Length) string {
	lines := wrap(label, labelFont, room)
	if len(lines) > 2 {
		lines = []string{lines[0], lines[1] + "…"}
	}
	return strings.Join(lines, "\n")
}

// ending shortens a name from the front, where paths are alike.
func ending(name string, letters int) string {
	if runes := []rune(name); len(runes) > letters {
		return "…" + string(runes[len(runes)-letters+1:])
	}
	return name
}
