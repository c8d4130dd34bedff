// Package jobfile reads the TOML file that describes an earth job. Every error gives the line.
package jobfile

import (
	"cmp"
	"fmt"
	"net/mail"
	"path/filepath"
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/collect"
	"github.com/terasweep/terasweep/internal/earth/derive"
	"github.com/terasweep/terasweep/internal/earth/grids"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/earth/summary"
	"github.com/terasweep/terasweep/internal/earth/tilefile"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// Limits on a job.
const (
	MaxBytes    = 128 << 10
	MaxTileDays = 10_000_000 // over all its products
)

const version = 1

const earthdataToken = "EARTHDATA_TOKEN"

// Derived is the name under which the derive stage's tiles appear beside the products.
const Derived = "derived"

// A Job is a whole job file, checked.
type Job struct {
	Folder      string // the job file's, absolute
	First, Last calendar.Day
	grids.Tiling
	Formats []tilefile.Format
	Retries int
	Timeout time.Duration // for the user's commands; 0 means none

	Tiles    []sinusoidal.Tile // those to make, or the blocks of the map
	Searched []sinusoidal.Tile // the MODIS tiles under them
	Box      *summary.Box      // nil unless the area is one
	Sites    []summary.Site
	Warnings []string

	Regions                    []string // their names
	RegionFile, RegionProperty string

	Collect  Collect
	Products []*Product
	Outages  []Outage
	Derive   Derive
	Summary  Summary
	Notify   Notify
}

// Collect is how to talk to servers.
type Collect struct {
	Transfers     int
	TokenVariable string
	TokenHosts    []string
}

// An Outage is a time in which a product is known to have no granules.
type Outage struct {
	Products    []string          // nil means all
	Tiles       []sinusoidal.Tile // nil means all
	First, Last calendar.Day
	Note        string
}

// Covers reports whether a product's tile-day lies in the outage.
func (o Outage) Covers(product string, day calendar.Day, tile sinusoidal.Tile) bool {
	return day >= o.First && day <= o.Last && (o.Products == nil || slices.Contains(o.Products, product)) && (o.Tiles == nil || slices.Contains(o.Tiles, tile))
}

// Derive has models, or a command, or neither.
type Derive struct {
	derive.ET
	Command  string
	Optional []string // products that the command can do without
}

// Wanted reports whether the job has a derive stage.
func (d Derive) Wanted() bool { return d.Command != "" || len(d.Models) > 0 }

// Summary is what to summarise.
type Summary struct {
	Products []string // may hold Derived
	Every    summary.Every
	Command  string
}

// Notify is how to announce the end.
type Notify struct {
	Command string
	Mail    []string
}

// The placeholders of the user's commands. The derive command also has one for each product.
var (
	derivePlaceholders  = []string{"out", "tile", "date"}
	summaryPlaceholders = []string{"out", "list"}
	notifyPlaceholders  = []string{"status", "message", "report"}
)

// Read reads a job file, and the table of sites that it names.
func Read(path string) (*Job, error) {
	text, err := inputs.ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, inputs.AsUTF8(text))
}

// Parse is Read for text that stands at path.
func Parse(path, text string) (*Job, error) {
	if len(text) > MaxBytes {
		return nil, exit.BadInputf("%s: a job file may have up to %d bytes", path, MaxBytes)
	}
	doc := &document{path: path, text: plainSpaces(text)}
	root := parse(doc)
	if n := root.get("format_version"); n.integer(version, 1, 1<<20) > version {
		n.failf("the job is of version %s, and this terasweep reads up to %d; use a newer release", n.text, version)
	}
	root.table("first", "last", "size", "crs", "resolution", "bounds", "like", "formats", "retries", "timeout", "format_version", "area", "collect", "products", "outage", "derive", "summarise", "notify")
	folder, err := filepath.Abs(filepath.Dir(path))
	j := &Job{
		Folder: folder, First: root.need("first").day(), Last: root.need("last").day(), Tiling: grids.Tiling{Size: root.get("size").integer(1200, 1, regrid.MaxSize)},
		Formats: chooseAll(root.get("formats"), tilefile.Formats), Retries: root.get("retries").integer(3, 0, 100),
	}
	if j.Last < j.First {
		root.get("last").failf("last is before first")
	}
	if n := root.get("timeout"); n.given() {
		if j.Timeout, _ = time.ParseDuration(n.string()); j.Timeout <= 0 {
			n.failf(`timeout must be a length of time, such as "10m"`)
		}
	}
	j.readArea(root)
	c := root.get("collect").table("transfers", "cmr", "token_variable", "token_hosts")
	j.Collect = Collect{c.get("transfers").integer(4, 1, 64), cmp.Or(c.get("token_variable").string(), earthdataToken), c.get("token_hosts").strings()}
	for _, n := range root.need("products").entries() {
		j.Products = append(j.Products, j.readProduct(n, cmp.Or(c.get("cmr").address(), collect.EarthdataCMR)))
	}
	if !c.get("token_hosts").given() {
		j.Collect.TokenHosts = j.defaultTokenHosts(c.get("token_variable"))
	}
	if len(j.Products) == 0 {
		root.get("products").failf("name a product, as in [products.MOD11A1]")
	}
	if n := (int(j.Last-j.First) + 1) * len(j.Tiles) * (len(j.Products) + 1); n > MaxTileDays {
		root.get("last").failf("the job has %d tile-days over its products, and the limit is %d; split it by dates", n, MaxTileDays)
	}
	for _, n := range root.get("outage").list() {
		j.readOutage(n)
	}
	j.readDerive(root.get("derive"))
	j.readSummary(root.get("summarise"))
	j.readNotify(root.get("notify"))
	if err := cmp.Or(doc.err, err); err != nil {
		return nil, err
	}
	return j, nil
}

// defaultTokenHosts are NASA's, unless the token may be another archive's.
func (j *Job) defaultTokenHosts(variable *node) []string {
	foreign := func(p *Product) bool { return p != nil && p.Path == "" && p.CMR != collect.EarthdataCMR }
	elsewhere := func(p *Product) bool { return foreign(p) || foreign(p.Geolocation) }
	if j.Collect.TokenVariable != earthdataToken && slices.ContainsFunc(j.Products, elsewhere) {
		variable.failf(`name the hosts that may have this token, as in token_hosts = ["archive.example.org"]`)
	}
	return collect.EarthdataHosts
}

// ProductNames lists the products in the order of the file.
func (j *Job) ProductNames() (names []string) {
	for _, p := range j.Products {
		names = append(names, p.Name)
	}
	return names
}

func (j *Job) readOutage(n *node) {
	n.table("products", "tiles", "first", "last", "note")
	o := Outage{chooseAll(n.get("products"), j.ProductNames()), n.get("tiles").tiles(), n.need("first").day(), n.need("last").day(), n.get("note").string()}
	if j.Outages = append(j.Outages, o); o.Last < o.First {
		n.get("last").failf("last is before first")
	}
}

func (j *Job) readSummary(n *node) {
	n.table("products", "every", "command")
	j.Summary = Summary{j.ProductNames(), choose(n.get("every"), summary.Monthly, summary.Everies), n.get("command").command(summaryPlaceholders...)}
	options := j.ProductNames()
	if j.Derive.Wanted() {
		j.Summary.Products, options = []string{Derived}, append(options, Derived)
	}
	if n.get("products").given() {
		j.Summary.Products = chooseAll(n.get("products"), options)
	}
}

func (j *Job) readNotify(n *node) {
	n.table("command", "mail")
	j.Notify.Command = n.get("command").command(notifyPlaceholders...)
	for _, item := range n.get("mail").list() {
		if address, err := mail.ParseAddress(item.string()); err != nil {
			item.check(fmt.Errorf("%q is not an address", item.text))
		} else {
			j.Notify.Mail = append(j.Notify.Mail, address.String())
		}
	}
}
