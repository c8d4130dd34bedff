package plates

import (
	"cmp"
	"slices"
)

// A field is the plates of one colour image; a band may have none.
type field [bands]*plate

// base is the plate that names the field, and to which the others are matched.
func (f field) base() *plate { return cmp.Or(f[:]...) }

// finest is the plate on whose grid the image lies: the base, unless another has clearly smaller pixels.
func (f field) finest() *plate {
	const clearly = 1.05
	finest := f.base()
	for _, p := range f.plates() {
		if clearly*p.Pixel < finest.Pixel {
			finest = p
		}
	}
	return finest
}

func (f field) plates() []*plate {
	return slices.DeleteFunc(f[:], func(p *plate) bool { return p == nil })
}

// pairByPosition makes a field for each plate of the first band that has any, and gives it the
// nearest plate of each other band. Every plate ends up in some field.
func pairByPosition(plates []*plate) []field {
	var fields []field
	for b := range bands {
		var bases, newcomers []*plate
		for _, f := range fields {
			bases = append(bases, f.base())
		}
		for _, p := range plates {
			if p.Band == b {
				newcomers = append(newcomers, p)
			}
		}
		fields = addBand(fields, bases, newcomers)
	}
	return fields
}

// addBand matches plates to fields one to one, nearest first. What is left then shares its nearest
// match, as when a field was exposed twice in one colour.
func addBand(fields []field, bases, newcomers []*plate) []field {
	if len(newcomers) == 0 {
		return fields
	}
	b := newcomers[0].Band
	type match struct {
		field    int
		plate    *plate
		distance float64
	}
	fieldsOn := map[*plate][]int{}
	for i, base := range bases {
		fieldsOn[base] = append(fieldsOn[base], i)
	}
	var matches []match
	eachOverlap(slices.Concat(bases, newcomers), func(base, p *plate) {
		if base.Band == b {
			base, p = p, base
		}
		// One plate's centre must lie well on the other; neighbouring fields only touch.
		if distance := base.Centre.Angle(p.Centre); p.Band == b && distance < max(base.side(), p.side())/2 {
			for _, i := range fieldsOn[base] {
				matches = append(matches, match{i, p, distance})
			}
		}
	})
	slices.SortFunc(matches, func(x, y match) int {
		return cmp.Or(cmp.Compare(x.distance, y.distance), x.field-y.field, x.plate.index-y.plate.index)
	})

	used := map[*plate]bool{}
	for _, share := range []bool{false, true} {
		for _, m := range matches {
			switch {
			case fields[m.field][b] == nil && (share || !used[m.plate]):
				fields[m.field][b], used[m.plate] = m.plate, true
			case share && !used[m.plate]:
				twin := fields[m.field]
				twin[b], used[m.plate] = m.plate, true
				fields = append(fields, twin)
			}
		}
	}
	for _, p := range newcomers {
		if !used[p] {
			fields = append(fields, alone(p))
		}
	}
	return fields
}

func alone(p *plate) (f field) {
	f[p.Band] = p
	return f
}
