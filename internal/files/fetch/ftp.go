package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"net/url"
	"strings"

	"github.com/jlaffaye/ftp"
)

// login connects as the URL's user, or anonymously. The connections close when ctx ends.
func (c *Client) login(ctx context.Context, u *url.URL) (*ftp.ServerConn, error) {
	if strings.ContainsAny(u.Path, "\r\n") {
		return nil, errors.New("the path holds a line break")
	}
	dial := func(network, address string) (net.Conn, error) {
		conn, err := c.dial(ctx, network, address)
		if err == nil {
			context.AfterFunc(ctx, func() { conn.Close() })
		}
		return conn, err
	}
	server, err := ftp.Dial(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "21")), ftp.DialWithDialFunc(dial))
	if err != nil {
		return nil, ftpError(err)
	}
	password, _ := u.User.Password()
	return server, ftpError(server.Login(cmp.Or(u.User.Username(), "anonymous"), cmp.Or(password, "anonymous")))
}

// ftpError sorts replies as RFC 959 does: 4xx may pass, 5xx will not.
func ftpError(err error) error {
	reply, ok := errors.AsType[*textproto.Error](err)
	switch {
	case err == nil:
		return nil
	case !ok || reply.Code < 500:
		return transient{error: err}
	case reply.Code == ftp.StatusFileUnavailable && !strings.Contains(strings.ToLower(reply.Msg), "denied"):
		return ErrNotFound
	}
	return fmt.Errorf("the server answered %w", err)
}

func (c *Client) openFTP(ctx context.Context, u *url.URL, have int64, version string) (t *transfer, err error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer func() {
		if err != nil {
			hangUp()
		}
	}()
	server, err := c.login(ctx, u)
	if err != nil {
		return nil, err
	}
	t = &transfer{size: -1, origin: u}
	if size, err := server.FileSize(u.Path); err == nil {
		t.size = size
	}
	if changed, err := server.GetTime(u.Path); err == nil {
		t.version = changed.String()
	}
	if t.version == version && have < t.size {
		t.start = have
	}
	data, err := server.RetrFrom(u.Path, uint64(t.start))
	if err != nil && t.start > 0 { // not every server can restart
		t.start = 0
		data, err = server.Retr(u.Path)
	}
	if err != nil {
		return nil, ftpError(err)
	}
	t.body = ftpBody{data, hangUp}
	return t, nil
}

type ftpBody struct {
	io.ReadCloser
	hangUp func()
}

// Close returns the server's verdict on the transfer.
func (b ftpBody) Close() error {
	defer b.hangUp()
	return b.ReadCloser.Close()
}
