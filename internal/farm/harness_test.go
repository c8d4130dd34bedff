package farm

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

// A site is a folder with an inbox, in which the real binary runs.
type site struct {
	*testing.T
	dir string
}

func newSite(t *testing.T) site {
	s := site{t, t.TempDir()}
	s.must(os.Mkdir(s.path("inbox"), 0o777))
	return s
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) path(parts ...string) string {
	return filepath.Join(append([]string{s.dir}, parts...)...)
}

// longAgo is a time at which files have long since settled.
var longAgo = time.Date(2011, 3, 14, 12, 0, 0, 0, time.UTC)

// put makes a file appear whole.
func (s site) put(name, content string) { s.putAt(name, content, longAgo) }

func (s site) putAt(name, content string, modified time.Time) {
	s.Helper()
	temp := s.path(".arriving")
	s.must(os.MkdirAll(filepath.Dir(s.path(name)), 0o777))
	s.must(os.WriteFile(temp, []byte(content), 0o666))
	s.must(os.Chtimes(temp, modified, modified))
	s.must(os.Rename(temp, s.path(name)))
}

func (s site) read(parts ...string) string {
	content, _ := os.ReadFile(s.path(parts...)) // a missing file reads as empty
	return string(content)
}

func (s site) expect(name, content string) {
	s.Helper()
	if got := s.read(name); got != content {
		s.Errorf("%s holds %q, want %q", name, got, content)
	}
}

func (s site) expectFiles(dir string, want int) {
	s.Helper()
	if files, _ := filesBelow(s.path(dir)); len(files) != want {
		s.Errorf("%s holds %q, want %d files", dir, files, want)
	}
}

func (s site) receipt(name string) (r receipt) {
	s.Helper()
	s.must(readJSON(s.path("out/results", name, receiptName), &r))
	return r
}

func (s site) done() int { return countIn(s.path("out/results")) }

func farmArgs(run string, flags ...string) []string {
	return append([]string{"farm", "--inbox", "inbox", "-o", "out", "--threads", "2", "--run", run}, flags...)
}

func (s site) command(ranks int, args ...string) *exec.Cmd {
	cmd := testkit.Command(s, ranks, args...)
	cmd.Dir, cmd.Env = s.dir, append(cmd.Env, "TMPDIR="+s.TempDir())
	return cmd
}

func (s site) drain(run string, flags ...string) testkit.Result {
	return testkit.Finish(s, s.command(0, farmArgs(run, append(flags, "--drain")...)...))
}

func (s site) status() (status Status) {
	s.Helper()
	s.must(json.Unmarshal([]byte(testkit.Finish(s, s.command(0, "status", "out", "--json")).Expect(s, 0).Stdout), &status))
	return status
}

func (s site) start(run string, flags ...string) *testkit.Process {
	return testkit.Start(s, s.command(0, farmArgs(run, flags...)...))
}

func stop(worker *testkit.Process, signal syscall.Signal) testkit.Result {
	worker.Signal(signal)
	return worker.Wait()
}

func (s site) awaitSaying(worker *testkit.Process, phrase string) {
	s.Helper()
	testkit.Await(s, "a worker says "+phrase, func() bool { return strings.Contains(worker.Stderr(), phrase) })
}

func (s site) awaitDone(n int) {
	s.Helper()
	testkit.Await(s, "the results are there", func() bool { return s.done() >= n })
}

func (s site) awaitFile(name string) {
	s.Helper()
	testkit.Await(s, name+" is there", func() bool { return files.Exists(s.path(name)) })
}
