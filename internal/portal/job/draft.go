package job

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
)

// Limits on a submission.
const (
	MaxTextBytes = 1 << 20
	MaxUploads   = 10_000
	maxNameBytes = 1024
)

// ErrTooLarge marks a submission that is past a limit of size.
var ErrTooLarge = errors.New("too large")

// A Draft is a job that is being submitted.
type Draft struct {
	Folder
	Order
	Text     []byte // the job's file
	room     int64
	limit    int64
	uploaded []string
}

// NewDraft makes a job's folder, whose uploads may take room bytes.
func NewDraft(f Folder, room int64) (*Draft, error) {
	for _, name := range []string{submitted, uploads, work, out, scratch} {
		if err := os.MkdirAll(f.Path(name), 0o700); err != nil {
			return nil, err
		}
	}
	return &Draft{Folder: f, room: room, limit: room}, nil
}

func checkName(name string) error {
	parts := strings.Split(name, "/")
	if !fs.ValidPath(name) || name == "." || len(name) > maxNameBytes || slices.Contains(parts, status.StateDir) ||
		!utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return exit.BadInputf("%.200q cannot name a file; give a plain relative path, without ..", name)
	}
	return nil
}

// Upload adds a file. One that starts like a program can be run.
func (d *Draft) Upload(name string, content io.Reader) error {
	if err := checkName(name); err != nil {
		return err
	}
	if len(d.uploaded) == MaxUploads {
		return fmt.Errorf("%w: a job may have up to %s", ErrTooLarge, say.Plural(MaxUploads, "file", "files"))
	}
	content, mode, err := runnable(content)
	if err != nil {
		return err
	}
	path, link := d.Path(uploads, name), d.Path(work, name)
	var file *os.File
	err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.MkdirAll(filepath.Dir(link), 0o755))
	if err == nil {
		file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	switch {
	case errors.Is(err, fs.ErrExist), errors.Is(err, syscall.ENOTDIR):
		return exit.BadInputf("%s: two files have this name", name)
	case errors.Is(err, syscall.ENAMETOOLONG):
		return exit.BadInputf("%.40s...: the name is too long", name)
	case err != nil:
		return err
	}
	d.room -= 2 * sandbox.EntryBytes * int64(1+strings.Count(name, "/"))
	size, err := io.Copy(file, io.LimitReader(content, max(0, d.room)+1))
	d.room -= size
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	if d.room < 0 {
		return fmt.Errorf("%w: the files may take up to %s, by the limit on uploads and what is left of your quota", ErrTooLarge, say.Bytes(d.limit))
	}
	d.uploaded = append(d.uploaded, name)
	return os.Link(path, link)
}

const byteOrderMark = "\ufeff"

// runnable gives a program the mode to run. A script that was saved on Windows loses the byte order mark and the
// carriage returns that would keep it from starting.
func runnable(content io.Reader) (io.Reader, fs.FileMode, error) {
	start, err := io.ReadAll(io.LimitReader(content, MaxTextBytes))
	mode := fs.FileMode(0o644)
	if script := bytes.TrimPrefix(start, []byte(byteOrderMark)); bytes.HasPrefix(script, []byte("#!")) {
		start, mode = script, 0o755
		if first, _, _ := bytes.Cut(script, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
			start = bytes.ReplaceAll(script, []byte("\r\n"), []byte("\n"))
		}
	} else if bytes.HasPrefix(start, []byte("\x7fELF")) {
		mode = 0o755
	}
	return io.MultiReader(bytes.NewReader(start), content), mode, err
}

// Inherit adds the uploads of an earlier job, but for those that have been sent anew.
func (d *Draft) Inherit(earlier Folder) error {
	names, err := earlier.Uploads()
	for _, name := range names {
		if err == nil && !slices.Contains(d.uploaded, name) {
			err = d.inherit(earlier, name)
		}
	}
	return err
}

func (d *Draft) inherit(earlier Folder, name string) error {
	file, err := os.Open(earlier.Path(uploads, name))
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !earlier.IsUpload(name, info) {
		return exit.BadInputf("%s: the earlier job changed this file; send it again", name)
	}
	return d.Upload(name, file)
}

// Uploads lists the files that came with a job.
func (f Folder) Uploads() (names []string, err error) {
	err = fs.WalkDir(os.DirFS(f.Path(uploads)), ".", func(name string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// TextPath is where a job keeps its file.
func (f Folder) TextPath(name string) string { return f.Path(submitted, name) }

// placeText stores the job's file. Those that name files by relative paths get a copy among the uploads.
func (d *Draft) placeText() error {
	if err := checkName(d.Name); err != nil || strings.Contains(d.Name, "/") || len(d.Name) > 200 {
		return exit.BadInputf("%.200q cannot name the job's file", d.Name)
	}
	if d.Kind == Earth || d.Kind == Events {
		if files.Exists(d.Path(work, d.Name)) {
			return exit.BadInputf("%s: both the job and another file have this name", d.Name)
		}
		if err := os.WriteFile(d.Path(work, d.Name), d.Text, 0o644); err != nil {
			return err
		}
	}
	// The uploads are dated back, so that any later change to one shows, however coarse the clock.
	sent := time.Now().Add(-2 * time.Second)
	err := os.WriteFile(d.TextPath(d.Name), d.Text, 0o644)
	for _, name := range d.uploaded {
		err = cmp.Or(err, os.Chtimes(d.Path(uploads, name), sent, sent))
	}
	return cmp.Or(err, os.Chtimes(d.Path(submitted), sent, sent))
}

// Seal makes a checked job outlast a power cut, and returns its size.
func (d *Draft) Seal() (bytes int64, err error) {
	d.Version = version
	if err := d.write(orderName, d.Order); err != nil {
		return 0, err
	}
	return sandbox.SpaceIn(string(d.Folder)), files.SyncTree(string(d.Folder))
}
