// Package storage reads byte ranges of a file on a disk, an HTTP server or an xrootd server.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

// ErrRefused marks a failure that another try would not mend, such as a missing file.
var ErrRefused = errors.New("cannot be read")

// patience is how long a server may take over one request.
const patience = 2 * time.Minute

// A Range asks for len(Into) bytes from Offset.
type Range struct {
	Offset int64
	Into   []byte
}

// Info identifies the content of a file.
type Info struct {
	Size     int64
	Version  string // changes when the file does: a time stamp or an entity tag
	Replica  string // the server that a redirector chose, if any
	OnServer bool   // so that each Read has a latency
}

// SameContent compares versions only on one server, since each replica has its own time stamp.
func (i Info) SameContent(other Info) bool {
	return i.Size == other.Size && (i.Version == other.Version || i.Replica != other.Replica)
}

// A File is safe for concurrent use.
type File interface {
	Info() Info
	// Read fills every range. A server gets the requests together, so that their latencies overlap.
	Read(ctx context.Context, ranges ...Range) error
	Close() error
}

// Open opens a path, or an http://, https:// or root:// URL.
func Open(ctx context.Context, name string) (File, error) {
	scheme, rest, isURL := strings.Cut(name, "://")
	if !isURL {
		return openLocal(name)
	}
	switch strings.ToLower(scheme) {
	case "file":
		return openLocal(rest)
	case "http", "https":
		return openHTTP(ctx, name)
	case "root", "xroot":
		return openXrootd(ctx, rest)
	}
	return nil, refusef("%s:// is not supported; use a path, http://, https:// or root://", scheme)
}

func refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrRefused, fmt.Sprintf(format, args...))
}

// A Source is an open file that is read at offsets.
type Source interface {
	io.ReaderAt
	io.Closer
}

// From makes a File of one that is already open.
func From(source Source, info Info) File { return localFile{source, info} }

type localFile struct {
	Source
	info Info
}

func openLocal(path string) (File, error) {
	stat, err := os.Stat(path)
	if err == nil && !stat.Mode().IsRegular() {
		return nil, refusef("not a regular file")
	}
	var file *os.File
	if err == nil {
		file, err = os.Open(path)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, refusef("%v", errors.Unwrap(err))
	} else if err != nil {
		return nil, err
	}
	return localFile{file, Info{Size: stat.Size(), Version: fmt.Sprint(stat.ModTime().UnixNano())}}, nil
}

func (f localFile) Info() Info { return f.info }

func (f localFile) Read(ctx context.Context, ranges ...Range) error {
	for _, r := range ranges {
		if _, err := f.ReadAt(r.Into, r.Offset); err != nil {
			return fmt.Errorf("reading at byte %d: %w", r.Offset, err)
		}
	}
	return ctx.Err()
}
