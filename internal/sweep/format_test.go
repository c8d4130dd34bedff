package sweep_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestVersion1ResumesAndNewerIsRefused(t *testing.T) {
	f := newFolder(t)
	if err := os.CopyFS(filepath.Join(f.path, "out"), os.DirFS(filepath.Join(testkit.Root(), "testdata", "formats", "sweep-v1"))); err != nil {
		t.Fatal(err)
	}
	if s := f.status(); s.Total != 4 || s.Done != 3 || s.Failed != 1 || len(f.tasks()) != 4 {
		t.Fatalf("%+v", s)
	}
	const line = "expr {} % 3"
	f.sweep(0, line, "--range", "1..4", "--retries", "0").Expect(t, 3, "3 already done")
	f.expect("out/stdout.txt", "1\n2\n1\n")

	newer := strings.Replace(f.read("out/.terasweep/journal"), "journal 1\n", "journal 2\n", 1)
	f.write("out/.terasweep/journal", newer)
	f.sweep(0, line, "--range", "1..4").Expect(t, 2, "the journal has version 2", "use a newer terasweep")
	f.expect("out/.terasweep/journal", newer)
	f.write("out/.terasweep/status.json", `{"format_version": 2, "total": "many"}`)
	testkit.Run(t, 0, "status", filepath.Join(f.path, "out")).Expect(t, 2, "the status has version 2")
}
