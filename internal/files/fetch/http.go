package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"time"
)

func (c *Client) httpClient() *http.Client {
	c.once.Do(func() {
		transport := &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         c.dial,
			DisableCompression:  true, // ranges and checksums count the stored bytes
			MaxIdleConnsPerHost: 16,
		}
		jar, _ := cookiejar.New(nil) // Earthdata Login keeps its session in cookies
		c.web = &http.Client{Transport: authorizer{c, transport}, Jar: jar, CheckRedirect: checkRedirect}
	})
	return c.web
}

func (c *Client) dial(ctx context.Context, network, address string) (net.Conn, error) {
	stall := cmp.Or(c.Stall, time.Minute)
	conn, err := (&net.Dialer{Timeout: stall}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn, stall}, nil
}

// A watchedConn fails once the other side has been silent for too long.
type watchedConn struct {
	net.Conn
	stall time.Duration
}

func (w watchedConn) Read(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(w.stall))
	return w.Conn.Read(p)
}

func (w watchedConn) Write(p []byte) (int, error) {
	_ = w.SetDeadline(time.Now().Add(w.stall))
	return w.Conn.Write(p)
}

// An authorizer adds the token below the redirect logic, so that each hop is judged by itself.
type authorizer struct {
	client *Client
	next   http.RoundTripper
}

func (a authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	if a.client.trusts(req.URL) {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+a.client.Token)
	}
	return a.next.RoundTrip(req)
}

func (c *Client) trusts(u *url.URL) bool {
	if c.Token == "" || u.Scheme != "https" {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(u.Host), ":443")
	for _, allowed := range c.TokenHosts {
		allowed = strings.TrimSuffix(strings.ToLower(allowed), ":443")
		if host == allowed || strings.HasPrefix(allowed, "*.") && strings.HasSuffix(host, allowed[1:]) {
			return true
		}
	}
	return false
}

// request makes one GET. It returns a response only for the statuses 200, 206 and 416.
func (c *Client) request(ctx context.Context, u *url.URL, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(req.Header, header)
	req.Header.Set("User-Agent", "terasweep")
	resp, err := c.httpClient().Do(req)
	if err != nil {
		err = errors.Unwrap(err) // the wrapper quotes the whole URL
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return nil, err
		}
		return nil, transient{error: err}
	}
	switch resp.StatusCode {
	case http.StatusOK, http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		return resp, nil
	}
	_, _ = io.CopyN(io.Discard, resp.Body, 16<<10) // a connection serves again only if its answer was read
	resp.Body.Close()
	return nil, c.refusal(resp)
}

func (c *Client) refusal(resp *http.Response) error {
	code, last := resp.StatusCode, resp.Request.URL
	err := fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	switch {
	case code == http.StatusNotFound || code == http.StatusGone:
		return ErrNotFound
	case code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500:
		return transient{error: err, wait: retryAfter(resp.Header.Get("Retry-After"))}
	case code != http.StatusUnauthorized && code != http.StatusForbidden:
		return err
	case c.trusts(last):
		return fmt.Errorf("%w; the token may have expired", err)
	case c.Token != "":
		return fmt.Errorf("%w; the token was not sent, since %s://%s is not among its https hosts", err, last.Scheme, last.Host)
	}
	return fmt.Errorf("%w; it wants a login or a token", err)
}

func retryAfter(value string) time.Duration {
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(value); err == nil {
		return time.Until(when)
	}
	return 0
}

// openHTTP asks for what follows the first have bytes, provided the file is still of that version.
func (c *Client) openHTTP(ctx context.Context, u *url.URL, have int64, version string) (*transfer, error) {
	header := http.Header{}
	if have > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", have))
		if version != "" {
			header.Set("If-Range", version)
		}
	}
	resp, err := c.request(ctx, u, header)
	if err != nil {
		return nil, err
	}
	t := &transfer{body: resp.Body, size: resp.ContentLength, version: resp.Header.Get("ETag"), origin: resp.Request.URL}
	if t.version == "" || strings.HasPrefix(t.version, "W/") { // If-Range takes no weak tag
		t.version = resp.Header.Get("Last-Modified")
	}
	if resp.StatusCode == http.StatusOK {
		return t, nil
	}
	var last int64
	if _, err := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-%d/%d", &t.start, &last, &t.size); err == nil && t.start <= have {
		return t, nil
	}
	resp.Body.Close()
	if have == 0 {
		return nil, errors.New("the server answered with a range that was not asked for")
	}
	return c.openHTTP(ctx, u, 0, "")
}

// MaxPageBytes limits what Get and List read.
const MaxPageBytes = 256 << 20

// A Page is a small document, held in memory.
type Page struct {
	Body   []byte
	Header http.Header // empty for FTP
	URL    *url.URL    // after redirects
}

// Get reads a document, such as a listing or a search result. The header may be nil.
func (c *Client) Get(ctx context.Context, address string, header http.Header) (page Page, err error) {
	err = c.persist(ctx, address, func(u *url.URL) error {
		var body io.ReadCloser
		if u.Scheme == "ftp" {
			t, err := c.openFTP(ctx, u, 0, "")
			if err != nil {
				return err
			}
			body, page.URL = t.body, u
		} else {
			resp, err := c.request(ctx, u, header)
			if err != nil {
				return err
			}
			body, page.Header, page.URL = resp.Body, resp.Header, resp.Request.URL
		}
		var err error
		page.Body, err = io.ReadAll(io.LimitReader(body, MaxPageBytes+1))
		if err = cmp.Or(err, body.Close()); len(page.Body) > MaxPageBytes {
			return fmt.Errorf("the answer is over the limit of %d MiB", MaxPageBytes>>20)
		} else if err != nil {
			return transient{error: err}
		}
		return nil
	})
	return page, err
}
