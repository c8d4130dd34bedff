package compile

import (
	"strings"

	"github.com/terasweep/terasweep/internal/format/root"
)

// A tree finds branches by name, and notes which it has found.
type tree struct {
	branches  []*root.Branch
	byName    map[string]*root.Branch
	byFolded  map[string]*root.Branch // nil where two names differ only in case
	consulted map[*root.Branch]bool
}

func newTree(branches []*root.Branch) *tree {
	t := &tree{branches, map[string]*root.Branch{}, map[string]*root.Branch{}, map[*root.Branch]bool{}}
	for _, b := range branches {
		t.byName[b.Name] = b
		folded := fold(b.Name)
		if _, taken := t.byFolded[folded]; taken {
			b = nil
		}
		t.byFolded[folded] = b
	}
	return t
}

// fold drops what a name need not get right: its letter case, and the colon that ATLAS writes in RNTuples for a dot.
func fold(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, ":.", "."), ":", "."))
}

// find returns the branch with a name, or else the only one with that name in another letter case.
func (t *tree) find(name string) *root.Branch {
	b := t.byName[name]
	if b == nil {
		b = t.byFolded[fold(name)]
	}
	if b != nil {
		t.consulted[b] = true
	}
	return b
}

// exactly is find without regard to other letter cases.
func (t *tree) exactly(name string) *root.Branch {
	if t.byName[name] == nil {
		return nil
	}
	return t.find(name)
}

// field returns the branch of a collection's field. Jet_pt is no field of jet_*.
func (t *tree) field(prefix, name string) *root.Branch {
	if b := t.find(prefix + name); b != nil && strings.HasPrefix(b.Name, prefix) {
		return b
	}
	if !t.hasFolded(prefix + name) {
		return nil
	}
	for _, b := range t.withPrefix(prefix) {
		if strings.EqualFold(b.Name, prefix+name) && t.spellings(prefix, b.Name) == 1 {
			return t.find(b.Name)
		}
	}
	return nil
}

func (t *tree) hasFolded(name string) bool {
	_, ok := t.byFolded[fold(name)]
	return ok
}

// spellings counts the branches of a collection that have a name in any letter case.
func (t *tree) spellings(prefix, name string) (n int) {
	for _, b := range t.withPrefix(prefix) {
		if strings.EqualFold(b.Name, name) {
			n++
		}
	}
	return n
}

// isParent reports whether a branch only holds others.
func (t *tree) isParent(b *root.Branch) bool {
	for _, other := range t.branches {
		if strings.HasPrefix(other.Name, b.Name+".") {
			t.consulted[other] = true
			return true
		}
	}
	return false
}

// matching lists the branches of any type whose names go on from prefix.
func (t *tree) matching(prefix string) (found []*root.Branch) {
	for _, b := range t.branches {
		if strings.HasPrefix(b.Name, prefix) {
			found = append(found, b)
		}
	}
	return found
}

// isField reports whether a branch can make a collection of its prefix. Strings can in a record.
func isField(b *root.Branch, prefix string) bool {
	return b.Type != root.Unsupported && (b.Type != root.Text || !strings.HasSuffix(prefix, "_"))
}

// withPrefix lists the readable branches whose names go on from prefix.
func (t *tree) withPrefix(prefix string) (found []*root.Branch) {
	for _, b := range t.branches {
		if strings.HasPrefix(b.Name, prefix) && isField(b, prefix) {
			found = append(found, b)
		}
	}
	return found
}

// spelling returns prefix as the branches spell it, or "" if none starts with it in any letter case.
func (t *tree) spelling(prefix string) (spelt string) {
	for _, b := range t.branches {
		if len(b.Name) <= len(prefix) || !isField(b, prefix) {
			continue
		}
		if start := b.Name[:len(prefix)]; start == prefix {
			return prefix
		} else if spelt == "" && (strings.EqualFold(start, prefix) || strings.HasSuffix(start, ":") && fold(start) == fold(prefix)) {
			spelt = start
		}
	}
	return spelt
}

// names lists the branches, and the collections that their names suggest.
func (t *tree) names() (names []string) {
	for _, b := range t.branches {
		if names = append(names, b.Name); strings.ContainsAny(b.Name, "._") {
			names = append(names, b.Name[:strings.IndexAny(b.Name, "._")])
		}
	}
	return names
}

// needed returns the named branches with their counters, and those together with all that were found.
func (t *tree) needed(names map[string]bool) (read, consulted []*root.Branch) {
	for _, b := range t.branches {
		if b.Counter != "" && t.consulted[b] && t.find(b.Counter) != nil && names[b.Name] {
			names[b.Counter] = true
		}
	}
	for _, b := range t.branches {
		if names[b.Name] {
			read = append(read, b)
		}
		if names[b.Name] || t.consulted[b] {
			consulted = append(consulted, b)
		}
	}
	return read, consulted
}
