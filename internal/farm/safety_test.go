package farm

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestAPullPassesOverLinksThatLeadNowhere(t *testing.T) {
	withEachTool(t, func(s site, via string) {
		s.put("far/raw/x", "data")
		s.must(os.Symlink("nowhere", s.path("far/raw/dangling")))
		s.must(os.Symlink("loop", s.path("far/raw/loop")))
		s.drain("cat", via, "--pull", "far/raw").Expect(s, 0)
		s.expect("out/results/x/stdout", "data")
	})
}

func TestShippingKeepsWhatTheTargetHas(t *testing.T) {
	withEachTool(t, func(s site, via string) {
		s.put("far/x/result", "mine")
		s.put("inbox/x", "data") // of the same size and time
		s.drain("cp -p {} {out}/result", via, "--ship", "far", "--remove-shipped").Expect(s, 0)
		s.expect("far/x/result", "data")
		aside, _ := filepath.Glob(s.path("far/x/result~*"))
		if len(aside) != 1 || s.read("far/x", filepath.Base(aside[0])) != "mine" {
			s.Errorf("the target's own file became %q", aside)
		}
		for _, target := range []string{"out/results", "inbox/done"} {
			s.drain("cat", via, "--ship", target, "--remove-shipped").Expect(s, 2, "ship to another folder")
		}
	})
}

func TestShippingToAnotherUsersFolder(t *testing.T) {
	t.Parallel()
	need(t, Rsync)
	if os.Getuid() != 0 {
		t.Skip("needs root, to make a folder that another user owns")
	}
	s := newSite(t)
	s.put("inbox/x", "data")
	const nobody = 65534
	s.must(errors.Join(os.Mkdir(s.path("far"), 0o777), os.Chmod(s.path("far"), 0o777), os.Chown(s.path("far"), nobody, nobody)))
	s.must(os.Chtimes(s.path("far"), longAgo, longAgo))
	cmd := s.command(0, farmArgs("cat", "--drain", "--ship", "far", "--retries", "0")...)
	unprivileged := exec.Command("setpriv", append([]string{"--bounding-set=-fowner", "--inh-caps=-fowner"}, cmd.Args...)...)
	unprivileged.Dir = cmd.Dir
	testkit.Finish(t, unprivileged).Expect(t, 0)
	s.expect("far/x/stdout", "data")
}

func TestAnInputLikeAnArchivedOneIsKeptToo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, content := range []string{"one", "two", "six", "two"} {
		s.put("inbox/x", content)
		s.drain("cat").Expect(t, 0)
	}
	s.expectFiles("out/archive", 3)
}

func TestAFilePutBackAfterAnEditRunsAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("reco.sh", "echo old >> ran")
	for _, edit := range []bool{false, false, true, false} {
		if edit {
			s.putAt("reco.sh", "echo mended >> ran", time.Now())
		}
		s.put("inbox/x", "data")
		s.drain("sh reco.sh {}").Expect(t, 0)
	}
	s.expect("ran", "old\nmended\n")
}

func TestAFarmKeepsOthersFilesAndItsSecrets(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("out/report.html", "mine")
	s.drain("cat", "--force").Expect(t, 2, "report.html: terasweep did not write it")
	s.expect("out/report.html", "mine")
	s.must(os.Remove(s.path("out/report.html")))

	s.put("inbox/good", "data")
	s.put("inbox/bad", "")
	const run = "API_TOKEN=s3cret test -s {}"
	said := s.drain(run, "--retries", "0").Expect(t, 3).Stderr
	s.put("out/farm.json", "") // as after a power cut
	s.drain(run).Expect(t, 0)
	files, err := filesBelow(s.path("out"))
	s.must(err)
	for _, name := range files {
		if strings.Contains(s.read("out", name)+said, "s3cret") {
			t.Errorf("%s or the messages hold the token", name)
		}
	}
}
