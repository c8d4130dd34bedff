package regrid

import (
	"fmt"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// What a Reader may keep, beside the file in use.
const keptBytes, keptFiles = 96 << 20, 16

// A Reader keeps the granules that it used last, with their indexes and fields, since
// neighbouring tiles need the same ones. It is not safe for concurrent use.
type Reader struct {
	// Reading is told each file's path before the file is touched, and "" afterwards.
	Reading func(path string)

	kept []keptFile // the latest last
}

type keptFile struct {
	*granule.File
	part   string
	radius float64 // which its swaths have been given
}

func (r *Reader) open(part granule.Part, radius float64) (*granule.File, error) {
	r.Reading(part.Path)
	wanted := keptFile{part: fmt.Sprint(part), radius: radius}
	if i := slices.IndexFunc(r.kept, func(k keptFile) bool { return k.part == wanted.part && k.radius == radius }); i >= 0 {
		wanted = r.kept[i]
		r.kept = slices.Delete(r.kept, i, i+1)
	}
	bytes := 0
	for _, k := range r.kept {
		bytes += k.Bytes()
	}
	for bytes > keptBytes || len(r.kept) > keptFiles {
		bytes -= r.kept[0].Bytes()
		r.kept[0].Close()
		r.kept = slices.Delete(r.kept, 0, 1)
	}
	if wanted.File == nil {
		var err error
		if wanted.File, err = part.Open(); err != nil {
			return nil, err
		}
	}
	r.kept = append(r.kept, wanted)
	return wanted.File, nil
}

func sourceOf(m *granule.Image, radius float64) (sinusoidal.Source, error) {
	source, err := m.Source()
	if swath, ok := source.(*sinusoidal.Swath); ok && radius > 0 {
		swath.Radius = radius
	}
	return source, err
}
