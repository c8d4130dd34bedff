package farm

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/files"
)

const (
	receiptName = "terasweep-receipt.json"
	failureName = "terasweep-failure.log"
)

// A receipt says how a result was made. It is published with the result.
type receipt struct {
	Version  int       `json:"version"`
	Key      string    `json:"key"`
	Input    string    `json:"input"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Command  string    `json:"command"`
	Worker   string    `json:"worker"`
	Finished time.Time `json:"finished"`
	Seconds  float64   `json:"seconds"`
	Attempts int       `json:"attempts"`

	FileTime           time.Time `json:"file_time,omitzero"`
	Snapshot           string    `json:"snapshot,omitempty"`
	SnapshotValidUntil time.Time `json:"snapshot_valid_until,omitzero"`
}

// errLost means that a claim was taken over, so its result must be dropped.
var errLost = errors.New("another worker has taken the file over")

// A store is where claims end: in results and the archive, or among the failed.
type store struct {
	layout
	archive string // "" removes inputs instead
}

// folderNames are the names under results that a claim can have: the file's
// own, or a tagged one if an earlier file had the same name.
func folderNames(c *claim) []string {
	flat := strings.ReplaceAll(c.name, string(filepath.Separator), "__")
	if len(flat) > 255 {
		return []string{tagged(flat, c.key)}
	}
	return []string{flat, tagged(flat, c.key)}
}

// has reports whether the claim's result is already published.
func (s store) has(c *claim) bool {
	_, found := s.resultOf(c)
	return found
}

func (s store) resultOf(c *claim) (receipt, bool) {
	for _, name := range folderNames(c) {
		if r, ok := s.receiptOf(name); ok && r.Key == c.key {
			return r, true
		}
	}
	return receipt{}, false
}

func (s store) receiptOf(name string) (receipt, bool) {
	var r receipt
	return r, readJSON(filepath.Join(s.results(), name, receiptName), &r) == nil
}

// publish makes the claim's staging folder its result, once it is on disk. A
// folder cannot be renamed onto one that holds a receipt, so of any number of
// workers only one succeeds; the others get errLost.
func (s store) publish(c *claim, r receipt) error {
	err := s.seal(c, r)
	if c.lost() {
		return errLost
	}
	if err != nil {
		return err
	}
	for _, name := range folderNames(c) {
		err = os.Rename(c.stage, filepath.Join(s.results(), name))
		if err == nil {
			return files.Sync(s.results())
		}
		if there, ok := s.receiptOf(name); ok && there.Key == c.key {
			if there.Worker == r.Worker && !files.Exists(c.stage) {
				return files.Sync(s.results()) // NFS reported a rename that succeeded as failed
			}
			return errLost
		}
		if missing(c.stage) {
			return errLost
		}
		if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

// seal completes a result with the files that the command wrote beside its
// input and with its receipt, and flushes it all to disk.
func (s store) seal(c *claim, r receipt) error {
	beside, err := c.besideInput()
	if err != nil {
		return err
	}
	for _, name := range beside {
		// The originals stay with the claim until the result is safe.
		from := filepath.Join(c.dir, name)
		to := filepath.Join(c.stage, strings.TrimPrefix(name, filepath.Dir(c.name)+string(filepath.Separator)))
		if err := c.makeInStage(filepath.Dir(to)); err != nil {
			return err
		}
		if err := linkOrCopy(from, to); err != nil {
			return err
		}
	}
	// Not through atomicfile, which would recreate a revoked staging folder.
	if err := os.WriteFile(filepath.Join(c.stage, receiptName), indented(r), 0o666); err != nil {
		return err
	}
	return files.SyncTree(c.stage)
}

// retire archives or removes the input of a published result.
func (s store) retire(c *claim) error {
	s.forgetTakeovers(c)
	for _, name := range folderNames(c) {
		// A file that was put back in the inbox no longer counts as failed.
		dir := filepath.Join(s.failed(), name)
		if left, _ := namesIn(dir); len(left) == 1 && left[0] == failureName {
			_ = os.RemoveAll(dir)
		}
	}
	if s.archive == "" {
		c.discard()
		return nil
	}
	return c.sendTo(filepath.Join(s.archive, c.name))
}

// fail moves a claim's input, with a log, to the folder of failed files.
func (s store) fail(c *claim, log string) error {
	s.forgetTakeovers(c)
	dir := filepath.Join(s.failed(), folderNames(c)[0])
	if files.Exists(filepath.Join(dir, filepath.Base(c.name))) {
		names := folderNames(c)
		dir = filepath.Join(s.failed(), names[len(names)-1])
	}
	if err := files.WriteBytes(filepath.Join(dir, failureName), []byte(c.name+": "+log+"\n")); err != nil {
		return err
	}
	beside, err := c.besideInput()
	if err != nil && !gone(err) {
		return err
	}
	for _, name := range beside {
		if err := moveBeside(filepath.Join(c.dir, name), filepath.Join(dir, filepath.Base(name)), c.key); err != nil && !gone(err) {
			return err
		}
	}
	return c.sendTo(filepath.Join(dir, filepath.Base(c.name)))
}
