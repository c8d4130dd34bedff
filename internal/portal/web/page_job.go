package web

import (
	"net/http"
	"path"
	"time"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
)

const shownOutputBytes = 32 << 10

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
	if tasks := s.taskView(r.Context(), j); tasks != "" {
		sections = append(sections, section("Tasks", tasks))
	}
	for _, stream := range []string{job.Stdout, job.Stderr} {
		if tail := f.Tail(stream, shownOutputBytes); tail != "" {
			sections = append(sections, section(stream, page.Pre(tail), link("All of it", "/api/jobs/"+j.ID+"/"+stream)))
		}
	}
	return show(w, u, j.Name, j.Kind+" job "+j.ID, append(sections, section("As submitted", asSubmitted(f, j.Name)))...)
}

// asSubmitted ignores errors: the files are gone only if the job has just been removed.
func asSubmitted(f job.Folder, name string) page.HTML {
	text, _ := inputs.ReadText(f.TextPath(name))
	view := page.Pre(inputs.AsUTF8(text))
	if order, _ := f.Order(); order.Args != "" {
		view += page.Markup("<p>Arguments: <code>%s</code></p>", order.Args)
	}
	if uploads, _ := f.Uploads(); uploads != nil {
		view += page.Text("Uploads: " + say.Some(uploads, 20))
	}
	return view
}

func (s *server) actions(j store.Job) page.HTML {
	again := button("Run again with changes", "/new/"+j.Kind+"?from="+j.ID)
	if !j.State.Ended() {
		return again + page.Markup(`<button data-cancel="%s">Cancel</button>`, j.ID)
	}
	var actions page.HTML
	for _, result := range [][2]string{{"Open the sky", "index.html"}, {"Open the report", path.Join(job.Kind(j.Kind).RunFolder(), "report.html")}} {
		if s.results(j).has(result[1]) && (result[1] != "index.html" || job.Kind(j.Kind) == job.Sky) {
			actions += button(result[0], address(resultRoutes(j).open, result[1]))
		}
	}
	return actions + button("Download all", "/api/jobs/"+j.ID+"/results.tar") + again +
		page.Markup(`<button data-remove="%s">Remove</button>`, j.ID)
}

func (s *server) resultsPage(w http.ResponseWriter, r *http.Request, u store.User, j store.Job) error {
	dir := r.PathValue("path")
	list, err := s.listing(s.results(j), dir, resultRoutes(j))
	if err != nil {
		return err
	}
	return show(w, u, path.Join(j.ID, dir), "Results of "+j.Name, section("", button("Back to the job", "/jobs/"+j.ID), list))
}
