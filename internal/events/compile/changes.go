package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/root"
)

func changesWeight(change lang.Change) bool {
	return change.Target.Kind == lang.Name && !change.Target.Quoted && strings.EqualFold(change.Target.Text, "weight")
}

// applyAll makes the changes of the calibration or of one variation, but for those of the weight.
// The fields of a four-vector that none of them names then follow those that they do.
func (c *compiler) applyAll(changes []lang.Change) {
	before := maps.Clone(c.changedColumns)
	var moved []*collection
	var places []lang.Pos
	for _, change := range changes {
		if changesWeight(change) {
			continue
		}
		k := c.apply(change)
		clear(c.cache)
		if k != nil && !slices.Contains(moved, k) {
			moved, places = append(moved, k), append(places, change.Target.Pos)
		}
	}
	for i, k := range moved {
		c.moveMomenta(places[i], k, before)
		clear(c.cache)
	}
}

// collectionOf returns the collection that has a branch as part of its four-vectors, or nil.
func (c *compiler) collectionOf(at lang.Pos, branch string) *collection {
	prefix := branch[:strings.LastIndexAny(branch, "._:")+1]
	if measureNamed(branch[len(prefix):]) == "" {
		return nil
	}
	return c.collectionAt(at, prefix)
}

// moveMomenta brings the stored fields of a collection's four-vectors in line with the changed ones.
// A change of the momentum keeps the mass, and one of the energy alone scales the whole vector.
func (c *compiler) moveMomenta(at lang.Pos, k *collection, before map[string]number) {
	changed, stored := map[string]bool{}, map[string]string{}
	for _, name := range columnar.Measures {
		found, ok := c.findField(k, name)
		if ok && c.changedColumns[found.key] != before[found.key] {
			changed[name] = true
		} else if ok && found.branch != nil {
			stored[name] = found.key
		}
	}
	following := followers(changed)
	maps.DeleteFunc(stored, func(name, _ string) bool { return !slices.Contains(following, name) })
	if len(stored) == 0 || !c.hasMomenta(k) {
		return
	}
	after := c.changedColumns
	c.changedColumns = before
	old := c.momenta(at, k)
	c.changedColumns = after
	clear(c.cache)
	moved := c.movedMomenta(at, k, old, changed)
	for _, name := range columnar.Measures {
		if key, ok := stored[name]; ok {
			c.changedColumns[key] = real(c.graph.Measure(name, moved))
		}
	}
}

func (c *compiler) hasMomenta(k *collection) bool {
	has := func(name string) bool { _, ok := c.findField(k, name); return ok }
	return has("pt") && has("phi") || has("px") && has("py") || has("qOverP") && has("theta") && has("phi")
}

// followers lists the measures that depend on the changed ones.
func followers(changed map[string]bool) (names []string) {
	of := map[string]string{
		"pt": "px py pz p energy rapidity", "eta": "pz p theta energy rapidity", "theta": "pz p eta energy rapidity", "phi": "px py",
		"px": "pt eta phi theta p energy rapidity", "py": "pt eta phi theta p energy rapidity", "pz": "eta theta p energy rapidity",
		"p": "pt px py pz energy rapidity", "mass": "energy rapidity", "energy": "pt px py pz p mass",
	}
	for name := range changed {
		if name != "energy" || len(changed) == 1 {
			names = append(names, strings.Fields(of[name])...)
		}
	}
	return names
}

func (c *compiler) movedMomenta(at lang.Pos, k *collection, old *node, changed map[string]bool) *node {
	g, field := c.graph, c.fieldsOf(at, k)
	now := func(name string) *node {
		if changed[name] {
			return field(name)
		}
		return g.Measure(name, old)
	}
	scaledBy := func(name string) *node {
		was := g.Measure(name, old)
		return g.ScaleVector(old, g.Choose(g.Binary("==", was, g.Constant(0)), g.Constant(1), g.Binary("/", now(name), was)))
	}
	if changed["energy"] && len(changed) == 1 {
		return scaledBy("energy")
	}
	fourth, is := now("mass"), columnar.Mass
	if changed["energy"] {
		fourth, is = now("energy"), columnar.Energy
	}
	switch {
	case changed["px"] || changed["py"] || changed["pz"] && !changed["pt"]:
		return g.Cartesian(now("px"), now("py"), now("pz"), fourth, is)
	case changed["theta"] && !changed["eta"]:
		return g.Polar(now("pt"), c.pseudorapidity(now("theta")), now("phi"), fourth, is)
	case changed["p"] && !changed["pt"]:
		return g.Polar(g.Measure("pt", scaledBy("p")), now("eta"), now("phi"), fourth, is)
	}
	// A slot that is left at zero has no direction.
	eta := g.Choose(g.Binary("==", g.Measure("p", old), g.Constant(0)), g.Constant(0), now("eta"))
	return g.Polar(now("pt"), eta, now("phi"), fourth, is)
}

// apply makes a change, which everything compiled afterwards sees. It returns the collection
// that the change is to, if any.
func (c *compiler) apply(change lang.Change) *collection {
	target, e := change.Target, env{frame: c.events}
	operation := &lang.Expr{Pos: target.Pos, Text: change.Operator, Args: []*lang.Expr{target, change.Value}}
	combine := func(f *frame, v []value) value {
		if change.Operator == "" {
			return v[1]
		}
		return c.operate(operation, v[0], v[1])
	}
	if target.Kind == lang.Field {
		k := c.ownerOf(&change)
		found, ok := c.findField(k, target.Text)
		if !ok {
			stored := c.storedNames(object{[]source{{collection: k}}})
			panic(target.Errorf("%s stores no field %s to change; it has %s", k, target.Text, strings.Join(stored, ", ")))
		}
		c.changedColumns[found.key] = combine(nil, []value{c.column(target.Pos, k, found), c.perObject(k, &change)}).(number)
		return k
	}
	if target.Kind != lang.Name {
		panic(target.Errorf("only a branch, a field, a defined name or the weight can be changed"))
	}
	before, operand := c.name(target, e), c.expression(change.Value, e)
	if d := c.defines[target.Text]; d != nil && change.Operator == "" {
		c.changedNames[d] = operand
		return nil
	}
	after := c.each(target.Pos, c.events, []value{before, operand}, combine)
	if d := c.defines[target.Text]; d != nil {
		c.changedNames[d] = after
		return nil
	}
	b := c.tree.find(target.Text)
	if b == nil || b.Counts || b.Type == root.Unsupported {
		panic(target.Errorf("%s cannot be changed; name a field of it, such as %[1]s.pt", target.Text))
	}
	if b.Depth() > 1 || b.Type == root.Text {
		panic(target.Errorf("%s is of the type %s; only numbers and lists of numbers can be changed", target.Text, b.TypeName()))
	}
	if l, ok := after.(list); ok && b.IsList() {
		own := before.(list).rows
		after = c.take(l.item, c.graph.Match(own, l.rows, fmt.Sprintf("line %d gives %s a list of another length", target.Line, b.Name)))
	} else if b.IsList() {
		after = c.take(after, c.graph.Owners(before.(list).rows))
	}
	rows, _ := c.within(before, b.Depth())
	c.changedColumns[b.Name] = c.spread(c.asNumber(change.Value.Pos, after), rows).(number)
	return c.collectionOf(target.Pos, b.Name)
}
