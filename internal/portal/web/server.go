// Package web is the portal's routes: the API, DAP and the pages.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"github.com/terasweep/terasweep/internal/format/dap"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/queue"
	"github.com/terasweep/terasweep/internal/portal/reader"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/user/exit"
)

//go:embed static
var static embed.FS

// Options are the operator's settings that the queue does not have.
type Options struct {
	MaxUpload   int64
	Address     string // by which users reach the portal, with a slash at its end
	BehindProxy bool
}

type server struct {
	Options
	queue   *queue.Queue
	store   *store.Store
	log     *log.Logger
	readers *reader.Pool

	requests, submissions, wrongTokens *rate
	open, uploading                    *crowd
	asking, reading                    *gate // the sandboxes that requests wait for
	addresses                          singleflight.Group
	fingerprints                       *lru.Cache[string, fingerprint]
}

// A handler answers a user who has signed in. If it returns an error, it has written nothing.
type handler func(w http.ResponseWriter, r *http.Request, u store.User) error

// New returns the handler of all routes.
func New(q *queue.Queue, o Options, log *log.Logger) http.Handler {
	software := job.Site{Software: q.Software}
	s := &server{
		Options: o, queue: q, store: q.Store, log: log, readers: reader.NewPool(software.Box()),
		requests: newRate(500, 5000), submissions: newRate(2, 300), wrongTokens: newRate(1, 30),
		open: newCrowd(64), uploading: newCrowd(16), asking: newGate(12, 4), reading: newGate(48, 12),
	}
	s.fingerprints, _ = lru.New[string, fingerprint](1024) // the size is valid

	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"POST /api/jobs":                     s.submit,
		"GET /api/jobs":                      s.listJobs,
		"GET /api/jobs/{id}":                 s.ofJob(s.showJob),
		"DELETE /api/jobs/{id}":              s.ofJob(s.deleteJob),
		"POST /api/jobs/{id}/cancel":         s.ofJob(s.cancelJob),
		"GET /api/jobs/{id}/stdout":          s.ofJob(s.stream(job.Stdout)),
		"GET /api/jobs/{id}/stderr":          s.ofJob(s.stream(job.Stderr)),
		"GET /api/jobs/{id}/results.tar":     s.ofJob(s.archive),
		"GET /api/jobs/{id}/files/{path...}": s.ofJob(s.result),
		"GET /dap/data/{share}/{path...}":    s.dapData,
		"GET /dap/jobs/{id}/{path...}":       s.ofJob(s.dapResult),
		"GET /dap/run/{script}/{path...}":    s.dapRun,
		"GET /{$}":                           s.homePage,
		"GET /new/{kind}":                    s.formPage,
		"GET /jobs/{id}":                     s.ofJob(s.jobPage),
		"GET /jobs/{id}/task":                s.ofJob(s.taskPage),
		"GET /jobs/{id}/files/{path...}":     s.ofJob(s.resultsPage),
		"GET /jobs/{id}/open/{path...}":      s.ofJob(s.openResult),
		"GET /data/{$}":                      s.sharesPage,
		"GET /data/{share}/{path...}":        s.dataPage,
		"GET /usage":                         s.usagePage,
		"POST /signout":                      s.signOut,
	} {
		mux.Handle(pattern, s.signedIn(h))
	}
	mux.HandleFunc("GET /signin", s.signInPage)
	mux.HandleFunc("POST /signin", s.signIn)
	mux.HandleFunc("GET /view/{pass}/{id}/{path...}", s.view)
	mux.HandleFunc("GET /static/update.js", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "update.js", time.Time{}, strings.NewReader(page.UpdateScript))
	})
	mux.Handle("GET /static/{name}", http.FileServerFS(static))

	sameOrigin := http.NewCrossOriginProtection()
	_ = sameOrigin.AddTrustedOrigin(strings.TrimSuffix(o.Address, "/")) // a proxy may change Host; the address has been checked
	guarded := sameOrigin.Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "sandbox; default-src 'none'") // pages replace it
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "private, no-cache")
		guarded.ServeHTTP(w, r)
	})
}

// A refusal is an error that is the request's own fault.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// explain gives an error its status, and keeps the server's own troubles to the log.
func (s *server) explain(r *http.Request, err error) (status int, message string) {
	if own, ok := errors.AsType[*refusal](err); ok {
		return own.status, own.message
	}
	if own, ok := errors.AsType[*reader.Refusal](err); ok {
		return own.Status, own.Message
	}
	switch {
	case errors.Is(err, store.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return http.StatusNotFound, "there is no such job or file"
	case errors.Is(err, job.ErrTooLarge):
		return http.StatusRequestEntityTooLarge, err.Error()
	case exit.Status(err) == exit.BadInput:
		return http.StatusBadRequest, err.Error()
	case !errors.Is(err, context.Canceled):
		s.log.Printf("warning: %s: %s", r.Pattern, exit.Text(err))
	}
	if exit.IsFullDisk(err) {
		return http.StatusInsufficientStorage, "the portal's disk is full; tell the operator"
	}
	return http.StatusInternalServerError, "the portal has failed, and its log says why; tell the operator"
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }
func isDAP(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/dap/") }

// fail words an error in the way of the route's clients.
func (s *server) fail(w http.ResponseWriter, r *http.Request, u store.User, err error) {
	status, message := s.explain(r, err)
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	switch {
	case isAPI(r):
		writeJSON(w, status, map[string]string{"error": message})
	case isDAP(r):
		setDAPHeaders(w, "error")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, dap.Error(status, message))
	default:
		writePage(w, status, u, page.Page{Title: http.StatusText(status), Sections: []page.Section{section("", page.Warning(message))}})
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it fails only if the client has gone
}

// A jobHandler answers a job's owner.
type jobHandler func(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error

func (s *server) ofJob(h jobHandler) handler {
	return func(w http.ResponseWriter, r *http.Request, u store.User) error {
		j, err := s.ownJob(u, r.PathValue("id"))
		if err != nil {
			return err
		}
		return h(w, r, u, j)
	}
}

func (s *server) ownJob(u store.User, id string) (store.Job, error) {
	j, err := s.store.Job(id)
	if err == nil && j.User != u.Name {
		return store.Job{}, store.ErrNotFound
	}
	return j, err
}
