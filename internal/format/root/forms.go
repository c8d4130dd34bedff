package root

import (
	"slices"
	"strings"
)

// A Form is how ROOT streams a C++ value into an entry.
type Form struct {
	Kind    formKind
	Name    string  `json:",omitempty"` // of a member; a base class has none
	Size    int     `json:",omitempty"` // a number's bytes, an array's length or a class's version
	Counter string  `json:",omitempty"` // the member that gives a formCounted its length
	Items   []*Form `json:",omitempty"` // the members of a record, or else the one thing within

	class   string
	number  Type
	packing Packing
}

type formKind uint8

const (
	formOpaque    formKind = iota // passed over by its byte count
	formNumber                    // Size bytes
	formString                    // a length, and bytes
	formBits                      // TObject's fBits, which a process's number may follow
	formTObject                   // a version, an identifier and bits
	formObject                    // a byte count and a version, around a record
	formContainer                 // a byte count and a version, around one STL value or all those of a member
	formPointer                   // null, or a byte count and a class's name before an object
	formClassName                 // the name before the object of a TBranchObject
	formRecord                    // members, one after another
	formArray                     // Size items
	formVector                    // a length, and so many items
	formCounted                   // a flag, and as many items as an earlier member says
	formRest                      // items up to the end
)

func around(kind formKind, item *Form) *Form { return &Form{Kind: kind, Items: []*Form{item}} }

func numberForm(t Type, p Packing) *Form {
	if t == Unsupported {
		return &Form{class: "a packed float of an unknown range"}
	}
	return &Form{Kind: formNumber, Size: p.size(t), number: t, packing: p}
}

// template splits "map<int,vector<float> >" into "map" and its arguments.
func template(typeName string) (name string, args []string) {
	name, rest, _ := strings.Cut(typeName, "<")
	depth, start := 0, 0
	for i, r := range rest {
		switch {
		case r == '<':
			depth++
		case depth == 0 && (r == ',' || r == '>'):
			args, start = append(args, strings.TrimSpace(rest[start:i])), i+1
		case r == '>':
			depth--
		}
	}
	return strings.TrimPrefix(name, "std::"), args
}

var (
	sequences = []string{"vector", "ROOT::VecOps::RVec", "list", "deque", "set", "multiset", "unordered_set", "unordered_multiset"}
	mappings  = []string{"map", "multimap", "unordered_map", "unordered_multimap"}
	// handStreamed classes do not write what their descriptions say.
	handStreamed = []string{"TRef", "TRefArray", "TClonesArray", "TObjArray", "TList", "THashList", "TMap", "TDatime", "TUUID"}
)

// A formMaker derives the form of one branch from the file's descriptions of classes.
type formMaker struct {
	classes  map[string]*classRecord
	underway []string
	made     int
}

// item is the form of a type within a container.
func (m *formMaker) item(typeName string, isMember bool) *Form {
	const maxForms = 10_000
	typeName = strings.TrimPrefix(typeName, "const ")
	name, args := template(typeName)
	if m.made++; m.made > maxForms || len(m.underway) > MaxDepth || slices.Contains(m.underway, typeName) {
		return &Form{class: typeName}
	}
	m.underway = append(m.underway, typeName)
	defer func() { m.underway = m.underway[:len(m.underway)-1] }()
	var container *Form
	switch class := m.classes[typeName]; {
	case typeNamed(typeName) != Unsupported:
		return numberForm(typeNamed(typeName), Packing{})
	case typeName == "Double32_t" || typeName == "Float16_t":
		return numberForm(packedType(typeName == "Float16_t", ""))
	case typeName == "TString":
		return &Form{Kind: formString}
	case typeName == "TObject":
		return &Form{Kind: formTObject}
	case len(name) == len("TArrayD") && strings.HasPrefix(name, "TArray") && arrayTypes[name[6]] != Unsupported:
		return around(formVector, numberForm(arrayTypes[name[6]], Packing{}))
	case name == "string":
		container = &Form{Kind: formString}
	case slices.Contains(sequences, name) && len(args) > 0:
		container = around(formVector, m.item(args[0], false))
	case slices.Contains(mappings, name) && len(args) > 1:
		container = around(formVector, m.pair(args, false))
	case name == "pair" && len(args) == 2:
		return around(formObject, m.pair(args, true))
	case class != nil && !slices.Contains(handStreamed, name):
		return m.object(class)
	default:
		return &Form{class: typeName}
	}
	if isMember {
		return around(formContainer, container)
	}
	return container
}

var arrayTypes = map[byte]Type{'C': Int8, 'S': Int16, 'I': Int32, 'L': Int64, 'F': Float32, 'D': Float64}

// pair is the form of a map's item, or of a pair that is an object of its own.
func (m *formMaker) pair(args []string, isObject bool) *Form {
	first, second := m.item(args[0], true), m.item(args[1], true)
	first.Name, second.Name = "first", "second"
	pair := &Form{Kind: formRecord, Items: []*Form{first, second}}
	if !isObject {
		pair.Size = bareMembers
	}
	return pair
}

// bareMembers is the Size of a record whose containers have no headers, unless it is stored member by member.
const bareMembers = 1

func (m *formMaker) object(class *classRecord) *Form {
	record := &Form{Kind: formRecord}
	for _, member := range class.members {
		if member == nil || member.name == "This" { // a class that poses as a container
			return &Form{class: class.name}
		}
		form := m.member(member)
		if !member.isBase {
			form.Name = member.name
		}
		record.Items = append(record.Items, form)
	}
	object := around(formObject, record)
	object.Size = class.version
	return object
}

// The codes of a member's type. A number's goes up by 20 for an array, and by 40 for a counted one.
const (
	codeDouble32 = 9
	codeBits     = 15
	codeFloat16  = 19
	codeArray    = 20
	codeCounted  = 40
	codeObject   = 60
)

// numberType is the type of a member that is a number, or an array of them.
func numberType(code int, comment string) (Type, Packing) {
	switch basic := code % codeArray; {
	case code <= 0 || code >= codeObject:
		return Unsupported, Packing{}
	case basic == codeDouble32 || basic == codeFloat16:
		return packedType(basic == codeFloat16, comment)
	default:
		return memberTypes[basic], Packing{}
	}
}

func (m *formMaker) member(member *memberRecord) (form *Form) {
	const alwaysSet, anyAlwaysSet = neverNull, 68
	pointee, isPointer := strings.CutSuffix(member.typeName, "*")
	switch t, packing := numberType(member.code, member.comment); {
	case member.isBase:
		return m.item(member.name, true)
	case member.code == codeBits:
		form = &Form{Kind: formBits, number: Uint32}
	case t != Unsupported && member.code > codeCounted:
		form = around(formCounted, numberForm(t, packing))
		form.Counter = member.counter
	case t != Unsupported:
		form = numberForm(t, packing)
	case isPointer && member.code != alwaysSet && member.code != anyAlwaysSet:
		if form = m.item(pointee, true); form.Kind != formObject {
			return &Form{class: member.typeName}
		}
		form = around(formPointer, form)
	default:
		form = m.item(pointee, true)
	}
	if len(member.dimensions) > 0 && form.Kind == formContainer {
		return &Form{class: "an array of " + member.typeName}
	}
	for _, size := range slices.Backward(member.dimensions) {
		form = around(formArray, form)
		form.Size = size
	}
	return form
}

// branches lists the numbers and strings within a form. whole has what they share.
func (f *Form) branches(whole Branch) (found []*Branch) {
	switch f.Kind {
	case formTObject:
		return nil
	case formOpaque:
		whole.Class, whole.Levels = f.class, nil
		return []*Branch{&whole}
	case formNumber, formBits:
		whole.Type, whole.Packing = f.number, f.packing
		return []*Branch{&whole}
	case formString:
		whole.Type = Text
		return []*Branch{&whole}
	case formArray, formVector, formCounted, formRest, formPointer:
		whole.Levels = append(slices.Clip(whole.Levels), Level{Size: f.Size, Optional: f.Kind == formPointer})
	}
	for i, item := range f.Items {
		part := whole
		if f.Kind == formRecord {
			part.Members = append(slices.Clip(whole.Members), i)
		}
		if item.Name != "" {
			part.Name += "." + item.Name
		}
		found = append(found, item.branches(part)...)
	}
	return found
}
