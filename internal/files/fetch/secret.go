package fetch

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// Redact returns an address without its user, password and query, which may hold secrets.
func Redact(address string) string {
	u, err := parse(address)
	if err != nil {
		return "(malformed URL)"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}

// Host returns an address's host and port, or "" if it is malformed.
func Host(address string) string {
	if u, err := parse(address); err == nil {
		return u.Host
	}
	return ""
}

// HasToken reports whether a query holds a bearer token.
func HasToken(query string) bool { return tokenInQuery.MatchString(query) }

var tokenInQuery = regexp.MustCompile(`(?i)(^|[?&])(authz|access_token|token)=`)

// WithoutQueries is for what a server or a library says, which may quote a path with its token or login.
func WithoutQueries(text string) string {
	return regexp.MustCompile(`\?[^\s"]+|[^\s"/]+@`).ReplaceAllString(text, "")
}

// parse is url.Parse with an error that quotes nothing.
func parse(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	// In "user:12/34@host", the start of the password passes for a port.
	if err != nil || u.Opaque != "" || u.User == nil && u.Port() != "" && endsInHost(address) {
		return nil, errors.New("not a URL; in a password, write characters such as / ? # @ as %2F %3F %23 %40")
	}
	return u, nil
}

func endsInHost(address string) bool {
	matches, _ := regexp.MatchString(`^[^=]*@[\w.:-]+/`, address)
	return matches
}

// checkPassword refuses an address whose login or token would cross a network unencrypted.
func checkPassword(u *url.URL) error {
	_, hasPassword := u.User.Password()
	public := u.Scheme == "ftp" && (!hasPassword || u.User.Username() == "anonymous" || u.User.Username() == "ftp")
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if u.Scheme == "https" || local || !HasToken(u.RawQuery) && (u.User == nil || public) {
		return nil
	}
	return errors.New("a password or token goes only over https; use the server's https address, or fetch the files with another program")
}

// checkRedirect keeps the secrets of one address from the next.
func checkRedirect(req *http.Request, via []*http.Request) error {
	const most = 10
	if len(via) >= most {
		return errors.New("the server redirects in circles; it may want a login or a token")
	}
	req.Header.Del("Referer") // it holds the query
	if first := via[0].URL; req.URL.Host == first.Host && req.URL.Scheme == first.Scheme {
		req.URL.User = first.User
	} else {
		req.URL.User = nil
		req.Header.Del("Authorization")
	}
	return nil
}

// A scrubbed error has lost the secrets that a server or a library quoted.
type scrubbed struct {
	error
	text string
}

func (s scrubbed) Error() string { return s.text }
func (s scrubbed) Unwrap() error { return s.error }

func (c *Client) scrub(err error, u *url.URL) error {
	const shortest = 4 // less would match ordinary words
	text := WithoutQueries(err.Error())
	password, _ := u.User.Password()
	for _, secret := range []string{c.Token, password, u.RawQuery} {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "...")
		}
	}
	return scrubbed{err, text}
}
