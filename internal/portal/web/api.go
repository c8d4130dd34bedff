package web

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/user/say"
)

const maxWaitSeconds = 60

func (s *server) listJobs(w http.ResponseWriter, _ *http.Request, u store.User) error {
	jobs, err := s.store.JobsOf(u.Name)
	if err == nil {
		writeJSON(w, http.StatusOK, append([]store.Job{}, jobs...))
	}
	return err
}

func (s *server) await(ctx context.Context, id string, patience time.Duration) (store.Job, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.queue.Await(ctx, id)
}

func (s *server) showJob(w http.ResponseWriter, r *http.Request, _ store.User, j store.Job) error {
	if wait := r.URL.Query().Get("wait"); wait != "" {
		seconds, err := strconv.Atoi(wait)
		if err != nil || seconds < 0 || seconds > maxWaitSeconds {
			return refuse(http.StatusBadRequest, "wait is a number of seconds up to %d", maxWaitSeconds)
		}
		if j, err = s.await(r.Context(), j.ID, time.Duration(seconds)*time.Second); err != nil {
			return err
		}
	}
	writeJSON(w, http.StatusOK, j)
	return nil
}

func (s *server) deleteJob(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error {
	if !j.State.Ended() {
		return s.cancelJob(w, r, u, j)
	}
	err := s.queue.Remove(j)
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// cancelJob leaves a job that has ended as it is, since its user may not know that yet.
func (s *server) cancelJob(w http.ResponseWriter, r *http.Request, _ store.User, j store.Job) error {
	if j.State.Ended() {
		writeJSON(w, http.StatusOK, j)
		return nil
	}
	if err := s.queue.Cancel(j); err != nil {
		return err
	}
	j, err := s.await(r.Context(), j.ID, 10*time.Second)
	if err != nil {
		return err
	}
	status := http.StatusAccepted
	if j.State.Ended() {
		status = http.StatusOK
	}
	writeJSON(w, status, j)
	return nil
}

func (s *server) stream(name string) jobHandler {
	return func(w http.ResponseWriter, r *http.Request, _ store.User, j store.Job) error {
		var content io.ReadSeeker = strings.NewReader("")
		if file, err := os.Open(s.queue.Folder(j.ID).Path(name)); err == nil {
			defer file.Close()
			content = file
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		http.ServeContent(w, r, name, time.Time{}, content)
		return nil
	}
}

func (s *server) results(j store.Job) tree {
	return tree(s.queue.Folder(j.ID).Results(job.Kind(j.Kind)))
}

// result sends a file, or lists a folder.
func (s *server) result(w http.ResponseWriter, r *http.Request, _ store.User, j store.Job) error {
	name := r.PathValue("path")
	if name != "" && !strings.HasSuffix(name, "/") {
		return s.results(j).serve(w, r, name)
	}
	entries, more, err := s.results(j).list(name)
	if more {
		return refuse(http.StatusRequestEntityTooLarge, "the folder has over %s names; fetch results.tar, or files by their names", say.Count(maxListed))
	}
	if err == nil {
		writeJSON(w, http.StatusOK, append([]entry{}, entries...))
	}
	return err
}

// archive sends all results, in a folder named after the job. A link goes as the file that it leads to, if that is a result too.
func (s *server) archive(w http.ResponseWriter, _ *http.Request, _ store.User, j store.Job) error {
	if !j.State.Ended() {
		return refuse(http.StatusConflict, "the job has not ended")
	}
	results := s.results(j)
	root, err := os.OpenRoot(string(results))
	if err != nil {
		return err
	}
	defer root.Close()
	w.Header().Set("Content-Type", "application/x-tar")
	w.Header().Set("Content-Disposition", `attachment; filename="`+j.ID+`.tar"`)
	out := tar.NewWriter(w)
	err = fs.WalkDir(root.FS(), ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case isInternal(name) && e.IsDir():
			return fs.SkipDir
		case e.IsDir():
			return out.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: j.ID + "/" + name + "/", Mode: 0o755, ModTime: j.Ended.UTC()})
		}
		file, info, err := results.openFile(name)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		defer file.Close()
		if s.queue.Folder(j.ID).IsUpload(name, info) {
			return nil
		}
		header := &tar.Header{Name: j.ID + "/" + name, Size: info.Size(), Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
		if err = out.WriteHeader(header); err == nil {
			_, err = io.CopyN(out, file, info.Size())
		}
		return err
	})
	if err != nil || out.Close() != nil {
		panic(http.ErrAbortHandler) // so the client sees that the archive is cut short
	}
	return nil
}
