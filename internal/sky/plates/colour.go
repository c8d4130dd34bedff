package plates

import (
	"image"

	"github.com/terasweep/terasweep/internal/planes"
)

// colour is a field's image. Green, if it has no plate, is the mean of red and blue; any other
// band without one repeats its nearest neighbour, so a plate alone is grey.
type colour struct {
	width, height int
	read          [bands]func(window image.Rectangle, pixels []float32) error
}

func (c *colour) Size() (width, height int) { return c.width, c.height }
func (c *colour) Channels() int             { return int(bands) }

func (c *colour) ReadRect(window image.Rectangle, pixels []float32) error {
	n := window.Dx() * window.Dy()
	plane := [bands][]float32{pixels[:n], pixels[n : 2*n], pixels[2*n : 3*n]}
	if c.greenIsMean() {
		err := c.readRedAndBlue(window, plane[red], plane[blue])
		planes.Row(n).Mean(plane[green], plane[red], plane[blue])
		return err
	}
	var have [bands][]float32
	for b, read := range c.read {
		if read != nil {
			if err := read(window, plane[b]); err != nil {
				return err
			}
			have[b] = plane[b]
		}
	}
	for _, b := range []band{red, blue} {
		if have[b] == nil {
			copy(plane[b], plane[green])
		}
	}
	for _, from := range have {
		spreadNaN(from, plane[:]...)
	}
	return nil
}

func (c *colour) greenIsMean() bool { return c.read[green] == nil }

func (c *colour) readRedAndBlue(window image.Rectangle, reds, blues []float32) error {
	if c.read[red] == nil || c.read[blue] == nil {
		read := c.read[red]
		if read == nil {
			read = c.read[blue]
		}
		err := read(window, reds)
		copy(blues, reds)
		return err
	}
	if err := c.read[red](window, reds); err != nil {
		return err
	}
	if err := c.read[blue](window, blues); err != nil {
		return err
	}
	spreadNaN(reds, blues)
	spreadNaN(blues, reds)
	return nil
}

// spreadNaN blanks some planes wherever from is blank.
func spreadNaN(from []float32, to ...[]float32) {
	for i := planes.FirstNaN(from); i < len(from); i += planes.FirstNaN(from[i:]) {
		end := i + planes.FirstNumber(from[i:])
		for _, plane := range to {
			planes.Fill(plane[i:end], planes.NaN)
		}
		i = end
	}
}

// redAndBlue is a colour image without its green, which is their mean.
type redAndBlue struct{ *colour }

func (redAndBlue) Channels() int { return 2 }

func (c redAndBlue) ReadRect(window image.Rectangle, pixels []float32) error {
	n := window.Dx() * window.Dy()
	return c.readRedAndBlue(window, pixels[:n], pixels[n:2*n])
}
