package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
)

// A tree is a folder of served data or of results. No name or link leads out of it.
type tree string

// maxListed limits the listing of a folder.
const maxListed = 10_000

// isInternal reports whether a name is terasweep's own state, or a file that is not finished.
func isInternal(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == status.StateDir || files.IsTemp(part) })
}

// open takes a way out for a file that is not there, and does not wait on a pipe.
func (t tree) open(name string) (*os.File, fs.FileInfo, error) {
	root, err := os.OpenRoot(string(t))
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(cmp.Or(strings.TrimSuffix(name, "/"), "."), os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, nil, refuse(http.StatusForbidden, "the portal may not read %s", name)
	case errors.Is(err, syscall.EIO), errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ESTALE):
		return nil, nil, err
	case err != nil:
		return nil, nil, fs.ErrNotExist
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
	}
	return file, info, err
}

// openFile opens a plain file that users may have.
func (t tree) openFile(name string) (*os.File, fs.FileInfo, error) {
	file, info, err := t.open(name)
	if err == nil && (!info.Mode().IsRegular() || isInternal(name)) {
		file.Close()
		err = fs.ErrNotExist
	}
	return file, info, err
}

func (t tree) has(name string) bool {
	file, _, err := t.openFile(name)
	if err == nil {
		file.Close()
	}
	return err == nil
}

// serve sends a file, with byte ranges.
func (t tree) serve(w http.ResponseWriter, r *http.Request, name string) error {
	file, info, err := t.openFile(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if path.Ext(name) == ".nc" || mime.TypeByExtension(path.Ext(name)) == "" {
		w.Header().Set("Content-Type", "application/octet-stream")
	}
	w.Header().Set("ETag", fmt.Sprintf(`"%x-%x"`, info.Size(), info.ModTime().UnixNano()))
	http.ServeContent(w, r, name, time.Time{}, file)
	return nil
}

type entry struct {
	Name     string    `json:"name"` // with a slash after a folder's
	Bytes    int64     `json:"bytes"`
	Modified time.Time `json:"modified"`
}

func (e entry) isFolder() bool { return strings.HasSuffix(e.Name, "/") }

// list returns what a folder holds, by name, and whether it holds more than that.
func (t tree) list(dir string) (entries []entry, more bool, err error) {
	folder, info, err := t.open(dir)
	if err != nil {
		return nil, false, err
	}
	defer folder.Close()
	if !info.IsDir() || isInternal(dir) {
		return nil, false, fs.ErrNotExist
	}
	names, err := folder.Readdirnames(maxListed + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	root, err := os.OpenRoot(string(t))
	if err != nil {
		return nil, false, err
	}
	defer root.Close()
	slices.Sort(names)
	for _, name := range names[:min(len(names), maxListed)] {
		switch info, err := root.Stat(path.Join(dir, name)); {
		case err != nil || isInternal(name):
		case info.IsDir():
			entries = append(entries, entry{name + "/", 0, info.ModTime().UTC()})
		case info.Mode().IsRegular():
			entries = append(entries, entry{name, info.Size(), info.ModTime().UTC()})
		}
	}
	return entries, len(names) > maxListed, nil
}
