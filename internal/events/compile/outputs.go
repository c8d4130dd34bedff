package compile

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/terasweep/terasweep/internal/events/hist"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

func (c *compiler) histogram(h *lang.Hist, s selection) {
	if len(h.Values) > 2 {
		panic(h.Errorf("a histogram has one value, or two for x and y"))
	}
	if c.isNominal() {
		c.declare(h, s)
	}
	var args []value
	for _, item := range h.Values {
		args = append(args, c.expression(item.Value, s.env))
	}
	if h.Weight != nil {
		args = append(args, c.expression(h.Weight, s.env))
		s.hasGenerator = s.hasGenerator || c.generator.lines[h.Weight]
	}
	c.each(h.Pos, s.frame, args, func(f *frame, args []value) value {
		column := func(i int, x *lang.Expr) *node { return c.graph.Spread(c.asNumber(x.Pos, args[i]).node, f.rows) }
		fill := Fill{X: column(0, h.Values[0].Value), Weight: c.weightOf(s, f), Events: c.eventsOf(f)}
		if len(h.Values) == 2 {
			fill.Y = column(1, h.Values[1].Value)
		}
		if h.Weight != nil {
			filled := fill.X
			if fill.Y != nil {
				filled = c.graph.Binary("max", fill.X, fill.Y) // missing if either is
			}
			fill.Weight = c.times(fill.Weight, c.finiteWeight(h.Weight.Pos, column(len(args)-1, h.Weight), filled, adviceForLine))
		}
		c.pass.Fills = append(c.pass.Fills, fill)
		return args[0]
	})
}

func (c *compiler) declare(h *lang.Hist, s selection) {
	if slices.ContainsFunc(c.program.Hists, func(other hist.Spec) bool { return other.Name == h.Name }) ||
		slices.ContainsFunc(c.analysis.Samples, func(other lang.Sample) bool { return other.Name == h.Name || other.Group == h.Name }) {
		panic(h.Errorf("there is already a histogram or sample %s; names are shared by all regions", h.Name))
	}
	var titles [4]string // ROOT's "title;x;y;z"
	for i, title := range strings.SplitN(h.Title, ";", len(h.Values)+2) {
		titles[i] = strings.TrimSpace(title)
	}
	spec := hist.Spec{Name: checkName(h.Pos, h.Name), Title: cmp.Or(titles[0], h.Name), ContentsTitle: titles[1+len(h.Values)], Region: s.region}
	rest := h.Binning
	for i, item := range h.Values {
		axis := root.Axis{Title: cmp.Or(titles[1+i], item.Name, item.Source)}
		switch {
		case len(rest) > 0 && c.isEdges(rest[0], s.env):
			axis.Edges, rest = c.edges(rest[0], s.env), rest[1:]
			axis.Bins, axis.Low, axis.High = len(axis.Edges)-1, axis.Edges[0], axis.Edges[len(axis.Edges)-1]
		case len(rest) >= 3:
			bins := c.fixed(rest[0], s.env)
			if bins < 1 || bins > MaxCells || bins != math.Trunc(bins) {
				panic(rest[0].Errorf("the number of bins is a whole number from 1 to %d", MaxCells))
			}
			axis.Bins, axis.Low, axis.High, rest = int(bins), c.fixed(rest[1], s.env), c.fixed(rest[2], s.env), rest[3:]
		default:
			panic(h.Errorf("each value needs its bins: (number, low, high), or ([edge, edge, ...])"))
		}
		if width := (axis.High - axis.Low) * float64(axis.Bins); !(width > 0) || math.IsInf(width, 0) {
			panic(h.Errorf("the bins must run from a finite low edge up to a higher one, not from %g to %g", axis.Low, axis.High))
		}
		spec.Axes = append(spec.Axes, axis)
	}
	if len(rest) > 0 {
		panic(rest[0].Errorf("there are more bins here than values to fill; write decimals with a point"))
	}
	if c.cells += min(spec.Cells(), MaxCells+1) * (1 + len(c.analysis.Variations)); c.cells > MaxCells {
		panic(h.Errorf("the histograms and their variations have over %d bins in all", MaxCells))
	}
	c.program.Hists = append(c.program.Hists, spec)
}

// output compiles a skim or an emit. These hold the nominal events only.
func (c *compiler) output(o *lang.Output, s selection) {
	if !c.isNominal() {
		return
	}
	b := skimBuilder{compiler: c, env: s.env, skim: Skim{Pos: o.Pos, File: o.File, Rows: s.rows}, counters: map[*node]string{}, items: o.Items}
	weight := c.weightOf(s, s.frame)
	if !c.isDefined("weight", s.scope) && (weight != nil || c.tree.find("weight") == nil) {
		b.weight = c.graph.Spread(cmp.Or(weight, c.graph.Constant(1)), s.rows)
	}
	for _, item := range o.Items {
		b.item(item)
	}
	if i := b.position("weight"); i >= 0 {
		values := b.skim.Columns[i].Values
		b.skim.Weighted = values == b.weight && (s.hasGenerator || c.generator.weight == nil || c.sample.CrossSection != nil)
		b.skim.CopiesWeight = values == c.lift(real(c.graph.Load("weight", c.graph.Events)), c.events, s.frame).(number).node
	}
	p := c.program
	switch {
	case !slices.ContainsFunc(b.skim.Columns, func(c Column) bool { return !c.IsCounter }):
		panic(o.Errorf("there is no column to write"))
	case o.File == "" && p.Emit != nil:
		panic(o.Errorf("an analysis has one emit, and there is one on line %d", p.Emit.Line))
	case o.File == "":
		p.Emit = &b.skim
	case o.File != filepath.Base(o.File) || !slices.Contains([]string{".root", ".parquet"}, filepath.Ext(o.File)) || o.File[0] == '.' || o.File == "histograms.root":
		panic(o.Errorf(`a skim goes into the output folder; give it a plain name of its own, such as "selected.root" or "selected.parquet"`))
	case slices.ContainsFunc(p.Skims, func(other Skim) bool { return other.File == o.File }):
		panic(o.Errorf("there is already a skim %s", o.File))
	default:
		p.Skims = append(p.Skims, b.skim)
	}
}

type skimBuilder struct {
	*compiler
	env
	skim        Skim
	items       []lang.Item
	weight      *node            // so far; nil if the name means a definition or the input's branch
	counters    map[*node]string // by list
	at          lang.Pos
	fromPattern bool
}

func (b *skimBuilder) item(item lang.Item) {
	x := item.Value
	b.at, b.fromPattern = x.Pos, x.Kind == lang.Wildcard
	owner := &lang.Expr{Pos: x.Pos, Kind: lang.Name, Text: strings.TrimSuffix(x.Text, ".")}
	switch {
	case !b.fromPattern:
		isName := !strings.ContainsFunc(item.Source, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_.`", r)
		})
		if item.Name == "" && !isName && b.skim.File != "" {
			panic(x.Errorf("give this column a name: name = %s", item.Source))
		}
		e := b.env
		if b.weight != nil && !x.Quoted {
			e = e.with("weight", real(b.weight))
		}
		b.add(cmp.Or(item.Name, strings.ReplaceAll(item.Source, "`", "")), b.expression(x, e))
	case strings.HasSuffix(x.Text, "."):
		b.add(owner.Text, b.name(owner, b.env))
	default:
		branches := b.tree.matching(x.Text)
		if len(branches) == 0 {
			panic(x.Errorf("no branch matches %s%s", item.Source, lang.Suggest(x.Text, b.tree.names())))
		}
		for _, branch := range branches {
			b.addBranch(b.tree.find(branch.Name))
		}
	}
}

func (b *skimBuilder) addBranch(branch *root.Branch) {
	switch {
	case strings.HasPrefix(branch.Name, "_collection"): // ROOT's importer repeats NanoAOD's fields under such names
	case isTabular(branch):
		b.add(branch.Name, b.lift(b.flattened(b.stored(b.at, branch)), b.events, b.frame))
	default:
		b.leaveOut(branch)
	}
}

func (b *skimBuilder) leaveOut(branch *root.Branch) {
	if !b.tree.isParent(branch) && !slices.Contains(b.skim.Unread, branch.Name) {
		b.skim.Unread = append(b.skim.Unread, branch.Name)
	}
}

func (c *Column) hold(n number) {
	c.Type, c.Values, c.Low = n.stored, n.node, nil
	if n.wholeBits() > 0 {
		c.Low = n.low
	}
}

// add adds the columns of a value: one for a number, and one for each field of anything else.
func (b *skimBuilder) add(name string, v value) {
	name = strings.Map(func(r rune) rune {
		if strings.ContainsRune("./[]: ", r) {
			return '_'
		}
		return r
	}, name)
	column := Column{Field: root.Field{Name: name}, FromPattern: b.fromPattern}
	rows := b.rows
	if l, ok := v.(list); ok {
		column.List, column.Counter, rows, v = l.rows, b.counter(name, l.rows), l.rows, l.item
	}
	if n, ok := v.(number); ok {
		column.hold(b.spread(n, rows).(number))
		b.append(column)
		return
	}
	if t, ok := v.(text); ok && t.index != nil && (column.List == nil || b.skim.File == "") {
		column.Type, column.Text, column.Values = root.Text, t.branch, b.graph.Gather(b.graph.TextRow(t.branch, t.rows), t.index, nil)
		b.append(column)
		return
	}
	var fields []string
	switch v := v.(type) {
	case object:
		fields, column.FromPattern = b.storedNames(v), true
		for _, branch := range b.tree.matching(v.sources[0].prefix) {
			if !isTabular(branch) || branch.Type == root.Text || branch.Depth() > v.sources[0].depth {
				b.leaveOut(b.tree.find(branch.Name))
			}
		}
	case list:
		panic(b.at.Errorf("%s has lists within lists; pick from them, reduce them, or join them with flatten", name))
	case point:
		fields = []string{"x", "y", "z", "distance"}
	default:
		if fields = []string{"pt", "eta", "phi", "mass"}; !isParticle(v) {
			panic(b.at.Errorf("%s cannot be written out; use numbers, objects and lists of them", name))
		}
	}
	for _, field := range fields {
		column.Name = name + "_" + strings.ReplaceAll(field, ".", "_")
		column.hold(b.field(&lang.Expr{Pos: b.at, Text: field}, v))
		b.append(column)
	}
}

// counter returns the name of a list's counter, which it adds the first time: nJet for Jet_pt.
func (b *skimBuilder) counter(column string, list *node) string {
	if b.counters[list] != "" {
		return b.counters[list]
	}
	group, _, _ := strings.Cut(column, "_")
	name := "n" + group
	if b.isTaken(name) {
		name = "n" + column
	}
	for b.isTaken(name) {
		name += "_"
	}
	b.counters[list] = name
	b.append(Column{Field: root.Field{Name: name, Type: root.Int32}, Values: b.graph.Count(list), IsCounter: true, FromPattern: true})
	return name
}

// isTaken reports whether a counter of this name would replace other values. It may replace a stored counter.
func (b *skimBuilder) isTaken(name string) bool {
	i, stored := b.position(name), b.tree.exactly(name)
	isItem := slices.ContainsFunc(b.items, func(item lang.Item) bool {
		return item.Name == name || item.Source == name && b.isDefined(name, b.scope)
	})
	return isItem || i >= 0 && b.skim.Columns[i].IsCounter || stored != nil && !stored.Counts
}

func (b *skimBuilder) position(name string) int {
	return slices.IndexFunc(b.skim.Columns, func(c Column) bool { return c.Name == name })
}

func (b *skimBuilder) append(column Column) {
	const longest = 1000
	if len(column.Name) > longest {
		panic(b.at.Errorf("the name of a column has at most %d bytes", longest))
	}
	i := b.position(column.Name)
	if i < 0 || b.skim.File == "" { // emitted columns are known by position
		b.skim.Columns = append(b.skim.Columns, column)
		return
	}
	// A counter stands in for the stored one of the same name. A column may be listed twice.
	switch earlier := &b.skim.Columns[i]; {
	case column.IsCounter && earlier.List == nil && !earlier.IsCounter:
		*earlier = column
	case earlier.IsCounter && column.List == nil && !column.IsCounter:
	case column.Values == b.weight && earlier.FromPattern: // in "*, weight", the weight so far replaces the stored one
		*earlier = column
	case earlier.Values == b.weight && column.FromPattern:
	case earlier.Values != column.Values:
		panic(b.at.Errorf("there are two columns named %s", column.Name))
	}
}
