package release

import (
	"debug/buildinfo"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestNoticesNameEveryLinkedModule(t *testing.T) {
	info, err := buildinfo.ReadFile(testkit.Binary(t))
	if err != nil || len(info.Deps) == 0 {
		t.Fatalf("no modules found in the binary: %v", err)
	}
	notices := readFile(t, filepath.Join(testkit.Root(), "THIRD_PARTY.md"))
	for _, module := range info.Deps {
		if !strings.HasPrefix(module.Path, "golang.org/x/") && !strings.Contains(notices, "`"+module.Path+"`") {
			t.Errorf("THIRD_PARTY.md lacks %s; check that its licence allows shipping it, and add it", module.Path)
		}
		if module.Replace != nil && strings.HasSuffix(module.Path, "/gompi") {
			t.Error("gompi's licence forbids shipping a changed copy")
		}
	}
}
