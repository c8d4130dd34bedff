package sweep_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	_ "modernc.org/sqlite"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/internal/testkit/browser"
)

func fact(label string) string {
	return `[...document.querySelectorAll("dt")].find(term => term.textContent == "` + label + `").nextSibling.textContent`
}

func TestLivePageAndReportInChromium(t *testing.T) {
	f := newFolder(t)
	for _, name := range awkwardNames {
		f.write("bad/"+name, "<script>alert(2)</script>")
	}
	f.write("good/quick", "")
	f.write("good/slow", "")
	const line = `case {} in bad/*) cat {} >&2; exit 65;; */slow) until test -e go; do sleep 0.1; done;; esac`
	run := testkit.Start(t, f.command(0, line, "bad", "good", "--threads", "2"))
	run.Await(t, "the run has a status", func() bool { return f.read("out/.terasweep/status.json") != "" })
	server := testkit.Start(t, f.in(testkit.Command(t, 0, "status", "out", "--listen", "0")))
	var url string
	server.Await(t, "the server listens", func() bool {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(server.Stderr())
		return url != ""
	})

	page := browser.Open(t, url, 1200, 900)
	page.WaitFor(fact("Failed") + ` == "11" && ` + fact("Tasks done") + ` == "1 of 13" && document.body.innerText.includes("good/slow")`)
	page.Run(chromedp.Click("summary", chromedp.ByQuery))
	f.write("go", "")
	run.Wait().Expect(t, 3)
	page.WaitFor(fact("Tasks done") + ` == "2 of 13" && document.querySelector(".note").textContent.startsWith("Finished")`)
	check := func(phrases ...string) {
		t.Helper()
		var text string
		page.Eval(`document.querySelector("main").innerText`, &text)
		expectPhrases(t, text, append(phrases, "exit status 65")...)
		for _, name := range awkwardNames {
			expectPhrases(t, text, "bad/"+strings.ToValidUTF8(name, "\uFFFD"))
		}
	}
	check("CPU load", "<script>alert(2)</script>") // the failure that was opened has stayed open
	server.Signal(syscall.SIGINT)
	server.Wait().Expect(t, 0)
	page.WaitFor(`document.querySelector(".note").textContent.includes("out of date")`)

	page.Run(chromedp.Navigate("file://" + filepath.Join(f.path, "out", "report.html")))
	check("Tasks on each rank", "Running tasks", "Finished tasks", "CPU time over wall time", "Tasks that read locally", "Staging time",
		"Retries", "Core-hours", "sweep --run 'case {} in", "Version ", "13 inputs")
	var drawn int
	page.Eval(`[...document.querySelectorAll("svg rect")].filter(r => r.textContent.startsWith("good/") && r.getBoundingClientRect().width > 0).length`, &drawn)
	if drawn != 2 || len(page.Problems()) > 0 {
		t.Errorf("the timeline has %d of the good tasks; problems: %q", drawn, page.Problems())
	}
	for _, request := range page.Requests() {
		if !strings.HasPrefix(request, url) && !strings.HasPrefix(request, "file:") && !strings.HasPrefix(request, "data:") {
			t.Error("a page asked for", request)
		}
	}
}

func TestSQLiteExport(t *testing.T) {
	f := newFolder(t)
	f.write("in/x'); DROP TABLE tasks; --", "abc")
	f.write("in/empty", "")
	f.sweep(0, "cat {}; test -s {}", "in", "--retries", "0").Expect(t, 3)
	f.ask("--sqlite", "what? 100%/tasks.db")
	if err := os.Rename(filepath.Join(f.path, "what? 100%/tasks.db"), filepath.Join(f.path, "tasks.db")); err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("sqlite", filepath.Join(f.path, "tasks.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var got string
	err = db.QueryRow(`SELECT group_concat(concat_ws('|', name, state, local_bytes, typeof(wall_seconds), error, stdout), ' / ')
		FROM tasks WHERE julianday(started) > 0`).Scan(&got)
	if want := "in/empty|failed|0|real|exit status 1| / in/x'); DROP TABLE tasks; --|done|3|real||abc"; err != nil || got != want {
		t.Fatalf("%q, %v", got, err)
	}
}
