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

// checkPassword refuses an address whose login would cross a network unencrypted.
func checkPassword(u *url.URL) error {
	_, hasPassword := u.User.Password()
	public := u.Scheme == "ftp" && (!hasPassword || u.User.Username() == "anonymous" || u.User.Username() == "ftp")
	local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if u.User == nil || u.Scheme == "https" || public || local {
		return nil
	}
	return errors.New("a password goes only over https; use the server's https address, or fetch the files with another program")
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
	text := regexp.MustCompile(`\?[^\s"]+|[^\s"/]+@`).ReplaceAllString(err.Error(), "")
	password, _ := u.User.Password()
	for _, secret := range []string{c.Token, password, u.RawQuery} {
		if len(secret) >= shortest {
			text = strings.ReplaceAll(text, secret, "...")
		}
	}
	return scrubbed{err, text}
}
