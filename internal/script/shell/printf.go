package shell

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

func (sh *shell) echo(args []string) int {
	end, interpret := "\n", false
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == ""; args = args[1:] {
		for _, letter := range args[0][1:] {
			if letter == 'n' {
				end = ""
			} else {
				interpret = letter == 'e'
			}
		}
	}
	text := strings.Join(args, " ") + end
	if interpret {
		text, _ = escapes(text, true)
	}
	sh.print(1, text)
	return 0
}

var (
	escapeInFormat = regexp.MustCompile(`\\([0-7]{1,3}|x[[:xdigit:]]{1,2}|u[[:xdigit:]]{1,4}|[abeEfnrtv\\'"?])`)
	escapeInEcho   = regexp.MustCompile(`\\(0[0-7]{0,3}|x[[:xdigit:]]{1,2}|u[[:xdigit:]]{1,4}|[abeEfnrtv\\]|c(?s:.*))`)
	conversion     = regexp.MustCompile(`^%([-+ #0']*)(\*|\d*)(\.(?:\*|\d*))?[lhLjzt]*(.?)`)
)

// escapes interprets backslashes, as echo -e does or as a format does. It reports whether \c cut the text short.
func escapes(text string, echo bool) (result string, cut bool) {
	if !strings.Contains(text, `\`) {
		return text, false
	}
	escape := escapeInFormat
	if echo {
		escape = escapeInEcho
	}
	return escape.ReplaceAllStringFunc(text, func(match string) string {
		if i := strings.IndexByte(`abeEfnrtv\'"?`, match[1]); i >= 0 {
			return "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"[i : i+1]
		}
		hexadecimal, _ := strconv.ParseUint(match[2:], 16, 32)
		octal, _ := strconv.ParseUint(match[1:], 8, 32)
		switch match[1] {
		case 'c':
			cut = true
			return ""
		case 'u':
			return string(rune(hexadecimal))
		case 'x':
			return string([]byte{byte(hexadecimal)})
		}
		return string([]byte{byte(octal)})
	}), cut
}

// A printer is one run of printf.
type printer struct {
	*shell
	out    strings.Builder
	rest   []string
	result int
}

func (sh *shell) printf(args []string) int {
	flags, args, bad := options(args, "v:")
	if bad != "" || len(args) == 0 {
		return sh.fail(2, "printf: usage: printf [-v var] format [arguments]")
	}
	p := &printer{shell: sh, rest: args[1:]}
	for {
		before := len(p.rest)
		if !p.format(args[0]) || len(p.rest) == 0 || len(p.rest) == before {
			break
		}
	}
	if flags.has('v') {
		name, key := sh.element(flags['v'])
		sh.setAt(name, key, p.out.String(), false)
	} else {
		sh.print(1, p.out.String())
	}
	return p.result
}

// format goes through the format once, and reports whether it reached the end.
func (p *printer) format(format string) bool {
	for {
		literal, _, more := strings.Cut(format, "%")
		text, _ := escapes(literal, false)
		if p.out.WriteString(text); !more {
			return true
		}
		match := conversion.FindStringSubmatch(format[len(literal):])
		format = format[len(literal)+len(match[0]):]
		flags, width, precision := strings.ReplaceAll(match[1], "'", ""), match[2], match[3]
		if width == "*" {
			width = strconv.FormatInt(p.integer(), 10)
		}
		if precision == ".*" {
			precision = "." + strconv.FormatInt(p.integer(), 10)
		}
		if !p.convert(flags, width, precision, match[4]) {
			return false
		}
	}
}

func (p *printer) convert(flags, width, precision, verb string) bool {
	spec := "%" + flags + width + precision
	switch verb {
	case "%":
		p.out.WriteByte('%')
	case "d", "i":
		fmt.Fprintf(&p.out, spec+"d", p.integer())
	case "u", "o", "x", "X":
		fmt.Fprintf(&p.out, spec+strings.Replace(verb, "u", "d", 1), uint64(p.integer()))
	case "f", "F", "e", "E", "g", "G":
		if precision == "" {
			spec += ".6"
		}
		fmt.Fprintf(&p.out, spec+verb, p.real())
	case "s", "b", "c", "q":
		text, cut := p.next(), false
		switch verb {
		case "b":
			text, cut = escapes(text, true)
		case "c":
			text = (text + "\x00")[:1]
		case "q":
			text = backslashed(text)
		}
		// Widths count bytes, where Go's count characters.
		if most, _ := strconv.Atoi(strings.TrimPrefix(precision, ".")); precision != "" && most >= 0 {
			text = text[:min(most, len(text))]
		}
		least, _ := strconv.Atoi(width)
		padding := strings.Repeat(" ", min(max(least-len(text), -least-len(text), 0), 1<<20))
		if least < 0 || strings.Contains(flags, "-") {
			text, padding = padding, text
		}
		p.out.WriteString(padding + text)
		return !cut
	case "(", "a", "A", "Q", "n":
		p.needBash("printf %" + verb)
	default:
		p.result = p.fail(1, "printf: `%s': invalid format character", verb)
		return false
	}
	return true
}

func (p *printer) next() (arg string) {
	if len(p.rest) > 0 {
		arg, p.rest = p.rest[0], p.rest[1:]
	}
	return arg
}

var leadingInteger = regexp.MustCompile(`^[-+]?(0[xX][[:xdigit:]]+|0[0-7]*|\d+)`)

func (p *printer) integer() int64 {
	text := strings.TrimLeft(p.next(), " \t")
	if len(text) > 1 && (text[0] == '\'' || text[0] == '"') {
		return int64([]rune(text)[1])
	}
	digits := leadingInteger.FindString(text)
	if digits != text {
		p.result = p.fail(1, "printf: %s: invalid number", text)
	}
	n, _ := strconv.ParseInt(digits, 0, 64)
	return n
}

// real reads a number to the precision of bash's long double, which decides how 2.675 is rounded.
func (p *printer) real() any {
	text := strings.TrimSpace(p.next())
	if rough, err := strconv.ParseFloat(text, 64); err == nil && rough != 0 {
		if number, _, err := big.ParseFloat(text, 10, 64, big.ToNearestEven); err == nil {
			return number
		}
	} else if err != nil && text != "" {
		p.result = p.fail(1, "printf: %s: invalid number", text)
	}
	return 0.0
}

var special = regexp.MustCompile("[] !\"$&'()*,;<>?[\\\\^`{|}]|^[#~]")

func backslashed(text string) string {
	if text == "" {
		return "''"
	}
	return special.ReplaceAllString(text, `\$0`)
}
