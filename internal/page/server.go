package page

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/user/exit"
)

// A Server has a port, and answers on it once Serve is called.
type Server struct {
	listener net.Listener
	address  *net.TCPAddr
}

// Listen takes the address of a --listen flag. With no host, as in "8080" or ":8080", it listens on loopback.
func Listen(address string) (*Server, error) {
	if !strings.Contains(address, ":") {
		address = ":" + address
	}
	if strings.HasPrefix(address, ":") {
		address = "127.0.0.1" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, exit.BadInputf("%w; give --listen another address, such as 127.0.0.1:0 for any free port", err)
	}
	return &Server{listener, listener.Addr().(*net.TCPAddr)}, nil
}

// URL is the address for a browser.
func (s *Server) URL() string {
	if s.address.IP.IsUnspecified() {
		host, _ := os.Hostname()
		return fmt.Sprintf("http://%s:%d/", host, s.address.Port)
	}
	return "http://" + s.address.String() + "/"
}

// Hint says who can reach the server or, in an ssh session, how to reach it. It is whole lines, or "".
func (s *Server) Hint() string {
	switch {
	case !s.address.IP.IsLoopback():
		return "Anyone who can reach this port can read the pages: there is no password.\n"
	case os.Getenv("SSH_CONNECTION") != "":
		host, _ := os.Hostname()
		return fmt.Sprintf("From your own computer, first run: ssh -N -L %d:%s %s\n", s.address.Port, s.address, host)
	}
	return ""
}

// Serve answers requests until ctx ends, and then returns nil.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	if s.address.IP.IsLoopback() {
		handler = localOnly(handler)
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// localOnly stops a web site from reading the pages by pointing its own name at loopback.
func localOnly(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host, _, err := net.SplitHostPort(r.Host)
		if err != nil {
			host = strings.Trim(r.Host, "[]")
		}
		if !strings.EqualFold(host, "localhost") && net.ParseIP(host) == nil {
			http.Error(w, "This server answers only as localhost or 127.0.0.1.", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	})
}
