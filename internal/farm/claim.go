package farm

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/terasweep/terasweep/internal/user/command"
)

// A claim is one file, moved into a folder that only its worker uses:
//
//	INBOX/.terasweep/WORKER/SERIAL.KEY/NAME   the input
//	OUT/.staging/WORKER/SERIAL.KEY/           its result, until published
//
// Neither path is ever used twice. Whoever takes a claim over renames both
// folders away, so the old holder can no longer publish.
type claim struct {
	arrival
	key        string
	dir, stage string
	// identity tells dir from a folder that the command made in its place. The
	// open handle keeps its inode number from being used again.
	identity fs.FileInfo
	handle   *os.File
}

const (
	claimSeparator = "."
	// missingInput names the input of a claim that has none; no arrival is hidden.
	missingInput = ".missing"
)

func isClaim(name string) bool { return strings.Contains(name, claimSeparator) }

func (c *claim) path() string { return filepath.Join(c.dir, c.name) }

// lost is true only if the claim has certainly been taken over: a file server
// that does not answer must not make us drop an input.
func (c *claim) lost() bool {
	there, err := os.Stat(c.dir)
	return errors.Is(err, fs.ErrNotExist) || err == nil && c.identity != nil && !os.SameFile(c.identity, there)
}

// besideInput lists the files that the command wrote into the claim's folder.
func (c *claim) besideInput() ([]string, error) {
	names, err := filesBelow(c.dir)
	return slices.DeleteFunc(names, func(name string) bool { return name == c.name }), err
}

// makeInStage creates a folder below the staging folder, but never the staging
// folder itself, which may have been revoked.
func (c *claim) makeInStage(dir string) error {
	root, err := os.OpenRoot(c.stage)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll("."+strings.TrimPrefix(dir, c.stage), 0o777)
}

// reset removes what a failed attempt wrote.
func (c *claim) reset() error {
	beside, err := c.besideInput()
	for _, name := range beside {
		err = errors.Join(err, os.Remove(filepath.Join(c.dir, name)))
	}
	staged, listErr := namesIn(c.stage)
	for _, name := range staged {
		err = errors.Join(err, os.RemoveAll(filepath.Join(c.stage, name)))
	}
	return errors.Join(err, listErr)
}

// sendTo ends the claim by moving its input to path.
func (c *claim) sendTo(path string) error {
	if err := moveBeside(c.path(), path, c.key); err != nil && !missing(c.path()) {
		return fmt.Errorf("%s: cannot move it to %s: %w", c.name, filepath.Dir(path), cause(err))
	}
	c.discard()
	return nil
}

// discard removes what is left once the input has gone on its way.
func (c *claim) discard() {
	_ = c.handle.Close()
	_ = os.RemoveAll(c.stage)
	_ = os.RemoveAll(c.dir)
}

// digest is a short, stable name for its parts.
func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return fmt.Sprintf("%x", sum[:10])
}

const nameDigits = 8

// keyOf identifies one file's processing by one command. It starts with a
// digest of the name alone, which tells the input from files written beside it.
func keyOf(a arrival, command string) string {
	return digest(a.name)[:nameDigits] + digest(a.size, a.modified.UnixNano(), command)[:16]
}

// A claimant takes, returns and recovers claims for one worker.
type claimant struct {
	layout
	lease   *lease
	store   store
	command string
	code    []command.File
	serial  atomic.Int64
}

func (w *claimant) newClaim(key string) *claim {
	name := fmt.Sprint(w.serial.Add(1), claimSeparator, key)
	return &claim{
		key:   key,
		dir:   filepath.Join(w.lease.dir(), name),
		stage: filepath.Join(w.staging(), w.lease.worker, name),
	}
}

// keyFor gives a file a new key if its result is older than an edit to the command's programs.
func (w *claimant) keyFor(a arrival) string {
	key := keyOf(a, w.command)
	earlier, found := w.store.resultOf(&claim{arrival: a, key: key})
	if !found {
		return key
	}
	var edited time.Time
	for _, file := range w.code {
		if info, err := os.Stat(file.Path); err == nil && file.IsCode && info.ModTime().After(edited) {
			edited = info.ModTime()
		}
	}
	started := earlier.Finished.Add(-time.Duration(earlier.Seconds * float64(time.Second)))
	if edited.After(started) {
		return keyOf(a, fmt.Sprint(w.command, edited.UnixNano()))
	}
	return key
}

// take claims a file. It returns nil if another worker was faster, or if the
// file is no longer the one that was seen.
func (w *claimant) take(a arrival) (*claim, error) {
	c := w.newClaim(w.keyFor(a))
	c.arrival = a
	// In this order, a staging folder without its claim is always rubbish.
	err := os.MkdirAll(filepath.Dir(c.path()), 0o777)
	if err == nil {
		c.handle, err = os.Open(c.dir)
	}
	if err == nil {
		c.identity, err = c.handle.Stat()
	}
	if err == nil {
		err = os.MkdirAll(c.stage, 0o777)
	}
	if err == nil {
		err = seize(filepath.Join(w.inbox, a.name), c.path())
	}
	if err != nil {
		if missing(c.path()) {
			c.discard()
		}
		if gone(err) {
			return nil, nil
		}
		return nil, err
	}
	if now, err := look(c.dir, c.name); err != nil || !now.sameContent(a) {
		return nil, w.end(c)
	}
	return c, nil
}

// end gives a claim up. Its input is retired if a result is published, and
// otherwise goes back to the inbox. After an error the claim is still there,
// and falls to another worker once this one has left.
func (w *claimant) end(c *claim) error {
	switch {
	case c.lost():
		c.discard()
		return nil
	case w.store.has(c):
		return w.store.retire(c)
	case missing(c.path()):
		return w.salvage(c)
	}
	return c.sendTo(filepath.Join(w.inbox, c.name))
}

// salvage keeps whatever an interrupted command left in place of its input,
// as gzip would.
func (w *claimant) salvage(c *claim) error {
	left, err := filesBelow(c.dir)
	if err != nil && !gone(err) {
		return err
	}
	if len(left) == 0 {
		c.discard()
		return nil
	}
	c.name = left[0]
	return w.store.fail(c, "the command was interrupted after it had moved or removed its input; this is what it left")
}
