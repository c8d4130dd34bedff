package farm

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
)

// formatVersion covers everything that a farm stores: see docs/formats.md.
const formatVersion = 1

const (
	markerName  = "farm.json"
	reportName  = "report.html"
	historyName = "history.jsonl"
	pulledName  = "pulled.log"
	shippedName = "shipped.log"
)

var errDamaged = errors.New("is damaged")

// A layout names the folders of one farm. Claims lie inside the inbox and
// staging inside the output, because a rename cannot leave its filesystem.
type layout struct{ inbox, out string }

func (l layout) claims() string    { return filepath.Join(l.inbox, ".terasweep") }
func (l layout) staging() string   { return filepath.Join(l.out, ".staging") }
func (l layout) results() string   { return filepath.Join(l.out, "results") }
func (l layout) failed() string    { return filepath.Join(l.out, "failed") }
func (l layout) workers() string   { return filepath.Join(l.out, "workers") }
func (l layout) retiring() string  { return filepath.Join(l.out, "retiring") }
func (l layout) takeovers() string { return filepath.Join(l.out, ".takeovers") }
func (l layout) jobLogs() string   { return filepath.Join(l.out, "logs") }
func (l layout) history() string   { return filepath.Join(l.out, historyName) }

// A marker makes a folder a farm's output, and tells status where the rest is.
type marker struct {
	Version int    `json:"version"`
	Inbox   string `json:"inbox"`
	Archive string `json:"archive,omitempty"`
	Command string `json:"command"`
}

// Is reports whether dir is the output folder of a farm.
func Is(dir string) bool { return files.Exists(filepath.Join(dir, markerName)) }

func readMarker(out string) (marker, error) {
	var m marker
	path := filepath.Join(out, markerName)
	if err := readJSON(path, &m); err != nil {
		return m, err
	}
	if m.Version > formatVersion {
		return m, fmt.Errorf("%s: written by a newer terasweep (farm format %d, this one reads %d); upgrade terasweep", path, m.Version, formatVersion)
	}
	return m, nil
}

// checkOutput refuses a folder that holds anything but this farm.
func (l layout) checkOutput(force bool) error {
	// List first: a worker that starts meanwhile writes the marker before all else.
	entries, err := os.ReadDir(l.out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: cannot be the output folder: %w", l.out, cause(err))
	}
	if Is(l.out) {
		m, err := readMarker(l.out)
		if errors.Is(err, errDamaged) && files.Exists(l.workers()) {
			return nil // joining writes it again
		}
		if err == nil && !force && !files.SameFile(m.Inbox, l.inbox) && files.Exists(m.Inbox) {
			return fmt.Errorf("%s belongs to the farm with the inbox %s; choose another -o, or pass --force to change its inbox", l.out, m.Inbox)
		}
		return err
	}
	for _, entry := range entries {
		if slices.Contains([]string{reportName, historyName, pulledName, shippedName, "workers", "retiring"}, entry.Name()) {
			return fmt.Errorf("%s: terasweep did not write it for a farm, and the farm needs its name; move it away, or choose another -o", filepath.Join(l.out, entry.Name()))
		}
		holdsInbox := within(l.inbox, filepath.Join(l.out, entry.Name()))
		if !force && !holdsInbox && !files.IsTemp(entry.Name()) {
			return fmt.Errorf("%s already holds something else (%s); choose another -o, or pass --force to share it", l.out, entry.Name())
		}
	}
	return nil
}

func (l layout) create(m marker) error {
	if old, err := readMarker(l.out); err != nil || old != m {
		if err := writeJSON(filepath.Join(l.out, markerName), m); err != nil {
			return err
		}
	}
	return os.MkdirAll(l.results(), 0o777)
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s %w: %w", path, errDamaged, err)
	}
	return nil
}

func writeJSON(path string, value any) error { return files.WriteBytes(path, indented(value)) }

// indented encodes one of this package's own types, which cannot fail.
func indented(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value)
	return text.Bytes()
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, dir+string(filepath.Separator))
}
