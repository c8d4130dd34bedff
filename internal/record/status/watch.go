package status

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/terasweep/terasweep/internal/page"
)

// A View is a run or a farm at one moment. It also marshals as JSON.
type View interface {
	Print(out io.Writer)
	Page() page.Page
}

// A Source returns the present View.
type Source func() (View, error)

// Show prints a view as tables, or as one line of JSON.
func Show(out io.Writer, view View, asJSON bool) error {
	if asJSON {
		return json.NewEncoder(out).Encode(view)
	}
	view.Print(out)
	return nil
}

// Watch shows the view whenever it changes, until the run or ctx ends. On a terminal each replaces the last.
func (read Source) Watch(ctx context.Context, out *os.File, asJSON bool) error {
	var shown []byte
	for ticks := time.Tick(time.Second); ; {
		view, err := read()
		if err != nil {
			return err
		}
		var text bytes.Buffer
		if width, _, _ := term.GetSize(int(out.Fd())); !asJSON && width > 0 {
			text.WriteString("\x1b[H\x1b[2J")
		} else if !asJSON {
			text.WriteString("\n")
		}
		if err := Show(&text, view, asJSON); err != nil {
			return err
		}
		if !bytes.Equal(text.Bytes(), shown) {
			shown = text.Bytes()
			if _, err := out.Write(shown); err != nil {
				return err
			}
		}
		if run, ok := view.(Snapshot); ok && run.State != Running {
			return nil
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}

//go:embed live.js
var liveScript string

// ServeHTTP serves the live page at /, and the view itself at /status.json.
func (read Source) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/" && r.URL.Path != "/status.json" {
		http.NotFound(w, r)
		return
	}
	view, err := read()
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	// Writes fail only when the browser has gone.
	if r.URL.Path == "/status.json" {
		w.Header().Set("Content-Type", "application/json")
		_ = Show(w, view, true)
		return
	}
	document := view.Page()
	document.Script = page.UpdateScript + liveScript
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, string(document.HTML()))
}
