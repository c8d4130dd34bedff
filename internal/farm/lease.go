package farm

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/files"
)

const leaseName = "lease"

// A role is a duty that one process at a time performs for the whole farm.
type role string

const (
	tending  role = "tend" // recover claims and record the history
	pulling  role = "pull"
	shipping role = "ship"
	scaling  role = "scale"
)

// leaseTerms are the content of a lease file. Its time stamp is the heartbeat.
type leaseTerms struct {
	Seconds float64   `json:"seconds"`
	Boot    string    `json:"boot"` // names the running kernel
	Joined  time.Time `json:"joined"`
	Roles   []role    `json:"roles"`
}

func (t leaseTerms) length() time.Duration { return time.Duration(t.Seconds * float64(time.Second)) }

// A lease covers all claims of one worker. Only the file server's clock is
// ever compared with itself, so nodes need not agree on the time.
type lease struct {
	root, worker string
	terms        leaseTerms

	mu   sync.Mutex
	file *os.File     // locked for as long as this process lives
	skew atomic.Int64 // the file server's clock less ours

	renewed, stalled atomic.Int64 // since terms.Joined
}

func takeLease(root, worker string, length time.Duration, roles []role) (*lease, error) {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, a death shows only when the lease runs out
	l := &lease{root: root, worker: worker, terms: leaseTerms{length.Seconds(), string(boot), time.Now(), roles}}
	return l, l.renew()
}

func (l *lease) dir() string { return filepath.Join(l.root, l.worker) }

// now is the time on the inbox's file server.
func (l *lease) now() time.Time { return time.Now().Add(time.Duration(l.skew.Load())) }

// renew extends the lease, or takes it again if it was revoked. Extending
// needs no disk space.
func (l *lease) renew() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	path := filepath.Join(l.dir(), leaseName)
	for {
		err := unix.Utimes(path, nil)
		if gone(err) {
			err = l.create(path)
		}
		var info os.FileInfo
		if err == nil {
			info, err = os.Stat(path)
		}
		if err == nil {
			l.skew.Store(int64(time.Until(info.ModTime())))
			now := int64(time.Since(l.terms.Joined))
			if now-l.renewed.Load() > int64(l.terms.length()/2) {
				l.stalled.Store(now)
			}
			l.renewed.Store(now)
		}
		// Go round again only if the lease was revoked between two steps.
		if !gone(err) || !files.Exists(filepath.Dir(l.root)) {
			return err
		}
	}
}

// steady reports whether our own renewals have lately been on time. If they
// have not, the file server may have stalled, and others need time to renew too.
func (l *lease) steady() bool {
	now, half := int64(time.Since(l.terms.Joined)), int64(l.terms.length()/2)
	stalled := l.stalled.Load()
	return now-l.renewed.Load() <= half && (stalled == 0 || now-stalled > half)
}

func (l *lease) create(path string) error {
	for _, dir := range []string{l.root, l.dir()} {
		if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		return err
	}
	if l.file != nil {
		_ = l.file.Close()
	}
	l.file = file
	// Lock before writing: whoever reads our boot id may trust the lock.
	terms := l.terms
	if unix.Flock(int(file.Fd()), unix.LOCK_EX) != nil {
		terms.Boot = ""
	}
	return json.NewEncoder(file).Encode(terms)
}

// end gives the lease up. Claims that are left fall to the other workers.
func (l *lease) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		_ = l.file.Close()
	}
	removeLease(l.dir())
	_ = os.Remove(l.root) // the last to leave clears the inbox
}

// removeLease leaves the lease file beside any claims, so that others see at
// once that it has lapsed.
func removeLease(dir string) {
	if names, err := namesIn(dir); err == nil && len(names) <= 1 && !slices.ContainsFunc(names, isClaim) {
		_ = os.Remove(filepath.Join(dir, leaseName))
		_ = os.Remove(dir)
	}
}

// A peer is another process of the same farm.
type peer struct {
	name  string
	terms leaseTerms
	alive bool
	heard time.Time // by the file server's clock
}

// peers yields the other processes, as far as their leases can be read.
func (l *lease) peers(yield func(peer) bool) {
	names, _ := namesIn(l.root) // renewing reports an inbox that cannot be reached
	for _, name := range names {
		if name == l.worker {
			continue
		}
		if p, err := l.inspect(name); err == nil && !yield(p) {
			return
		}
	}
}

// claimsOf counts a worker's claims.
func claimsOf(root, worker string) int {
	names, _ := namesIn(filepath.Join(root, worker)) // one that has left has none
	return len(slices.DeleteFunc(names, func(name string) bool { return !isClaim(name) }))
}

func (l *lease) inspect(name string) (peer, error) {
	p := peer{name: name, terms: leaseTerms{Seconds: l.terms.Seconds}}
	// Take the time first: a pause of ours must not make others look late.
	now := l.now()
	// Opening, unlike stat, makes NFS ask the server for the time stamp.
	file, err := os.Open(filepath.Join(l.root, name, leaseName))
	if gone(err) {
		file, err = os.Open(filepath.Join(l.root, name))
	}
	if err != nil {
		return p, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return p, err
	}
	// A lease that is still being written is judged by our own terms.
	content, readErr := io.ReadAll(file)
	_ = json.Unmarshal(content, &p.terms)
	p.heard = info.ModTime()
	p.alive = now.Sub(p.heard) <= p.terms.length()
	// Locks cannot be trusted across nodes, but on one node a free lock means death.
	onThisNode := p.terms.Boot != "" && p.terms.Boot == l.terms.Boot
	// A blank lease names no node. If its writer lives it loses nothing, and takes the lease again.
	blank := readErr == nil && len(content) == 0 && claimsOf(l.root, name) == 0
	if (onThisNode || blank) && unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB) == nil {
		p.alive = false
	}
	return p, nil
}

// leads reports whether this is the oldest living process with the role. Two
// may briefly both believe so, which costs repeated work but no data.
func (l *lease) leads(r role) bool {
	for p := range l.peers {
		if p.alive && slices.Contains(p.terms.Roles, r) && p.terms.Joined.Before(l.terms.Joined) {
			return false
		}
	}
	return true
}
