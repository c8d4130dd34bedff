// Package lang parses the analysis language, which docs/events-language.md describes.
package lang

import (
	"cmp"
	"fmt"
	"slices"
)

// Limits of an analysis.
const (
	MaxSourceBytes = 4 << 20
	MaxVariations  = 1000
	MaxNesting     = 2000 // brackets within brackets, and terms in one expression
)

// A Pos is a place in an analysis. Line 0 stands for the value of a --set.
type Pos struct{ Line, Column int }

// An Error is a mistake in an analysis.
type Error struct {
	Pos
	Message string
	Absent  bool // the file lacks a branch, which "default" could stand in for
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Message) }

// Errorf returns an Error at p.
func (p Pos) Errorf(format string, args ...any) *Error {
	return &Error{Pos: p, Message: fmt.Sprintf(format, args...)}
}

// A Kind is a form of expression. Its comment says what Text and Args then hold.
type Kind int

// The kinds.
const (
	Number   Kind = iota
	String        // the text
	Name          // the name
	Field         // the field; its owner
	Index         // a list and a position
	Call          // the function; its arguments
	Unary         // "-" or "not"; the operand
	Binary        // the operator, which may be "where", "except" or "default"; the operands
	If            // the condition and both results
	Binding       // "Names in list": the list
	For           // "item for binding": the item and the list
	List          // "[a, b]": the items
	Wildcard      // the prefix before the star
	Unit          // the unit that follows a number
)

// An Expr is an expression.
type Expr struct {
	Pos
	Kind   Kind
	Text   string
	Number float64
	Low    float64 // what Number has rounded off a whole number
	Quoted bool    // the name stands in backquotes
	Names  []string
	Args   []*Expr
}

// A Statement is one of the types below that have a Pos.
type Statement interface{ Position() Pos }

// Position returns p, which makes every type that embeds a Pos a Statement.
func (p Pos) Position() Pos { return p }

// A Define gives a name to a value, or to a function if it has Parameters.
type Define struct {
	Pos
	Name       string
	Parameters []string
	Value      *Expr
	IsParam    bool // --set may replace it
}

// A Table is a function that looks its arguments up in bins.
type Table struct {
	Pos
	Name   string
	Axes   []*Expr
	Values *Expr
}

// A Cut keeps the events that meet a condition.
type Cut struct {
	Pos
	Label     string
	Condition *Expr
}

// A Weight multiplies the weight of each event.
type Weight struct {
	Pos
	Factor *Expr
}

// A Hist fills a histogram.
type Hist struct {
	Pos
	Name, Title string
	Binning     []*Expr
	Values      []Item
	Weight      *Expr // may be nil
}

// An Output writes the selected events to a skim or, if File is empty, to a mapper or reducer.
type Output struct {
	Pos
	File  string
	Items []Item
}

// An Item is an expression with the name given to it, if any, and its text.
type Item struct {
	Name, Source string
	Value        *Expr
}

// A Region is a selection that goes on from the cuts above it, or from another region.
type Region struct {
	Pos
	Name, From string
	Body       []Statement
}

// A Change assigns to a branch, a field, a name or the weight.
type Change struct {
	Target   *Expr
	Operator string // "" for a plain assignment, "*" for *=, and so on
	Value    *Expr
}

// A Variation is the analysis with some changes.
type Variation struct {
	Pos
	Name    string
	Changes []Change
	Only    []*Expr // the samples and groups that it applies to; nil for all
}

// A Family is the variations from First up to End, which together are one uncertainty.
type Family struct {
	Pos
	Name, Rule string
	First, End int
}

// A Correction is a function that a file holds under the name Key.
type Correction struct {
	Pos
	Name, File, Key string
	Errors          bool // it gives the errors of a histogram's bins
}

// A Friend is a tree with more branches for the events of each input.
type Friend struct {
	Pos
	Tree, File string // File may have placeholders, and is empty for the input itself
	Only       []*Expr
}

// A Fit asks for a model of some histograms, in which the rate of one process is free.
type Fit struct {
	Pos
	Signal *Expr
	Hists  []*Expr
}

// A Sample is a set of files with one normalisation.
type Sample struct {
	Pos
	Name                      string
	Patterns                  []string
	IsData                    bool
	CrossSection, SumW, Scale *Expr // each may be nil
	Group                     string
	Replaces                  *Expr // if not nil, it stands in for that sample or group in Variation, and nowhere else
	Variation                 string
}

// Process is the name that the sample is drawn and written under.
func (s *Sample) Process() string { return cmp.Or(s.Group, s.Name) }

// Is reports whether name is that of the sample or its group.
func (s *Sample) Is(name *Expr) bool {
	return name.Text != "" && (s.Name == name.Text || s.Group == name.Text)
}

// IsAmong reports whether a "for" clause covers the sample. No clause covers all.
func (s *Sample) IsAmong(only []*Expr) bool { return only == nil || slices.ContainsFunc(only, s.Is) }

// Takes reports whether a variation has to be computed for the sample.
func (s *Sample) Takes(v Variation) bool {
	return !s.IsData && len(v.Changes) > 0 && s.IsAmong(v.Only) && (s.Replaces == nil || s.Variation == v.Name)
}

// An Analysis is a parsed file. What applies wherever it stands is apart from the Body.
type Analysis struct {
	Body         []Statement
	Collections  map[string]*Expr // the Wildcard behind each name
	Fields       []Change         // "define Jet.x = ..."
	Calibrations []Change
	Variations   []Variation
	Families     []Family
	Samples      []Sample
	Friends      []Friend
	Corrections  []*Correction
	Certified    []*Expr // the paths that calls of certified name
	Fit          *Fit
	Luminosity   *Expr
	Units        []*Expr

	// Outline is the text without its comments and its tunable numbers. Analyses with the same
	// outline use the same branches.
	Outline string
}

// Outputs returns the skims and emits, those in regions too.
func (a *Analysis) Outputs() (found []*Output) {
	for pending := slices.Clone(a.Body); len(pending) > 0; pending = pending[1:] {
		switch statement := pending[0].(type) {
		case *Output:
			found = append(found, statement)
		case *Region:
			pending = append(pending, statement.Body...)
		}
	}
	return found
}

// HasSkims reports whether the analysis writes any events to a file.
func (a *Analysis) HasSkims() bool {
	return slices.ContainsFunc(a.Outputs(), func(o *Output) bool { return o.File != "" })
}

// IsLiteral reports whether an expression is a number as written, with any sign and unit.
func (x *Expr) IsLiteral() bool {
	isSigned := x.Kind == Unary && x.Text == "-"
	hasUnit := x.Kind == Binary && x.Text == "*" && x.Args[1].Kind == Unit
	return x.Kind == Number || (isSigned || hasUnit) && x.Args[0].IsLiteral()
}
