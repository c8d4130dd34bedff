package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// flags are a builtin's options and their values.
type flags map[byte]string

func (f flags) has(letter byte) bool {
	_, ok := f[letter]
	return ok
}

// options reads a builtin's leading options. In spec, a colon follows those that take a value.
func options(args []string, spec string) (found flags, rest []string, bad string) {
	found = flags{}
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		arg := args[0]
		if args = args[1:]; arg == "--" {
			break
		}
		for i := 1; i < len(arg); i++ {
			if !strings.Contains(spec, arg[i:i+1]) {
				return found, args, arg
			}
			found[arg[i]] = ""
			if strings.Contains(spec, arg[i:i+1]+":") {
				if found[arg[i]] = arg[i+1:]; i+1 == len(arg) && len(args) > 0 {
					found[arg[i]], args = args[0], args[1:]
				}
				break
			}
		}
	}
	return found, args, ""
}

const setLetters = "aefuvxE"

// setOptions starts with the names for setLetters.
var setOptions = strings.Fields("allexport errexit noglob nounset verbose xtrace errtrace pipefail")

var globOptions = strings.Fields("nullglob dotglob inherit_errexit")

// parseSet applies the arguments of set to option. It returns any new positional parameters.
func parseSet(args []string, option map[string]bool) (positional []string, replace bool, bad string) {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		arg := args[0]
		if args = args[1:]; arg == "--" {
			return args, true, ""
		}
		for _, letter := range arg[1:] {
			name := ""
			if i := strings.IndexRune(setLetters, letter); i >= 0 {
				name = setOptions[i]
			} else if letter == 'o' && len(args) > 0 {
				name, args = args[0], args[1:]
			}
			if !slices.Contains(setOptions, name) {
				return nil, false, strings.TrimSpace(arg + " " + name)
			}
			option[name] = arg[0] == '-'
		}
	}
	return args, len(args) > 0, ""
}

func (sh *shell) setCommand(args []string) int {
	option := map[string]bool{}
	maps.Copy(option, sh.option)
	positional, replace, bad := parseSet(args, option)
	if bad != "" {
		sh.needBash("set " + bad)
	}
	if sh.option = option; replace {
		sh.args = positional
	}
	return 0
}

func (sh *shell) optionLetters() string {
	letters := ""
	for i, letter := range setLetters {
		if sh.option[setOptions[i]] {
			letters += string(letter)
		}
	}
	return letters
}

func (sh *shell) shopt(args []string) int {
	flags, names, bad := options(args, "su")
	for _, name := range names {
		if bad != "" || len(flags) != 1 || !slices.Contains(globOptions, name) {
			sh.needBash("shopt " + name)
		}
		sh.option = with(sh.option, name, flags.has('s'))
	}
	return 0
}

func (sh *shell) getopts(args []string) int {
	if len(args) < 2 {
		return sh.fail(2, "getopts: usage: getopts optstring name [arg ...]")
	}
	spec, name, words := args[0], args[1], args[2:]
	if len(words) == 0 {
		words = sh.args
	}
	index, _ := strconv.Atoi(sh.get("OPTIND"))
	index = max(index, 1)
	sh.store("OPTARG", nil)
	if index > len(words) || len(words[index-1]) < 2 || words[index-1][0] != '-' || words[index-1] == "--" {
		if index <= len(words) && words[index-1] == "--" {
			sh.set("OPTIND", itoa(index+1))
		}
		sh.set(name, "?")
		return 1
	}
	word := words[index-1]
	at := min(sh.optionAt+1, len(word)-1)
	letter, rest := word[at:at+1], word[at+1:]
	complain := func(silentResult, message string) {
		if strings.HasPrefix(spec, ":") {
			sh.set("OPTARG", letter)
			letter = silentResult
			return
		}
		sh.print(2, sh.name+": "+message+" -- "+letter+"\n")
		letter = "?"
	}
	switch {
	case letter == ":" || !strings.Contains(spec, letter):
		complain("?", "illegal option")
	case !strings.Contains(spec, letter+":"):
	case rest != "":
		sh.set("OPTARG", rest)
		rest = ""
	case index < len(words):
		sh.set("OPTARG", words[index])
		index++
	default:
		complain(":", "option requires an argument")
	}
	if rest == "" {
		index, at = index+1, 0
	}
	sh.set(name, letter)
	sh.set("OPTIND", itoa(index))
	sh.optionAt = at
	return 0
}
