// Package portal is the server that takes jobs from a browser, a program, or the address of a data set.
// It starts each job as a terasweep process in a sandbox, and imports none of them.
package portal

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/portal/queue"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/portal/web"
	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// lockName is the file that a server locks. It stays, and so shows that one has run.
const lockName = "portal.lock"

// Serve runs the portal until ctx ends.
func Serve(ctx context.Context, o Options) error {
	if err := o.complete(); err != nil {
		return exit.With(exit.BadInput, err)
	}
	if err := o.Box().Check(ctx, sandbox.Self, "--version"); err != nil {
		return exit.BadInputf("the portal %w", err)
	}
	db, err := open(o.Work)
	if err != nil {
		return err
	}
	defer db.Close()
	lock, err := lockWork(o.Work)
	if err != nil {
		return err
	}
	defer lock.Close()
	listener, address, err := o.listen()
	if err != nil {
		return exit.With(exit.BadInput, err)
	}
	defer listener.Close()
	o.Mail.Portal = address
	logger := log.New(os.Stderr, "", log.LstdFlags)
	q, err := queue.New(o.Options, db, logger)
	if err != nil {
		return err
	}
	if o.Address != "" {
		logger.Print("listening on ", listener.Addr())
	}
	if err := greet(os.Stderr, db, o.Work, address); err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler:           web.New(q, web.Options{MaxUpload: o.MaxUpload, Address: address, BehindProxy: o.BehindProxy}, logger),
		ReadHeaderTimeout: 30 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    128 << 10,
		ErrorLog:          logger,
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	group.Go(func() error { return q.Run(ctx) })
	group.Go(func() error { return server.Serve(listener) })
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// open makes the work folder, for this account alone, and opens its database.
func open(work string) (*store.Store, error) {
	work = files.Resolved(work)
	if err := os.MkdirAll(work, 0o700); err != nil {
		return nil, exit.BadInputf("--work: %w", err)
	}
	// SQLite gives its other files the mode of this one.
	file, err := os.OpenFile(filepath.Join(work, store.Name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, exit.BadInputf("--work: %w", err)
	}
	file.Close()
	db, err := store.Open(work)
	return db, exit.With(exit.BadInput, err)
}

func lockWork(work string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(work, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// A server that has just been killed takes a moment to let go.
	for range 20 {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return file, nil
		}
		time.Sleep(50 * time.Millisecond)
	}
	file.Close()
	return nil, exit.BadInputf("%s: another portal is serving this folder, or its filesystem has no locks (%w)", work, err)
}

// listen returns the port, and the address by which users reach it.
func (o Options) listen() (net.Listener, string, error) {
	host, port, err := net.SplitHostPort(o.Listen)
	if err != nil {
		host, port = "", o.Listen
	}
	at, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return nil, "", fmt.Errorf("--listen %s: %w", o.Listen, err)
	}
	if !at.IP.IsLoopback() && o.Certificate == "" && !o.BehindProxy {
		return nil, "", fmt.Errorf("--listen %s would send tokens over the network in the clear; pass --tls-cert and --tls-key, or --behind-proxy if a proxy adds TLS", o.Listen)
	}
	var config *tls.Config
	if o.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(o.Certificate, o.Key)
		if err != nil {
			return nil, "", fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	listener, err := net.Listen("tcp", at.String())
	if err != nil {
		return nil, "", fmt.Errorf("%w; give --listen another address, such as 127.0.0.1:0 for any free port", err)
	}
	scheme, name := "http://", listener.Addr().String()
	if at.IP.IsUnspecified() {
		host, _ = os.Hostname()
		name = fmt.Sprintf("%s:%d", host, listener.Addr().(*net.TCPAddr).Port)
	}
	if config != nil {
		scheme, listener = "https://", tls.NewListener(listener, config)
	}
	return listener, strings.TrimSuffix(cmp.Or(o.Address, scheme+name), "/") + "/", nil
}

// greet makes an operator at the first start. Only a terminal is shown the token, since anything else may be a log.
func greet(out *os.File, db *store.Store, work, address string) error {
	users, err := db.Users()
	if err != nil {
		return err
	}
	advice := ""
	if !slices.ContainsFunc(users, func(u store.User) bool { return u.Operator || u.Name == "operator" }) {
		token, err := db.AddUser(store.User{Name: "operator", Operator: true})
		if err != nil {
			return err
		}
		advice = "Sign in as operator, with the token that this prints: terasweep serve --work " + work + " --add-user operator\n"
		if term.IsTerminal(int(out.Fd())) {
			advice = "Sign in as operator, with this token, which is not shown again: " + token + "\n"
		}
	}
	_, err = fmt.Fprintf(out, "The portal is at %s and Ctrl-C stops it.\n%s", address, advice)
	return err
}

// AddUser prints a user's new token. The server may be running, or be started later.
func AddUser(out, notes io.Writer, work string, u store.User) error {
	if err := u.Check(); err != nil {
		return exit.With(exit.BadInput, err)
	}
	db, err := open(work)
	if err != nil {
		return err
	}
	defer db.Close()
	token, err := db.AddUser(u)
	if err != nil {
		return err
	}
	if !files.Exists(filepath.Join(work, lockName)) {
		fmt.Fprintf(notes, "terasweep: no portal has run in %s, and this token is only for one that is started there; "+
			"if you meant a portal that exists, give its --work\n", files.Resolved(work))
	}
	_, err = fmt.Fprintln(out, token)
	return err
}

// Revoke signs a user out for good, and cancels their jobs. The server may be running.
func Revoke(work, name string) error {
	if _, err := os.Stat(filepath.Join(work, store.Name)); err != nil {
		return exit.BadInputf("--work %s is no portal's folder: %w", work, err)
	}
	db, err := open(work)
	if err != nil {
		return err
	}
	defer db.Close()
	if err = db.Revoke(name); errors.Is(err, store.ErrNotFound) {
		return exit.BadInputf("%s has no user %q", work, name)
	} else if err != nil {
		return err
	}
	return queue.CancelAll(work, db, name)
}
