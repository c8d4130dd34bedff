package web

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/say"
)

const (
	shownTasks       = 200
	shownOutputBytes = 32 << 10
)

func runTime(j store.Job) string {
	if j.Started == 0 {
		return "-"
	}
	end := time.Now()
	if j.Ended != 0 {
		end = j.Ended.UTC()
	}
	return say.Seconds(end.Sub(j.Started.UTC()).Seconds())
}

func resultRoutes(j store.Job) routes {
	return routes{folder: "/jobs/" + j.ID + "/files", download: "/api/jobs/" + j.ID + "/files", dap: "/dap/jobs/" + j.ID, open: "/jobs/" + j.ID + "/open"}
}

func (s *server) jobPage(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error {
	f := s.queue.Folder(j.ID)
	head := page.Markup(`<p class="actions">%s%s</p>`, badge(string(j.State)), s.actions(j))
	if j.Message != "" {
		head += page.Warning(j.Message)
	}
	facts := []page.Fact{{Label: "Submitted (UTC)", Value: j.Submitted.UTC().Format(timeLayout)}, {Label: "Time", Value: runTime(j)}}
	if j.State.Ended() {
		facts = append(facts, page.Fact{Label: "Size", Value: say.Bytes(j.Bytes)},
			page.Fact{Label: "Kept until (UTC)", Value: j.Ended.UTC().Add(s.queue.Keep).Format(timeLayout)})
	} else {
		head += live
	}
	sections := []page.Section{section("", head, page.Facts(facts...))}
	if list, err := s.listing(s.results(j), "", resultRoutes(j)); err == nil && j.State.Ended() {
		sections = append(sections, section("Results", list))
	}
	if snapshot, ok := s.snapshot(j); ok {
		sections = append(sections, section("Tasks", progress(j, snapshot), s.taskTable(r.Context(), j)))
	}
	for _, stream := range []string{job.Stdout, job.Stderr} {
		if tail := f.Tail(stream, shownOutputBytes); tail != "" {
			sections = append(sections, section(stream, page.Pre(tail), link("All of it", "/api/jobs/"+j.ID+"/"+stream)))
		}
	}
	text, _ := os.ReadFile(f.TextPath(j.Name)) // it is gone only if the job has just been removed
	sections = append(sections, section("As submitted", page.Pre(string(text))))
	return show(w, u, j.Name, j.Kind+" job "+j.ID, sections...)
}

func (s *server) actions(j store.Job) page.HTML {
	again := button("Run again with changes", "/new/"+j.Kind+"?from="+j.ID)
	if !j.State.Ended() {
		return again + page.Markup(`<button data-delete="%s">Cancel</button>`, j.ID)
	}
	var actions page.HTML
	for _, result := range [][2]string{{"Open the sky", "index.html"}, {"Open the report", path.Join(job.Kind(j.Kind).RunFolder(), "report.html")}} {
		if s.results(j).has(result[1]) && (result[1] != "index.html" || job.Kind(j.Kind) == job.Sky) {
			actions += button(result[0], address(resultRoutes(j).open, result[1]))
		}
	}
	return actions + button("Download all", "/api/jobs/"+j.ID+"/results.tar") + again +
		page.Markup(`<button data-delete="%s" data-ask="Remove this job and its results?">Remove</button>`, j.ID)
}

// snapshot reads what the job last said of itself, which may be anything.
func (s *server) snapshot(j store.Job) (snapshot status.Snapshot, ok bool) {
	file, _, err := s.results(j).open(path.Join(job.Kind(j.Kind).RunFolder(), status.StateDir, "status.json"))
	if err != nil {
		return snapshot, false
	}
	defer file.Close()
	_ = file.SetReadDeadline(time.Now().Add(time.Second)) // only a pipe has one
	err = json.NewDecoder(io.LimitReader(file, 4<<20)).Decode(&snapshot)
	return snapshot, err == nil
}

func progress(j store.Job, snapshot status.Snapshot) page.HTML {
	var rows [][]any
	for _, phase := range snapshot.Phases {
		if phase.Total > 0 {
			rows = append(rows, []any{phase.Name, page.Progress(phase.Done, phase.Total), fmt.Sprint(say.Count(phase.Done), " of ", say.Count(phase.Total)), say.Count(phase.Failed)})
		}
	}
	if rows == nil {
		return ""
	}
	view := table([]string{"Phase", "Progress", "Done", "Failed"}, rows)
	if j.State == store.Running {
		for _, task := range snapshot.Active {
			view += page.Markup(`<p class="active">%s %s, for %s</p>`, badge("running"), task.Name, say.Seconds(task.Elapsed))
		}
	}
	return view
}

func (s *server) askStatus(ctx context.Context, j store.Job, options ...string) (stdout, stderr string, err error) {
	err = s.asking.pass(ctx, j.User, func() (err error) {
		stdout, stderr, err = s.queue.Folder(j.ID).Status(ctx, s.queue.Site, job.Kind(j.Kind), options...)
		return err
	})
	return stdout, stderr, err
}

// taskTable lists the tasks that have failed, and then the latest of the others.
func (s *server) taskTable(ctx context.Context, j store.Job) page.HTML {
	text, _, _ := s.askStatus(ctx, j, "--csv", "-") // a run that has just begun has no journal
	lines := csv.NewReader(strings.NewReader(text))
	header, _ := lines.Read()
	var failed, others [][]any
	for {
		line, err := lines.Read()
		if err != nil {
			break
		}
		cell := map[string]string{}
		for i, column := range header {
			cell[column] = line[i]
		}
		seconds, _ := strconv.ParseFloat(cell["wall_seconds"], 64)
		output := link(cell["name"], "/jobs/"+j.ID+"/task?name="+url.QueryEscape(cell["name"]))
		row := []any{output, badge(cell["state"]), say.Seconds(seconds), cell["error"]}
		if cell["error"] != "" {
			failed = append(failed, row)
		} else {
			others = append(others, row)
		}
	}
	slices.Reverse(others)
	rows := append(failed, others...) //nolint:gocritic // failed is not used again
	if rows == nil {
		return ""
	}
	return table([]string{"Task, with its output", "State", "Time", "Error"}, rows[:min(len(rows), shownTasks)])
}

func (s *server) taskPage(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error {
	name := r.URL.Query().Get("name")
	if name == "" || strings.ContainsRune(name, 0) {
		return refuse(http.StatusBadRequest, "name a task")
	}
	stdout, stderr, err := s.askStatus(r.Context(), j, "--task="+name)
	if err != nil {
		return refuse(http.StatusNotFound, "no task of this name has ended")
	}
	printed := func(text string) page.HTML {
		if text == "" {
			return page.Text("Nothing.")
		}
		return page.Pre(text)
	}
	return show(w, u, name, "A task of "+j.Name, section("", button("Back to the job", "/jobs/"+j.ID)),
		section(job.Stdout, printed(stdout)), section(job.Stderr, printed(stderr)))
}

func (s *server) resultsPage(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error {
	dir := r.PathValue("path")
	list, err := s.listing(s.results(j), dir, resultRoutes(j))
	if err != nil {
		return err
	}
	return show(w, u, path.Join(j.ID, dir), "Results of "+j.Name, section("", button("Back to the job", "/jobs/"+j.ID), list))
}
