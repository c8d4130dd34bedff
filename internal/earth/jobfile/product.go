package jobfile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/collect"
	"github.com/terasweep/terasweep/internal/earth/derive"
	"github.com/terasweep/terasweep/internal/earth/et"
	"github.com/terasweep/terasweep/internal/earth/granule"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// A Product is one kind of granule: where it is, and how it becomes tiles.
type Product struct {
	Name string
	collect.Source
	regrid.Recipe
	NeedsDaylight bool
	// Geolocation is where the files are that place its swaths, or nil. If the job does not say, they MayLack.
	Geolocation        *Product
	MayLackGeolocation bool
	// The file and line of the source and of each variable, for mistakes that show only in the data.
	SourcePlace    string
	VariablePlaces []string
}

func (j *Job) readProduct(n *node, cmr string) *Product {
	n.table("source", "variables", "short_name", "version", "footprints", "period", "daylight", "radius", "overlap", "method", "keep", "unpack", "daily", "overpass", "geolocation")
	if ok, _ := regexp.MatchString(`^[\pL\d][\pL\d_.+-]*$`, n.key); !ok || strings.EqualFold(n.key, Derived) || slices.Contains(derivePlaceholders, n.key) {
		n.failf("%q cannot name a product; choose another name, of letters and digits, and set short_name if the archive needs it", n.key)
	}
	source := n.need("source")
	p := &Product{Name: n.key, SourcePlace: source.place()}
	p.ShortName, p.Version = cmp.Or(n.get("short_name").string(), n.key), n.get("version").string()
	p.Footprints = n.get("footprints").address()
	p.readLocation(source, cmr)
	p.readGeolocation(n.get("geolocation"), cmr)
	p.Period, p.NeedsDaylight = granule.PeriodOf(p.ShortName), n.get("daylight").boolean(granule.NeedsDaylight(p.ShortName))
	if period := n.get("period"); strings.EqualFold(period.string(), "static") {
		p.Static = true
	} else if period.given() {
		var err error
		p.Period, err = calendar.ParsePeriod(period.string())
		period.check(err)
	}
	p.Recipe = regrid.Recipe{
		Size: j.Size, Map: j.Map, Formats: j.Formats, Radius: n.get("radius").number(0, 1, regrid.MaxRadius), Overlap: choose(n.get("overlap"), regrid.Nearest, regrid.Overlaps),
	}
	var err error
	p.Overpass, err = granule.ParseOverpass(strings.Join(n.get("overpass").strings(), ","))
	n.get("overpass").check(err)
	shared := readTreatment(n, regrid.Variable{})
	for _, item := range n.need("variables").list() {
		v, name := shared, item
		if item.kind == unstable.Table {
			item.table("name", "as", "units", "method", "keep", "unpack", "daily")
			v, name = readTreatment(item, shared), item.need("name")
			v.As, v.Units = item.get("as").string(), item.get("units").string()
		}
		v.Variable = granule.Selector(name.string())
		p.Variables, p.VariablePlaces = append(p.Variables, v), append(p.VariablePlaces, name.place())
		if name.check(p.CheckNames()); len(p.Variables) > granule.MaxLayers {
			name.failf("a product may have up to %d variables", granule.MaxLayers)
			break
		}
	}
	n.get("overpass").check(p.CheckOverpass())
	return p
}

func (p *Product) readLocation(source *node, cmr string) {
	switch {
	case strings.EqualFold(source.string(), "cmr"):
		p.CMR = cmr
	case inputs.IsURL(source.string()):
		p.URL = source.address()
	default:
		source.check(collect.CheckPattern(source.string()))
		p.Path = source.file()
	}
}

// readGeolocation takes a source, or a table with source, short_name and version. Without one, it looks in the product's own folder.
func (p *Product) readGeolocation(n *node, cmr string) {
	g := &Product{Name: p.Name + "-geolocation", SourcePlace: n.place()}
	g.ShortName, g.Period = granule.GeolocationOf(p.ShortName), 1
	if !n.given() {
		if g.Path = p.Path; g.Path != "" && g.ShortName != "" {
			p.Geolocation, p.MayLackGeolocation = g, true
		}
		return
	}
	source := n
	if n.kind == unstable.Table {
		source = n.table("source", "short_name", "version").need("source")
		g.ShortName, g.Version = cmp.Or(n.get("short_name").string(), g.ShortName), n.get("version").string()
	}
	if g.ShortName == "" {
		n.failf("geolocation is for the swaths of MODIS and VIIRS, and %s is not known as one; set short_name", p.ShortName)
	}
	g.readLocation(source, cmr)
	p.Geolocation = g
}

// readTreatment reads the settings that a product gives all its variables, and that each may change.
func readTreatment(n *node, v regrid.Variable) regrid.Variable {
	v.Method, v.Unpack = choose(n.get("method"), v.Method, regrid.Methods), choose(n.get("unpack"), v.Unpack, granule.Rules)
	v.Daily = choose(n.get("daily"), v.Daily, granule.Dailies)
	v.DailyGiven = v.Daily != ""
	if n.get("keep").given() {
		v.Keep = nil
	}
	for _, item := range n.get("keep").list() {
		filter, err := granule.ParseFilter(item.string())
		item.check(err)
		v.Keep = append(v.Keep, filter)
	}
	return v
}

// address is a URL, or "" if none is given.
func (n *node) address() string {
	if n.given() {
		n.check(collect.CheckAddress(n.string()))
	}
	return n.string()
}

func (j *Job) readDerive(n *node) {
	n.table("models", "inputs", "wind_height", "command", "optional")
	d := &j.Derive
	d.Command = n.get("command").command(append(j.ProductNames(), derivePlaceholders...)...)
	d.Optional, d.Models = chooseAll(n.get("optional"), j.ProductNames()), chooseAll(n.get("models"), et.Models)
	d.WindHeight = n.get("wind_height").number(10, 0.5, 200)
	switch {
	case n.given() && (d.Command == "") == (d.Models == nil):
		n.failf("derive needs models or a command, and not both")
	case d.Command != "" && !strings.Contains(d.Command, "{out}"):
		n.get("command").failf("the command must write a netCDF file to {out}")
	case d.Command != "" && n.get("inputs").given():
		n.get("inputs").failf("inputs are for the built-in models; a command names its products, as in {%s}", strings.Join(j.ProductNames(), "} {"))
	}
	given := n.get("inputs").table(et.InputNames...)
	for i, name := range et.InputNames {
		for _, item := range given.get(name).list() {
			d.Sources[i] = append(d.Sources[i], j.readSource(item))
		}
	}
	for _, m := range d.Models {
		n.get("models").check(d.Setup().Check(m))
	}
}

func (j *Job) readSource(n *node) derive.Source {
	if n.kind == unstable.Integer || n.kind == unstable.Float {
		return derive.Source{Constant: n.number(0, -math.MaxFloat32, math.MaxFloat32)}
	}
	product, variable, _ := strings.Cut(n.string(), "/")
	var known []string
	for _, p := range j.Products {
		for _, name := range p.Names() {
			if strings.EqualFold(p.Name, strings.TrimSpace(product)) && strings.EqualFold(name, granule.Selector(variable).OutputName()) {
				return derive.Source{Product: p.Name, Variable: name}
			}
			known = append(known, p.Name+"/"+name)
		}
	}
	n.check(fmt.Errorf("%q is neither a number nor one of %s", n.text, strings.Join(known, ", ")))
	return derive.Source{}
}
