package operands

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Combination is an NCO command that joins or averages its inputs' values.
type Combination struct {
	Operator string
	Inputs   []string // in order; a word that names no file may be among them

	variables, groups []string // as -v and -g give them
	excludes          bool
}

// CombinationOf describes such a command, even if some of its options are not understood.
func CombinationOf(args []string, input func() (string, bool)) (c Combination, ok bool) {
	name := filepath.Base(args[0])
	op, known := operators[name]
	c.Operator = cmp.Or(map[string]string{"ncea": "nces", "ncdiff": "ncbo"}[name], name)
	if !known || !slices.Contains([]string{"ncrcat", "ncecat", "ncra", "nces", "ncbo", "ncflint", "ncwa"}, c.Operator) {
		return c, false
	}
	op.lenient = true
	options, operands, _ := op.parse(args)
	for _, o := range options {
		switch o.name {
		case "v":
			c.variables = strings.Split(o.value, ",")
		case "g":
			c.groups = strings.Split(o.value, ",")
		case "x":
			c.excludes = true
		case "flag":
			if o.spelling == "gag" || o.spelling == "aggregate_group" { // each input keeps its own attributes
				return c, false
			}
		}
	}
	use := op.use(name, args, options, operands, input)
	if c.Inputs = use.Reads; use.Edits && c.Operator == "ncrcat" && slices.ContainsFunc(options, appendsRecords) {
		c.Inputs = slices.Concat(use.Writes, use.Reads)
	}
	return c, true
}

func appendsRecords(o option) bool { return o.spelling == "rec_apn" || o.spelling == "record_append" }

// Copies reports whether the operator moves stored numbers as they are.
func (c Combination) Copies() bool { return c.Operator == "ncrcat" || c.Operator == "ncecat" }

// Selects reports whether the command takes the variable with this path.
func (c Combination) Selects(path string) bool {
	if c.variables == nil && c.groups == nil {
		return true
	}
	parts := strings.Split(strings.TrimPrefix(path, "/"), "/")
	last := len(parts) - 1
	inGroup := c.groups == nil || slices.ContainsFunc(parts[:last], func(group string) bool { return matchesAny(c.groups, group) })
	named := c.variables == nil || matchesAny(c.variables, parts[last])
	return (inGroup && named) != c.excludes
}

// matchesAny reads a name as NCO does: as a regular expression only if it has one's special characters.
func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = filepath.Base(pattern)
		if regexp.QuoteMeta(pattern) == pattern {
			return pattern == name
		}
		matched, _ := regexp.MatchString(pattern, name) // NCO refuses a bad one
		return matched
	})
}
