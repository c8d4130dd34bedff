package pages

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/testkit"
)

const colouredError = `printf '\033[1;31merror:\033[0m bad input\n' >&2`

func TestReportOfTwoRuns(t *testing.T) {
	t.Parallel()
	in, dir := t.TempDir(), t.TempDir()
	for _, name := range []string{"a", "b", "c", "flaky", markup} {
		write(t, filepath.Join(in, name), "")
	}
	line := `sleep 0.05; case {} in *img*) ` + colouredError + `; exit 65;; *flaky) mkdir ` + t.TempDir() + `/tried && exit 1;; esac; true`
	for range 2 {
		testkit.Run(t, 0, "sweep", "--run", line, in, "--threads", "2", "-o", dir).Expect(t, 3)
	}
	p := openReport(t, dir)
	p.Run(chromedp.Focus("summary", chromedp.ByQuery), chromedp.KeyEvent(kb.Enter))
	p.Review("sweep")
	if output := value[string](p, `document.querySelector("details[open] pre").textContent`); output != "error: bad input\n" {
		t.Errorf("the failure's output is %q", output)
	}
	snapshot := must(status.Read(dir))
	expectNumber(t, "the work of earlier runs", value[string](p, fact("Done by earlier runs")), float64(snapshot.Reused), 0)
	var runs []string
	for _, run := range p.table("Ended as") {
		runs = append(runs, run["Tasks done"]+" done, "+run["Failed attempts"]+" failed")
	}
	if got := strings.Join(runs, "; "); got != "4 done, 2 failed; 0 done, 1 failed" {
		t.Errorf("the runs are shown as %s", got)
	}
	if spans := p.save("Tasks on each rank", "csv"); strings.Count(spans, ", failed") != 3 {
		t.Errorf("the timeline has\n%s", spans)
	}
	p.expectText("document.body", markup, "flaky: exit status 1 (run 1, attempt 1")
}

func TestStatusOfAHungRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	line := `case {} in 1) ` + colouredError + `; exit 65;; 2) true;; *) sleep 600;; esac`
	run := testkit.Start(t, testkit.Command(t, 0, "sweep", "--run", line, "--range", "1..5", "--threads", "2", "-o", dir))
	run.Await(t, "two tasks have ended", func() bool {
		s, _ := status.Read(dir)
		return s.Done == 1 && s.Failed == 1
	})
	_, url := serve(t, "status", dir, "--listen", "0")
	p := open(t, url)
	p.expectText("document.body", "Running for", "1 of 5", "error: bad input")

	// The last sign of life is put back, to save waiting for it to grow old.
	run.Signal(syscall.SIGSTOP)
	snapshot := must(status.Read(dir))
	snapshot.Started, snapshot.Updated = snapshot.Started.Add(-5*time.Minute), snapshot.Updated.Add(-5*time.Minute)
	if err := snapshot.Write(); err != nil {
		t.Fatal(err)
	}
	p.WaitFor(`document.querySelector(".note").textContent.startsWith("Silent for 5")`)
	p.Review("status")
	if said := testkit.Run(t, 0, "status", dir).Stdout; !strings.Contains(said, "Silent for 5") {
		t.Errorf("status says %q", said)
	}
}

func TestFarmReport(t *testing.T) {
	t.Parallel()
	inbox, dir := t.TempDir(), filepath.Join(t.TempDir(), "farm")
	for _, name := range []string{"a", "b", markup} {
		write(t, filepath.Join(inbox, name), "")
	}
	line := `case {} in *img*) ` + colouredError + `; exit 65;; esac`
	testkit.Run(t, 0, "farm", "--run", line, "--inbox", inbox, "-o", dir, "--drain").Expect(t, 3)
	p := openReport(t, dir)
	p.Review("farm")
	expectNumber(t, "the files done", value[string](p, fact("done")), float64(len(must(os.ReadDir(filepath.Join(dir, "results"))))), 0)
	p.expectText("document.body", markup, "error: bad input")
}

func TestScalingReport(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	study := testkit.Command(t, 0, "scale", "-o", dir, "--ranks", "1,2", "--", "sweep", "--run", "sleep 0.05; echo {}", "--range", "1..4")
	study.Env = testkit.MPIRun(1, "").Env
	testkit.Finish(t, study).Expect(t, 0)
	p := openReport(t, dir)
	p.Review("scale")
	for _, row := range parseCSV(read(dir, "scaling.csv")) {
		points := where(p.numbers("Speed-up"), testkit.Row{"x": row["ranks"]})
		expectNumber(t, "the speed-up", points[len(points)-1]["y"], row.Number("speedup"), 0.01)
	}
}

func TestReportOfAHundredThousandTasks(t *testing.T) {
	testkit.Long(t)
	dir := t.TempDir()
	testkit.Run(t, 2, "sweep", "--run", "case {} in *777) exit 65;; esac", "--range", "1..100000", "-o", dir).Expect(t, 3)
	p := openReport(t, dir)
	p.Review("large")
	p.expectText("document.body", "99,900 of 100,000", "failed attempt")
	if size := len(read(dir, "report.html")); size > 1<<20 {
		t.Errorf("the page has %d bytes", size)
	}
}
