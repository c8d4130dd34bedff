package plates

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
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
	var plane, have [bands][]float32
	for b, read := range c.read {
		plane[b] = pixels[b*n:][:n]
		if read != nil {
			if err := read(window, plane[b]); err != nil {
				return err
			}
			have[b] = plane[b]
		}
	}
	if have[green] == nil && have[red] != nil && have[blue] != nil {
		averageRow(plane[green], plane[red], plane[blue])
		spreadNaN(plane[green], plane)
		return nil
	}
	for _, b := range []band{green, red, blue} {
		switch {
		case have[b] != nil:
		case b != green:
			copy(plane[b], plane[green])
		case have[red] != nil:
			copy(plane[b], plane[red])
		default:
			copy(plane[b], plane[blue])
		}
	}
	for _, from := range have {
		spreadNaN(from, plane)
	}
	return nil
}

// spreadNaN blanks every band wherever from is blank.
func spreadNaN(from []float32, plane [bands][]float32) {
	for i := planes.FirstNaN(from); i < len(from); i += planes.FirstNaN(from[i:]) {
		for ; i < len(from) && planes.IsNaN(from[i]); i++ {
			plane[red][i], plane[green][i], plane[blue][i] = planes.NaN, planes.NaN, planes.NaN
		}
	}
}

// Inputs are the survey's colour images, one for each field.
func (s *Survey) Inputs() []frames.Input {
	depth, unit, names := s.depth(), s.unit(), nameSet{}
	return each(s.fields, func(f field) frames.Input {
		input := frames.Input{Name: names.unique(frames.Stem(f.base().Path))}
		var first [bands]int // where each plate's files start
		key := []any{measureVersion, depth, s.lacksBand(f)}
		for _, p := range f.plates() {
			first[p.Band] = len(input.Files)
			input.Files = append(input.Files, p.files(s.private)...)
			key = append(key, p.Band, p.digest, toneKey(p.tone), p.group.key)
			if len(p.Treatment) > 0 {
				key = append(key, p.treatmentKey())
			}
		}
		if f.finest() != f.base() {
			key = append(key, f.finest().Band.String())
		}
		input.Key = jobs.Key(key...)
		input.Open = func(paths []string) (*frames.File, error) {
			var at [bands][]string
			for _, p := range f.plates() {
				at[p.Band] = paths[first[p.Band]:]
			}
			return s.open(f, at, depth, unit)
		}
		return input
	})
}

// depth keeps 16 bits where the plates have them. Without a common white, corrected stars may pass
// the signed range, and the unsigned one serves if the sky stays well above zero.
func (s *Survey) depth() tiles.Depth {
	signed, unsigned := true, true
	for _, p := range s.plates {
		if p.Depth != tiles.Int16 {
			return tiles.Float32
		}
		signed = signed && p.White <= math.MaxInt16
		unsigned = unsigned && p.Gain*(p.darkSky()-2*p.Noise)+p.Offset > 0 && min(p.Gain*p.Top+p.Offset, p.White) < math.MaxUint16
	}
	switch {
	case signed:
		return tiles.Int16
	case unsigned:
		return tiles.Uint16
	}
	return tiles.Float32
}

func (s *Survey) open(f field, paths [bands][]string, depth tiles.Depth, unit string) (*frames.File, error) {
	var opened []*frames.File
	file := &frames.File{Close: func() {
		for _, part := range opened {
			part.Close()
		}
	}}
	var images [bands]frames.Image
	for _, p := range f.plates() {
		part, err := p.open(s.opener, paths[p.Band])
		if err == nil {
			opened, file.ScratchBytes = append(opened, part), file.ScratchBytes+part.ScratchBytes
			err = p.checkUnchanged(part)
		}
		if err != nil {
			file.Close()
			return nil, err
		}
		images[p.Band] = part.Images[0]
	}

	finest := f.finest()
	onto := images[finest.Band]
	raster := &colour{width: finest.Width, height: finest.Height}
	for _, p := range f.plates() {
		m := images[p.Band].Image
		m.Raster = &corrected{m.Raster, p.group.inverse, p.tone}
		if p == finest {
			raster.read[p.Band] = m.ReadRect
		} else {
			raster.read[p.Band] = (&aligned{source: m, onto: onto.Image}).read
		}
	}
	file.Images = []frames.Image{{
		Image: reproject.Image{Raster: raster, Projection: onto.Projection},
		Depth: depth, Header: onto.Header, Scale: photometry.Scale{Unit: unit}, Fallback: s.lacksBand(f),
	}}
	return file, nil
}

// unit is that of the plates if their values are left as they are, and mean the same in all.
func (s *Survey) unit() string {
	if !s.list.options.NoEven {
		return ""
	}
	first := s.plates[0]
	perPixel := photometry.PerPixel(first.Unit)
	for _, p := range s.plates {
		if p.Unit != first.Unit || perPixel && math.Abs(p.Pixel/first.Pixel-1) > 0.001 {
			return ""
		}
	}
	return first.Unit
}

func (p *plate) checkUnchanged(file *frames.File) error {
	m := file.Images[0]
	if width, height := m.Size(); cmp.Or(width-p.Width, height-p.Height, m.Channels()-1) != 0 {
		return fmt.Errorf("%s: it changed during the run; run the same command again", p.Path)
	}
	return nil
}
