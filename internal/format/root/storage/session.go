package storage

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/files/fetch"
)

// Codes of the xrootd protocol.
const (
	requestAuth  = 3000
	requestLogin = 3007
	requestOpen  = 3010
	requestRead  = 3013
	requestStat  = 3017

	statusOK        = 0
	statusPartial   = 4000
	statusAttention = 4001
	statusError     = 4003
	statusRedirect  = 4004
	statusWait      = 4005
	statusDeferred  = 4006

	attentionAnswer = 5008

	errorNotAuthorized = 3010
	errorNotFound      = 3011
	errorIsDirectory   = 3016
	errorTLSRequired   = 3028
)

const maxMessage = 1 << 16

var (
	big         = binary.BigEndian
	errProtocol = errors.New("the server does not follow the xrootd protocol")
)

// A session is a connection to one xrootd server.
type session struct {
	conn net.Conn
	in   *bufio.Reader
}

type header struct{ stream, status, length int }

func dial(ctx context.Context, host string) (*session, error) {
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", host)
	if err != nil {
		return nil, err
	}
	return &session{conn, bufio.NewReader(conn)}, nil
}

// watch makes the end of ctx interrupt the session, until the returned function is called.
func (s *session) watch(ctx context.Context) func() bool {
	return context.AfterFunc(ctx, func() { s.conn.Close() })
}

func (s *session) login() error {
	greeting := big.AppendUint32(big.AppendUint32(make([]byte, 12), 4), 2012)
	if _, err := s.conn.Write(greeting); err != nil {
		return err
	}
	if _, err := s.answer(); err != nil {
		return err
	}
	name := "nobody"
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	const protocolLevel = 4
	parameters := big.AppendUint32(make([]byte, 0, 16), uint32(os.Getpid()))[:16]
	copy(parameters[4:12], name)
	parameters[14] = protocolLevel
	answer, err := s.call(requestLogin, parameters, "")
	const sessionID = 16
	if err != nil || len(answer) <= sessionID {
		return err
	}
	offered := strings.TrimRight(string(answer[sessionID:]), "\x00")
	if !strings.Contains(offered, "&P=unix") {
		return refusef("the xrootd server wants Kerberos, X.509 or a token; use its https:// address with BEARER_TOKEN set, or copy the file with xrdcp")
	}
	_, err = s.call(requestAuth, append(make([]byte, 12), "unix"...), "unix\x00"+name+" "+name+"\x00")
	return err
}

func appendRequest(out []byte, stream int, code uint16, parameters []byte, body string) []byte {
	out = big.AppendUint16(big.AppendUint16(out, uint16(stream)), code)
	out = append(append(out, parameters...), make([]byte, 16-len(parameters))...)
	return append(big.AppendUint32(out, uint32(len(body))), body...)
}

// call sends one request and returns its short answer.
func (s *session) call(code uint16, parameters []byte, body string) ([]byte, error) {
	for began := time.Now(); ; {
		if _, err := s.conn.Write(appendRequest(nil, 0, code, parameters, body)); err != nil {
			return nil, err
		}
		answer, err := s.answer()
		var pause wait
		if !errors.As(err, &pause) || time.Since(began)+time.Duration(pause) > patience/4 {
			return answer, err
		}
		time.Sleep(max(time.Duration(pause), time.Second))
	}
}

func (s *session) answer() ([]byte, error) {
	h, err := s.header()
	if err != nil {
		return nil, err
	}
	if h.status != statusOK {
		return nil, s.failure(h)
	}
	return s.message(h.length)
}

// header reads up to the body of the next answer. It unwraps one that the server had put off.
func (s *session) header() (header, error) {
	for {
		if err := s.conn.SetDeadline(time.Now().Add(patience)); err != nil {
			return header{}, err
		}
		raw, err := s.message(8)
		if err != nil {
			return header{}, err
		}
		h := header{int(big.Uint16(raw)), int(big.Uint16(raw[2:])), int(big.Uint32(raw[4:]))}
		if h.status != statusDeferred && h.status != statusAttention {
			return h, nil
		}
		if action, err := s.in.Peek(4); err == nil && h.status == statusAttention && big.Uint32(action) == attentionAnswer {
			h.length = 8 // the real header follows
		}
		if _, err := s.message(h.length); err != nil {
			return header{}, err
		}
	}
}

func (s *session) message(length int) ([]byte, error) {
	if length > maxMessage {
		return nil, errProtocol
	}
	body := make([]byte, length)
	if _, err := io.ReadFull(s.in, body); err != nil {
		return nil, fmt.Errorf("waiting for the xrootd server: %w", err)
	}
	return body, nil
}

// failure reads an answer that is not the one asked for.
func (s *session) failure(h header) error {
	body, err := s.message(h.length)
	if err != nil {
		return err
	}
	if len(body) < 4 {
		return errProtocol
	}
	number, text := int(int32(big.Uint32(body))), strings.Trim(string(body[4:]), "\x00\n")
	switch h.status {
	case statusRedirect:
		return redirect{text, number}
	case statusWait:
		return wait(time.Duration(number) * time.Second)
	case statusError:
		text = fetch.WithoutQueries(text)
		switch number {
		case errorNotAuthorized, errorNotFound, errorIsDirectory, errorTLSRequired:
			return refusef("the xrootd server answered %q", text)
		}
		return fmt.Errorf("the xrootd server answered %q", text)
	}
	return errProtocol
}
