package farm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/testkit"
)

func withStoredFarm(t *testing.T) site {
	s := newSite(t)
	s.must(os.CopyFS(s.path("out"), os.DirFS(filepath.Join(testkit.Root(), "testdata", "formats", "farm-v1"))))
	return s
}

func TestAFarmOfVersion1GoesOn(t *testing.T) {
	t.Parallel()
	need(t, Rsync)
	s := withStoredFarm(t)
	if got := s.status(); got.Done != 2 || got.Failed != 1 || len(got.History) != 3 || got.Failures[0].Name != "bad" {
		t.Errorf("status is %+v", got)
	}
	// It has pulled the first two, and has a result for the third.
	s.put("far/good", "data")
	s.put("far/bad", "bad")
	s.put("inbox/local", "more")
	s.put("far/new", "new")
	s.drain("echo {/} >> ran; grep -v bad {}", "--pull", "far").Expect(t, 0)
	s.expect("ran", "new\n")
}

func TestStatusWarnsOfWorkersThatStayOverloadedOrSilent(t *testing.T) {
	t.Parallel()
	s := withStoredFarm(t)
	folders, now := layout{out: s.path("out")}, time.Now()
	for name, loads := range map[string][]float64{
		"swamped": {20, 20, 20}, "relieved": {20, 8, 20}, "full": {9, 9, 9}, "quiet": nil,
	} {
		state := WorkerState{Name: name, Slots: 8, NodeCores: 8, LeaseSeconds: 120, Updated: now.Add(-time.Hour)}
		for i, load := range loads {
			state.setLoad(load, now.Add(time.Duration(i-2)*8*time.Minute))
			state.Updated = now.Add(time.Hour) // however slow this test is
		}
		s.must(writeJSON(folders.statePath(name), state))
	}
	shown := testkit.Finish(t, s.command(0, "status", "out")).Expect(t, 0).Stdout
	for _, phrase := range []string{"worker swamped has been overloaded for", "load 20.0 on 8 cores", "worker quiet has been silent for"} {
		if !strings.Contains(shown, phrase) {
			t.Errorf("status lacks %q:\n%s", phrase, shown)
		}
	}
	if n := strings.Count(shown, "warning: worker"); n != 2 {
		t.Errorf("%d workers are warned of, want 2:\n%s", n, shown)
	}
}
