package jobs

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// A guard decides, on rank 0, what a run may write: nothing twice, no input, and nothing that earlier
// runs did not write. It takes absolute paths. A nil guard, as in a guest's folder, allows everything.
type guard struct {
	run *Run
	dir string

	mu        sync.Mutex
	inventory *inventory
	since     int64  // when the folder's first run began, if files from then on may be unlisted
	declared  layout // by the tasks of the current phase
	claimed   layout
	inputs    map[string]string // by place on the disk; nil until needed
	places    map[string]string // folders without their links
}

func openGuard(r *Run) (*guard, error) {
	g := &guard{run: r, dir: r.absolute(r.Dir()), since: stillOpen, places: map[string]string{}}
	sessions := r.ledger.index.Sessions
	var err error
	if g.inventory, err = openInventory(g.dir, r.ledger); err != nil {
		return nil, files.CannotWrite(r.Dir(), err)
	}
	if len(sessions) == 0 && g.inventory.records == 0 && (r.options.Ours || !r.ledger.fresh) {
		g.inventory.spans = append([]span{{Until: g.inventory.spans[0].From}}, g.inventory.spans...)
		g.inventory.write('S', 0, g.inventory.spans[0].Until, false, "", "")
	}
	if len(g.inventory.items) == 0 && len(sessions) > 0 && !r.ledger.fresh {
		g.since = sessions[0].Started.UnixNano()
	}
	for name, i := range g.inventory.items {
		if r.ledger.fresh && !i.lasting { // another command's results are not this one's to tidy
			i.lasting = true
			g.inventory.add(name, i)
		}
	}
	g.claimed = newLayout(g.shown)
	g.beginPhase()
	return g, nil
}

func (g *guard) beginPhase() {
	if g != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.declared = newLayout(g.shown)
	}
}

// name is how the inventory knows path. It is "" for the engine's own and for temporary files.
func (g *guard) name(path string) string {
	name, inside := strings.CutPrefix(path, g.dir+"/")
	if !inside {
		name, _ = filepath.Rel(g.dir, path) // both are absolute
	}
	if g.run.scratch.holds(path) || strings.HasPrefix(name, status.StateDir+"/") {
		return ""
	}
	return name
}

func (g *guard) path(name string) string  { return filepath.Join(g.dir, name) }
func (g *guard) shown(path string) string { return filepath.Join(g.run.Dir(), g.name(path)) }

// declare refuses an output that is, holds or lies in another of the phase.
func (g *guard) declare(task, path string) error {
	if g == nil || g.name(path) == "" {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.declared.add(path, task)
}

func (g *guard) withdraw(path string) {
	if g != nil {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.declared.writers, path)
	}
}

// clear checks that a task may write path, and returns the files that it replaces by doing so.
// Proven says that the journal has this very task as done, so whatever stands there was its output.
func (g *guard) clear(path string, exists, proven bool) (former []string, err error) {
	if g == nil || g.name(path) == "" {
		return []string{path}, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	listed := g.inventory.items[g.name(path)]
	if listed != nil {
		listed.current = false
		for _, member := range listed.members {
			former = append(former, g.path(member))
		}
	}
	if exists {
		ours, foreign := g.contents(path, proven)
		if foreign != "" && len(ours) == 0 && listed == nil && !proven {
			return nil, g.notOurs(foreign)
		}
		former = append(former, ours...)
	}
	for _, file := range former {
		if err := g.refuseInput(file); err != nil {
			return nil, err
		}
	}
	return former, nil
}

// contents returns the files at or below path that runs have written, and one that they have not.
func (g *guard) contents(path string, proven bool) (ours []string, foreign string) {
	_ = filepath.WalkDir(path, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil // what cannot be read cannot be removed either
		}
		info, err := entry.Info()
		switch {
		case err != nil:
		case g.inventory.items[g.name(file)] != nil, file == path && proven:
			ours = append(ours, file)
		case !anyCovers(g.inventory.earlierSpans(), info):
			foreign = file
		case file == path || g.inFinishedSpan(info):
			// The span of a killed run lasts until the next, so a user may have added to its folders in it.
			ours = append(ours, file)
		}
		return nil
	})
	return ours, foreign
}

func (g *guard) inFinishedSpan(info fs.FileInfo) bool {
	return slices.ContainsFunc(g.inventory.earlierSpans(), func(s span) bool { return s.Finished && s.covers(info) })
}

func (g *guard) notOurs(path string) error {
	return exit.BadInputf("%s: terasweep did not write it, and an output would take its place; move it away, or choose another folder with -o", g.shown(path))
}

// place is path without links in its folders.
func (g *guard) place(path string) string {
	dir := filepath.Dir(path)
	if _, known := g.places[dir]; !known {
		resolved, _ := filepath.EvalSymlinks(dir) // a folder that is not there holds no file
		g.places[dir] = cmp.Or(resolved, dir)
	}
	return filepath.Join(g.places[dir], filepath.Base(path))
}

func (g *guard) inputAt(path string) (input string, found bool) {
	if g.inputs == nil {
		g.inputs = map[string]string{}
		for _, input := range g.run.options.Inputs {
			if inputs.IsURL(input) {
				continue
			}
			place := g.place(g.run.absolute(input))
			g.inputs[place] = input
			if _, err := os.Readlink(place); err == nil {
				target, _ := filepath.EvalSymlinks(place) // a dangling link guards nothing
				g.inputs[target] = input
			}
		}
	}
	input, found = g.inputs[g.place(path)]
	return input, found
}

func (g *guard) refuseInput(path string) error {
	if input, found := g.inputAt(path); found {
		return exit.BadInputf("%s: is an input, and an output would take its place; choose another output or folder", input)
	}
	return nil
}

// claim is for what the run writes outside its tasks.
func (g *guard) claim(path string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	info, err := os.Lstat(path)
	if err == nil && g.inventory.items[g.name(path)] == nil && !anyCovers(g.inventory.earlierSpans(), info) && info.ModTime().UnixNano() < g.since {
		if _, foreign := g.contents(path, false); foreign != "" {
			return g.notOurs(foreign)
		}
	}
	if err == nil && !info.IsDir() {
		if err := g.refuseInput(path); err != nil {
			return err
		}
	}
	return g.claimed.add(path, "")
}

// isWhole reports whether the files that came with an output are as its task left them.
func (g *guard) isWhole(path string) bool {
	if g == nil {
		return true
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	listed := g.inventory.items[g.name(path)]
	return listed == nil || !slices.ContainsFunc(listed.members, func(name string) bool {
		member := g.inventory.items[name]
		return member != nil && !member.matches(linkStampOf(g.path(name)))
	})
}

// reuse notes that an output of an earlier run is this run's too.
func (g *guard) reuse(path string, s stamp, lasting bool) {
	if g == nil || !s.Exists || g.name(path) == "" {
		return
	}
	g.mu.Lock()
	listed := g.inventory.items[g.name(path)]
	var members []madeFile
	if listed != nil {
		listed.current = true
	} else if s.Mode.IsDir() {
		files, _ := g.contents(path, false)
		for _, file := range files {
			members = append(members, madeFile{file[len(filepath.Dir(path)):], linkStampOf(file)})
		}
	}
	g.mu.Unlock()
	if listed == nil {
		g.record(path, s, members, lasting)
	}
}

// record lists an output that a task has made.
func (g *guard) record(path string, s stamp, members []madeFile, lasting bool) {
	if g == nil || g.name(path) == "" {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	v, name := g.inventory, g.name(path)
	if old := v.items[name]; old != nil {
		for _, member := range old.members {
			v.forget(member)
		}
		if !s.Exists && !stampOf(path).Exists {
			v.forget(name)
		}
	}
	if !s.Exists {
		return
	}
	output := itemOf(s)
	output.lasting, output.current = lasting, true
	for _, m := range members {
		member, memberName := itemOf(m.Stamp), filepath.Join(filepath.Dir(name), m.Name)
		member.output = name
		v.add(memberName, member)
		output.members = append(output.members, memberName)
	}
	v.add(name, output)
}

// remove deletes an output of an earlier run, unless it has been changed since or is an input.
func (g *guard) remove(name string) error {
	i, path := g.inventory.items[name], g.path(name)
	if _, isInput := g.inputAt(path); i == nil || isInput {
		return nil
	}
	for _, member := range i.members {
		if err := g.remove(member); err != nil {
			return err
		}
	}
	g.inventory.forget(name)
	now := linkStampOf(path)
	if !i.matches(now) {
		return nil
	}
	if err := os.Remove(path); err != nil && !now.Mode.IsDir() && !errors.Is(err, fs.ErrNotExist) {
		return files.CannotWrite(g.shown(path), err)
	}
	removeEmptyFolders(filepath.Dir(path), g.dir)
	return nil
}

// removeEmptyFolders removes dir and its parents below top, as far as they are empty.
func removeEmptyFolders(dir, top string) {
	for strings.HasPrefix(dir, top+"/") && syscall.Rmdir(dir) == nil {
		dir = filepath.Dir(dir)
	}
}

// prune removes the outputs at or below path that this run has neither made nor reused.
func (g *guard) prune(path string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for name, i := range g.inventory.items {
		file := g.path(name)
		below := path == g.dir && filepath.IsLocal(name) || strings.HasPrefix(file, path+"/")
		if below && !i.current && !i.lasting && i.output == "" && !g.claimed.has(file) {
			if err := g.remove(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// close lists and syncs what was claimed. Complete says that no task or step was cut short.
func (g *guard) close(complete bool) error {
	if g == nil {
		return nil
	}
	claimed := slices.Sorted(maps.Keys(g.claimed.writers))
	for _, path := range claimed {
		now := linkStampOf(path)
		if listed := g.inventory.items[g.name(path)]; listed == nil || !listed.matches(now) {
			g.record(path, now, nil, false)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return cmp.Or(files.Sync(claimed...), g.inventory.close(g.dir, complete))
}

// Claim says that rank 0 will write these files or folders outside any task. It refuses one that is an
// input, or that no run in this folder has written. On other ranks it does nothing.
func (r *Run) Claim(paths ...string) error {
	if r.guard == nil {
		return nil
	}
	for _, path := range paths {
		if err := r.guard.claim(r.absolute(path)); err != nil {
			return err
		}
	}
	return nil
}

// Prune removes, below a folder, what earlier runs wrote and this one has so far neither made, reused nor
// claimed. It leaves inputs, downloads, and files that have been changed since. On other ranks than 0 it
// does nothing.
func (r *Run) Prune(dir string) error {
	if r.guard == nil {
		return nil
	}
	return r.guard.prune(r.absolute(dir))
}
