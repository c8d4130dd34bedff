package farm

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
)

// recoverFrom takes over every claim of a worker whose lease has lapsed, and
// returns their number. That worker may only be paused, and wake at any step.
func (w *worker) recoverFrom(peer string) (taken int, err error) {
	dir, stage := filepath.Join(w.claims(), peer), filepath.Join(w.staging(), peer)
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
		err = cmp.Or(err, w.endTakenOver(c))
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

// endTakenOver is end, unless the file has outlived too many workers.
func (w *worker) endTakenOver(c *claim) error {
	if w.store.has(c) || !files.Exists(c.path()) {
		return w.end(c)
	}
	// A count that cannot be written must not keep the file from the inbox.
	count, _ := w.countTakeover(c)
	if count < mostTakeovers {
		return w.end(c)
	}
	why := fmt.Errorf("%d workers died or fell silent while they held it; it may need more memory than they have", count)
	return w.setAside(c, why, why.Error())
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
