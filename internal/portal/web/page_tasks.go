package web

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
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
	shownTasks           = 200
	shownTaskOutputBytes = 1 << 20
	maxTaskLineBytes     = 256 << 10
)

// taskView is empty until the job has a task to show.
func (s *server) taskView(ctx context.Context, j store.Job) page.HTML {
	snapshot, ok := s.snapshot(j)
	if !ok {
		return ""
	}
	return progress(j, snapshot) + s.taskTable(ctx, j)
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

func (s *server) askStatus(ctx context.Context, j store.Job, stdout, stderr io.Writer, options ...string) error {
	return s.asking.pass(ctx, j.User, func() error {
		return s.queue.Folder(j.ID).Status(ctx, s.queue.Site, job.Kind(j.Kind), stdout, stderr, options...)
	})
}

// eachTask visits the rows of the job's table of tasks, which may be too long to hold.
func (s *server) eachTask(ctx context.Context, j store.Job, visit func(cell map[string]string)) {
	printed, stdout := io.Pipe()
	defer printed.Close()
	go func() { stdout.CloseWithError(s.askStatus(ctx, j, stdout, io.Discard, "--csv", "-")) }()
	limited := &io.LimitedReader{R: printed, N: maxTaskLineBytes}
	lines := csv.NewReader(limited)
	header, _ := lines.Read() // a run that has just begun has no journal
	cell := map[string]string{}
	for {
		limited.N = maxTaskLineBytes
		line, err := lines.Read()
		if err != nil {
			return
		}
		for i, column := range header {
			cell[column] = line[i]
		}
		visit(cell)
	}
}

// taskTable lists the tasks that have failed, and then the latest of the others.
func (s *server) taskTable(ctx context.Context, j store.Job) page.HTML {
	var failed, others [][]any
	ended := 0
	s.eachTask(ctx, j, func(cell map[string]string) {
		ended++
		seconds, _ := strconv.ParseFloat(cell["wall_seconds"], 64)
		output := link(cell["name"], "/jobs/"+j.ID+"/task?name="+url.QueryEscape(cell["name"]))
		row := []any{output, badge(cell["state"]), say.Seconds(seconds), cell["error"]}
		if cell["error"] == "" {
			others = append(others[max(0, len(others)+1-shownTasks):], row)
		} else if len(failed) < shownTasks {
			failed = append(failed, row)
		}
	})
	if ended == 0 {
		return ""
	}
	slices.Reverse(others)
	view := table([]string{"Task, with its output", "State", "Time", "Error"}, slices.Concat(failed, others)[:min(ended, shownTasks)])
	if ended > shownTasks {
		view += page.Text(fmt.Sprintf("These are %d of the %s tasks that have ended: the first failures, and then the latest.", shownTasks, say.Count(ended)))
	}
	return view
}

func (s *server) taskPage(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error {
	name := r.URL.Query().Get("name")
	if name == "" || strings.ContainsRune(name, 0) {
		return refuse(http.StatusBadRequest, "name a task")
	}
	stdout, stderr := say.Tail{Most: shownTaskOutputBytes}, say.Tail{Most: shownTaskOutputBytes}
	if err := s.askStatus(r.Context(), j, &stdout, &stderr, "--task="+name); err != nil {
		return refuse(http.StatusNotFound, "no task of this name has ended")
	}
	return show(w, u, name, "A task of "+j.Name, section("", button("Back to the job", "/jobs/"+j.ID)),
		section(job.Stdout, outputView(stdout)), section(job.Stderr, outputView(stderr)))
}

func outputView(t say.Tail) page.HTML {
	switch {
	case t.Written == 0:
		return page.Text("Nothing.")
	case t.Written > shownTaskOutputBytes:
		return page.Text("This is the last "+say.Bytes(shownTaskOutputBytes)+" of "+say.Bytes(t.Written)+".") + page.Pre(string(t.Last))
	}
	return page.Pre(string(t.Last))
}
