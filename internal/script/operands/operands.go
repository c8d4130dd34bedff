// Package operands works out from a command's words which files it reads and writes.
// It opens no files. When in doubt it says that it does not understand, which costs only speed.
package operands

import (
	"path/filepath"
	"strings"
)

// Kind is a family of programs.
type Kind int

const (
	// Unknown programs may touch any file.
	Unknown Kind = iota
	// Operator is an NCO operator.
	Operator
	// Filter is a text tool that writes no file.
	Filter
	// CDO is a chain of the Climate Data Operators.
	CDO
)

// A Place is where a path starts among a command's words.
type Place struct{ Word, Offset int }

// A Mention is a name among a command's words.
type Mention struct {
	Name string
	Place
}

// Use is what a command does with files. Names are as the program will open them.
type Use struct {
	Kind          Kind
	Reads, Writes []string
	// Scripts are those of Reads that hold ncap2 code, and Included is what inline code includes.
	Scripts, Included []string
	Places            []Place
	MayRead           []Mention // each is an input if there is such a file, and otherwise a word such as the name of a grid

	ReadsInput bool // it takes its standard input
	Volatile   bool // its output depends on more than its words and files
	Edits      bool // it changes its output where it lies
	Overwrites bool // it replaces an output that exists, and does not ask
	Records    bool // it stores its file names in its output
	// CanWriteDirectly says that --no_tmp_fl can follow its words, and would leave no trace.
	CanWriteDirectly bool
}

// Of describes a command. Input returns its standard input, if that is known.
func Of(args []string, input func() (string, bool)) Use {
	name := filepath.Base(args[0])
	if _, ok := operators[name]; ok {
		return ofOperator(name, args, input)
	}
	if name == "cdo" {
		return ofCDO(args)
	}
	if name == args[0] || filepath.Dir(args[0]) == "/usr/bin" || filepath.Dir(args[0]) == "/bin" {
		return ofFilter(name, args)
	}
	return Use{}
}

// An option is one that was given, under its letter if it has one.
type option struct {
	name, value string
	spelling    string // of a long option
	at          Place  // of the value
}

// A grammar is a program's options.
type grammar struct {
	short string            // as for getopt
	long  map[string]string // the option's letter or own name; a name ends in a colon if it takes a value

	lenient bool // pass over unknown options
}

func (g grammar) takesValue(name string) bool {
	return strings.HasSuffix(name, ":") || len(name) == 1 && strings.Contains(g.short, name+":")
}

// parse reads words as GNU getopt does, so options may follow operands. Operands are returned by position.
func (g grammar) parse(args []string) (options []option, operands []int, ok bool) {
	for i := 1; i < len(args); i++ {
		arg := args[i]
		add := func(name string, offset int) bool {
			o := option{name: name}
			if g.takesValue(name) {
				if offset > len(arg) {
					i, offset = i+1, 0
				}
				if i == len(args) {
					return false
				}
				o.value, o.at = args[i][offset:], Place{i, offset}
			}
			options = append(options, o)
			return true
		}
		switch {
		case arg == "--":
			for i++; i < len(args); i++ {
				operands = append(operands, i)
			}
		case strings.HasPrefix(arg, "--"):
			long, _, valued := strings.Cut(arg[2:], "=")
			name, known := g.long[long]
			known = known && (!valued || g.takesValue(name)) && (len(name) > 1 || strings.Contains(g.short, name))
			if known && add(name, len(long)+3) {
				options[len(options)-1].spelling = long
			} else if !g.lenient {
				return nil, nil, false
			}
		case len(arg) > 1 && arg[0] == '-':
			for at := 1; at < len(arg); at++ {
				name, offset := arg[at:at+1], at+1
				if offset == len(arg) {
					offset++
				}
				known := name != ":" && strings.Contains(g.short, name)
				if (!known || !add(name, offset)) && !g.lenient {
					return nil, nil, false
				}
				if g.takesValue(name) {
					break
				}
			}
		default:
			operands = append(operands, i)
		}
	}
	return options, operands, true
}

// longOptions reads a table such as "O=ovr,overwrite cmp:=cmp".
func longOptions(tables ...string) map[string]string {
	long := map[string]string{}
	for entry := range strings.FieldsSeq(strings.Join(tables, " ")) {
		name, spellings, _ := strings.Cut(entry, "=")
		for spelling := range strings.SplitSeq(spellings, ",") {
			long[spelling] = name
		}
	}
	return long
}

// Simple reads a command whose options are single letters without values, all of them in allowed.
func Simple(args []string, allowed string) (letters string, names []string, ok bool) {
	options, operands, ok := grammar{short: allowed, long: fileOptions}.parse(args)
	for _, o := range options {
		letters += o.name
	}
	for _, i := range operands {
		names = append(names, args[i])
	}
	return letters, names, ok
}

var fileOptions = longOptions("f=force p=parents r=recursive")
