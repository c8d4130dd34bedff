package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/jobs"
)

// flush brings the real folders up to date. The line and the reason are for a dry run.
func (h *host) flush(line int, why string) error {
	if h.plan != nil {
		return h.settle(line, why)
	}
	return h.publish()
}

// publish commits every event and makes the tree real. The steps are journalled first, so that a kill
// leaves the folders as they were before some call of the script, or lets the next run complete them.
func (h *host) publish() error {
	if err := h.commitUntil(0); err != nil {
		return err
	}
	h.acted = true
	paths := slices.DeleteFunc(h.committed.paths(), h.isInPlace)
	if err := h.gather(paths); err != nil {
		return err
	}
	var removals, steps []step
	files := map[string]provenance{}
	for _, path := range paths {
		e := h.committed.get(path)
		if info, err := os.Lstat(path); err == nil && (e.kind == gone || info.IsDir() != (e.kind == folder)) {
			removals = append(removals, step{Action: removeStep, Path: path, Folder: info.IsDir()})
		}
		s, err := h.stage(path, e, len(steps))
		if err != nil {
			return err
		}
		if e.kind == made && (e.version.maker != nil || h.state.paths[e.version.id] != "") {
			files[path] = provenance{e.version.id, stampAt(s.From)}
		}
		if e.kind != gone {
			steps = append(steps, s)
		}
	}
	slices.Reverse(removals)
	steps = append(removals, steps...)
	if err := syncSteps(steps, func(s step) string { return s.From }); err != nil {
		return err
	}
	if err := h.checkpoint(h.calls-1, h.answers, record{Steps: steps, Files: files}); err != nil {
		return err
	}
	if err := h.state.complete(); err != nil {
		return err
	}
	for _, entries := range h.committed {
		for _, e := range entries {
			if e.version != nil {
				h.release(e.version)
			}
		}
	}
	h.discardUnused()
	h.dropTasks()
	if len(h.committed) > 0 {
		emptyFolder(h.held)
	}
	h.startStretch()
	return nil
}

// syncSteps makes the files that steps move, or those that they have left, outlast a power cut.
func syncSteps(steps []step, pathOf func(step) string) error {
	var paths []string
	for _, s := range steps {
		if path := pathOf(s); path != "" {
			paths = append(paths, path)
		}
	}
	return files.Sync(paths...)
}

// checkpoint records that the real folders show the given number of calls.
func (h *host) checkpoint(calls int, answers []answer, r record) error {
	r.Checkpoint, r.Calls, r.Answers, h.saved = true, calls, answers[h.saved:], len(answers)
	return h.state.write(r)
}

// isInPlace reports whether the real file already is the committed version.
func (h *host) isInPlace(path string) bool {
	e := h.committed.get(path)
	return e.kind == made && !h.moved[path] && h.state.pathOf(e.version.id) == path
}

// gather brings the versions at some paths to the held folder.
func (h *host) gather(paths []string) error {
	var versions []*version
	for _, path := range paths {
		if v := h.committed.get(path).version; v != nil {
			h.need(v)
			versions = append(versions, v)
		}
	}
	var copies []*attempt
	for _, v := range versions {
		if v.maker != nil {
			if err := h.finish(v.maker); err != nil {
				return fmt.Errorf("%s: %s succeeded before, but failed when it was run again (%w); pass --restart to run every command", h.File, v.maker.title, err)
			}
		}
		if from := v.path; v.borrowed || filepath.Dir(from) != h.held {
			v.path = filepath.Join(h.held, v.id+".copy")
			copies = append(copies, h.submit(jobs.Task{Name: "keep " + v.id, Data: ranks.Encode(spec{}), Always: true, OnRoot: true,
				Inputs: jobs.Files(from), Outputs: []string{v.path}}))
			defer h.queue.Discard(from)
		}
	}
	for _, a := range copies {
		if <-a.done; a.err != nil {
			return a.err
		}
	}
	return context.Cause(h.ctx)
}

// stage prepares an entry in the held folder, and returns the step that puts it in place.
func (h *host) stage(path string, e *entry, number int) (s step, err error) {
	s = step{Action: renameStep, Path: path, Offset: e.kept}
	switch e.kind {
	case gone:
		return s, nil
	case folder:
		return step{Action: folderStep, Path: path}, nil
	case made:
		s.From = e.version.path
	case written:
		if s.From = filepath.Join(h.held, "text-"+strconv.Itoa(number)); e.kept > 0 {
			s.Action = appendStep
		}
		text, _ := e.content()
		if err = files.WriteBytes(s.From, []byte(text)); err == nil && e.keepMode {
			err = os.Chmod(s.From, e.mode)
		}
	}
	return s, cmp.Or(err, setModified(s.From, e))
}

// setModified gives files their times in script order, whichever was made first.
func setModified(path string, e *entry) error {
	if e.version != nil && e.version.maker == nil {
		return nil
	}
	return os.Chtimes(path, time.Time{}, time.Unix(0, e.modified))
}

// save journals the latest outcomes, and shows new files and folders that the script is not going to
// change. A resumed run hides those until it reaches them again.
func (h *host) save() error {
	r := record{Files: map[string]provenance{}}
	var shown []change
	for _, c := range h.fresh {
		v := c.entry.version
		final := h.ahead.get(c.path) == c.entry && (v == nil || v.maker != nil && v.maker.attempt == nil && !v.borrowed && filepath.Dir(v.path) == h.held)
		if !final {
			continue
		}
		if _, err := os.Lstat(c.path); !errors.Is(err, fs.ErrNotExist) || v != nil && setModified(v.path, c.entry) != nil {
			continue
		}
		if shown, r.Early = append(shown, c), append(r.Early, c.path); v != nil {
			r.Files[c.path] = provenance{v.id, stampAt(v.path)}
		}
	}
	for _, e := range h.pending[:h.offered] {
		if t := e.task; t != nil && t.attempt != nil && t.attempt.hasEnded() && t.attempt.err == nil {
			h.state.remember(t.key, &t.attempt.outcome)
		}
	}
	h.fresh, h.lastSave = nil, time.Now()
	if len(r.Early)+len(h.state.unsaved) > 0 {
		if err := h.state.write(r); err != nil {
			return err
		}
	}
	h.discardUnused()
	for _, c := range shown { // what fails here is left to publish
		if v := c.entry.version; v != nil {
			_ = os.Link(v.path, c.path)
		} else {
			_ = os.Mkdir(c.path, 0o777)
		}
	}
	return nil
}

// rescue keeps what a stopped run has in this node's scratch folder, which is about to be removed.
func (h *host) rescue() {
	const limit = 10 * time.Second
	_ = h.save() // what is lost is made again
	began := time.Now()
	for _, path := range h.committed.paths() {
		if v := h.committed.get(path).version; v != nil && filepath.Dir(v.path) == h.scratch && time.Since(began) < limit {
			_ = files.Copy(v.path, filepath.Join(h.held, v.id))
		}
	}
}

type action uint8

const (
	removeStep action = iota
	folderStep
	renameStep
	appendStep
)

// A step is a change to the real folders that can safely be made twice.
type step struct {
	Action     action
	Path, From string
	Folder     bool
	Offset     int64
}

func (s step) apply() error {
	var err error
	switch {
	case s.Action == folderStep:
		return os.MkdirAll(s.Path, 0o777)
	case s.Action == removeStep && s.Folder:
		err = syscall.Rmdir(s.Path)
	case s.Action == removeStep:
		err = syscall.Unlink(s.Path)
	case !isFile(s.From):
	case s.Action == appendStep:
		if err = s.appendText(); err == nil {
			err = os.Remove(s.From)
		}
	default:
		if err = os.Rename(s.From, s.Path); errors.Is(err, syscall.EXDEV) {
			if err = files.Copy(s.From, s.Path); err == nil {
				err = os.Remove(s.From)
			}
		}
	}
	done := []syscall.Errno{syscall.ENOENT, syscall.ENOTDIR, syscall.EISDIR, syscall.ENOTEMPTY}
	if err == nil || s.Action == removeStep && slices.Contains(done, errnoOf(err)) {
		return nil
	}
	return fmt.Errorf("%s: cannot write: %w; mend that and run the same command", s.Path, err)
}

func (s step) appendText() error {
	text, err := os.ReadFile(s.From)
	if err != nil {
		return err
	}
	target, err := os.OpenFile(s.Path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = target.WriteAt(text, s.Offset)
	return cmp.Or(err, target.Close())
}

func emptyFolder(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		os.RemoveAll(filepath.Join(dir, e.Name()))
	}
}
