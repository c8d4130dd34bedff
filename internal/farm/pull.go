package farm

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/say"
)

const (
	incomingName = "incoming"
	// Batches are small enough for work to start early, and for a failed one to cost little.
	batchFiles = 256
	batchBytes = 1 << 30
	// surelyFinished is the age at which a remote file is taken without a second
	// look. It allows for the difference between two sites' clocks.
	surelyFinished = 10 * time.Minute
	largestReserve = 10 << 30
)

// A puller copies each file of a remote folder to the inbox once. It leaves the originals.
type puller struct {
	*worker
	source  remote
	mu      sync.Mutex
	pulled  *ledger
	young   map[string]time.Time // when each recent file was first seen as it is now
	fetched atomic.Int64
}

func newPuller(w *worker) *puller {
	return &puller{worker: w, source: remote{w.opts.Via, w.opts.Pull, true}, pulled: newLedger(filepath.Join(w.out, pulledName))}
}

func (f remoteFile) entry() string { return digest(f.Path, f.Size, f.ModTime.Unix()) }

// pull fetches what is new and has room. It reports whether anything was new,
// even if that is not yet finished or is another process's to fetch. A draining worker
// lacks room only if it has worked off all that was fetched; workedOff is how many those are.
func (p *puller) pull(ctx context.Context, workedOff int64) (anyNew bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	files, err := p.source.list(ctx)
	if err == nil {
		err = p.pulled.catchUp()
	}
	if err != nil {
		return false, err
	}
	files = slices.DeleteFunc(files, func(f remoteFile) bool { return p.pulled.entries[f.entry()] })
	if len(files) == 0 || !p.lease.leads(pulling) {
		return len(files) > 0, nil
	}
	for files = p.finished(files); len(files) > 0 && ctx.Err() == nil; {
		n, noRoom := p.nextBatch(files)
		if noRoom != nil && p.fetched.Load() > workedOff && p.opts.Drain {
			break // working these off may make room
		}
		if noRoom != nil {
			return true, noRoom
		}
		arrived, failure := p.fetch(ctx, files[:n])
		p.fetched.Add(int64(arrived))
		files, err = files[n:], cmp.Or(err, failure)
	}
	return true, err
}

// finished returns, oldest first, the files that have stopped changing.
func (p *puller) finished(files []remoteFile) []remoteFile {
	young := map[string]time.Time{}
	files = slices.DeleteFunc(files, func(f remoteFile) bool {
		if time.Since(f.ModTime) > max(surelyFinished, p.opts.Settle) {
			return false
		}
		young[f.entry()] = cmp.Or(p.young[f.entry()], time.Now())
		return time.Since(young[f.entry()]) < p.opts.Settle
	})
	p.young = young
	slices.SortStableFunc(files, func(a, b remoteFile) int { return a.ModTime.Compare(b.ModTime) })
	return files
}

// nextBatch returns how many of the files to fetch at once.
func (p *puller) nextBatch(paths []remoteFile) (n int, noRoom error) {
	on, err := files.DiskOf(p.inbox)
	if err != nil {
		return 0, err
	}
	reserve := p.opts.MinFree
	if reserve < 0 {
		reserve = min(on.Size/10, largestReserve)
	}
	for bytes := int64(0); n < min(len(paths), batchFiles) && bytes < batchBytes; n++ {
		if bytes += paths[n].Size; bytes > on.Free-reserve {
			break
		}
	}
	if n == 0 {
		return 0, fmt.Errorf("%s is nearly full, so pulling has stopped: %s (%s) would leave less than --min-free (%s)",
			p.inbox, paths[0].Path, say.Bytes(paths[0].Size), say.Bytes(reserve))
	}
	return n, nil
}

// fetch downloads out of the workers' sight, and moves in what has come whole.
func (p *puller) fetch(ctx context.Context, files []remoteFile) (arrived int, err error) {
	incoming := filepath.Join(p.lease.dir(), incomingName)
	defer os.RemoveAll(incoming)
	if err := os.MkdirAll(incoming, 0o777); err != nil {
		return 0, err
	}
	err = p.source.download(ctx, pathsOf(files), incoming)
	var entries []string
	for _, f := range files {
		name := p.source.localName(f.Path)
		// The tools set the time last, so it also vouches for the content.
		if a, lookErr := look(incoming, name); lookErr != nil || a.size != f.Size || a.modified.Sub(f.ModTime).Abs() > time.Second {
			err = cmp.Or(err, fmt.Errorf("%s changed or vanished at %s while it was fetched", f.Path, p.source.address))
		} else if moveErr := p.moveIn(filepath.Join(incoming, name), name, f); moveErr != nil {
			err = cmp.Or(err, moveErr)
		} else {
			entries = append(entries, f.entry())
		}
	}
	p.nudge()
	return len(entries), cmp.Or(p.pulled.add(entries), err)
}

func (p *puller) moveIn(path, name string, f remoteFile) error {
	// The ledger must never list a file that a power cut could still undo.
	if err := files.Sync(path); err != nil {
		return err
	}
	arrived := filepath.Join(p.inbox, name)
	if err := moveBeside(path, arrived, f.entry()); err != nil {
		return err
	}
	return files.Sync(filepath.Dir(arrived))
}

func (w *worker) fetchedSoFar() int64 {
	if w.puller == nil {
		return 0
	}
	return w.puller.fetched.Load()
}
