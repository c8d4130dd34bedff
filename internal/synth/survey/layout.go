package survey

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/toast"
)

// A Pointing is a plate's name and centre. The zero value is no plate.
type Pointing struct {
	Name   string
	Centre toast.Vec
}

// A Field is a row of plates.csv: a plate of one band or of both.
type Field struct {
	Telescope string // "north" or "south"
	Plates    [2]Pointing
}

// first is the plate on whose grid the field's colour image lies.
func (f Field) first() Band {
	if f.Plates[Red].Name == "" {
		return Blue
	}
	return Red
}

// ringSizes are the numbers of fields of the POSS-II and SERC surveys at
// declinations 90, 85, ... 0 degrees.
var ringSizes = [...]int{1, 10, 16, 22, 28, 33, 38, 44, 48, 52, 56, 60, 63, 66, 69, 72, 72, 72, 72}

// GridLayout is the two surveys' scheme of 894 fields each, with both bands of
// every field and a small error in each pointing.
func GridLayout(seed uint64) []Field {
	var fields []Field
	for hemisphere, telescope := range []string{"north", "south"} {
		number := 0
		for ring, size := range ringSizes {
			for i := range size {
				number++
				ra, dec := 360*float64(i)/float64(size), float64((90-5*ring)*(1-2*hemisphere))
				field := Field{Telescope: telescope}
				for band := range field.Plates {
					name := fmt.Sprintf("%c%c%03d", telescope[0], "rb"[band], number)
					random := stream(seed).named("pointing " + name)
					miss := toast.Vec{X: random.normal(), Y: random.normal(), Z: random.normal()}.Scale(0.03 * degree)
					field.Plates[band] = Pointing{name, toast.FromLonLat(ra, dec).Add(miss).Unit()}
				}
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// ReadLayout reads a table of plate centres with the columns survey, plate,
// ra_deg and dec_deg. The surveys dss2r and dss2b are red and blue; other rows
// are passed over. Plates named xp and xj are the northern telescope's, and the
// plates of one telescope that have the same number show one field.
func ReadLayout(path string) ([]Field, error) {
	t, err := table.Read(path, table.Column{Name: "survey"}, table.Column{Name: "plate"},
		table.Column{Name: "ra_deg", Aliases: []string{"ra"}}, table.Column{Name: "dec_deg", Aliases: []string{"dec"}})
	if err != nil {
		return nil, err
	}
	type key struct{ telescope, number string }
	var order []key
	plates, seen := map[key][2][]Pointing{}, map[string]bool{}
	plateName := regexp.MustCompile(`^([a-z_-]{0,20})([0-9]{1,9})$`)
	for _, row := range t.Rows {
		band := slices.Index([]string{"dss2r", "dss2b"}, strings.ToLower(row.Text("survey")))
		if band < 0 {
			continue
		}
		parts := plateName.FindStringSubmatch(strings.ToLower(row.Text("plate")))
		if parts == nil || seen[parts[0]] {
			return nil, row.Errorf("the plate %q needs a name of its own, of letters and then digits, such as xp575", row.Text("plate"))
		}
		seen[parts[0]] = true
		ra, raErr := row.Number("ra_deg", 0, 360)
		dec, decErr := row.Number("dec_deg", -90, 90)
		if err := cmp.Or(raErr, decErr); err != nil {
			return nil, err
		}
		k := key{"south", parts[2]}
		if parts[1] == "xp" || parts[1] == "xj" {
			k.telescope = "north"
		}
		both, known := plates[k]
		if !known {
			order = append(order, k)
		}
		both[band] = append(both[band], Pointing{parts[0], toast.FromLonLat(ra, dec)})
		plates[k] = both
	}
	if len(order) == 0 {
		return nil, exit.BadInputf("%s: no row's survey is dss2r or dss2b", path)
	}

	var fields []Field
	for _, k := range order {
		both := plates[k]
		for i := range max(len(both[Red]), len(both[Blue])) {
			field := Field{Telescope: k.telescope}
			for band, list := range both {
				if len(list) > 0 {
					field.Plates[band] = list[min(i, len(list)-1)]
				}
			}
			fields = append(fields, field)
		}
	}
	return fields, nil
}

// nearest keeps the count fields that are nearest to a direction.
func nearest(fields []Field, to toast.Vec, count int) []Field {
	distance := func(f Field) float64 { return f.Plates[f.first()].Centre.Angle(to) }
	sorted := slices.Clone(fields)
	slices.SortStableFunc(sorted, func(a, b Field) int { return cmp.Compare(distance(a), distance(b)) })
	return sorted[:min(count, len(sorted))]
}
