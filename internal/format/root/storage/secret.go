package storage

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
)

var (
	tokenInQuery = regexp.MustCompile(`(?i)(^|[?&])(authz|access_token|token)=`)
	anyQuery     = regexp.MustCompile(`\?\S+`)
)

// withoutQueries is for what a server says, which may quote a path with its token.
func withoutQueries(text string) string { return anyQuery.ReplaceAllString(text, "") }

// withoutAddress drops the address that net/http puts before a cause. After a redirect it is a signed one.
func withoutAddress(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}

// checkEncrypted refuses an address whose password or token would cross a network in the clear.
func checkEncrypted(u *url.URL) error {
	isLocal := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	if u.Scheme == "https" || isLocal || u.User == nil && !tokenInQuery.MatchString(u.RawQuery) {
		return nil
	}
	return refusef("a password or token goes only over https; use the server's https:// address")
}

// checkRedirect keeps the user's credentials for the server that the user named.
func checkRedirect(request *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return refusef("more than %d redirects; the server may want a login or a token", maxRedirects)
	}
	request.Header.Del("Referer") // it holds the query
	if named := via[0].URL; request.URL.Scheme != named.Scheme || request.URL.Host != named.Host {
		request.Header.Del("Authorization")
	}
	return nil
}
