package web

import (
	"context"
	"encoding/base64"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/dap"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/reader"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/user/say"
)

// maxAddressedBytes limits a script in an address.
const maxAddressedBytes = 16 << 10

func setDAPHeaders(w http.ResponseWriter, response string) {
	description, kind := "dods_"+response, "text/plain; charset=utf-8"
	if response == "dods" {
		description, kind = "dods_data", "application/octet-stream"
	}
	w.Header().Set("XDODS-Server", "dods/3.2")
	w.Header().Set("XDAP", "2.0")
	w.Header().Set("Content-Description", description)
	w.Header().Set("Content-Type", kind)
}

// answerDAP sends the response that the path's suffix asks for or, with none, the file itself.
func (s *server) answerDAP(w http.ResponseWriter, r *http.Request, u store.User, t tree) error {
	name := r.PathValue("path")
	response := strings.TrimPrefix(path.Ext(name), ".")
	if !slices.Contains([]string{"dds", "das", "dods"}, response) {
		return t.serve(w, r, name)
	}
	name = strings.TrimSuffix(name, "."+response)
	if len(r.URL.RawQuery) > dap.MaxConstraintBytes {
		return refuse(http.StatusRequestURITooLong, "a constraint may have up to %s", say.Bytes(dap.MaxConstraintBytes))
	}
	if !t.has(name) {
		return refuse(http.StatusNotFound, "there is no file %s", name)
	}
	setDAPHeaders(w, response)
	return s.reading.pass(r.Context(), u.Name, func() error {
		return s.readers.Serve(w, string(t), reader.Request{Path: name, Response: response, Constraint: r.URL.RawQuery})
	})
}

func (s *server) dapData(w http.ResponseWriter, r *http.Request, u store.User) error {
	share, ok := s.queue.Share(r.PathValue("share"))
	if !ok {
		return fs.ErrNotExist
	}
	return s.answerDAP(w, r, u, tree(share.Folder))
}

func (s *server) dapResult(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error {
	return s.answerDAP(w, r, u, s.results(j))
}

func (s *server) dapRun(w http.ResponseWriter, r *http.Request, u store.User) error {
	// This GET submits a job, so no page may cause it: not by a cookie, nor by a password that the browser has kept.
	_, _, hasToken := r.BasicAuth()
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" && site != "none" || r.Header.Get("Origin") != "" || r.Referer() != "" {
		return refuse(http.StatusForbidden, "a page cannot run a script by its address")
	} else if !hasToken {
		w.Header().Set("WWW-Authenticate", `Basic realm="terasweep"`)
		return errAnonymous
	}
	script, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(r.PathValue("script"), "="))
	if len(script) > maxAddressedBytes {
		return refuse(http.StatusRequestURITooLong, "a script in an address may have up to %s; submit it as a job", say.Bytes(maxAddressedBytes))
	} else if err != nil {
		return refuse(http.StatusBadRequest, "the script is not in base64url, which has - and _ in place of + and /")
	}
	// A client opens a data set with one or two requests, and then asks for its values in thousands.
	isOpening := path.Ext(r.PathValue("path")) != ".dods" && r.Header.Get("Range") == ""
	j, err := s.addressedJob(r.Context(), u, script, isOpening)
	if err == nil && !j.State.Ended() {
		j, err = s.queue.Await(r.Context(), j.ID)
	}
	switch {
	case err != nil:
		return err
	case !j.State.Ended():
		return r.Context().Err()
	case j.State != store.Done:
		return refuse(http.StatusUnprocessableEntity, "the script's job %s: %s; remove the job to run the same script again",
			j.ID, strings.TrimSuffix(string(j.State)+", "+j.Message, ", "))
	}
	return s.answerDAP(w, r, u, s.results(j))
}

// addressedJob finds the job of a script on the data as they are now, or else submits it.
func (s *server) addressedJob(ctx context.Context, u store.User, script []byte, afresh bool) (store.Job, error) {
	key := "address:" + s.fingerprintOf(string(script), afresh)
	j, err, _ := s.addresses.Do(u.Name+" "+key, func() (any, error) {
		j, err := s.store.JobByKey(u.Name, key)
		if !errors.Is(err, store.ErrNotFound) {
			return j, err
		}
		// Other requests may be waiting for this one.
		sub, err := s.enqueue(context.WithoutCancel(ctx), u, func(sub *submission) error {
			sub.Order = job.Order{Kind: job.Script, Name: "address.sh"}
			sub.Text, sub.Key, sub.Quiet = script, key, true
			return nil
		})
		if err != nil {
			return j, err
		}
		return sub.Job, nil
	})
	return j.(store.Job), err
}
