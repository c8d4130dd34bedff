package web

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/portal/store"
)

const sessionLife = 14 * 24 * time.Hour

var errAnonymous = refuse(http.StatusUnauthorized, "sign in with your name and token, by HTTP Basic")

// signedIn finds a request's user, and holds the user to the limits on requests.
func (s *server) signedIn(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		u, err := s.identify(r)
		if errors.Is(err, errAnonymous) && !isAPI(r) && !isDAP(r) {
			http.Redirect(w, r, "/signin?next="+url.QueryEscape(r.URL.RequestURI()), http.StatusSeeOther)
			return
		}
		if err == nil {
			err = s.admit(w, r, u, h)
		} else if r.Header.Get("Sec-Fetch-Dest") != "empty" { // a page's own request should not raise the browser's prompt
			w.Header().Set("WWW-Authenticate", `Basic realm="terasweep"`)
		}
		if err != nil {
			s.fail(w, r, u, err)
		}
	})
}

func (s *server) admit(w http.ResponseWriter, r *http.Request, u store.User, h handler) error {
	// ncdump asks for a variable row by row, as fast as it is answered.
	if !isDAP(r) && !s.requests.allow(u.Name) {
		return refuse(http.StatusTooManyRequests, "too many requests; slow down")
	}
	if !s.open.enter(u.Name) {
		return refuse(http.StatusTooManyRequests, "you may have up to %d requests open at once", s.open.most)
	}
	defer s.open.leave(u.Name)
	return h(w, r, u)
}

func (s *server) identify(r *http.Request) (store.User, error) {
	if name, token, ok := r.BasicAuth(); ok {
		return s.checkToken(r, name, token)
	}
	cookie, err := r.Cookie(s.cookie("").Name)
	if err != nil {
		return store.User{}, errAnonymous
	}
	u, err := s.store.Session(cookie.Value)
	if errors.Is(err, store.ErrNotFound) {
		err = errAnonymous
	}
	return u, err
}

// checkToken counts only failures, so that no one can lock another out.
func (s *server) checkToken(r *http.Request, name, token string) (store.User, error) {
	u, err := s.store.SignIn(strings.TrimSpace(name), strings.TrimSpace(token))
	if !errors.Is(err, store.ErrNotFound) {
		return u, err
	}
	if !s.wrongTokens.allow(s.client(r)) {
		return u, refuse(http.StatusTooManyRequests, "too many wrong tokens have come from this address")
	}
	return u, refuse(http.StatusUnauthorized, "the name or the token is wrong")
}

// client is the address that a request came from.
func (s *server) client(r *http.Request) string {
	if forwarded := strings.Join(r.Header.Values("X-Forwarded-For"), ","); s.BehindProxy && forwarded != "" {
		return strings.TrimSpace(forwarded[strings.LastIndexByte(forwarded, ',')+1:]) // the proxy adds the last
	}
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

func (s *server) cookie(secret string) *http.Cookie {
	c := &http.Cookie{Name: "terasweep", Value: secret, Path: "/", MaxAge: int(sessionLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode}
	if strings.HasPrefix(s.Address, "https:") {
		c.Name, c.Secure = "__Host-terasweep", true
	}
	return c
}

func (s *server) signInPage(w http.ResponseWriter, r *http.Request) {
	writeSignIn(w, http.StatusOK, r.URL.Query().Get("next"), "")
}

func writeSignIn(w http.ResponseWriter, status int, next string, warning page.HTML) {
	form := page.Markup(`<form method="post" action="/signin" class="narrow"><input type="hidden" name="next" value="%s">
<label>Name<input name="name" autocomplete="username" required autofocus></label>
<label>Token<input name="token" type="password" autocomplete="current-password" required></label>
<button class="main">Sign in</button></form>`, next)
	writePage(w, status, store.User{}, page.Page{
		Title: "Sign in", Subtitle: "The operator of this portal gives you a token.", Sections: []page.Section{section("", warning, form)},
	})
}

// ownPath matches what no browser takes for the address of another site.
var ownPath = regexp.MustCompile(`^/[a-z]+(/[\w%?=&+-][\w%?=&+.-]*)*/?$`)

func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(uploadStall))
	next := r.PostFormValue("next")
	u, err := s.checkToken(r, r.PostFormValue("name"), r.PostFormValue("token"))
	var secret string
	if err == nil {
		secret, err = s.store.StartSession(u, sessionLife)
	}
	if err != nil {
		status, message := s.explain(r, err)
		writeSignIn(w, status, next, page.Warning(message))
		return
	}
	if !ownPath.MatchString(next) || strings.HasPrefix(next, "/dap/") {
		next = "/"
	}
	http.SetCookie(w, s.cookie(secret))
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request, _ store.User) error {
	gone := s.cookie("")
	gone.MaxAge = -1
	if cookie, err := r.Cookie(gone.Name); err == nil {
		if err := s.store.EndSession(cookie.Value); err != nil {
			return err
		}
	}
	http.SetCookie(w, gone)
	http.Redirect(w, r, "/signin", http.StatusSeeOther)
	return nil
}
