package script

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/script/operands"
	"github.com/terasweep/terasweep/internal/script/shell"
)

// changeNames does mv, rm, mkdir and rmdir in the tree alone. It does nothing and returns false unless
// the command would succeed in silence.
func (h *host) changeNames(c shell.Command) bool {
	var allowed string
	var plan func(dir, letters string, names []string) ([]change, bool)
	switch strings.TrimPrefix(strings.TrimPrefix(c.Args[0], "/usr"), "/bin/") {
	case "mv":
		allowed, plan = "f", h.move
	case "rm":
		allowed, plan = "frR", h.remove
	case "rmdir":
		plan = h.removeFolders
	case "mkdir":
		allowed, plan = "p", h.makeFolders
	default:
		return false
	}
	letters, names, ok := operands.Simple(c.Args, allowed)
	if !ok || len(names) == 0 && letters != "f" || allowed == "p" && strings.Contains(c.Setup, "umask") {
		return false
	}
	changes, ok := plan(c.Dir, letters, names)
	if !ok {
		return false
	}
	if slices.ContainsFunc(changes, func(c change) bool { return h.find(c.path).isFolder() }) {
		clear(h.folders)
	}
	h.enqueue(&event{changes: changes})
	return true
}

// isLoose reports whether only its name stands between a file and its removal.
func (h *host) isLoose(f file) bool {
	return f.exists() && !f.linked && h.canMake(f) && !h.isOpen(f.path) && !strings.HasPrefix(h.stateDir()+"/", f.path+"/")
}

func (h *host) remove(dir, letters string, names []string) (changes []change, ok bool) {
	var removeAll func(f file) bool
	removeAll = func(f file) bool {
		if !h.isLoose(f) {
			return false
		}
		if f.isFolder() {
			for _, name := range h.names(f.path, "") {
				if !removeAll(h.find(f.path + "/" + name)) {
					return false
				}
			}
		}
		changes = append(changes, change{f.path, &entry{}})
		return true
	}
	forced, seen := strings.Contains(letters, "f") || h.plan != nil && h.plan.blind, map[string]bool{}
	for _, name := range names {
		f := h.find(absolute(dir, name))
		if !f.exists() && !f.linked && forced {
			continue
		}
		if seen[f.path] && !forced || f.isFolder() && !strings.ContainsAny(letters, "rR") || h.isIndirect(dir, name) || !removeAll(f) {
			return nil, false
		}
		seen[f.path] = true
	}
	return changes, true
}

// isIndirect reports whether a name reaches its folder by way of ".", ".." or a link and a slash.
func (h *host) isIndirect(dir, name string) bool {
	base := filepath.Base(name)
	return base == "." || base == ".." || strings.HasSuffix(name, "/") && h.find(absolute(dir, strings.TrimRight(name, "/"))).linked
}

func (h *host) removeFolders(dir, _ string, names []string) ([]change, bool) {
	for _, name := range names {
		if f := h.find(absolute(dir, name)); !f.isFolder() || len(h.names(f.path, "")) > 0 {
			return nil, false
		}
	}
	return h.remove(dir, "r", names)
}

func (h *host) makeFolders(dir, letters string, names []string) (changes []change, ok bool) {
	isNew := func(path string) bool {
		return slices.ContainsFunc(changes, func(c change) bool { return c.path == path })
	}
	var ensure func(path string) (resolved string, ok bool)
	ensure = func(path string) (string, bool) {
		path = strings.TrimRight(path, "/")
		f := h.find(path)
		if f.exists() || f.linked || path == "" {
			return f.path, f.isFolder() && letters != ""
		}
		if parent, name := filepath.Split(path); f.path == "" {
			if letters == "" || name == ".." || name == "." {
				return "", false
			}
			resolved, ok := ensure(parent)
			if f.path = resolved + "/" + name; !ok {
				return "", false
			}
		} else if !h.canMake(f) {
			return "", false
		}
		if isNew(f.path) {
			return f.path, letters != ""
		}
		changes = append(changes, change{f.path, &entry{kind: folder, mode: fs.ModeDir | 0o777&^umask()}})
		return f.path, true
	}
	for _, name := range names {
		if _, ok := ensure(absolute(dir, name)); !ok {
			return nil, false
		}
	}
	return changes, true
}

// targets returns where mv or cp puts each of its sources, or nil.
func (h *host) targets(dir string, names []string) (targets []string) {
	if len(names) < 2 {
		return nil
	}
	last := names[len(names)-1]
	if !h.find(absolute(dir, last)).isFolder() {
		if len(names) > 2 {
			return nil
		}
		return []string{last}
	}
	for _, name := range names[:len(names)-1] {
		targets = append(targets, strings.TrimSuffix(last, "/")+"/"+filepath.Base(name))
	}
	return targets
}

func (h *host) move(dir, _ string, names []string) (changes []change, ok bool) {
	seen := map[string]bool{}
	for i, target := range h.targets(dir, names) {
		from, to := h.find(absolute(dir, names[i])), h.find(absolute(dir, target))
		if !from.isRegular() || !h.isLoose(from) || !h.canMake(to) || to.linked || to.exists() && (!to.isRegular() || !h.isLoose(to) || to.hasOtherNames()) ||
			from.path == to.path || seen[from.path] || seen[to.path] || from.entry != nil && from.entry.kept > 0 {
			return nil, false
		}
		seen[from.path], seen[to.path] = true, true
		if from.real != nil {
			// A second link keeps the content while tasks still read it under its old name.
			v := &version{id: h.state.identity(from.path, from.real), size: from.real.Size(), path: filepath.Join(h.held, "moved-"+strconv.Itoa(h.calls)+"-"+strconv.Itoa(i))}
			if h.plan == nil && os.Link(from.path, v.path) != nil {
				return nil, false
			}
			from.entry = &entry{kind: made, mode: from.mode(), modified: from.real.ModTime().UnixNano(), version: v}
			h.moved[from.path] = true
		}
		changes = append(changes, change{from.path, &entry{}}, change{to.path, new(*from.entry)})
	}
	return changes, changes != nil
}

// useOfCopy describes cp of plain files, and gives the mode of the first.
func (h *host) useOfCopy(c shell.Command) (use operands.Use, mode fs.FileMode) {
	_, names, _ := operands.Simple(c.Args, "f")
	targets := h.targets(c.Dir, names)
	for i, target := range targets {
		from := h.find(absolute(c.Dir, names[i]))
		if from.path == h.find(absolute(c.Dir, target)).path || slices.Contains(targets[:i], target) || i > 0 && from.mode().Perm() != mode {
			return operands.Use{}, 0
		}
		mode = from.mode().Perm()
	}
	if targets == nil {
		return use, 0
	}
	use = operands.Use{Reads: names[:len(targets)], Writes: targets, Overwrites: true}
	for i := 1; i < len(c.Args); i++ {
		use.Places = append(use.Places, operands.Place{Word: i})
	}
	return use, mode
}

// list does ls, with names only, for a pipe, file or substitution.
func (h *host) list(c shell.Command) (listing string, ok bool) {
	if c.Args[0] != "ls" && c.Args[0] != "/bin/ls" || c.Stdout == shell.Stdout && h.stdoutIsTerminal() {
		return "", false
	}
	letters, names, ok := operands.Simple(c.Args, "1d")
	if len(names) == 0 {
		names = []string{"."}
	}
	for _, name := range names {
		f := h.find(absolute(c.Dir, name))
		if ok = ok && f.exists(); f.isFolder() && !strings.Contains(letters, "d") {
			ok = ok && len(names) == 1
			names = slices.DeleteFunc(h.names(f.path, ""), func(name string) bool { return name[0] == '.' })
			break
		}
	}
	shell.Collate(names, func(name string) string { return valueIn(c.Env, name) })
	return strings.Join(append(names, ""), "\n"), ok
}
