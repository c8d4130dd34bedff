package release

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// The fetch runs as on a machine without npm, against a registry that the test serves.
func TestFetchingTheEngine(t *testing.T) {
	needEngine(t)
	archives, _ := filepath.Glob(filepath.Join(testkit.Root(), "internal/sky/viewer/engine/*.tgz"))
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		note   string
	}{
		"pinned":      {func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, archives[0]) }, ""},
		"changed":     {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "other bytes") }, "wrong checksum"},
		"unavailable": {http.NotFound, "could not be fetched"},
	} {
		t.Run(name, func(t *testing.T) {
			registry := httptest.NewServer(c.answer)
			defer registry.Close()
			tree := t.TempDir()
			cmd := exec.Command("bash", "-ec", `
				cp --parents scripts/engine.sh internal/sky/viewer/engine/pin.txt "$0"
				for tool in bash curl dirname mktemp mv rm sha256sum; do ln -s "$(command -v $tool)" "$0"; done
				PATH=$0 "$0/scripts/engine.sh"`, tree)
			cmd.Dir, cmd.Env = testkit.Root(), append(os.Environ(), "npm_config_registry="+registry.URL, "no_proxy=127.0.0.1")
			testkit.Finish(t, cmd).Expect(t, 0, c.note)
			_, err := os.Stat(filepath.Join(tree, "internal/sky/viewer/engine", filepath.Base(archives[0])))
			if kept := err == nil; kept != (c.note == "") {
				t.Errorf("archive kept: %t", kept)
			}
		})
	}
}
