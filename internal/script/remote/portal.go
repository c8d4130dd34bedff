package remote

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/script"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

// portalJob is what a portal says of a job, or of a dry run.
type portalJob struct {
	ID, State, Message, Plan string
	ExitStatus               int `json:"exit_status"`
}

// runAtPortal is Run through the API of terasweep serve.
func (c *Client) runAtPortal(ctx context.Context) (int, error) {
	p, err := newPortal(c.Host)
	if err != nil {
		return 0, err
	}
	j, err := c.submit(ctx, p)
	switch {
	case err != nil:
		return 0, err
	case c.Plan != nil:
		_, err := io.WriteString(c.Plan, j.Plan)
		return 0, err
	case c.Detach:
		fmt.Fprintf(c.Progress, "script: it is %s/jobs/%s; run the same command without --detach to collect the results\n", p.address, j.ID)
		return 0, nil
	}
	status, err := c.collect(ctx, p, "/api/jobs/"+j.ID)
	if ctx.Err() != nil {
		return 0, exit.With(exit.Stopped, fmt.Errorf("the script goes on at %s; run the same command to collect its results", p.address))
	}
	return status, err
}

// submit gives the job a key, so that the same command finds the same job.
func (c *Client) submit(ctx context.Context, p *portal) (j portalJob, err error) {
	_, text, err := script.Load(c.File)
	if err != nil {
		return j, err
	}
	uploads, stamps, err := c.uploads()
	if err != nil {
		return j, err
	}
	var args []string
	for _, arg := range c.Args {
		if strings.Contains(arg, "\n") {
			return j, exit.BadInputf("a portal takes no argument with a line break")
		}
		args = append(args, "'"+strings.ReplaceAll(arg, "'", `'"'"'`)+"'")
	}
	here, _ := os.Hostname()
	dir, _ := os.Getwd()
	name := filepath.Base(c.File)
	fields := map[string]string{
		"kind": "script", "args": strings.Join(args, " "), "dry_run": fmt.Sprint(c.Plan != nil),
		"key": jobs.Key(here, dir, name, text, c.Args, stamps),
	}
	body, pipe := io.Pipe()
	form := multipart.NewWriter(pipe)
	go func() { pipe.CloseWithError(writeForm(form, fields, name, text, uploads)) }()
	header := http.Header{"Content-Type": {form.FormDataContentType()}}
	err = p.ask(ctx, http.MethodPost, "/api/jobs", header, body, func(answer io.Reader) error { return readJSON(answer, &j) })
	return j, err
}

func writeForm(form *multipart.Writer, fields map[string]string, name, text string, uploads []upload) error {
	for field, value := range fields {
		if err := form.WriteField(field, value); err != nil {
			return err
		}
	}
	err := writeFormFile(form, "job", name, strings.NewReader(text))
	for _, u := range uploads {
		file, openErr := os.Open(u.name)
		if err = cmp.Or(err, openErr); err == nil {
			err = writeFormFile(form, "file", u.name, file)
		}
		file.Close()
	}
	if err != nil {
		return err
	}
	return form.Close()
}

func writeFormFile(form *multipart.Writer, field, name string, content io.Reader) error {
	part, err := form.CreateFormFile(field, name)
	if err == nil {
		_, err = io.Copy(part, content)
	}
	return err
}

// collect follows a job's output, fetches its results, and then removes it from the portal.
func (c *Client) collect(ctx context.Context, p *portal, route string) (int, error) {
	var j portalJob
	var printed [2]int64
	for ended := false; !ended; {
		err := p.get(ctx, route+"?wait=1", nil, func(answer io.Reader) error { return readJSON(answer, &j) })
		if err != nil {
			return 0, err
		}
		ended = j.State != "queued" && j.State != "running"
		if err := cmp.Or(p.follow(ctx, route+"/stdout", &printed[0], c.Stdout), p.follow(ctx, route+"/stderr", &printed[1], c.Stderr)); err != nil {
			return 0, err
		}
	}
	var moved int64
	err := p.get(ctx, route+"/results.tar", nil, func(archive io.Reader) (err error) {
		moved, err = unpack(tar.NewReader(archive), j.ID+"/")
		return err
	})
	if err == nil {
		err = p.ask(ctx, http.MethodDelete, route, nil, nil, func(io.Reader) error { return nil })
	}
	switch {
	case err != nil:
		return 0, err
	case j.State != "done" && !strings.HasPrefix(j.Message, "exit status"):
		return 0, fmt.Errorf("%s: %s", p.address, cmp.Or(j.Message, "the job was "+j.State))
	}
	fmt.Fprintf(c.Progress, "script: %s of results came back from %s\n", say.Bytes(moved), p.address)
	return j.ExitStatus, nil
}

// unpack puts the files and folders below prefix in the current folder.
func unpack(archive *tar.Reader, prefix string) (moved int64, err error) {
	root, err := os.OpenRoot(".")
	if err != nil {
		return 0, err
	}
	defer root.Close()
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return moved, nil
		} else if err != nil {
			return moved, err
		}
		if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeDir {
			return moved, fmt.Errorf("%q: the portal sent something that is no file", header.Name)
		}
		header.Name = filePrefix + strings.TrimPrefix(header.Name, prefix)
		if err := receiveFile(root, header, archive, keepResult); err != nil {
			return moved, err
		}
		moved += header.Size
	}
}
