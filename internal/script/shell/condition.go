package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The bits of Info.Access.
const (
	executable = 1 << iota
	writable
	readable
)

var (
	unaryTests   = strings.Fields("-b -c -d -e -f -g -h -k -n -o -p -r -s -t -u -v -w -x -z -G -L -N -O -S")
	numericTests = strings.Fields("-eq -ne -lt -le -gt -ge")
	binaryTests  = append(strings.Fields("= == != < > -nt -ot -ef"), numericTests...)
)

// condition evaluates the inside of [[ ]].
func (sh *shell) condition(expression syntax.TestExpr) bool {
	word := func(e syntax.TestExpr) *syntax.Word {
		w, ok := e.(*syntax.Word)
		if !ok {
			sh.needBash("this test")
		}
		return w
	}
	switch e := expression.(type) {
	case *syntax.ParenTest:
		return sh.condition(e.X)
	case *syntax.UnaryTest:
		if e.Op != syntax.TsNot {
			return sh.unaryTest(e.Op.String(), sh.literal(word(e.X)))
		}
		// The parser lets ! cover a whole list, where bash gives it the first test only.
		if list, ok := e.X.(*syntax.BinaryTest); ok && (list.Op == syntax.AndTest || list.Op == syntax.OrTest) {
			return sh.condition(&syntax.BinaryTest{Op: list.Op, X: &syntax.UnaryTest{Op: e.Op, X: list.X}, Y: list.Y})
		}
		return !sh.condition(e.X)
	case *syntax.BinaryTest:
		switch op := e.Op.String(); {
		case op == "&&":
			// It also groups to the right, where bash binds && more tightly than ||.
			if first, rest := splitAtOr(e); rest != nil {
				return sh.condition(first) || sh.condition(rest)
			}
			return sh.condition(e.X) && sh.condition(e.Y)
		case op == "||":
			return sh.condition(e.X) || sh.condition(e.Y)
		case op == "=~":
			return sh.matchRegexp(sh.literal(word(e.X)), sh.joined(word(e.Y), regexp.QuoteMeta))
		case op == "=" || op == "==" || op == "!=":
			text := sh.literal(word(e.X))
			return sh.matches(sh.pattern(word(e.Y)), text) == (op != "!=")
		case slices.Contains(numericTests, op):
			x, y := quotedWord(sh.literal(word(e.X))), quotedWord(sh.literal(word(e.Y)))
			var difference int64
			valid := sh.guarded(func() { difference = sh.arithmetic(x) - sh.arithmetic(y) })
			return valid && compare(op, difference, 0)
		default:
			result, _ := sh.binaryTest(sh.literal(word(e.X)), op, sh.literal(word(e.Y)))
			return result
		}
	}
	return sh.literal(word(expression)) != ""
}

// splitAtOr cuts a list of tests at its first ||. The rest is nil if there is none.
func splitAtOr(expression syntax.TestExpr) (first, rest syntax.TestExpr) {
	switch e := expression.(type) {
	case *syntax.UnaryTest:
		if first, rest = splitAtOr(e.X); rest != nil {
			return &syntax.UnaryTest{Op: e.Op, X: first}, rest
		}
	case *syntax.BinaryTest:
		if e.Op == syntax.OrTest {
			return e.X, e.Y
		}
		if first, rest = splitAtOr(e.Y); rest != nil {
			return &syntax.BinaryTest{Op: e.Op, X: e.X, Y: first}, rest
		}
	}
	return expression, nil
}

func (sh *shell) matchRegexp(text, expression string) bool {
	compiled, err := regexp.CompilePOSIX(expression)
	if err != nil {
		if compiled, err = regexp.Compile(expression); err != nil { // the C library also takes \s, \w and \b
			sh.needBash("the regular expression " + expression)
		}
	}
	groups := compiled.FindStringSubmatch(text)
	sh.setArray("BASH_REMATCH", groups)
	return groups != nil
}

func (sh *shell) unaryTest(op, operand string) bool {
	switch op {
	case "-z", "-n":
		return (operand == "") == (op == "-z")
	case "-v":
		name, key := sh.element(operand)
		_, ok := sh.lookup(name).at(key)
		return ok
	case "-o":
		return sh.option[operand]
	case "-t": // commands write to the terminal through the host
		return false
	case "-G", "-N", "-O", "-R":
		sh.needBash("the test " + op)
	}
	info := sh.host.Stat(sh.line, sh.path(operand))
	switch op {
	case "-L", "-h":
		return info.Link
	case "-e":
		return info.Exists
	case "-f":
		return info.Exists && info.Mode.IsRegular()
	case "-s":
		return info.Exists && !sh.host.Empty(sh.line, sh.path(operand))
	case "-r", "-w", "-x":
		return info.Access&map[string]uint32{"-r": readable, "-w": writable, "-x": executable}[op] != 0
	case "-b":
		return info.Mode.Type() == fs.ModeDevice
	}
	return info.Mode&map[string]fs.FileMode{
		"-d": fs.ModeDir, "-c": fs.ModeCharDevice, "-p": fs.ModeNamedPipe, "-S": fs.ModeSocket,
		"-g": fs.ModeSetgid, "-u": fs.ModeSetuid, "-k": fs.ModeSticky,
	}[op] != 0
}

func (sh *shell) binaryTest(x, op, y string) (bool, error) {
	switch op {
	case "=", "==", "!=":
		return (x == y) == (op != "!="), nil
	case "<", ">":
		return compare(op, int64(strings.Compare(x, y)), 0), nil
	case "-ot":
		return sh.binaryTest(y, "-nt", x)
	case "-nt", "-ef":
		a, b := sh.host.Stat(sh.line, sh.path(x)), sh.host.Stat(sh.line, sh.path(y))
		if op == "-ef" {
			return a.Exists && a.Real == b.Real, nil
		}
		return a.Exists && (!b.Exists || a.Modified > b.Modified), nil
	}
	var numbers [2]int64
	for i, text := range []string{x, y} {
		var err error
		if numbers[i], err = strconv.ParseInt(strings.TrimSpace(text), 10, 64); err != nil {
			return false, fmt.Errorf("%s: integer expression expected", text)
		}
	}
	return compare(op, numbers[0], numbers[1]), nil
}

// testCommand is test and [.
func (sh *shell) testCommand(args []string) int {
	result, err := sh.testArgs(args)
	if err != nil {
		return sh.fail(2, "[: %v", err)
	}
	return statusOf(result)
}

func (sh *shell) testArgs(args []string) (bool, error) {
	switch n := len(args); {
	case n == 0:
		return false, nil
	case n == 1:
		return args[0] != "", nil
	case n == 3 && slices.Contains(binaryTests, args[1]):
		return sh.binaryTest(args[0], args[1], args[2])
	case n == 2 && slices.Contains(unaryTests, args[0]):
		return sh.unaryTest(args[0], args[1]), nil
	}
	for _, op := range []string{"-o", "-a"} {
		depth := 0
		for i, arg := range args[:len(args)-1] {
			if depth += int(truth(arg == "(") - truth(arg == ")")); arg != op || i == 0 || depth != 0 {
				continue
			}
			x, errX := sh.testArgs(args[:i])
			y, errY := sh.testArgs(args[i+1:])
			return x && y || op == "-o" && (x || y), errors.Join(errX, errY)
		}
	}
	switch {
	case args[0] == "!":
		result, err := sh.testArgs(args[1:])
		return !result, err
	case args[0] == "(" && args[len(args)-1] == ")":
		return sh.testArgs(args[1 : len(args)-1])
	case len(args) == 2:
		return false, fmt.Errorf("%s: unary operator expected", args[0])
	case len(args) == 3:
		return false, fmt.Errorf("%s: binary operator expected", args[1])
	}
	return false, errors.New("too many arguments")
}
