package release

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/sky/viewer"
	"github.com/terasweep/terasweep/internal/testkit"
)

// npm is configured with a registry that the test serves.
func TestFetchingTheEngine(t *testing.T) {
	needEngine(t)
	archives, _ := filepath.Glob(filepath.Join(testkit.Root(), "internal/sky/viewer/engine/*.tgz"))
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		note   string
	}{
		"pinned": {func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, archives[0]) }, ""},
		"changed": {func(w http.ResponseWriter, _ *http.Request) {
			archive, _ := os.ReadFile(archives[0])
			archive[9]++ // gzip's note of the operating system
			_, _ = w.Write(archive)
		}, "wrong checksum"},
		"unavailable": {http.NotFound, "could not be fetched"},
	} {
		t.Run(name, func(t *testing.T) {
			registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/engine.tgz" {
					c.answer(w, r)
					return
				}
				const listing = `{"name": "@wwtelescope/engine", "versions": {%[1]q: {"name": "@wwtelescope/engine", "version": %[1]q, "dist": {"tarball": "http://%s/engine.tgz"}}}}`
				fmt.Fprintf(w, listing, viewer.EmbeddedEngine(), r.Host)
			}))
			defer registry.Close()
			tree := t.TempDir()
			cmd := exec.Command("bash", "-ec", `
				cp --parents scripts/engine.sh internal/sky/viewer/engine/pin.txt "$0"
				"$0/scripts/engine.sh"`, tree)
			cmd.Dir, cmd.Env = testkit.Root(), append(os.Environ(), "npm_config_registry="+registry.URL, "npm_config_cache="+t.TempDir(), "npm_config_update_notifier=false", "npm_config_noproxy=127.0.0.1", "no_proxy=127.0.0.1")
			testkit.Finish(t, cmd).Expect(t, 0, c.note)
			_, err := os.Stat(filepath.Join(tree, "internal/sky/viewer/engine", filepath.Base(archives[0])))
			if kept := err == nil; kept != (c.note == "") {
				t.Errorf("archive kept: %t", kept)
			}
		})
	}
}
