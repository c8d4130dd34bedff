package plates

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/photometry"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject"
	"github.com/terasweep/terasweep/tiles"
)

// Colours is all that it takes to draw a survey's colour images. It can be sent to other ranks, and stored.
type Colours struct {
	Depth  tiles.Depth
	Unit   string
	Flats  []grid // inverted
	Fields []colourField
}

// A colourField is the plates of one colour image.
type colourField struct {
	Name, Key string
	Plates    []colourPlate
	Finest    int // the one on whose grid the image lies
	Fallback  bool
}

// A colourPlate is a plate and its corrections.
type colourPlate struct {
	File          frames.Spec
	Band          band
	Width, Height int
	Solid         bool
	Flat          int
	Tone          tone
}

func (s *Survey) colours() Colours {
	c := Colours{Depth: s.depth(), Unit: s.unit()}
	c.Flats = each(s.groups, func(g *group) grid { return g.inverse })
	names := nameSet{}
	for _, f := range s.fields {
		spec := colourField{Name: names.unique(frames.Stem(f.base().Path)), Fallback: s.lacksBand(f)}
		key := []any{measureVersion, c.Depth, spec.Fallback}
		for i, p := range f.plates() {
			if p == f.finest() {
				spec.Finest = i
			}
			spec.Plates = append(spec.Plates, colourPlate{p.file, p.Band, p.Width, p.Height, p.Solid, p.group.index, p.tone})
			key = append(key, p.Band, p.digest, toneKey(p.tone), p.group.key)
			if len(p.Treatment) > 0 {
				key = append(key, p.treatmentKey())
			}
		}
		if f.finest() != f.base() {
			key = append(key, f.finest().Band.String())
		}
		spec.Key = jobs.Key(key...)
		c.Fields = append(c.Fields, spec)
	}
	return c
}

// WithFiles is a copy in which each plate's file is replaced.
func (c Colours) WithFiles(replace func(frames.Spec) frames.Spec) Colours {
	c.Fields = each(c.Fields, func(f colourField) colourField {
		f.Plates = each(f.Plates, func(p colourPlate) colourPlate {
			p.File = replace(p.File)
			return p
		})
		return f
	})
	return c
}

// Inputs are the colour images, one for each field.
func (c *Colours) Inputs(opener *frames.Opener) []frames.Input {
	return each(c.Fields, func(f colourField) frames.Input {
		input := frames.Input{Name: f.Name, Key: f.Key}
		for _, p := range f.Plates {
			input.Files = append(input.Files, p.File.Files()...)
		}
		input.Open = func(paths []string) (*frames.File, error) { return c.open(opener, f, paths) }
		return input
	})
}

// open takes the paths at which this node can read the files of all the field's plates.
func (c *Colours) open(opener *frames.Opener, f colourField, paths []string) (*frames.File, error) {
	var opened []*frames.File
	file := &frames.File{Close: func() {
		for _, part := range opened {
			part.Close()
		}
	}}
	for _, p := range f.Plates {
		part, err := openPlate(opener, p.File, paths)
		if err == nil {
			opened, file.ScratchBytes = append(opened, part), file.ScratchBytes+part.ScratchBytes
			err = checkUnchanged(part, p.File.Path, p.Width, p.Height)
		}
		if err != nil {
			file.Close()
			return nil, err
		}
		paths = paths[1+len(p.File.Companions):]
	}
	onto := opened[f.Finest].Images[0]
	raster := &colour{width: f.Plates[f.Finest].Width, height: f.Plates[f.Finest].Height}
	var others []*aligned
	solid, tiled := true, true
	for i, p := range f.Plates {
		m := opened[i].Images[0].Image
		m.Raster = &corrected{m.Raster, c.Flats[p.Flat], p.Tone}
		solid = solid && p.Solid
		tiled = tiled && opened[i].Images[0].Tiled
		raster.read[p.Band] = m.ReadRect
		if i != f.Finest {
			other := &aligned{source: m, onto: onto.Image}
			raster.read[p.Band], others = other.read, append(others, other)
		}
	}
	m := frames.Image{Image: reproject.Image{Raster: raster, Projection: onto.Projection},
		Depth: c.Depth, Header: onto.Header, Scale: photometry.Scale{Unit: c.Unit}, Fallback: f.Fallback, Tiled: tiled}
	if raster.greenIsMean() {
		m.RedAndBlue = redAndBlue{raster}
	}
	if solid {
		m.FindSolid = func() image.Rectangle {
			window := boundsOf(raster)
			for _, other := range others {
				window = other.within(window)
			}
			return window
		}
	}
	file.Images = []frames.Image{m}
	return file, nil
}

func checkUnchanged(file *frames.File, path string, width, height int) error {
	m := file.Images[0]
	if w, h := m.Size(); cmp.Or(w-width, h-height, m.Channels()-1) != 0 {
		return fmt.Errorf("%s: it changed during the run; run the same command again", path)
	}
	return nil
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
