package farm

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

func need(t *testing.T, tool Tool) {
	if _, err := exec.LookPath(string(tool)); err != nil {
		t.Skipf("%s is not installed; run make test", tool)
	}
}

func withEachTool(t *testing.T, test func(s site, via string)) {
	t.Parallel()
	for _, tool := range []Tool{Rsync, Rclone} {
		t.Run(string(tool), func(t *testing.T) {
			need(t, tool)
			t.Parallel()
			test(newSite(t), "--via="+string(tool))
		})
	}
}

func TestPullAndShip(t *testing.T) {
	withEachTool(t, func(s site, via string) {
		names := awkwardNames[:len(awkwardNames)-1] // rclone's temporary names are longer
		for _, name := range names {
			s.put("far/raw/"+name, name)
		}
		s.putAt("far/raw/day1/new.dat", "new", time.Now())
		s.put("far/raw/.still-copying", "")
		s.must(os.Remove(s.path("inbox")))
		for range 2 {
			s.drain("cat {}; echo >> ran", via, "--pull", "far/raw", "--ship", "far/reco", "--remove", "--remove-shipped", "--settle", "300ms").Expect(s, 0)
		}
		for _, name := range names {
			s.expect("far/reco/"+name+"/stdout", name)
			s.expect("far/raw/"+name, name)
		}
		s.expect("far/reco/day1__new.dat/stdout", "new")
		s.expect("ran", strings.Repeat("\n", len(names)+1))
		s.expectFiles("far/reco", 2*(len(names)+1))
		s.expectFiles("out/results", len(names)+1) // the receipts
	})
}

func TestAFailedTransferLosesNothing(t *testing.T) {
	withEachTool(t, func(s site, via string) {
		s.drain("cat", via, "--pull", "far/nowhere", "--retries", "1").Expect(s, 1, "cannot list far/nowhere", "nothing is lost")
		s.put("inbox/x", "data")
		s.put("far", "a file where a folder should be")
		flags := []string{via, "--ship", "far/reco", "--remove-shipped", "--retries", "1"}
		s.drain("cat", flags...).Expect(s, 1, "cannot ship to far/reco", "nothing is lost")
		s.expect("out/results/x/stdout", "data")

		worker := s.start("cat", append(flags, "--poll", "100ms", "--lease", "2s")...)
		s.awaitSaying(worker, "it will be tried again")
		testkit.Await(s, "status shows the trouble", func() bool {
			return strings.Contains(strings.Join(s.status().Warnings, ""), "keeps trying: cannot ship")
		})
		s.must(os.Remove(s.path("far")))
		s.must(os.Mkdir(s.path("far"), 0o777))
		s.awaitFile("far/reco/x/" + receiptName)
		s.expect("far/reco/x/stdout", "data")
		stop(worker, syscall.SIGTERM).Expect(s, 75)
	})
}

func TestPullingWaitsForRoom(t *testing.T) {
	t.Parallel()
	need(t, Rsync)
	s := newSite(t)
	for i := range 8 {
		s.put(fmt.Sprint("far/", i), strings.Repeat("x", 400<<10))
	}
	s.put("far/too-large", strings.Repeat("x", 1500<<10))
	s.onSmallDisk("inbox", `"$@"`, "sleep 0.1; df --output=avail -k inbox | tail -1 >> free # {}", "--pull", "far", "--remove", "--min-free", "1MiB", "--retries", "0").
		Expect(t, 1, "nearly full, so pulling has stopped: too-large")
	if s.done() != 8 {
		t.Errorf("%d of the 8 files that fit were done", s.done())
	}
	for field := range strings.FieldsSeq(s.read("free")) {
		var free int
		if _, err := fmt.Sscan(field, &free); err != nil || free < 1024 {
			t.Errorf("only %s KiB were left free", field)
		}
	}
}

func TestFilesWaitForTheirSnapshot(t *testing.T) {
	withEachTool(t, func(s site, via string) {
		s.put("calib/db-20110314T120000/gain", "old")
		s.putAt("inbox/before", "", longAgo.Add(-time.Second))
		s.putAt("inbox/at", "", longAgo)
		s.putAt("inbox/later", "", longAgo.Add(48*time.Hour))
		const run = "cat {snapshot}/gain; echo {snapshot} > {out}/where"
		s.drain(run, via, "--snapshots", "calib").Expect(s, 0, "in calib is valid past their time, so left in the inbox: 2 files")
		s.expect("out/results/before/stdout", "old")
		if strings.HasPrefix(s.read("out/results/before/where"), s.dir) {
			s.Error("the command read the source, not a copy in scratch")
		}

		s.awaitSaying(s.start(run, via, "--snapshots", "calib", "--refresh", "300ms"), "takes files")
		s.put("calib/db-2011-03-15/gain", "new")
		s.awaitDone(2)
		s.expect("out/results/at/stdout", "new")
		if !files.Exists(s.path("inbox/later")) || s.receipt("before").Snapshot != "db-20110314T120000" || s.receipt("at").Snapshot != "db-2011-03-15" {
			s.Errorf("a file ran too early, or a receipt is wrong: %+v", s.receipt("at"))
		}
	})
}

func TestFileTimesFromNames(t *testing.T) {
	t.Parallel()
	need(t, Rsync)
	s := newSite(t)
	s.put("calib/20110314_120000.db", "gain")
	for _, name := range []string{"run_20110314T115959.daq", "run_2011-03-14.daq", "run7.daq"} {
		s.put("inbox/"+name, "")
	}
	s.drain("cat {snapshot}", "--snapshots", "calib", "--file-time", "name").Expect(t, 3, "run7.daq failed: its name holds no time", "left in the inbox: 1 file")
	s.expect("out/results/run_20110314T115959.daq/stdout", "gain")
}

func TestTimesInNames(t *testing.T) {
	for name, want := range map[string]string{
		"calib-20110314T120000":         "2011-03-14T12:00:00Z",
		"2011-03-14T12:00:00Z.db":       "2011-03-14T12:00:00Z",
		"2011-03-14 12:30":              "2011-03-14T12:30:00Z",
		"db_2011.03.14_123005.tar":      "2011-03-14T12:30:05Z",
		"2011-03-14t12:00:00+02:00":     "2011-03-14T10:00:00Z",
		"20110314_0007.daq":             "2011-03-14T00:00:00Z",
		"from20110301_to_20110314.json": "2011-03-14T00:00:00Z",
		"20111399":                      "",
		"run12011031400":                "",
		"14-03-2011":                    "",
	} {
		if s, found := stampIn(name); found != (want != "") || found && s.start.Format(time.RFC3339) != want {
			t.Errorf("%s: read %v (%v), want %q", name, s.start, found, want)
		}
	}
}

func FuzzNamesAndListings(f *testing.F) {
	f.Add("-rw-r--r--            4 2011/03/14 12:00:00 two\\#012lines_20110314T120000+02:00\n")
	f.Fuzz(func(t *testing.T, text string) {
		if s, found := stampIn(text); found && s.end.Before(s.start) {
			t.Errorf("%q ends before it starts", text)
		}
		for _, file := range parseRsyncListing(text) {
			if file.Size < 0 || file.Path == "" {
				t.Errorf("read %+v", file)
			}
		}
	})
}
