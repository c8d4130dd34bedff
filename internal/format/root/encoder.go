package root

import "strconv"

// neverNull is the type code of a pointer whose object is written in place.
const neverNull = 63

// values are the members of an object, by name. Those left out take their defaults.
type values map[string]any

// An instance is an object that is written through a pointer, and so can be referred to again.
type instance struct {
	class string
	values
	tag int
}

// An encoder serialises objects as the class table lays them out.
type encoder struct {
	data   []byte
	origin int // the length of the record's key
}

func (e *encoder) number(t Type, numbers ...int) {
	for _, n := range numbers {
		e.data = t.Append(e.data, float64(n))
	}
}

func (e *encoder) text(texts ...string) {
	for _, s := range texts {
		if e.number(Uint8, min(len(s), 255)); len(s) >= 255 {
			e.number(Int32, len(s))
		}
		e.data = append(e.data, s...)
	}
}

func (e *encoder) counted(body func()) {
	start := len(e.data)
	e.number(Uint32, 0)
	body()
	big.PutUint32(e.data[start:], uint32(len(e.data)-start-4)|hasByteCount)
}

func (e *encoder) framed(version int, body func()) {
	e.counted(func() {
		e.number(Uint16, version)
		body()
	})
}

// tagged writes an object after the name of its class. ROOT accepts a name that it has seen before.
func (e *encoder) tagged(class string, body func()) {
	e.counted(func() {
		e.number(Uint32, newClassTag)
		e.data = append(append(e.data, class...), 0)
		body()
	})
}

func (e *encoder) pointer(to *instance) {
	switch {
	case to == nil:
		e.number(Uint32, 0)
	case to.tag != 0:
		e.number(Uint32, to.tag)
	default:
		to.tag = e.origin + len(e.data) + tagOffset
		e.tagged(to.class, func() { e.object(to.class, to.values) })
	}
}

func (e *encoder) tObject() {
	const aliveOnHeap = 0x03000000
	e.number(Uint16, 1)
	e.number(Uint32, 0, aliveOnHeap)
}

func (e *encoder) objArray(n int, item func(i int)) {
	e.framed(3, func() {
		e.tObject()
		e.text("")
		e.number(Int32, n, 0)
		for i := range n {
			item(i)
		}
	})
}

// object writes the members of a class. ROOT has its own ways for a few classes.
func (e *encoder) object(className string, content any) {
	switch className {
	case "TObject":
		e.tObject()
	case "TString":
		s, _ := content.(string)
		e.text(s)
	case "TArrayD", "TArrayI":
		numbers, _ := content.([]float64)
		e.number(Int32, len(numbers))
		e.data = Float64.Append(e.data, numbers...)
	case "TList*": // always empty
		e.framed(5, func() { e.tObject(); e.text(""); e.number(Int32, 0) })
	case "TObjArray":
		items, _ := content.([]*instance)
		e.objArray(len(items), func(i int) { e.pointer(items[i]) })
	case "ROOT::TIOFeatures": // has a checksum in place of a version
		e.framed(0, func() { e.number(Uint32, classes().byName[className].checksum); e.number(Uint8, 0) })
	default:
		c := classes().byName[className]
		members, _ := content.(values)
		e.framed(c.version, func() {
			for _, m := range c.members {
				e.member(m, members)
			}
		})
	}
}

func (e *encoder) member(m member, owner values) {
	value := owner[m.name]
	switch {
	case m.kind == "Base" && value == nil:
		e.object(m.name, owner)
	case m.kind == "Base":
		e.object(m.name, value)
	case m.kind == "BasicType":
		number, _ := strconv.ParseFloat(m.extra, 64)
		switch v := value.(type) {
		case int:
			number = float64(v)
		case float64:
			number = v
		}
		e.data = memberTypes[m.code].Append(e.data, number)
	case m.kind == "BasicPointer":
		numbers, _ := value.([]int)
		e.number(Uint8, min(len(numbers), 1))
		e.number(memberTypes[m.code%20], numbers...)
	case m.kind == "ObjectPointer" && m.code != neverNull:
		to, _ := value.(*instance)
		e.pointer(to)
	default:
		e.object(m.typeName, value)
	}
}
