package shell

import (
	"cmp"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// firstJob is $! for the first background command: above any real process id.
const firstJob = 5_000_000

// builtin returns the shell's own command of that name, or nil.
func builtin(name string) func(sh *shell, args []string) int {
	switch name {
	case ":", "true", "hash", "alias", "unalias": // scripts do not expand aliases
		return func(*shell, []string) int { return 0 }
	case "false":
		return func(*shell, []string) int { return 1 }
	case "test":
		return (*shell).testCommand
	case "[":
		return func(sh *shell, args []string) int {
			if len(args) == 0 || args[len(args)-1] != "]" {
				return sh.fail(2, "[: missing `]'")
			}
			return sh.testCommand(args[:len(args)-1])
		}
	case "echo":
		return (*shell).echo
	case "printf":
		return (*shell).printf
	case "read":
		return (*shell).read
	case "mapfile", "readarray":
		return (*shell).mapfile
	case "cd":
		return (*shell).cd
	case "pwd":
		return (*shell).pwd
	case "pushd":
		return (*shell).pushd
	case "popd":
		return (*shell).popd
	case "dirs":
		return (*shell).dirs
	case "set":
		return (*shell).setCommand
	case "shopt":
		return (*shell).shopt
	case "getopts":
		return (*shell).getopts
	case "shift":
		return (*shell).shift
	case "unset":
		return (*shell).unset
	case "eval":
		return func(sh *shell, args []string) int { return sh.evaluate(strings.Join(args, " ")) }
	case "source", ".":
		return (*shell).source
	case "exit":
		return func(sh *shell, args []string) int { panic(exited{sh.statusArgument(args)}) }
	case "exec":
		return (*shell).exec
	case "return":
		return (*shell).returnCommand
	case "break":
		return func(sh *shell, args []string) int { return sh.leaveLoops(breaking, args) }
	case "continue":
		return func(sh *shell, args []string) int { return sh.leaveLoops(continuing, args) }
	case "wait":
		return (*shell).wait
	case "trap":
		return (*shell).trapCommand
	case "command", "builtin":
		return (*shell).commandCommand
	case "type":
		return (*shell).typeCommand
	case "umask", "ulimit":
		return func(sh *shell, args []string) int { return sh.limit(name, args) }
	case "declare", "export", "local", "readonly", "typeset": // reached only if the name was quoted or expanded
		return func(sh *shell, args []string) int {
			var assignments []*syntax.Assign
			for _, arg := range args {
				assignments = append(assignments, &syntax.Assign{Naked: true, Value: quotedWord(arg)})
			}
			return sh.declare(name, assignments)
		}
	}
	return nil
}

func (sh *shell) statusArgument(args []string) int {
	if len(args) == 0 {
		return sh.status
	}
	n, err := strconv.Atoi(strings.TrimSpace(args[0]))
	if err != nil {
		return sh.fail(2, "%s: numeric argument required", args[0])
	}
	return n & 0xff
}

func (sh *shell) returnCommand(args []string) int {
	if len(sh.callers) == 0 && sh.sourcing == 0 {
		return sh.fail(2, "return: can only `return' from a function or sourced script")
	}
	sh.jump = returning
	return sh.statusArgument(args)
}

func (sh *shell) leaveLoops(how jump, args []string) int {
	levels := 1
	if len(args) > 0 {
		levels, _ = strconv.Atoi(args[0])
	}
	if sh.loops > 0 {
		sh.jump, sh.levels = how, min(max(levels, 1), sh.loops)
	}
	return 0
}

func (sh *shell) shift(args []string) int {
	n := 1
	if len(args) > 0 {
		n, _ = strconv.Atoi(args[0])
	}
	if n < 0 || n > len(sh.args) {
		return 1
	}
	sh.args = sh.args[n:]
	return 0
}

func (sh *shell) unset(args []string) (status int) {
	flags, names, _ := options(args, "fv")
	for _, name := range names {
		name, subscripted := strings.TrimSuffix(name, "[@]"), strings.HasSuffix(name, "]") && !strings.HasSuffix(name, "[@]")
		switch v := sh.table[name]; {
		case subscripted:
			array, key := sh.element(name)
			sh.changing(array).unsetAt(key)
		case flags.has('f') || v == nil && !flags.has('v'):
			sh.functions = maps.Clone(sh.functions)
			delete(sh.functions, name)
		case v != nil && v.readOnly:
			status = sh.fail(1, "unset: %s: cannot unset: readonly variable", name)
		default:
			sh.store(name, nil)
		}
	}
	return status
}

func (sh *shell) source(args []string) int {
	if len(args) == 0 {
		return sh.fail(2, "source: filename argument required")
	}
	name := cmp.Or(sh.search(args[0], readable), args[0])
	text, errno := sh.host.ReadFile(sh.line, sh.path(name))
	if errno != 0 {
		return sh.fail(1, "%s: %s", name, Strerror(errno))
	}
	if outer := sh.args; len(args) > 1 {
		sh.args = args[1:]
		defer func() { sh.args = outer }()
	}
	sh.sourcing++
	defer func() { sh.sourcing-- }()
	status := sh.include(name, strings.TrimPrefix(text, "\ufeff"))
	if sh.jump == returning {
		sh.jump = noJump
	}
	return status
}

// search finds a file on the PATH, or returns "".
func (sh *shell) search(name string, access uint32) string {
	folders := filepath.SplitList(sh.get("PATH"))
	if strings.Contains(name, "/") {
		folders = []string{""}
	}
	for _, folder := range folders {
		path := name
		if folder != "" {
			path = folder + "/" + name
		}
		if info := sh.host.Stat(sh.line, sh.path(path)); info.Mode.IsRegular() && info.Access&access != 0 {
			return path
		}
	}
	return ""
}

func (sh *shell) exec(args []string) int {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		sh.needBash("this form of exec")
	}
	sh.traps = nil
	panic(exited{sh.run(sh.command(args, nil))[0]})
}

func (sh *shell) wait(args []string) (status int) {
	for _, arg := range args {
		if job, _ := strconv.Atoi(arg); job >= firstJob && job-firstJob < len(sh.jobs) {
			status = sh.jobs[job-firstJob]
		}
	}
	return status
}

// trapCommand keeps the traps on EXIT and ERR. A signal stops the run so that it can resume, and runs no trap.
func (sh *shell) trapCommand(args []string) int {
	_, args, bad := options(args, "")
	if bad != "" || len(args) == 0 {
		sh.needBash("listing traps")
	}
	action, events := "", args
	if len(args) > 1 {
		action, events = strings.TrimPrefix(args[0], "-"), args[1:]
	}
	for _, event := range events {
		if event == "0" {
			event = "EXIT"
		}
		sh.traps = with(sh.traps, strings.ToUpper(event), action)
	}
	return 0
}

func (sh *shell) commandCommand(args []string) int {
	flags, args, _ := options(args, "pvV")
	switch {
	case len(args) == 0:
		return 0
	case flags.has('V'):
		return sh.typeCommand(args)
	case flags.has('v'):
		kind, path := sh.kindOf(args[0])
		if kind != "" {
			sh.print(1, cmp.Or(path, args[0])+"\n")
		}
		return statusOf(kind != "")
	case builtin(args[0]) != nil:
		return builtin(args[0])(sh, args[1:])
	}
	return sh.run(sh.command(args, nil))[0]
}

func (sh *shell) kindOf(name string) (kind, path string) {
	if _, ok := sh.functions[name]; ok {
		return "function", ""
	}
	if builtin(name) != nil {
		return "builtin", ""
	}
	if path = sh.search(name, executable); path != "" {
		return "file", path
	}
	return "", ""
}

func (sh *shell) typeCommand(args []string) (status int) {
	flags, names, _ := options(args, "tpPa")
	for _, name := range names {
		switch kind, path := sh.kindOf(name); {
		case kind == "" && len(flags) > 0:
			status = 1
		case kind == "":
			status = sh.fail(1, "type: %s: not found", name)
		case flags.has('t'):
			sh.print(1, kind+"\n")
		case flags.has('p') || flags.has('P'):
			sh.print(1, strings.TrimPrefix(path+"\n", "\n"))
		default:
			sh.print(1, name+" is "+cmp.Or(path, map[string]string{"function": "a function", "builtin": "a shell builtin"}[kind])+"\n")
		}
	}
	return status
}

// limit is umask and ulimit. They apply to the programs that follow, and never to this process.
func (sh *shell) limit(name string, args []string) int {
	text := Join(pushed(args, name))
	status := sh.run(sh.command([]string{"bash", "-c", text}, nil))[0]
	isValue := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	if status != 0 || !slices.ContainsFunc(args, isValue) {
		return status
	}
	if sh.setup += text + "; "; name == "umask" {
		mask, err := strconv.ParseUint(args[0], 8, 9)
		if err != nil {
			sh.needBash("a symbolic umask")
		}
		sh.perm = 0o666 &^ fs.FileMode(mask)
	}
	return 0
}
