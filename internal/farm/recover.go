package farm

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// recoverFrom takes over every claim of a worker whose lease has lapsed, and
// returns their number. That worker may only be paused, and wake at any step.
func (w *claimant) recoverFrom(worker string) (taken int, err error) {
	dir, stage := filepath.Join(w.claims(), worker), filepath.Join(w.staging(), worker)
	names, err := namesIn(dir)
	if err != nil {
		return 0, err
	}
	for _, name := range names {
		_, key, isClaim := strings.Cut(name, claimSeparator)
		if !isClaim {
			continue
		}
		c := w.newClaim(key)
		if failure := seize(filepath.Join(dir, name), c.dir); failure != nil {
			if !gone(failure) {
				err = cmp.Or(err, failure)
			}
			continue
		}
		taken++
		w.revoke(filepath.Join(stage, name))
		c.name = inputOf(c)
		err = cmp.Or(err, w.end(c))
	}
	staged, _ := namesIn(stage) // what cannot be listed only takes up room
	for _, name := range staged {
		if missing(filepath.Join(dir, name)) {
			w.revoke(filepath.Join(stage, name))
		}
	}
	_ = os.Remove(stage)
	w.revoke(filepath.Join(dir, incomingName))
	removeLease(dir)
	return taken, err
}

// revoke deletes a folder of another worker's unfinished files. It renames it
// first, or a worker that woke up could publish a half-deleted result. Should
// that fail, the worker can at worst publish a whole one.
func (w *claimant) revoke(folder string) {
	trash := filepath.Join(filepath.Dir(folder), "revoked-"+digest(w.lease.worker, w.serial.Add(1)))
	if seize(folder, trash) == nil {
		_ = os.RemoveAll(trash)
	}
}

// inputOf tells a claim's input from the files that a command wrote beside it.
func inputOf(c *claim) string {
	names, _ := filesBelow(c.dir) // salvage reports the error
	for _, name := range names {
		if strings.HasPrefix(c.key, digest(name)[:nameDigits]) {
			return name
		}
	}
	return missingInput
}
