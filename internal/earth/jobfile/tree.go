package jobfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/terasweep/terasweep/internal/user/exit"
)

// A document is a job file's text, and the first mistake found in it.
type document struct {
	path, text string
	err        error
}

// A node is a TOML value that knows its place, which the library's decoder would forget.
type node struct {
	doc      *document
	key      string
	offset   int
	kind     unstable.Kind // Table, Array or that of a scalar; Invalid if the key is absent
	text     string
	children []*node
	declared bool // a table that has had its header
}

// place is the file and line.
func (n *node) place() string {
	return fmt.Sprintf("%s:%d", n.doc.path, 1+strings.Count(n.doc.text[:n.offset], "\n"))
}

func (n *node) failf(format string, args ...any) {
	if n.doc.err == nil {
		n.doc.err = exit.BadInputf("%s: %s", n.place(), fmt.Sprintf(format, args...))
	}
}

// check reports a problem with the node's value, if there is one.
func (n *node) check(err error) {
	if err != nil {
		n.failf("%s: %v", n.key, err)
	}
}

// plainSpaces replaces the no-break and zero-width spaces that web pages leave, outside quotes and comments.
func plainSpaces(text string) string {
	pattern := regexp.MustCompile(`(?s)""".*?"""|'''.*?'''|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*|[\p{Zs}\x{200B}\x{FEFF}]`)
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		if strings.ContainsAny(match[:1], `"'#`) {
			return match
		}
		return " "
	})
}

func parse(doc *document) *node {
	root := &node{doc: doc, key: "the job", kind: unstable.Table}
	var parser unstable.Parser
	parser.Reset([]byte(doc.text))
	for table := root; doc.err == nil && parser.NextExpression(); {
		switch e := parser.Expression(); e.Kind {
		case unstable.KeyValue:
			table.assign(e)
		case unstable.Table:
			if table = root.descend(e); table.declared || table.kind != unstable.Invalid && table.kind != unstable.Table {
				table.at(e).failf("%s is given twice", table.key)
			}
			table.kind, table.declared = unstable.Table, true
		case unstable.ArrayTable:
			list := root.descend(e)
			if list.kind != unstable.Invalid && list.kind != unstable.Array {
				list.at(e).failf("%s is given twice", list.key)
			}
			table = list.at(e)
			table.kind, list.kind, list.children = unstable.Table, unstable.Array, append(list.children, table)
		}
	}
	if problem, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		offset := min(cap(parser.Data())-cap(problem.Highlight), len(doc.text)) // the highlight is a part of the data
		if r, _ := utf8.DecodeRuneInString(doc.text[offset:]); r > unicode.MaxASCII && r != utf8.RuneError {
			problem.Message = fmt.Sprintf("%#U cannot stand here", r) // the parser names the character's first byte
		}
		(&node{doc: doc, offset: offset}).failf("%s; this is not TOML, in which text needs quotes and decimals a point", problem.Message)
	}
	return root
}

// at is an empty node of n's name, at the place of an expression's key.
func (n *node) at(e *unstable.Node) *node {
	key := e.Key()
	key.Next()
	return &node{doc: n.doc, key: n.key, offset: int(key.Node().Raw.Offset)}
}

// descend follows an expression's dotted key, and adds the nodes that are missing.
func (n *node) descend(e *unstable.Node) *node {
	for key := e.Key(); key.Next(); {
		if n.kind == unstable.Array && len(n.children) > 0 {
			n = n.children[len(n.children)-1]
		}
		if n.kind != unstable.Invalid && n.kind != unstable.Table {
			n.at(e).failf("%s is given twice", n.key)
		}
		n.kind = unstable.Table
		name := string(key.Node().Data)
		child := n.find(name)
		if child == nil {
			child = &node{doc: n.doc, key: name, offset: int(key.Node().Raw.Offset)}
			n.children = append(n.children, child)
		}
		n = child
	}
	return n
}

func (n *node) assign(e *unstable.Node) {
	child := n.descend(e)
	if child.kind != unstable.Invalid {
		child.at(e).failf("%s is given twice", child.key)
	}
	child.fill(e.Value())
}

func (n *node) fill(value *unstable.Node) {
	n.kind, n.text = value.Kind, string(value.Data)
	for items := value.Children(); items.Next(); {
		if item := items.Node(); value.Kind == unstable.InlineTable {
			n.kind = unstable.Table
			n.assign(item)
		} else {
			child := &node{doc: n.doc, key: n.key, offset: max(int(item.Raw.Offset), n.offset)}
			child.fill(item)
			n.children = append(n.children, child)
		}
	}
	if n.kind == unstable.InlineTable {
		n.kind = unstable.Table
	}
}

var spelling = strings.NewReplacer("-", "_", "summarize", "summarise")

// find takes a key in any letter case, and with hyphens for underscores.
func (n *node) find(key string) *node {
	key = spelling.Replace(strings.ToLower(key))
	if i := slices.IndexFunc(n.children, func(c *node) bool { return spelling.Replace(strings.ToLower(c.key)) == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}
