package farm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// A snapshot is a file or folder of calibration data, named after the time up
// to which it is valid.
type snapshot struct {
	name       string
	validUntil time.Time
	files      []remoteFile

	dir   string // holds the local copy
	users int
}

func (s *snapshot) path() string { return filepath.Join(s.dir, s.name) }

// calibration keeps this worker's copy of the newest snapshot. A copy that has
// been replaced stays until the commands that read it have ended.
type calibration struct {
	source   remote
	scratch  string // "" only follows the source, and copies nothing
	fromName bool   // a file's time is in its name, not its modification time

	mu      sync.Mutex
	current *snapshot
}

// timeOf returns the time up to which a file needs calibration.
func (c *calibration) timeOf(a arrival) (time.Time, error) {
	if !c.fromName {
		return a.modified, nil
	}
	s, found := stampIn(a.name)
	if !found {
		return time.Time{}, fmt.Errorf("its name holds no time such as 20110314T120000; rename it, or use --file-time modified")
	}
	return s.end, nil
}

// covers reports whether the file need wait no longer. One without a time is
// let through, to fail with its cause.
func (c *calibration) covers(a arrival) bool {
	needed, err := c.timeOf(a)
	return err != nil || c.validUntil().After(needed)
}

func (c *calibration) validUntil() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		return time.Time{}
	}
	return c.current.validUntil
}

// use returns the current snapshot, which stays on disk until done is called.
func (c *calibration) use() (s *snapshot, done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s = c.current
	if s == nil {
		return nil, func() {}
	}
	s.users++
	return s, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		s.users--
		c.removeIfUnused(s)
	}
}

func (c *calibration) removeIfUnused(s *snapshot) {
	if s != nil && s != c.current && s.users == 0 && s.dir != "" {
		_ = os.RemoveAll(s.dir)
	}
}

// refresh fetches the newest snapshot, unless it is the current one. Only one
// goroutine may call it.
func (c *calibration) refresh(ctx context.Context) error {
	files, err := c.source.list(ctx)
	if err != nil {
		return err
	}
	newest, err := newestSnapshot(files)
	if err != nil {
		return fmt.Errorf("%s: %w", c.source.address, err)
	}
	if newest == nil || newest.validUntil.Before(c.validUntil()) || c.current != nil && sameFiles(newest.files, c.current.files) {
		return nil
	}
	if c.scratch != "" {
		if err := c.fetch(ctx, newest); err != nil {
			return err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	old := c.current
	c.current = newest
	c.removeIfUnused(old)
	return nil
}

func (c *calibration) fetch(ctx context.Context, s *snapshot) (err error) {
	if s.dir, err = os.MkdirTemp(c.scratch, "snapshot"); err != nil {
		return err
	}
	if err := c.source.download(ctx, pathsOf(s.files), s.dir); err != nil {
		_ = os.RemoveAll(s.dir)
		return err
	}
	return nil
}

// newestSnapshot returns nil for an empty folder, where one may yet appear.
func newestSnapshot(files []remoteFile) (*snapshot, error) {
	var newest *snapshot
	slices.SortFunc(files, func(a, b remoteFile) int { return strings.Compare(a.Path, b.Path) })
	for _, file := range files {
		name, _, _ := strings.Cut(file.Path, "/")
		s, found := stampIn(name)
		if !found {
			continue
		}
		if newest == nil || s.start.After(newest.validUntil) {
			newest = &snapshot{name: name, validUntil: s.start}
		}
		// Companions, such as an index or a checksum, are copied along.
		if s.start.Equal(newest.validUntil) {
			newest.files = append(newest.files, file)
		}
	}
	if newest == nil && len(files) > 0 {
		return nil, fmt.Errorf("no snapshot is named after the time up to which it is valid (found %s); use a name such as calib-20110314T120000", files[0].Path)
	}
	return newest, nil
}

func sameFiles(a, b []remoteFile) bool {
	return slices.EqualFunc(a, b, func(a, b remoteFile) bool {
		return a.Path == b.Path && a.Size == b.Size && a.ModTime.Equal(b.ModTime)
	})
}

func pathsOf(files []remoteFile) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Path
	}
	return paths
}
