// Package viewer shows a pyramid in the WorldWide Telescope engine, with no network: it serves the page,
// or writes it beside the tiles.
package viewer

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/toast"
)

// Options says what to show.
type Options struct {
	// Dir is the output of sky, a HiPS, or any folder with a TOAST pyramid and its index_rel.wtml.
	Dir string
	// Engine is the path of the engine's npm archive; "" means the embedded one.
	Engine string
	// Before, if not nil, renders a tile without seam correction as PNG. Its error for a
	// tile that has no data is fs.ErrNotExist.
	Before func(toast.Tile) ([]byte, error)
}

// New checks the folder and returns the handler of the page and all that it loads.
func New(options Options) (http.Handler, error) {
	sky, err := openFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	scene, err := sky.describe()
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, err
	}
	scene.Name = filepath.Base(dir)
	scene.Before = options.Before != nil && sky.toast != nil
	if files.Exists(filepath.Join(dir, reportName)) {
		scene.Report = "report/" + reportName
	}
	scene.Instance = rand.Text()
	probe, err := openProbe(options.Dir) // another program's pyramid has no values, and the page does without
	scene.Pixels = err == nil
	engine, err := loadEngine(options.Engine)
	if err != nil {
		return nil, err
	}
	site, err := newSite(scene, engine)
	if err != nil {
		return nil, err
	}

	mux := http.NewServeMux()
	for name, data := range site {
		mux.Handle("GET /"+name, content(name, data))
	}
	mux.Handle("GET /{$}", content(manifest.PageName, site[manifest.PageName]))
	mux.Handle("GET /report/", http.StripPrefix("/report", reportFiles(dir)))
	mux.HandleFunc("GET /report/"+manifest.PageName, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "../") // relative, for a server behind a proxy
		w.WriteHeader(http.StatusFound)
	})
	mux.Handle("GET /instance", content("instance.txt", []byte(scene.Instance)))
	if scene.Pixels {
		mux.Handle("GET /pixel", probe)
	}
	if sky.toast != nil {
		mux.Handle("GET /pyramid/", http.StripPrefix("/pyramid/", tileFiles(sky.toast.files)))
	}
	if sky.hips != nil {
		mux.Handle("GET /hips/", http.StripPrefix("/hips", http.FileServerFS(sky.hips.files)))
	}
	if scene.Before {
		mux.Handle("GET /before/", beforeTiles(sky.toast.levels, options.Before))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The next folder may be served on the same port, with older tiles of the same names.
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'self'")
		mux.ServeHTTP(w, r)
	}), nil
}

func content(name string, data []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
	})
}

// tileFiles answers "no content" for a tile where a pyramid has no data, since browsers log each "not found" as an error.
func tileFiles(pyramid fs.FS) http.Handler {
	server := http.FileServerFS(pyramid)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := fs.Stat(pyramid, r.URL.Path); errors.Is(err, fs.ErrNotExist) {
			w.WriteHeader(http.StatusNoContent)
			return
		}
		server.ServeHTTP(w, r)
	})
}

// reportFiles serves the report and the kinds of file that it links to.
func reportFiles(dir string) http.Handler {
	files := http.FileServerFS(os.DirFS(dir))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !slices.Contains([]string{".html", ".png", ".csv"}, path.Ext(r.URL.Path)) {
			http.NotFound(w, r)
			return
		}
		files.ServeHTTP(w, r)
	})
}

func beforeTiles(levels int, render func(toast.Tile) ([]byte, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var tile toast.Tile
		_, err := fmt.Sscanf(r.URL.Path, "/before/%d/%d/%d_%d.", &tile.Level, &tile.Y, &tile.Y, &tile.X)
		if err != nil || min(tile.Level, tile.X, tile.Y) < 0 || tile.Level > levels || max(tile.X, tile.Y) >= 1<<tile.Level {
			http.NotFound(w, r)
			return
		}
		switch png, err := render(tile); {
		case errors.Is(err, fs.ErrNotExist):
			w.WriteHeader(http.StatusNoContent)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			content("tile.png", png).ServeHTTP(w, r)
		}
	})
}
