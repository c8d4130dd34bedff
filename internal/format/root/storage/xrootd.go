package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/files/fetch"
)

const (
	maxRedirects = 16
	xrootdWindow = 256 // reads in flight; few enough that their requests fit a socket's buffer
	xrootdPiece  = 8 << 20
)

type xrootdFile struct {
	door, path string // as the user named them
	info       Info

	mutex   sync.Mutex
	session *session
	handle  []byte
	server  string   // where the redirects ended
	failed  []string // servers that could not deliver the file
}

// openXrootd opens "host[:port]//path", following redirects to the server that holds the file.
func openXrootd(ctx context.Context, location string) (File, error) {
	host, path, _ := strings.Cut(location, "/")
	host = host[strings.LastIndex(host, "@")+1:]
	if _, _, err := net.SplitHostPort(host); err != nil {
		host += ":1094"
	}
	if fetch.HasToken(path) {
		return nil, refusef("root:// would send the token unencrypted; use the server's https:// address")
	}
	f := &xrootdFile{door: host, path: "/" + strings.TrimLeft(path, "/")}
	err := f.onAnyReplica(ctx, func() (err error) {
		f.info, err = f.connect(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// onAnyReplica tries again while the redirector has servers that have not failed. If it has none, the
// first error tells the cause.
func (f *xrootdFile) onAnyReplica(ctx context.Context, try func() error) error {
	var first error
	for {
		err := try()
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
		if ctx.Err() != nil || f.server == f.door || slices.Contains(f.failed, f.server) || len(f.failed) == maxRedirects {
			return first
		}
		f.failed = append(f.failed, f.server)
	}
}

// tried is the parameter that keeps a redirector from choosing the failed servers again.
func (f *xrootdFile) tried() string {
	if len(f.failed) == 0 {
		return ""
	}
	hosts := make([]string, len(f.failed))
	for i, server := range f.failed {
		hosts[i] = server[:strings.LastIndex(server, ":")]
	}
	return "tried=" + strings.Join(hosts, ",")
}

func withParameters(path, parameters string) string {
	switch {
	case parameters == "":
		return path
	case strings.Contains(path, "?"):
		return path + "&" + parameters
	}
	return path + "?" + parameters
}

// connect starts at the door, and opens the file where the redirects end.
func (f *xrootdFile) connect(ctx context.Context) (Info, error) {
	path, opaque := withParameters(f.path, f.tried()), ""
	f.server = f.door
	for range maxRedirects {
		s, err := dial(ctx, f.server)
		if err != nil {
			return Info{}, err
		}
		f.session = s
		release := s.watch(ctx)
		info, err := f.open(withParameters(path, opaque))
		release()
		if err == nil {
			return info, nil
		}
		s.conn.Close()
		moved, ok := errors.AsType[redirect](err)
		if !ok {
			return Info{}, err
		}
		name, query, _ := strings.Cut(moved.host, "?")
		f.server, opaque = net.JoinHostPort(strings.Trim(name, "[]"), strconv.Itoa(moved.port)), query
	}
	return Info{}, refusef("more than %d xrootd redirects", maxRedirects)
}

func (f *xrootdFile) open(path string) (info Info, err error) {
	if err := f.session.login(); err != nil {
		return info, err
	}
	const readOnly = 0x10
	answer, err := f.session.call(requestOpen, []byte{0, 0, 0, readOnly}, path)
	if err != nil {
		return info, err
	}
	if len(answer) < 4 {
		return info, errProtocol
	}
	f.handle = answer[:4]
	if answer, err = f.session.call(requestStat, append(make([]byte, 12), f.handle...), ""); err != nil {
		return info, err
	}
	var id, flags string
	if _, err := fmt.Sscan(string(bytes.TrimRight(answer, "\x00")), &id, &info.Size, &flags, &info.Version); err != nil {
		return info, errProtocol
	}
	info.OnServer = true
	if f.server != f.door {
		info.Replica = f.server
	}
	return info, nil
}

func (f *xrootdFile) Info() Info   { return f.info }
func (f *xrootdFile) Close() error { return f.session.conn.Close() }

func (f *xrootdFile) Read(ctx context.Context, ranges ...Range) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.onAnyReplica(ctx, func() error {
		if slices.Contains(f.failed, f.server) {
			info, err := f.connect(ctx)
			if err != nil {
				return err
			}
			if !info.SameContent(f.info) {
				f.session.conn.Close()
				return refusef("it changed on the server while it was being read")
			}
		}
		return f.read(ctx, ranges)
	})
}

func (f *xrootdFile) read(ctx context.Context, ranges []Range) error {
	defer f.session.watch(ctx)()
	var pieces []Range
	for _, r := range ranges {
		for at := 0; at < len(r.Into); at += xrootdPiece {
			pieces = append(pieces, Range{r.Offset + int64(at), r.Into[at:min(at+xrootdPiece, len(r.Into))]})
		}
	}
	for at := 0; at < len(pieces); at += xrootdWindow {
		if err := f.pipeline(pieces[at:min(at+xrootdWindow, len(pieces))]); err != nil {
			f.session.conn.Close() // answers still on their way would be taken for later ones
			return err
		}
	}
	return nil
}

// pipeline sends every request, and then takes the answers, which may come in parts and in any order.
func (f *xrootdFile) pipeline(pieces []Range) error {
	var requests []byte
	for stream, p := range pieces {
		parameters := big.AppendUint32(big.AppendUint64(bytes.Clone(f.handle), uint64(p.Offset)), uint32(len(p.Into)))
		requests = appendRequest(requests, stream, requestRead, parameters, "")
	}
	if _, err := f.session.conn.Write(requests); err != nil {
		return err
	}
	for open := len(pieces); open > 0; {
		h, err := f.session.header()
		if err != nil {
			return err
		}
		if h.status != statusOK && h.status != statusPartial {
			return f.session.failure(h)
		}
		if h.stream >= len(pieces) || h.length > len(pieces[h.stream].Into) {
			return errProtocol
		}
		p := &pieces[h.stream]
		if _, err := io.ReadFull(f.session.in, p.Into[:h.length]); err != nil {
			return fmt.Errorf("reading at byte %d: %w", p.Offset, err)
		}
		p.Into = p.Into[h.length:]
		if h.status == statusOK {
			if len(p.Into) > 0 {
				return fmt.Errorf("reading at byte %d: %w", p.Offset, io.ErrUnexpectedEOF)
			}
			open--
		}
	}
	return nil
}

// A redirect sends the client to another server.
type redirect struct {
	host string // may end in "?opaque", to be added to the path
	port int
}

func (r redirect) Error() string {
	return "the xrootd server redirected to " + fetch.WithoutQueries(r.host)
}

// A wait asks the client to send its request again later, as when a file is on its way from tape.
type wait time.Duration

func (w wait) Error() string {
	return fmt.Sprintf("the xrootd server is busy, and asks to wait %v", time.Duration(w))
}
