package scale

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

func TestARunOfVersion1Opens(t *testing.T) {
	stored := trial{dir: filepath.Join(testkit.Root(), "testdata/formats/scale-run-v1")}
	if err := readVersioned(stored.path(trialName), &stored); err != nil {
		t.Fatal(err)
	}
	want := []string{"synth", "sky", "--level=2", "--threads", "1", "--output", stored.path("work/out"), "--scratch", "/local", "--"}
	if got := stored.args("/local"); !slices.Equal(got, want) {
		t.Errorf("the command is %q, want %q", got, want)
	}
	r, err := stored.result()
	if err != nil || r.Wall != 13.947385952 || len(r.Phases) != 1 || r.Phases[0].Wait != 2.6048700445 {
		t.Errorf("the result is %+v, %v", r, err)
	}
}

func TestANewerRunIsRefusedAndKept(t *testing.T) {
	newer := trial{dir: t.TempDir()}
	if err := files.WriteBytes(newer.path(trialName), []byte(`{"version": 2}`)); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if err := newer.prepare(); err == nil || !strings.Contains(err.Error(), "format version 2") {
			t.Errorf("got %v", err)
		}
	}
}
