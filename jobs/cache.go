package jobs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/terasweep/terasweep/internal/files"
)

var errTooLarge = errors.New("its inputs do not fit in scratch; raise --scratch-limit or choose another --scratch")

// A cache holds a rank's staged inputs, within its share of the node's limit, for the whole run.
// The ranks of a node link to each other's copies.
type cache struct {
	run *Run

	staging sync.Mutex // one task at a time, so that none holds room while it waits for more
	filling sync.Mutex // one copy at a time
	limit   int64

	mu      sync.Mutex
	entries map[string]*cached
	unused  *simplelru.LRU[*cached, struct{}]
	bytes   int64
	freed   chan struct{}
}

type cached struct {
	original, path string
	stamp          stamp
	users          int
	filled         bool
}

func newCache(r *Run) *cache {
	unused, _ := simplelru.NewLRU[*cached, struct{}](math.MaxInt, nil) // its bytes limit it
	return &cache{run: r, unused: unused, entries: map[string]*cached{}, freed: make(chan struct{}, 1)}
}

// pathOn mirrors the original's path, since some formats are several files side by side.
func (c *cache) pathOn(rank int, original string) string {
	return filepath.Join(c.run.scratch.dir, ".staged", strconv.Itoa(rank), original)
}

func (c *cache) neighbours() []int { return c.run.world.Nodes()[c.run.node()].Ranks }

func (c *cache) setUp() error {
	if err := c.run.scratch.enter(); err != nil || c.limit > 0 {
		return err
	}
	os.RemoveAll(c.pathOn(c.run.world.Rank(), "")) // a killed run's
	limit := c.run.options.ScratchLimit
	if limit == 0 {
		d, err := files.DiskOf(c.run.scratch.dir)
		if err != nil {
			return err
		}
		limit = d.Free / 2
	}
	c.limit = max(1, limit/int64(len(c.neighbours())))
	return nil
}

// stage returns copies of the sources, which stay until they are released. It also says how many
// bytes it had to bring from other nodes.
func (c *cache) stage(ctx context.Context, sources []source, open func(source) (File, error)) (held []*cached, fetched int64, err error) {
	c.staging.Lock()
	defer c.staging.Unlock()
	if err := c.setUp(); err != nil {
		return nil, 0, err
	}
	return c.bring(ctx, sources, open)
}

// bring is stage for a cache that is set up. It waits for room only as long as ctx lasts.
func (c *cache) bring(ctx context.Context, sources []source, open func(source) (File, error)) (held []*cached, fetched int64, err error) {
	var total int64
	for _, s := range sources {
		total += s.Stamp.Size
	}
	if total > c.limit {
		return nil, 0, errTooLarge
	}
	for _, s := range sources {
		entry, err := c.reserve(ctx, s)
		if err == nil {
			held = append(held, entry)
			c.filling.Lock()
			if !entry.filled && !c.borrow(entry) {
				if err = fill(entry.path, s, open); s.Remote {
					fetched += s.Stamp.Size
				}
			}
			entry.filled = err == nil
			c.filling.Unlock()
		}
		if err != nil {
			c.release(held)
			return nil, 0, err
		}
	}
	return held, fetched, nil
}

// reserve returns the entry for s, and waits for running tasks to free room if it must.
func (c *cache) reserve(ctx context.Context, s source) (*cached, error) {
	original := c.run.absolute(s.Path)
	for {
		if entry := c.tryReserve(original, s.Stamp); entry != nil {
			return entry, nil
		}
		select {
		case <-c.freed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (c *cache) tryReserve(original string, version stamp) *cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[original]
	if entry != nil && entry.stamp != version {
		if entry.users > 0 {
			return nil
		}
		c.evict(entry)
		entry = nil
	}
	if entry == nil {
		for c.bytes+version.Size > c.limit {
			oldest, _, found := c.unused.GetOldest()
			if !found {
				return nil
			}
			c.evict(oldest)
		}
		entry = &cached{original: original, path: c.pathOn(c.run.world.Rank(), original), stamp: version}
		c.entries[original] = entry
		c.bytes += version.Size
	}
	c.unused.Remove(entry)
	entry.users++
	return entry
}

func (c *cache) evict(entry *cached) {
	c.unused.Remove(entry)
	os.Remove(entry.path)
	delete(c.entries, entry.original)
	c.bytes -= entry.stamp.Size
}

func (c *cache) release(held []*cached) {
	if len(held) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range held {
		if entry.users--; entry.users == 0 {
			c.unused.Add(entry, struct{}{})
		}
	}
	select {
	case c.freed <- struct{}{}:
	default:
	}
}

// wasWrittenIn reports whether a task has changed one of these copies, or left a file beside one.
func (c *cache) wasWrittenIn(held []*cached) (written bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range held {
		if now := stampOf(entry.path); now.Size != entry.stamp.Size || now.Modified/1e9 != entry.stamp.Modified/1e9 {
			written = true
			entry.stamp.Exists = false // so that no later task gets it
		}
		beside, _ := os.ReadDir(filepath.Dir(entry.path))
		for _, other := range beside {
			original := filepath.Join(filepath.Dir(entry.original), other.Name())
			written = written || c.entries[original] == nil && !files.IsTemp(original) && !c.holdsBelow(original)
		}
	}
	return written
}

func (c *cache) holdsBelow(dir string) bool {
	for original := range c.entries {
		if strings.HasPrefix(original, dir+"/") {
			return true
		}
	}
	return false
}

// borrow links to the copy of another rank on this node, if there is one.
func (c *cache) borrow(entry *cached) bool {
	_ = os.MkdirAll(filepath.Dir(entry.path), 0o777) // fill reports the cause
	for _, rank := range c.neighbours() {
		if theirs := c.pathOn(rank, entry.original); stampOf(theirs) == entry.stamp && os.Link(theirs, entry.path) == nil {
			return true
		}
	}
	return false
}

func fill(path string, s source, open func(source) (File, error)) error {
	original, err := open(s)
	if err != nil {
		return err
	}
	defer original.Close()
	return files.Write(path, func(f *os.File) error {
		block := make([]byte, min(max(s.Stamp.Size, 1), blockBytes))
		n, err := io.CopyBuffer(struct{ io.Writer }{f}, io.NewSectionReader(original, 0, s.Stamp.Size), block)
		if err != nil {
			return err
		}
		if n != s.Stamp.Size {
			return Permanent(fmt.Errorf("%s: became shorter while it was being copied", s.Path))
		}
		return s.Stamp.applyTo(f.Name())
	})
}
