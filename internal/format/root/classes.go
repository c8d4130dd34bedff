package root

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed classes.txt
var classTable string

type class struct {
	name              string
	version, checksum int
	members           []member
}

type member struct {
	kind, name, typeName string
	code, size           int
	extra                string // the default value, or the member that counts this one
}

type classSet struct {
	inOrder []*class
	byName  map[string]*class
}

var classes = sync.OnceValue(func() classSet {
	set := classSet{byName: map[string]*class{}}
	var current *class
	for line := range strings.Lines(classTable) {
		cells := append(strings.Split(strings.TrimSpace(line), ", "), "")
		number := func(i int) int { n, _ := strconv.Atoi(cells[i]); return n }
		switch line[0] {
		case '#':
		case ' ':
			current.members = append(current.members, member{cells[0], cells[1], cells[2], number(3), number(4), cells[5]})
		default:
			current = &class{name: cells[0], version: number(1), checksum: number(2)}
			set.inOrder, set.byName[current.name] = append(set.inOrder, current), current
		}
	}
	return set
})

// streamers writes the class table as a TList of TStreamerInfo.
func (e *encoder) streamers(hasText bool) {
	used := slices.DeleteFunc(slices.Clone(classes().inOrder), func(c *class) bool {
		return c.name == "TArrayD" || c.name == "TLeafC" && !hasText // TArrayD is listed only for its checksum
	})
	e.framed(5, func() {
		e.tObject()
		e.text("")
		e.number(Int32, len(used))
		for _, c := range used {
			e.tagged("TStreamerInfo", func() { e.streamer(c) })
			e.text("")
		}
	})
}

func (e *encoder) streamer(c *class) {
	e.framed(9, func() {
		e.object("TNamed", values{"fName": c.name})
		e.number(Uint32, c.checksum, c.version)
		e.tagged("TObjArray", func() {
			e.objArray(len(c.members), func(i int) {
				e.tagged("TStreamer"+c.members[i].kind, func() { e.streamerElement(c, c.members[i]) })
			})
		})
	})
}

func (e *encoder) streamerElement(owner *class, m member) {
	version, title, base := 2, "", &class{}
	switch {
	case m.kind == "Base":
		version, base = 3, classes().byName[m.name]
	case m.kind == "BasicPointer":
		title = "[" + m.extra + "]"
	case m.code == neverNull:
		title = "->"
	}
	e.framed(version, func() {
		e.framed(4, func() {
			e.object("TNamed", values{"fName": m.name, "fTitle": title})
			e.number(Uint32, m.code, m.size, 0, 0, 0, base.checksum, 0, 0, 0)
			e.text(m.typeName)
		})
		switch m.kind {
		case "Base":
			e.number(Int32, base.version)
		case "BasicPointer":
			e.number(Int32, owner.version)
			e.text(m.extra, owner.name)
		}
	})
}
