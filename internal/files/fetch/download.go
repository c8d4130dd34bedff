package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A transfer is an open stream of a remote file.
type transfer struct {
	body    io.ReadCloser
	start   int64  // the offset of the body's first byte
	size    int64  // of the whole file, or -1
	version string // changes when the file does; may be empty
	origin  *url.URL
}

// Download copies a remote file to path, unless path already holds a file that
// passes want. The bytes gather in a hidden file beside path, which a later call
// resumes, and take the final name only once they are verified. Callers that ask
// for the same path at once, in any process, share one transfer.
func (c *Client) Download(ctx context.Context, address, path string, want Expect) error {
	if want.verify(path) == nil {
		return nil
	}
	part, err := lockPart(ctx, path)
	if err != nil {
		return err
	}
	defer part.close()
	if want.verify(path) == nil { // whoever held the lock has fetched it
		return part.empty()
	}
	rejected := false
	return c.persist(ctx, address, func(u *url.URL) error {
		origin, err := c.extend(ctx, u, part)
		if err != nil {
			return err
		}
		if err = want.verify(part.Name()); err == nil {
			return os.Rename(part.Name(), path)
		}
		if origin.Host != u.Host {
			err = fmt.Errorf("%w (it came from %s)", err, origin.Host)
		}
		if emptyErr := part.empty(); emptyErr != nil || rejected {
			return cmp.Or(emptyErr, err)
		}
		rejected = true // once may be damage on the way; twice is the file itself
		return transient{error: err}
	})
}

// extend brings part to the end of the remote file, and says where the bytes came from.
func (c *Client) extend(ctx context.Context, u *url.URL, part *partFile) (*url.URL, error) {
	have, err := part.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	open := c.openHTTP
	if u.Scheme == "ftp" {
		open = c.openFTP
	}
	version, _ := os.ReadFile(part.versionPath())
	t, err := open(ctx, u, have, string(version))
	if err != nil {
		return nil, err
	}
	if err := part.rewind(t.start, t.version); err != nil {
		t.body.Close()
		return nil, err
	}
	n, err := io.Copy(part, t.body)
	err = cmp.Or(err, t.body.Close())
	end := t.start + n
	if IsLocal(err) {
		return nil, err
	}
	if err == nil && t.size >= 0 && end != t.size {
		err = fmt.Errorf("%d of %d bytes arrived", end, t.size)
	}
	if err != nil {
		progressed := end > part.furthest
		part.furthest = max(part.furthest, end)
		return nil, transient{error: fmt.Errorf("the transfer broke off: %w", err), progressed: progressed}
	}
	return t.origin, nil
}

// A partFile is a download in progress, locked against other writers.
type partFile struct {
	*os.File
	furthest int64
}

func lockPart(ctx context.Context, path string) (*partFile, error) {
	folder, name := filepath.Dir(path), filepath.Base(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	for {
		file, err := os.OpenFile(filepath.Join(folder, "."+name+".part"), os.O_RDWR|os.O_CREATE, 0o666)
		if err != nil {
			return nil, err
		}
		part := &partFile{File: file}
		// Any other error means a file system without locks, where we go on unguarded.
		busy := errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
		if !busy && part.hasItsName() {
			return part, nil
		}
		file.Close()
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// hasItsName is false once the file has been renamed or removed.
func (p *partFile) hasItsName() bool {
	opened, err1 := p.Stat()
	named, err2 := os.Stat(p.Name())
	return err1 == nil && err2 == nil && os.SameFile(opened, named)
}

func (p *partFile) versionPath() string { return p.Name() + ".version" }

func (p *partFile) empty() error { return p.Truncate(0) }

// rewind prepares to receive the given version of the file from an offset.
func (p *partFile) rewind(offset int64, version string) error {
	if err := p.Truncate(offset); err != nil {
		return err
	}
	if _, err := p.Seek(offset, io.SeekStart); err != nil || offset > 0 {
		return err
	}
	return os.WriteFile(p.versionPath(), []byte(version), 0o666)
}

// close leaves the part behind only if it has bytes to resume from.
func (p *partFile) close() {
	defer p.Close()
	if !p.hasItsName() {
		os.Remove(p.versionPath())
	} else if info, err := p.Stat(); err == nil && info.Size() == 0 {
		os.Remove(p.versionPath())
		os.Remove(p.Name())
	}
}
