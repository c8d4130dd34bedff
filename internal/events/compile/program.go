// Package compile checks an analysis against the branches of a tree, and turns it into columns.
//
// It walks the analysis once for each variation. An expression is compiled in a frame: the set of
// rows that it has a value for, such as the events that passed the cuts so far, or their jets. A
// name from an outer frame is lifted by gathering it, so a loop in the analysis is never a loop here.
//
// Mistakes travel as panics with a *lang.Error, which Compile returns.
package compile

import (
	"slices"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/hist"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

// Limits of a compiled analysis.
const (
	MaxCells = 10_000_000 // in all histograms and variations of one sample
	maxNodes = 500_000
	maxSteps = 10_000_000
	maxDepth = 10_000
)

// Nominal is the name of the analysis as written.
const Nominal = "nominal"

// A Program is an analysis compiled for one sample and one set of branches. Its histograms, steps
// and variations are the same for every set.
type Program struct {
	Graph *columnar.Graph
	// Branches are those to read. Consulted also has those whose mere presence mattered: compiling
	// against them alone gives the same program.
	Branches, Consulted []*root.Branch

	Hists  []hist.Spec
	Steps  []Step
	Passes []Pass // nominal first
	Skims  []Skim
	Emit   *Skim

	// Reweighted are the passes that only multiply each event's weight. They hold the nominal's fills and counts,
	// and Factors is the matrix of what they multiply by.
	Reweighted []int
	Factors    *node

	// The sample's weights are multiplied by Scale and, if it has a cross section, normalised.
	Scale         float64
	Normalisation Normalisation

	// Key is the branches that tell events apart, if the program reads the column Repeats.
	Key []string

	// Absent holds the mistakes that a "default" has answered.
	Absent []lang.Error
}

// A Step is a line of the cutflow.
type Step struct{ Region, Label string }

// A Pass holds the columns of one variation: a Fill for each histogram, and a Count for each step.
type Pass struct {
	Name   string
	Fills  []Fill
	Counts []Count
}

// A Fill is what goes into a histogram. Y and Weight may be nil. Events leads from its rows to their events.
type Fill struct{ X, Y, Weight, Events *node }

// A Count is the events that are left at a step. Weight may be nil.
type Count struct{ Rows, Weight, Events *node }

// A Skim is columns of the events in Rows.
type Skim struct {
	lang.Pos
	File    string
	Rows    *node
	Columns []Column
	Unread  []string // branches that a pattern matches, and whose types cannot be written
	// Weighted says that the column "weight" is the weight so far, with all that the sample is normalised by.
	// CopiesWeight says that it is the input's branch.
	Weighted, CopiesWeight bool
}

// A Column is a branch of a skim.
type Column struct {
	root.Field
	Values      *node
	Low         *node  // if not nil, what Values has rounded off whole numbers
	Text        string // the branch of a string; Values are then for [columnar.Machine.Text]
	List        *node  // of a counted column
	IsCounter   bool
	FromPattern bool // it may be left out if some file lacks it
}

// Outputs returns every node that the program's results need.
func (p *Program) Outputs() []*node {
	nodes := []*node{p.Normalisation.Weight, p.Normalisation.Generator}
	for _, pass := range p.Passes {
		for _, f := range pass.Fills {
			nodes = append(nodes, f.X, f.Y, f.Weight)
		}
		for _, c := range pass.Counts {
			nodes = append(nodes, c.Rows, c.Weight)
		}
	}
	if p.Factors != nil {
		nodes = append(nodes, p.Factors)
		for _, f := range p.Passes[0].Fills {
			nodes = append(nodes, f.Events)
		}
		for _, c := range p.Passes[0].Counts {
			nodes = append(nodes, c.Events)
		}
	}
	skims := p.Skims
	if p.Emit != nil {
		skims = append(slices.Clone(skims), *p.Emit)
	}
	for _, skim := range skims {
		for _, c := range skim.Columns {
			nodes = append(nodes, skim.Rows, c.Values, c.Low, c.List)
		}
	}
	return slices.DeleteFunc(nodes, func(n *node) bool { return n == nil })
}

// Compile compiles an analysis for a tree's branches. sample may be nil, and so may lookups if the
// analysis names no files. Any error is a *lang.Error.
func Compile(a *lang.Analysis, lookups *Lookups, sample *lang.Sample, branches []*root.Branch) (_ *Program, err error) {
	defer lang.Catch(&err)
	if sample == nil {
		sample = &lang.Sample{}
	}
	p := &Program{Graph: columnar.NewGraph(), Scale: 1}
	s := newShared(a, sample, branches, p)
	s.lookups = lookups
	nominal := newCompiler(s).run(lang.Variation{Name: Nominal})
	p.Passes = []Pass{nominal}
	var factors []*node
	for _, variation := range a.Variations {
		pass := Pass{variation.Name, nominal.Fills, nominal.Counts}
		switch {
		case !sample.Takes(variation):
		case slices.ContainsFunc(variation.Changes, func(change lang.Change) bool { return !changesWeight(change) }):
			pass = newCompiler(s).run(variation)
		default:
			p.Reweighted, factors = append(p.Reweighted, len(p.Passes)), append(factors, newCompiler(s).factor(variation))
		}
		p.Passes = append(p.Passes, pass)
	}
	if factors != nil {
		p.Factors = p.Graph.Matrix(factors)
	}
	checkFit(a.Fit, p.Hists)
	p.Graph.Narrow(p.Outputs())
	read := columnar.Branches(p.Outputs())
	if !read[Repeats.Name] {
		p.Key = nil
	}
	for _, name := range p.Key {
		read[name] = true
	}
	p.Branches, p.Consulted = s.tree.needed(read)
	return p, nil
}

func checkFit(fit *lang.Fit, hists []hist.Spec) {
	if fit == nil {
		return
	}
	names := uniqueNames{}
	for _, name := range fit.Hists {
		if names.add(name.Pos, name.Text); !slices.ContainsFunc(hists, func(h hist.Spec) bool { return h.Name == name.Text }) {
			panic(name.Errorf("there is no histogram %s", name.Text))
		}
	}
}
