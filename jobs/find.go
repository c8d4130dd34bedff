package jobs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/mpi"
)

// An expansion is what one argument names.
type expansion struct {
	Paths []string
	Fault *fault
}

// FindInputs lists the files that args name on any node: files, folders, globs and @lists. A
// folder gives the files below it that wanted accepts, or all if wanted is nil. Names that no node
// has stay in paths, and are also returned in missing. It is collective, and gives every rank the
// same answer.
func FindInputs(world *mpi.World, args []string, wanted func(path string) bool) (paths, missing []string, err error) {
	expansions := make([]expansion, len(args))
	if world.Rank() == 0 {
		for i, arg := range args {
			found, err := inputs.Expand([]string{arg}, wanted)
			expansions[i] = expansion{found, faultOf(err)}
		}
	}
	expansions = ranks.Broadcast(world, expansions)
	if len(world.Nodes()) > 1 {
		expansions = addOtherNodes(world, args, wanted, expansions)
	}
	seen := map[string]bool{}
	for _, e := range expansions {
		if e.Fault != nil {
			return nil, nil, exit.Shared(e.Fault.err())
		}
		for _, path := range e.Paths {
			if clean := filepath.Clean(path); !seen[clean] {
				seen[clean], paths = true, append(paths, path)
			}
		}
	}
	if world.Rank() == 0 {
		missing = absentHere(paths)
	}
	if missing = ranks.Broadcast(world, missing); len(missing) > 0 && len(world.Nodes()) > 1 {
		missing = absentEverywhere(world, missing)
	}
	return paths, missing, nil
}

// addOtherNodes adds what only other nodes than rank 0's have.
func addOtherNodes(world *mpi.World, args []string, wanted func(string) bool, known []expansion) []expansion {
	extra := map[int][]string{}
	for i, arg := range args {
		if world.Rank() == 0 || !ranks.LeadsNode(world) || known[i].Fault == nil && isNetworked(filepath.Dir(arg)) && !strings.HasPrefix(arg, "@") {
			continue
		}
		found, _ := inputs.Expand([]string{arg}, wanted) // it is enough that some node has it
		had := setOf(known[i].Paths)
		if found = slices.DeleteFunc(found, func(path string) bool { return had[path] || path == arg }); len(found) > 0 {
			extra[i] = found
		}
	}
	grown := map[int]bool{}
	for _, extra := range ranks.Gather(world, extra) {
		for i, found := range extra {
			known[i], grown[i] = expansion{Paths: append(known[i].Paths, found...)}, true
		}
	}
	for i := range grown {
		// A folder that rank 0 lacks came back as a plain name. The order is that of a walk.
		paths := slices.DeleteFunc(known[i].Paths, func(path string) bool { return filepath.Clean(path) == filepath.Clean(args[i]) })
		slices.SortFunc(paths, func(a, b string) int { return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")) })
		known[i].Paths = slices.Compact(paths)
	}
	return ranks.Broadcast(world, known)
}

func absentHere(paths []string) (absent []string) {
	for i, s := range stampsOf(paths) {
		if s.Exists || inputs.IsURL(paths[i]) {
			continue
		}
		if _, err := os.Stat(paths[i]); errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, paths[i])
		}
	}
	return absent
}

func absentEverywhere(world *mpi.World, paths []string) []string {
	var present []string
	if ranks.LeadsNode(world) {
		absent := setOf(absentHere(paths))
		present = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return absent[path] })
	}
	found := setOf(slices.Concat(ranks.Gather(world, present)...))
	return ranks.Broadcast(world, slices.DeleteFunc(paths, func(path string) bool { return found[path] }))
}

func setOf(paths []string) map[string]bool {
	set := make(map[string]bool, len(paths))
	for _, path := range paths {
		set[path] = true
	}
	return set
}
