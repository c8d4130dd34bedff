package shell

import (
	"path/filepath"
	"strings"
	"syscall"
)

func (sh *shell) cd(args []string) int {
	flags, args, _ := options(args, "LP")
	switch {
	case len(args) > 1:
		return sh.fail(1, "cd: too many arguments")
	case len(args) == 0:
		return sh.enter(sh.get("HOME"), flags.has('P'))
	case args[0] != "-":
		return sh.enter(args[0], flags.has('P'))
	}
	if sh.enter(sh.get("OLDPWD"), false) != 0 {
		return 1
	}
	return sh.pwd(nil)
}

func (sh *shell) enter(name string, physical bool) int {
	if name == "" {
		return 0
	}
	path := sh.path(name)
	if !physical {
		path = filepath.Clean(path)
	}
	info := sh.host.Stat(sh.line, path)
	var errno syscall.Errno
	switch {
	case !info.Exists:
		errno = syscall.ENOENT
	case !info.Mode.IsDir():
		errno = syscall.ENOTDIR
	case info.Access&executable == 0:
		errno = syscall.EACCES
	case physical:
		path = info.Real
	}
	if errno != 0 {
		return sh.fail(1, "cd: %s: %s", name, Strerror(errno))
	}
	sh.set("OLDPWD", sh.dir)
	sh.set("PWD", path)
	sh.dir = path
	return 0
}

func (sh *shell) pwd(args []string) int {
	dir := sh.dir
	if flags, _, _ := options(args, "LP"); flags.has('P') {
		dir = sh.host.Stat(sh.line, dir).Real
	}
	sh.print(1, dir+"\n")
	return 0
}

func (sh *shell) pushd(args []string) int {
	if len(args) != 1 || strings.HasPrefix(args[0], "+") || strings.HasPrefix(args[0], "-") {
		sh.needBash("this form of pushd")
	}
	from := sh.dir
	if sh.enter(args[0], false) != 0 {
		return 1
	}
	sh.dirStack = pushed(sh.dirStack, from)
	return sh.dirs(nil)
}

func (sh *shell) popd(args []string) int {
	if len(args) > 0 {
		sh.needBash("this form of popd")
	}
	if len(sh.dirStack) == 0 {
		return sh.fail(1, "popd: directory stack empty")
	}
	if sh.enter(sh.dirStack[0], false) != 0 {
		return 1
	}
	sh.dirStack = sh.dirStack[1:]
	return sh.dirs(nil)
}

func (sh *shell) dirs([]string) int {
	home := sh.get("HOME")
	sh.print(1, strings.Join(mapped(pushed(sh.dirStack, sh.dir), func(dir string) string {
		if len(home) > 1 && strings.HasPrefix(dir+"/", home+"/") {
			return "~" + dir[len(home):]
		}
		return dir
	}), " ")+"\n")
	return 0
}
