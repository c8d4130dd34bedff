package storage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxRedirects = 16
	xrootdWindow = 256 // reads in flight; few enough that their requests fit a socket's buffer
	xrootdPiece  = 8 << 20
)

type xrootdFile struct {
	mutex   sync.Mutex
	session *session
	handle  []byte
	info    Info
}

// openXrootd opens "host[:port]//path", following redirects to the server that holds the file.
func openXrootd(ctx context.Context, location string) (File, error) {
	host, path, _ := strings.Cut(location, "/")
	host = host[strings.LastIndex(host, "@")+1:]
	if _, _, err := net.SplitHostPort(host); err != nil {
		host += ":1094"
	}
	path = "/" + strings.TrimLeft(path, "/")
	opaque := ""
	for range maxRedirects {
		s, err := dial(ctx, host)
		if err != nil {
			return nil, err
		}
		f := &xrootdFile{session: s}
		release := s.watch(ctx)
		err = f.open(path + opaque)
		release()
		if err == nil {
			return f, nil
		}
		s.conn.Close()
		var moved redirect
		if !errors.As(err, &moved) {
			return nil, err
		}
		name, query, _ := strings.Cut(moved.host, "?")
		host, opaque = net.JoinHostPort(strings.Trim(name, "[]"), strconv.Itoa(moved.port)), "?"+query
		if strings.Contains(path, "?") {
			opaque = "&" + query
		}
	}
	return nil, refusef("more than %d xrootd redirects", maxRedirects)
}

func (f *xrootdFile) open(path string) error {
	if err := f.session.login(); err != nil {
		return err
	}
	const readOnly = 0x10
	answer, err := f.session.call(requestOpen, []byte{0, 0, 0, readOnly}, path)
	if err != nil {
		return err
	}
	if len(answer) < 4 {
		return errProtocol
	}
	f.handle = answer[:4]
	if answer, err = f.session.call(requestStat, append(make([]byte, 12), f.handle...), ""); err != nil {
		return err
	}
	var id, flags string
	if _, err := fmt.Sscan(string(bytes.TrimRight(answer, "\x00")), &id, &f.info.Size, &flags, &f.info.Version); err != nil {
		return errProtocol
	}
	return nil
}

func (f *xrootdFile) Info() Info   { return f.info }
func (f *xrootdFile) Close() error { return f.session.conn.Close() }

func (f *xrootdFile) Read(ctx context.Context, ranges ...Range) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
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

func (r redirect) Error() string { return "the xrootd server redirected to " + r.host }

// A wait asks the client to send its request again later, as when a file is on its way from tape.
type wait time.Duration

func (w wait) Error() string {
	return fmt.Sprintf("the xrootd server is busy, and asks to wait %v", time.Duration(w))
}
