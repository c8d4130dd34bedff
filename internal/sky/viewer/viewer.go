// Package viewer serves a pyramid to the WorldWide Telescope engine, with no network.
package viewer

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path"
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/toast"
)

//go:embed page
var pageFolder embed.FS

//go:embed body.html
var body string

//go:embed style.css
var style string

// pagePolicy has the browser refuse any request to another server.
const pagePolicy = "default-src 'self'; style-src 'sha256-%s'; img-src 'self' data: blob:; frame-ancestors 'self'"

// Options says what to show.
type Options struct {
	// Dir is the output of sky, or any folder with a TOAST pyramid and its index_rel.wtml.
	Dir string
	// Engine is the path of the engine's npm archive; "" means the embedded one.
	Engine string
	// Before, if not nil, renders a tile without seam correction as PNG. Its error for a
	// tile that has no data is fs.ErrNotExist.
	Before func(toast.Tile) ([]byte, error)
}

// New checks the folder and returns the handler of the page and all that it loads.
func New(options Options) (http.Handler, error) {
	pyramid, err := findPyramid(options.Dir)
	if err != nil {
		return nil, err
	}
	scene, err := pyramid.describe()
	if err != nil {
		return nil, err
	}
	scene.Before = options.Before != nil
	sceneJSON, err := json.Marshal(scene)
	if err != nil {
		return nil, err
	}
	engine, err := loadEngine(options.Engine)
	if err != nil {
		return nil, err
	}
	scripts, _ := fs.Sub(pageFolder, "page")
	index := page.Shell("terasweep", style, page.HTML(body))

	mux := http.NewServeMux()
	mux.Handle("GET /{$}", withPolicy(content("index.html", []byte(index))))
	mux.Handle("GET /", http.FileServerFS(scripts))
	mux.Handle("GET /engine.js", content("engine.js", engine))
	mux.Handle("GET /scene.json", content("scene.json", sceneJSON))
	// The engine asks for constellations and moons, and raises an alert if they are missing.
	mux.Handle("GET /assets/", content("empty.txt", nil))
	mux.Handle("GET /pyramid/", http.StripPrefix("/pyramid", http.FileServerFS(pyramid.files)))
	mux.Handle("GET /report/", http.StripPrefix("/report", reportFiles(pyramid.dir)))
	if options.Before != nil {
		mux.Handle("GET /before/", beforeTiles(pyramid.levels, options.Before))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The next folder may be served on the same port, with older tiles of the same names.
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	}), nil
}

func withPolicy(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sum := sha256.Sum256([]byte(style))
		w.Header().Set("Content-Security-Policy", fmt.Sprintf(pagePolicy, base64.StdEncoding.EncodeToString(sum[:])))
		handler.ServeHTTP(w, r)
	})
}

func content(name string, data []byte) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(data))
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
		_, err := fmt.Sscanf(r.URL.Path, "/before/%d/%d/%d_%d.png", &tile.Level, &tile.Y, &tile.Y, &tile.X)
		if err != nil || min(tile.Level, tile.X, tile.Y) < 0 || tile.Level > levels || max(tile.X, tile.Y) >= 1<<tile.Level {
			http.NotFound(w, r)
			return
		}
		switch png, err := render(tile); {
		case errors.Is(err, fs.ErrNotExist):
			http.NotFound(w, r)
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		default:
			content("tile.png", png).ServeHTTP(w, r)
		}
	})
}
