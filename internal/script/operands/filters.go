package operands

import (
	"regexp"
	"slices"
	"strings"
)

// A filter is a text tool, with those of its options that name no file.
type filter struct {
	short string
	// program is set for tools whose first operand, or else each -e, is a program. It reports whether
	// that keeps to the tool's input and output.
	program func(text string) bool
}

var (
	awkEffect = regexp.MustCompile(`system|getline|print[^;}]*[>|]|ARGV|ENVIRON|FILENAME|rand|time|@`)
	// sedCommand is a print, delete, quit or substitution, with any addresses.
	sedCommand = regexp.MustCompile(`^(?:[\s;]|[\d$,!~+]|/(?:[^/\\]|\\.)*/|[pdq=]|` + substitutions("/|#,:@%") + `)*$`)

	awk     = filter{"F:v:", func(text string) bool { return !awkEffect.MatchString(text) }}
	grep    = filter{"EFPGivwxcoqsnhaA:B:C:m:e:", func(string) bool { return true }}
	filters = map[string]filter{
		"cat": {short: "nsAv"}, "tac": {}, "rev": {}, "paste": {short: "sd:"}, "cut": {short: "b:c:d:f:s"},
		"head": {short: "0123456789n:c:q"}, "tail": {short: "0123456789n:c:q"}, "wc": {short: "lwcm"},
		"sort": {short: "bdfghnruVsk:t:"}, "uniq": {short: "cdui"}, "ncdump": {short: "hckstiv:p:l:n:f:b:"},
		"md5sum": {}, "sha256sum": {}, "grep": grep, "egrep": grep, "awk": awk, "gawk": awk,
		"sed": {"nEre:", sedCommand.MatchString},
	}
)

func substitutions(delimiters string) string {
	var forms []string
	for _, d := range delimiters {
		forms = append(forms, strings.ReplaceAll(`s_(?:[^_\\]|\\.)*_(?:[^_\\]|\\.)*_[gI]*`, "_", regexp.QuoteMeta(string(d))))
	}
	return strings.Join(forms, "|")
}

func ofFilter(name string, args []string) Use {
	switch name {
	case "seq", "basename", "dirname", "expr":
		return Use{Kind: Filter}
	case "tr":
		return Use{Kind: Filter, ReadsInput: true}
	case "bc":
		if _, names, ok := Simple(args, "lq"); ok && len(names) == 0 {
			return Use{Kind: Filter, ReadsInput: true}
		}
	case "hostname", "whoami", "uname", "nproc":
		if len(args) == 1 || name == "uname" {
			return Use{Kind: Filter, Volatile: true}
		}
	case "date": // without -d it tells how long earlier lines took, so it must wait for them
		options, _, ok := grammar{short: "ud:", long: longOptions("u=utc d=date")}.parse(args)
		if ok && slices.ContainsFunc(options, func(o option) bool { return o.name == "d" }) {
			return Use{Kind: Filter, Volatile: true}
		}
	}
	f, known := filters[name]
	options, operands, ok := grammar{short: f.short}.parse(args)
	if !known || !ok || name == "uniq" && len(operands) > 1 {
		return Use{}
	}
	if f.program != nil {
		var programs []string
		for _, o := range options {
			if o.name == "e" {
				programs = append(programs, o.value)
			}
		}
		if programs == nil && len(operands) > 0 {
			programs, operands = []string{args[operands[0]]}, operands[1:]
		}
		if !f.program(strings.Join(programs, "\n")) {
			return Use{}
		}
	}
	use := Use{Kind: Filter, ReadsInput: len(operands) == 0}
	for _, i := range operands {
		use.Reads, use.Places = append(use.Reads, args[i]), append(use.Places, Place{Word: i})
	}
	return use
}
