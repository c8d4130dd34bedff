package compile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

// The branches of the tree Runs that say what was generated. The first two are NanoAOD's.
const (
	GeneratedCount = "genEventCount"
	GeneratedSumW  = "genEventSumw"
	SkimSumW       = "weightSumw" // the generated sum that goes with a skim's branch "weight"
)

var (
	// generatorBranches are what NanoAOD, ATLAS and Delphes call the generator's weight, the usual names first.
	generatorBranches = []string{
		"genWeight", "Generator_weight", "mcWeight", "weight_mc", "mcEventWeight", "mc_weight", "gen_weight",
		"EventInfoAuxDyn.mcEventWeights", "Event.Weight", "LHEWeight_originalXWGTUP",
	}
	// plainBranches hold the generator's weight in a tree that has none of those.
	plainBranches = []string{"weight", "EventWeight", "event_weight", "evtWeight", "wgt", "w"}
)

// A Normalisation says what a sample with a cross section is divided by.
type Normalisation struct {
	Stated float64 // by the analysis, or 0
	Stored string  // the branch of Runs that holds the sum, if one can
	// Weight adds up to the sum in a file that has all its events. It is nil if they count as 1.
	Weight *node
	// Doubt is set if the analysis leaves open which of its factors are the generator's.
	Doubt *lang.Error
	// Generator is the tree's own weight, if it has one and a skim has to pass on its sum.
	Generator *node
}

// A generator is the part of an analysis's weights that is not a scale factor.
type generator struct {
	weight *node               // for each event; nil if there is none
	lines  map[*lang.Expr]bool // the factors, as written, that hold it
}

// A weightLine is a factor as written, and its value before any cut or calibration.
type weightLine struct {
	factor  *lang.Expr
	value   *node
	divides bool
}

// normalise works out the sample's scale, from uncalibrated values.
func (c *compiler) normalise() {
	s, e, p := c.sample, env{frame: c.events}, c.program
	if s.Scale != nil {
		p.Scale = c.fixed(s.Scale, e)
	}
	switch {
	case s.CrossSection == nil && s.SumW != nil:
		panic(s.Errorf("sumw goes with xsec"))
	case s.CrossSection != nil && (c.analysis.Luminosity == nil || s.IsData):
		panic(s.Errorf(`xsec is for a simulated sample, and needs a line such as "luminosity 10 / fb"`))
	case s.CrossSection != nil:
		p.Scale *= c.fixed(s.CrossSection, e) * c.fixed(c.analysis.Luminosity, e)
	case s.IsData || !c.analysis.HasSkims():
		return
	}
	n := &p.Normalisation
	var named *node // by "sumw BRANCH"
	if s.SumW != nil {
		sum := c.number(s.SumW, e)
		total, isStated := sum.Value()
		switch {
		case !isStated:
			named = sum.node
		case total == 0:
			panic(s.SumW.Errorf("the sum of weights cannot be 0"))
		default:
			n.Stated = total
		}
	}
	c.findGenerator(named)
	n.Weight = cmp.Or(named, c.generator.weight)
	if named != nil {
		n.Doubt = nil
	}
	if stored := c.storedSum(n.Weight); n.Doubt == nil || stored == SkimSumW {
		n.Stored = stored
	}
	if b := c.ownGenerator(); b != nil && c.analysis.HasSkims() {
		n.Generator = c.branch(s.Pos, b).node
	}
	if s.CrossSection != nil && c.generator.weight != nil {
		c.generator.weight = c.finiteWeight(c.firstGeneratorLine(), c.generator.weight, nil, adviceForAll)
	}
}

func (c *compiler) firstGeneratorLine() (first lang.Pos) {
	for factor := range c.generator.lines {
		if first.Line == 0 || factor.Line < first.Line {
			first = factor.Pos
		}
	}
	return first
}

// present returns the tree's branches of numbers that have one of the names, in their order.
func (c *compiler) present(names []string) (found []*root.Branch) {
	for _, name := range names {
		if b := c.tree.find(name); b != nil && b.Type != root.Unsupported && b.Type != root.Text {
			found = append(found, b)
		}
	}
	return found
}

// ownGenerator returns the branch whose sum is GeneratedSumW, or nil.
func (c *compiler) ownGenerator() *root.Branch {
	found := c.present(slices.Concat(generatorBranches, plainBranches[1:]))
	if len(found) == 0 || found[0].IsList() {
		return nil
	}
	return found[0]
}

// storedSum names the branch of Runs that holds the sum of a weight, or is "".
func (c *compiler) storedSum(weight *node) string {
	is := func(b *root.Branch) bool {
		if b == nil || len(b.Levels) > 0 {
			return false
		}
		g := c.graph
		values := g.Load(b.Name, g.Events)
		return weight == values || weight == g.Binary("default", values, g.Constant(1))
	}
	switch {
	case weight == nil:
		return GeneratedCount
	case is(c.ownGenerator()) || is(c.tree.find("Generator_weight")): // NanoAOD has it under two names
		return GeneratedSumW
	case is(c.tree.find("weight")):
		return SkimSumW
	}
	return ""
}

// weightLines evaluates every factor of the nominal analysis.
func (c *compiler) weightLines() (lines []weightLine) {
	note := func(factor *lang.Expr, e env, divides bool) {
		v := c.expression(factor, e)
		for l, isList := v.(list); isList; l, isList = v.(list) {
			v = l.item
		}
		lines = append(lines, weightLine{factor, c.asNumber(factor.Pos, v).node, divides})
	}
	for _, change := range c.analysis.Calibrations {
		if changesWeight(change) {
			note(change.Value, env{frame: c.events}, change.Operator == "/")
		}
	}
	regions := map[string]env{}
	var walk func(statements []lang.Statement, e env) env
	walk = func(statements []lang.Statement, e env) env {
		for _, statement := range statements {
			switch x := statement.(type) {
			case *lang.Define:
				e = c.bind(x, e)
			case *lang.Weight:
				note(x.Factor, e, false)
			case *lang.Hist:
				if x.Weight != nil {
					note(x.Weight, e, false)
				}
			case *lang.Region:
				start, ok := regions[x.From]
				if !ok {
					start = e
				}
				regions[x.Name] = walk(x.Body, start)
			}
		}
		return e
	}
	walk(c.analysis.Body, env{frame: c.events})
	return lines
}

// findGenerator picks out, from the weights wherever they stand, the factors that depend on the
// generator's branch alone. All others are scale factors, which must not enter the sum. The
// sample may have named that branch.
func (c *compiler) findGenerator(named *node) {
	lines := c.weightLines()
	doubt := func(at *lang.Expr, cause string) {
		c.program.Normalisation.Doubt = at.Errorf(`%s, so the sum of weights of sample %s is unclear; add "sumw" to its line, with the generator's weight or the generated sum`, cause, c.sample.Name)
	}
	known := c.present(slices.Concat(slices.Sorted(maps.Keys(columnar.Branches([]*node{named}))), generatorBranches))
	branch, line := firstUsed(slices.Concat(known, c.present(plainBranches)), lines)
	if branch == nil {
		if factor := c.firstUnknownWeight(lines); factor != nil {
			doubt(factor, "this could be the generator's weight or a scale factor")
		}
		return
	}
	if len(known) > 0 && !slices.Contains(known, branch) {
		doubt(line, "this may hold scale factors besides "+known[0].Name)
	}
	c.generator.lines = map[*lang.Expr]bool{}
	for _, line := range lines {
		part, isMixed := c.partOf(line, branch.Name)
		if isMixed || part != nil && c.generator.weight != nil && part != c.generator.weight {
			doubt(line.factor, branch.Name+" is not a factor of its own, or not the same in every weight")
			c.generator = generator{}
			return
		}
		if part != nil {
			c.generator.weight, c.generator.lines[line.factor] = part, true
		}
	}
}

func firstUsed(branches []*root.Branch, lines []weightLine) (*root.Branch, *lang.Expr) {
	for _, b := range branches {
		for _, line := range lines {
			if columnar.Branches([]*node{line.value})[b.Name] {
				return b, line.factor
			}
		}
	}
	return nil, nil
}

// firstUnknownWeight returns a line that has a branch of the event as a factor, or uses one that is
// called a weight. It is nil if there is none.
func (c *compiler) firstUnknownWeight(lines []weightLine) (found *lang.Expr) {
	for _, line := range lines {
		c.graph.Factors(line.value, func(factor *node, _ bool) {
			c.step(line.factor.Pos)
			for name := range columnar.Branches([]*node{factor}) {
				isCalledWeight := strings.Contains(strings.ToLower(name), "weight")
				if found == nil && (isCalledWeight || factor == c.graph.Load(name, c.graph.Events)) {
					found = line.factor
				}
			}
		})
	}
	return found
}

// partOf multiplies the factors of a weight that depend on a branch. They are mixed if one depends on more.
func (c *compiler) partOf(line weightLine, branch string) (part *node, isMixed bool) {
	g := c.graph
	g.Factors(line.value, func(factor *node, divides bool) {
		c.step(line.factor.Pos)
		used := columnar.Branches([]*node{factor})
		if !used[branch] {
			return
		}
		delete(used, c.tree.byName[branch].Counter)
		switch {
		case len(used) > 1 || factor.Rows != g.Events:
			isMixed = true
		case divides == line.divides:
			part = c.times(part, factor)
		case part == nil:
			part = g.Binary("/", g.Constant(1), factor)
		default:
			part = g.Binary("/", part, factor)
		}
	})
	return part, isMixed
}
