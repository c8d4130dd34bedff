package web

import (
	"cmp"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/user/say"
)

const timeLayout = "2006-01-02 15:04"

var pagePolicy = "default-src 'self'; script-src 'self' " + page.ChartScriptSource() +
	"; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'; form-action 'self'; base-uri 'none'"

// writePage adds the portal's bar, style and script to a page.
func writePage(w http.ResponseWriter, status int, u store.User, p page.Page) {
	var links page.HTML
	if u.Name != "" {
		links = page.Join(link("Jobs", "/"), link("Data", "/data/"))
		if u.Operator {
			links += link("Usage", "/usage")
		}
		links += page.Markup(`<form method="post" action="/signout"><span>%s</span><button>Sign out</button></form>`, u.Name)
	}
	bar := page.Markup(`<link rel="stylesheet" href="/static/portal.css"><script src="/static/update.js"></script><script type="module" src="/static/portal.js"></script>`+
		`<nav class="portal"><b>terasweep</b>%s</nav>`, links)
	w.Header().Set("Content-Security-Policy", pagePolicy)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, strings.Replace(string(p.HTML()), "<main", string(bar)+"<main", 1))
}

func show(w http.ResponseWriter, u store.User, title, subtitle string, sections ...page.Section) error {
	writePage(w, http.StatusOK, u, page.Page{Title: title, Subtitle: subtitle, Sections: sections})
	return nil
}

func section(title string, body ...page.HTML) page.Section {
	return page.Section{Title: title, Body: body}
}

// address joins and escapes the parts of a path.
func address(parts ...string) string { return (&url.URL{Path: strings.Join(parts, "/")}).String() }

func link(text, address string) page.HTML { return page.Markup(`<a href="%s">%s</a>`, address, text) }

func button(text, address string) page.HTML {
	return page.Markup(`<a class="button" href="%s">%s</a>`, address, text)
}

// live marks a page that its script is to keep fresh.
const live page.HTML = `<span id="live" hidden></span>`

// table has cells that are text, or else page.HTML.
func table(header []string, rows [][]any) page.HTML {
	cells := make([][]page.HTML, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			cells[i] = append(cells[i], page.Markup("%s", cell))
		}
	}
	return page.RichTable(header, cells)
}

func badge(state string) page.HTML {
	return page.Markup(`<span class="state" data-state="%s">%[1]s</span>`, state)
}

func (s *server) homePage(w http.ResponseWriter, _ *http.Request, u store.User) error {
	const shown = 500
	jobs, err := s.store.JobsOf(u.Name)
	usage, usageErr := s.store.UsageOf(u.Name)
	if err := cmp.Or(err, usageErr); err != nil {
		return err
	}
	var kinds []page.HTML
	for _, kind := range job.Kinds {
		kinds = append(kinds, page.Markup(`<a href="/new/%s"><b>%[1]s</b>%s</a>`, string(kind), forms[kind].purpose))
	}
	var rows [][]any
	for _, j := range jobs[:min(len(jobs), shown)] {
		rows = append(rows, []any{link(j.Name, "/jobs/"+j.ID), j.Kind, badge(string(j.State)), j.Submitted.UTC().Format(timeLayout), runTime(j), say.Bytes(j.Bytes)})
	}
	list := page.Text("You have no jobs yet.")
	if rows != nil {
		list = table([]string{"Job", "Kind", "State", "Submitted (UTC)", "Time", "Size"}, rows)
	}
	if len(jobs) > shown {
		list += page.Markup(`<p>These are the newest %d of %s jobs. %s has them all.</p>`, shown, say.Count(len(jobs)), link("The API", "/api/jobs"))
	}
	if usage.Queued+usage.Running > 0 {
		list += live
	}
	return show(w, u, "Jobs", "Your jobs hold "+say.Bytes(usage.Bytes)+" of your "+say.Bytes(s.queue.Quota)+".",
		section("New job", page.Markup(`<div class="kinds">%s</div>`, page.Join(kinds...))), section("Your jobs", list))
}

func (s *server) sharesPage(w http.ResponseWriter, _ *http.Request, u store.User) error {
	var rows [][]any
	for _, share := range s.queue.Data {
		rows = append(rows, []any{link("/"+share.Name, address("/data", share.Name, ""))})
	}
	if rows == nil {
		return show(w, u, "Data", "This portal serves no data. Upload a job's files with it.")
	}
	return show(w, u, "Data", "Every job can read these folders, under these names.", section("", table([]string{"Folder"}, rows)))
}

func (s *server) dataPage(w http.ResponseWriter, r *http.Request, u store.User) error {
	share, ok := s.queue.Share(r.PathValue("share"))
	if !ok {
		return fs.ErrNotExist
	}
	dir := r.PathValue("path")
	list, err := s.listing(tree(share.Folder), dir, routes{folder: "/data/" + share.Name, download: "/dap/data/" + share.Name, dap: "/dap/data/" + share.Name})
	if err != nil {
		return err
	}
	return show(w, u, path.Join("/", share.Name, dir), "Jobs read these files under this path.", section("", list))
}

// routes are the starts of a tree's addresses. Its pages can be opened only if open is set.
type routes struct{ folder, download, dap, open string }

func (s *server) listing(t tree, dir string, to routes) (page.HTML, error) {
	entries, more, err := t.list(dir)
	var rows [][]any
	if dir != "" {
		rows = append(rows, []any{link("..", path.Dir(address(to.folder, path.Clean(dir)))+"/"), "", "", ""})
	}
	for _, e := range entries {
		name := path.Join(dir, e.Name)
		if e.isFolder() {
			rows = append(rows, []any{link(e.Name, address(to.folder, name, "")), "", e.Modified.Format(timeLayout), ""})
			continue
		}
		var extra page.HTML
		switch path.Ext(name) {
		case ".nc", ".nc4", ".cdf":
			extra = page.Markup(`%s <button class="small" data-copy="%s">Copy DAP address</button>`,
				link("variables", address(to.dap, name+".dds")), strings.TrimSuffix(s.Address, "/")+address(to.dap, name))
		case ".html", ".png", ".jpg", ".svg":
			if to.open != "" {
				extra = link("open", address(to.open, name))
			}
		}
		download := page.Markup(`<a download href="%s">%s</a>`, address(to.download, name), e.Name)
		rows = append(rows, []any{download, say.Bytes(e.Bytes), e.Modified.Format(timeLayout), extra})
	}
	if rows == nil {
		return page.Text("There are no files."), err
	}
	list := table([]string{"Name", "Size", "Changed (UTC)", ""}, rows)
	if more {
		list += page.Text("Only " + say.Count(maxListed) + " of the names are shown.")
	}
	return list, err
}
