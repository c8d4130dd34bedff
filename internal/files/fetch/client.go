// Package fetch downloads files and lists folders over HTTP, HTTPS and FTP. It
// resumes broken transfers, backs off from an overloaded server, and verifies
// what arrives. Its errors never hold a token, a password or a query string.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"
)

// ErrNotFound says that the server has no such file or folder.
var ErrNotFound = errors.New("not found on the server")

// ErrUnavailable says that the client has given up on a server that might answer another time.
var ErrUnavailable = errors.New("the server is not available")

// A Client is safe for concurrent use, and its zero value is ready.
type Client struct {
	// Token goes, as a bearer token, to TokenHosts and nowhere else, whatever the
	// redirects. It never travels unencrypted.
	Token string
	// TokenHosts are "host" (on the scheme's usual port), "host:port" or "*.domain".
	TokenHosts []string

	Attempts int           // tries in a row that may bring no new bytes; default 6
	Pause    time.Duration // after the first of them, then doubling; default 0.5 s
	Stall    time.Duration // how long a server may be silent; default 60 s

	once sync.Once
	web  *http.Client
}

const longestPause = 10 * time.Minute

// A transient error is worth another try.
type transient struct {
	error
	wait       time.Duration // what the server asked for, if anything
	progressed bool          // the file has grown, so the try does not count
}

func (t transient) Unwrap() error { return t.error }

// persist calls try until it succeeds, fails for good, or is out of attempts.
func (c *Client) persist(ctx context.Context, address string, try func(*url.URL) error) error {
	u, err := parse(address)
	if err != nil {
		return err
	}
	if u.Scheme != "http" && u.Scheme != "https" && u.Scheme != "ftp" {
		return fmt.Errorf("%s: only http, https and ftp addresses can be fetched", Redact(address))
	}
	if err := checkPassword(u); err != nil {
		return fmt.Errorf("%s: %w", Redact(address), err)
	}
	for failures := 0; ; {
		err := try(u)
		var again transient
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case IsLocal(err):
			return err
		case !errors.As(err, &again):
			return fmt.Errorf("%s: %w", Redact(address), c.scrub(err, u))
		case again.progressed:
			failures = 0
			continue
		}
		pause := cmp.Or(c.Pause, 500*time.Millisecond) << min(failures, 10)
		if failures++; failures >= cmp.Or(c.Attempts, 6) {
			return fmt.Errorf("%s: %w: %w, after %d tries", Redact(address), ErrUnavailable, c.scrub(again.error, u), failures)
		}
		// The jitter keeps ranks that were turned away together from returning together.
		select {
		case <-time.After(min(max(pause/2, again.wait)+rand.N(pause), longestPause)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// IsLocal reports whether an error is of this machine's files, and not of the server.
func IsLocal(err error) bool {
	_, ofFile := errors.AsType[*os.PathError](err)
	_, ofRename := errors.AsType[*os.LinkError](err)
	return ofFile || ofRename
}
