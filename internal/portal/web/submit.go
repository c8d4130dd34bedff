package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/queue"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/user/say"
)

const (
	maxQueued     = 1000 // of one user's
	maxFieldBytes = 64 << 10
	maxKeyBytes   = 200
	uploadStall   = time.Minute
)

// A submission is a job on its way into the queue.
type submission struct {
	*job.Draft
	store.Job
	dryRun bool
	plan   string
}

// enqueue makes a job of what fill puts in a new folder. It leaves nothing of one that is refused.
func (s *server) enqueue(ctx context.Context, u store.User, fill func(*submission) error) (*submission, error) {
	room, err := s.roomFor(u)
	if err != nil {
		return nil, err
	}
	if !s.submissions.allow(u.Name) || !s.uploading.enter(u.Name) {
		return nil, refuse(http.StatusTooManyRequests, "too many submissions; slow down")
	}
	defer s.uploading.leave(u.Name)

	id, queued := queue.NewID(), false
	defer func() {
		if !queued {
			_ = sandbox.RemoveAll(string(s.queue.Folder(id))) // the next start clears what is left
		}
	}()
	draft, err := job.NewDraft(s.queue.Folder(id), room)
	if err != nil {
		return nil, err
	}
	sub := &submission{Draft: draft, Job: store.Job{ID: id, User: u.Name}}
	if err := fill(sub); err != nil {
		return nil, err
	}
	patience := job.CheckTime
	if sub.dryRun {
		patience = job.AskTime
	}
	err = s.asking.pass(ctx, u.Name, func() (err error) {
		sub.plan, err = draft.Check(ctx, s.queue.Site, patience)
		return err
	})
	if err != nil || sub.dryRun {
		return sub, err
	}
	sub.Kind, sub.Name = string(draft.Kind), draft.Name
	if sub.Bytes, err = draft.Seal(); err != nil {
		return nil, err
	}
	if _, err := s.roomFor(u); err != nil { // other uploads may have ended meanwhile
		return nil, err
	}
	sub.Job, err = s.queue.Add(sub.Job)
	queued = sub.ID == id
	return sub, err
}

// roomFor is how much a user may upload.
func (s *server) roomFor(u store.User) (int64, error) {
	usage, err := s.store.UsageOf(u.Name)
	switch {
	case err != nil:
		return 0, err
	case usage.Bytes >= s.queue.Quota:
		return 0, refuse(http.StatusForbidden, "your jobs hold %s, and your quota is %s; remove some", say.Bytes(usage.Bytes), say.Bytes(s.queue.Quota))
	case usage.Queued >= maxQueued:
		return 0, refuse(http.StatusTooManyRequests, "you may have up to %s jobs in the queue", say.Count(maxQueued))
	}
	return min(s.MaxUpload, s.queue.Limits.Space, s.queue.Quota-usage.Bytes), nil
}

func (s *server) submit(w http.ResponseWriter, r *http.Request, u store.User) error {
	// The form's own lines come on top of the files.
	most := s.MaxUpload + 2*job.MaxTextBytes + 512*job.MaxUploads
	if r.ContentLength > most {
		return fmt.Errorf("%w: the files may take up to %s", job.ErrTooLarge, say.Bytes(s.MaxUpload))
	}
	client := http.NewResponseController(w)
	r.Body = impatient{http.MaxBytesReader(w, r.Body, most), client}
	form, err := r.MultipartReader()
	if err != nil {
		return refuse(http.StatusBadRequest, "send a multipart form, as in: curl -F kind=script -F job=@mean.sh")
	}
	sub, err := s.enqueue(r.Context(), u, func(sub *submission) error {
		err := s.readForm(form, u, sub)
		if err == nil {
			err = client.SetReadDeadline(time.Time{})
		}
		return err
	})
	if err != nil {
		return err
	}
	if sub.dryRun {
		writeJSON(w, http.StatusOK, map[string]string{"plan": sub.plan})
		return nil
	}
	w.Header().Set("Location", "/api/jobs/"+sub.ID)
	writeJSON(w, http.StatusCreated, sub.Job)
	return nil
}

// impatient is a request's body that gives up on a silent client.
type impatient struct {
	io.ReadCloser
	client *http.ResponseController
}

func (i impatient) Read(p []byte) (int, error) {
	_ = i.client.SetReadDeadline(time.Now().Add(uploadStall))
	return i.ReadCloser.Read(p)
}

func (s *server) readForm(form *multipart.Reader, u store.User, sub *submission) error {
	var earlier string
	for {
		part, err := form.NextPart()
		if err == io.EOF { //nolint:errorlint // a form that is cut short has a wrapped one
			break
		} else if err != nil {
			return malformed(err)
		}
		// Part.FileName would drop the folders.
		_, disposition, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
		fileName := strings.TrimPrefix(disposition["filename"], "./")
		if part.FormName() == "file" {
			if fileName == "" {
				return refuse(http.StatusBadRequest, "an empty name cannot name a file; send it as in: curl -F file=@mask.nco")
			}
			if err := sub.Upload(fileName, part); errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, os.ErrDeadlineExceeded) {
				return malformed(err)
			} else if err != nil {
				return err
			}
			continue
		}
		value, err := readField(part)
		if err != nil {
			return err
		}
		switch part.FormName() {
		case "kind":
			sub.Draft.Kind = job.Kind(strings.ToLower(strings.TrimSpace(value)))
		case "job":
			sub.Text, sub.Draft.Name = append([]byte{}, value...), fileName
		case "args":
			sub.Args = strings.TrimSpace(sub.Args + "\n" + value)
		case "key":
			if value != "" { // as from an unset variable; it must not make all such jobs one
				sub.Key = "user:" + value
			}
		case "files_of":
			earlier = value
		case "dry_run":
			if sub.dryRun, err = strconv.ParseBool(value); err != nil {
				return refuse(http.StatusBadRequest, "dry_run is %.40q; give true or false", value)
			}
		default:
			return refuse(http.StatusBadRequest, "no field %.40q; there are kind, job, file, args, files_of, key and dry_run", part.FormName())
		}
		if len(sub.Args) > maxFieldBytes {
			return fmt.Errorf("%w: args may have up to %s", job.ErrTooLarge, say.Bytes(maxFieldBytes))
		}
	}
	if sub.Text == nil {
		return refuse(http.StatusBadRequest, "the form has no job; send its file as in: curl -F job=@mean.sh")
	}
	if earlier == "" {
		return nil
	}
	if _, err := s.ownJob(u, earlier); err != nil {
		return err
	}
	return sub.Inherit(s.queue.Folder(earlier))
}

func readField(part *multipart.Part) (string, error) {
	most := int64(maxKeyBytes)
	switch part.FormName() {
	case "job":
		most = job.MaxTextBytes
	case "args":
		most = maxFieldBytes
	}
	value, err := io.ReadAll(io.LimitReader(part, most+1))
	if err != nil {
		return "", malformed(err)
	}
	if int64(len(value)) > most {
		return "", fmt.Errorf("%w: the field %.40q may have up to %s", job.ErrTooLarge, part.FormName(), say.Bytes(most))
	}
	return string(value), nil
}

func malformed(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return fmt.Errorf("%w: the form is over the limit on uploads", job.ErrTooLarge)
	}
	return refuse(http.StatusBadRequest, "the form is malformed or cut short")
}
