package web

import (
	"cmp"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
)

// A form is the wording of a kind's page. In the examples, /data stands for a served folder.
type form struct {
	purpose           string
	label, example    string // of the job's text
	args, argsExample string // there is no such field if they are empty
	files             string
}

var forms = map[job.Kind]form{
	job.Script: {
		purpose: "Run an NCO shell script beside the data",
		label:   "Script", example: "ncrcat /data/tas_*.nc all.nc\nncwa -a time all.nc mean.nc\nrm all.nc",
		args: "Arguments", argsExample: "1979 2020", files: "Files that the script needs",
	},
	job.Earth: {
		purpose: "Reproject MODIS products, derive and summarise",
		label:   "Job file: the controls above write it, and you can edit it", files: "Other files: a table of sites, granules, or what your programs need",
	},
	job.Sky: {
		purpose: "Make one seamless, zoomable sky of many images",
		label:   "Images and options, as terasweep sky takes them", example: "/data/frames\n--stretch asinh\n--pyramid toast,hips",
		files: "Images of your own, which are used if none is named above",
	},
	job.Mosaic: {
		purpose: "Co-add images into one FITS mosaic",
		label:   "Images and options, as terasweep mosaic takes them", example: "/data/frames\n--center 83.82,-5.39 --size 0.5\n--combine clipped",
		files: "Images of your own, which are used if none is named above",
	},
	job.Events: {
		purpose: "Cut, histogram and skim events in ROOT files",
		label:   "Analysis", example: "object muons = Muon where pt > 20\ncut count(muons) >= 2\nhist dimuon(60, 60, 120) = mass(muons[0], muons[1])",
		args: "ROOT files and options", argsExample: "/data/2012/*.root --skip-bad", files: "ROOT files of your own, and what the analysis names",
	},
}

func (s *server) formPage(w http.ResponseWriter, r *http.Request, u store.User) error {
	kind := job.Kind(r.PathValue("kind"))
	f, ok := forms[kind]
	if !ok {
		return fs.ErrNotExist
	}
	order, text, kept, err := s.earlierJob(u, r.URL.Query().Get("from"))
	if err != nil {
		return err
	}
	served := "/data"
	if len(s.queue.Data) > 0 {
		served = "/" + s.queue.Data[0].Name
	}
	var controls, args page.HTML
	if kind == job.Earth {
		controls = s.earthControls(served)
	}
	if f.args != "" || order.Args != "" {
		args = page.Markup(`<label>%s<input name="args" value="%s" placeholder="%s" spellcheck="false"></label>`,
			cmp.Or(f.args, "Options"), strings.ReplaceAll(order.Args, "\n", " "), strings.ReplaceAll(f.argsExample, "/data", served))
	}
	body := page.Markup(`<form id="job" data-kind="%s" data-most-bytes="%s" data-most="%s">%s
<label>%s<textarea name="job" rows="12" spellcheck="false" placeholder="%s">
%s</textarea></label>
<div class="row"><label>Name<input name="name" value="%s" required></label><label>Or load it from a file<input type="file" id="load"></label></div>
%s<label>%s<input type="file" name="file" multiple></label>%s
<p class="warning" id="problem" role="alert" hidden></p><pre id="plan" hidden></pre>
<p class="actions"><button class="main" id="submit">Submit</button><button id="check">Check only</button>%s</p></form>`,
		string(kind), strconv.FormatInt(s.MaxUpload, 10), say.Bytes(s.MaxUpload), controls, f.label, strings.ReplaceAll(f.example, "/data", served), text,
		cmp.Or(order.Name, kind.DefaultName()), args, f.files, kept, page.HTML(`<a href="/data/" target="_blank">Browse the served data</a>`))
	return show(w, u, "New "+string(kind)+" job", f.purpose, section("", body))
}

// earlierJob returns what a job that is to run again had, and the field that keeps its files.
func (s *server) earlierJob(u store.User, id string) (order job.Order, text string, kept page.HTML, err error) {
	if id == "" {
		return order, "", "", nil
	}
	if _, err := s.ownJob(u, id); err != nil {
		return order, "", "", err
	}
	f := s.queue.Folder(id)
	order, err = f.Order()
	uploads, uploadsErr := f.Uploads()
	if err := cmp.Or(err, uploadsErr); err != nil {
		return order, "", "", err
	}
	if uploads != nil {
		kept = page.Markup(`<label class="tick"><input type="checkbox" name="files_of" value="%s" checked>Keep %s</label>`, id, say.Some(uploads, 5))
	}
	if text, err = inputs.ReadText(f.TextPath(order.Name)); err != nil {
		return order, "", "", fs.ErrNotExist
	}
	return order, inputs.AsUTF8(text), kept, nil
}

func (s *server) earthControls(served string) page.HTML {
	var sources []page.HTML
	for _, share := range s.queue.Data {
		sources = append(sources, page.Markup(`<option value="/%s/">`, share.Name))
	}
	for _, source := range s.queue.Sources {
		if strings.Contains(source, "//cmr.earthdata.nasa.gov") {
			source = "cmr"
		}
		sources = append(sources, page.Markup(`<option value="%s">`, source))
	}
	controls, _ := static.ReadFile("static/earth.html") // it is embedded
	return page.Markup(string(controls), served, page.Join(sources...))
}
