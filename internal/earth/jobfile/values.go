package jobfile

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// The methods here note the first mistake in the document and carry on, so that callers need not check each.

func (n *node) given() bool { return n.kind != unstable.Invalid }

// entries are the keys of a table.
func (n *node) entries() []*node {
	if n.given() && n.kind != unstable.Table {
		n.failf("%s must be a table, as in [%s]", n.key, n.key)
		return nil
	}
	return n.children
}

// table checks that the node, if given, is a table with no keys but these.
func (n *node) table(keys ...string) *node {
	var known []*node
	for _, key := range keys {
		known = append(known, n.find(key))
	}
	for _, child := range n.entries() {
		if !slices.Contains(known, child) {
			child.failf("%s has no setting %q; it takes %s", n.key, child.key, strings.Join(keys, ", "))
		}
	}
	return n
}

// get returns a key's value, or one that is not given at the table's place.
func (n *node) get(key string) *node {
	if child := n.find(key); child != nil {
		return child
	}
	return &node{doc: n.doc, key: key, offset: n.offset}
}

func (n *node) need(key string) *node {
	child := n.get(key)
	if !child.given() || child.kind == unstable.Array && len(child.children) == 0 || child.kind == unstable.String && child.text == "" {
		child.failf("%s needs %s", n.key, key)
	}
	return child
}

// list takes a lone value as a list of one.
func (n *node) list() []*node {
	if n.kind == unstable.Array || !n.given() {
		return n.children
	}
	return []*node{n}
}

func (n *node) string() string {
	if n.kind == unstable.Table || n.kind == unstable.Array {
		n.failf("%s must be one value", n.key)
		return ""
	}
	return strings.TrimSpace(n.text)
}

func (n *node) strings() (list []string) {
	for _, item := range n.list() {
		list = append(list, item.string())
	}
	return list
}

func (n *node) number(otherwise, low, high float64) float64 {
	if !n.given() {
		return otherwise
	}
	v, err := strconv.ParseFloat(strings.ReplaceAll(n.string(), "_", ""), 64)
	if err != nil || !(v >= low && v <= high) {
		n.failf("%s must be a number from %g to %g, not %q", n.key, low, high, n.text)
		return otherwise
	}
	return v
}

func (n *node) integer(otherwise, low, high int) int {
	v := n.number(float64(otherwise), float64(low), float64(high))
	if v != float64(int(v)) {
		n.failf("%s must be a whole number", n.key)
	}
	return int(v)
}

func (n *node) boolean(otherwise bool) bool {
	if !n.given() {
		return otherwise
	}
	v, err := strconv.ParseBool(n.string())
	if err != nil {
		n.failf("%s must be true or false", n.key)
	}
	return v
}

func (n *node) day() calendar.Day {
	text := n.string()
	if n.kind == unstable.DateTime || n.kind == unstable.LocalDateTime {
		text = text[:min(len(text), len("2006-01-02"))]
	}
	day, err := calendar.Parse(text)
	n.check(err)
	return day
}

func (n *node) tiles() (tiles []sinusoidal.Tile) {
	for _, item := range n.list() {
		tile, err := sinusoidal.ParseTile(item.string())
		item.check(err)
		tiles = append(tiles, tile)
	}
	return tiles
}

// file is a path, taken from the job file's folder.
func (n *node) file() string {
	if path := n.string(); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(n.doc.path), n.string())
}

// command checks a line that may use the given placeholders.
func (n *node) command(placeholders ...string) string {
	if n.given() {
		t, err := command.Parse(n.string(), placeholders...)
		if n.check(err); err == nil {
			for name := range command.PathValues("", 0) {
				if t.Uses(name) {
					n.failf("%s: {%s} means nothing here; use {%s}", n.key, name, strings.Join(placeholders, "}, {"))
				}
			}
		}
	}
	return n.string()
}

func choose[T ~string](n *node, otherwise T, options []T) T {
	n.check(regrid.Choose(&otherwise, n.string(), options))
	return otherwise
}

func chooseAll[T ~string](n *node, options []T) (chosen []T) {
	for _, item := range n.list() {
		if option := choose(item, "", options); option != "" && !slices.Contains(chosen, option) {
			chosen = append(chosen, option)
		}
	}
	return chosen
}
