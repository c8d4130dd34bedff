package compile

import (
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/correction"
	"github.com/terasweep/terasweep/internal/format/root"
)

// shared is what all variations have in common.
type shared struct {
	analysis *lang.Analysis
	lookups  *Lookups
	sample   *lang.Sample
	tree     *tree
	program  *Program
	graph    *columnar.Graph
	events   *frame
	units    map[string]float64 // in the file's units

	defines     map[string]*lang.Define // those outside regions, which may be used before their line
	tables      map[string]*lang.Table
	corrections map[string]*lang.Correction
	builtTables map[*lang.Table]*correction.Correction
	collections map[string]*collection // by name; nil for a name that is none
	byPrefix    map[string]*collection

	generator generator

	steps, depth, cells int
}

// A compiler compiles one variation.
type compiler struct {
	*shared
	pass           Pass
	changedColumns map[string]number // by branch name
	changedNames   map[*lang.Define]value
	cache          map[any]value // of global definitions and defined fields, until the next change
	underway       map[any]bool
	regions        map[string]selection
	guards         []guard
}

// A selection is the state of a region after some statements.
type selection struct {
	env
	region       string
	weight       *binding // nil while every weight is 1
	hasGenerator bool     // a line has applied the generator's weight
}

func newShared(a *lang.Analysis, sample *lang.Sample, branches []*root.Branch, p *Program) *shared {
	s := &shared{
		analysis: a, sample: sample, tree: newTree(branches), program: p, graph: p.Graph, events: &frame{rows: p.Graph.Events},
		units: unitsOf(a), defines: map[string]*lang.Define{}, tables: map[string]*lang.Table{}, corrections: map[string]*lang.Correction{},
		builtTables: map[*lang.Table]*correction.Correction{}, collections: map[string]*collection{}, byPrefix: map[string]*collection{},
	}
	names := uniqueNames{}
	for _, statement := range a.Body {
		switch statement := statement.(type) {
		case *lang.Define:
			s.defines[names.add(statement.Pos, statement.Name)] = statement
		case *lang.Table:
			s.tables[names.add(statement.Pos, statement.Name)] = statement
		}
	}
	for _, k := range a.Corrections {
		s.corrections[names.add(k.Pos, k.Name)] = k
	}
	names = uniqueNames{}
	for _, sample := range a.Samples {
		names.add(sample.Pos, checkName(sample.Pos, sample.Name))
		checkName(sample.Pos, sample.Process())
	}
	names = uniqueNames{Nominal: {}}
	for i, v := range a.Variations {
		if names.add(v.Pos, checkName(v.Pos, v.Name)); i == lang.MaxVariations {
			panic(v.Errorf("an analysis may have at most %d variations", lang.MaxVariations))
		}
	}
	for _, f := range a.Families {
		names.add(f.Pos, f.Name+"_up")
		names.add(f.Pos, f.Name+"_down")
	}
	return s
}

type uniqueNames map[string]lang.Pos

func (u uniqueNames) add(at lang.Pos, name string) string {
	if earlier, ok := u[name]; ok && earlier.Line > 0 {
		panic(at.Errorf("the name %s is already used on line %d", name, earlier.Line))
	} else if ok {
		panic(at.Errorf("the name %s is reserved", name))
	}
	u[name] = at
	return name
}

// checkName checks a name that goes into a ROOT file.
func checkName(at lang.Pos, name string) string {
	const longest = 200
	if len(name) > longest || strings.Contains(name, "__") || strings.ContainsAny(name, "/;: ") || name[0] == '.' {
		panic(at.Errorf("a name in the results has at most %d bytes, and no space, slash, colon, semicolon, leading dot or double underscore", longest))
	}
	return name
}

func unitsOf(a *lang.Analysis) map[string]float64 {
	dimension := func(unit string) int {
		if strings.HasSuffix(unit, "eV") {
			return 0
		} else if strings.HasSuffix(unit, "b") {
			return 1
		}
		return 2
	}
	base, given := [3]float64{1, 1, 1}, [3]string{}
	for _, x := range a.Units {
		unit := lang.IsUnit(x.Text)
		if unit == "" || dimension(unit) == 1 {
			panic(x.Errorf("the units of a file are keV, MeV, GeV or TeV, and um, mm, cm or metre"))
		}
		if earlier := given[dimension(unit)]; earlier != "" && earlier != unit {
			panic(x.Errorf("the units are already given as %s; keep one", earlier))
		}
		base[dimension(unit)], given[dimension(unit)] = lang.Units[unit], unit
	}
	units := map[string]float64{}
	for unit, size := range lang.Units {
		units[unit] = size / base[dimension(unit)]
	}
	return units
}

func newCompiler(s *shared) *compiler {
	return &compiler{
		shared: s, changedColumns: map[string]number{}, changedNames: map[*lang.Define]value{},
		cache: map[any]value{}, underway: map[any]bool{}, regions: map[string]selection{},
	}
}

func (c *compiler) isNominal() bool { return len(c.program.Passes) == 0 }

func (c *compiler) run(variation lang.Variation) Pass {
	c.pass.Name = variation.Name
	if c.isNominal() {
		c.normalise()
	}
	c.applyAll(c.analysis.Calibrations)
	c.applyAll(variation.Changes)
	c.block(c.analysis.Body, c.weighedBy(slices.Concat(c.analysis.Calibrations, variation.Changes)), true)
	return c.pass
}

// factor compiles a variation that changes nothing but the weight.
func (c *compiler) factor(variation lang.Variation) *node {
	c.applyAll(c.analysis.Calibrations)
	return c.writtenWeight(c.weighedBy(variation.Changes), c.events)
}

// weighedBy returns all events, with the weight that the changes give them.
func (c *compiler) weighedBy(changes []lang.Change) selection {
	s := selection{env: env{frame: c.events}}
	for _, change := range changes {
		if !changesWeight(change) {
			continue
		}
		if change.Operator != "*" && change.Operator != "/" {
			panic(change.Target.Errorf("the weight is changed with *= or /="))
		}
		s = c.weigh(s, change.Operator, change.Value, adviceForAll)
	}
	return s
}
