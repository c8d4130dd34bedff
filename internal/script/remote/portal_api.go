package remote

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/user/exit"
)

// A portal is a server, and who we are there.
type portal struct{ address, user, token string }

func newPortal(address string) (*portal, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, exit.BadInputf("--on: give an ssh host, or a portal as https://NAME@HOST")
	}
	if u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return nil, exit.BadInputf("--on: http would send your token to %s in the clear; use https", u.Host)
	}
	p := &portal{address: u.Scheme + "://" + u.Host, user: u.User.Username()}
	password, _ := u.User.Password()
	p.token = cmp.Or(password, os.Getenv("TERASWEEP_TOKEN"))
	if p.user == "" || p.token == "" {
		p.user, p.token = netrcLogin(u.Hostname(), p.user)
	}
	if p.token == "" {
		return nil, exit.BadInputf("--on: no token for %s; put one in ~/.netrc, or set TERASWEEP_TOKEN and write the address as %s://NAME@%[1]s", u.Host, u.Scheme)
	}
	return p, nil
}

// netrcLogin finds a host's entry, of the given user if there is one.
func netrcLogin(host, user string) (login, password string) {
	home, _ := os.UserHomeDir()
	text, _ := os.ReadFile(cmp.Or(os.Getenv("NETRC"), filepath.Join(home, ".netrc"))) // most users have none
	var entries []map[string]string
	for words := strings.Fields(string(text)); len(words) > 1; words = words[1:] {
		if words[0] == "machine" || words[0] == "default" {
			entries = append(entries, map[string]string{})
		}
		if key := words[0]; entries != nil && (key == "machine" || key == "login" || key == "password") {
			words = words[1:]
			entries[len(entries)-1][key] = strings.Trim(words[0], `"`)
		}
	}
	for _, entry := range entries {
		if strings.EqualFold(entry["machine"], host) && (user == "" || user == entry["login"]) {
			return entry["login"], entry["password"]
		}
	}
	return "", ""
}

// ask makes one request, and hands the body of a success to use. It follows no redirect, which could take the token elsewhere.
func (p *portal) ask(ctx context.Context, method, route string, header http.Header, body io.Reader, use func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, p.address+route, body)
	if err != nil {
		return err
	}
	if header != nil {
		request.Header = header
	}
	request.SetBasicAuth(p.user, p.token)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("%s: %w; run the same command to collect the results of a script that had started", p.address, err)
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusRequestedRangeNotSatisfiable:
		return nil
	case status >= 300:
		var refusal struct{ Error string }
		_ = readJSON(response.Body, &refusal) // a proxy has its own pages
		err = fmt.Errorf("%s: %s", p.address, cmp.Or(refusal.Error, response.Status))
		if status < 500 {
			err = exit.With(exit.BadInput, err)
		}
		return err
	}
	return use(response.Body)
}

func (p *portal) get(ctx context.Context, route string, header http.Header, use func(io.Reader) error) error {
	return p.ask(ctx, http.MethodGet, route, header, nil, use)
}

// follow copies what has been added to a stream.
func (p *portal) follow(ctx context.Context, route string, offset *int64, out io.Writer) error {
	return p.get(ctx, route, http.Header{"Range": {fmt.Sprintf("bytes=%d-", *offset)}}, func(added io.Reader) error {
		n, err := io.Copy(out, added)
		*offset += n
		return err
	})
}
