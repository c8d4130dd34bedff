package portal_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

const analysis = "object muons = Muon where pt > 20\ncut count(muons) >= 2\nhist dimuon(60, 60, 120) = mass(muons[0], muons[1])\nskim \"pairs.root\": run, event\n"

// frames puts two real images in data/frames.
func (s *site) frames() {
	s.sh(`mkdir data/frames; cp "$1"/*j08502??.fits data/frames`, testkit.Data(s, "sky/2mass"))
}

func TestEachKindHasTheBytesOfTheCommandLine(t *testing.T) {
	t.Parallel()
	for kind, test := range map[string]func(user){
		"script": func(u user) {
			const script = `ncra -h "$1" mean.nc; ncap2 -h -S double.nco mean.nc "two times.nc"; echo *.nc`
			u.seed()
			want := u.sh(`mkdir local; cd local; printf 'v=2*v;' >double.nco; bash -c "$1" - ../data/seed.nc`, script)
			id := u.run("script", script, "args", "/data/seed.nc", "@double.nco", "v=2*v;")
			testkit.SameFiles(u, u.top+"/local", u.download(id), "mean.nc", "two times.nc")
			u.get("/api/jobs/"+id+"/stdout").expect(http.StatusOK, want)
			u.get("/api/jobs/"+id+"/files/mean.nc", "Range", "bytes=1-2").expect(http.StatusPartialContent, "DF")
		},
		"earth": func(u user) {
			text := u.sh(`cd data; terasweep synth earth --days 1 --tiles 1 --size 60 -o modis; terasweep earth modis/job.toml -o ../local
				sed 's|"archive|"/data/modis/archive|' modis/job.toml`)
			id := u.run("earth", text, "@sites.csv", u.sh("cat data/modis/sites.csv"))
			testkit.SameFiles(u, u.top+"/local", u.download(id), "tiles", "derived", "summary", "catalogue.csv")
		},
		"earth on a map": func(u user) {
			text := u.sh(`cd data; terasweep synth earth --days 1 --tiles 1 --size 60 -o modis
				sed -i 's|^size.*|crs = "EPSG:3035"\nresolution = 20000\nformats = ["geotiff"]|' modis/job.toml; terasweep earth modis/job.toml -o ../local
				sed 's|"archive|"/data/modis/archive|' modis/job.toml`)
			id := u.run("earth", text, "@sites.csv", u.sh("cat data/modis/sites.csv"))
			testkit.SameFiles(u, u.top+"/local", u.download(id), "derived/2016-07-01/map.nc", "derived/2016-07-01/map.et_actual.tif", "summary")
		},
		"sky": func(u user) {
			u.frames()
			u.sh("terasweep sky data/frames --level 9 --stretch asinh -o local")
			id := u.run("sky", "\ufeff/data/frames # two\r\n--level 9 --stretch asinh\r\n")
			testkit.SameFiles(u, u.top+"/local", u.download(id), "pyramid")
		},
		"mosaic": func(u user) {
			u.frames()
			u.sh("mkdir local; cd data/frames; terasweep mosaic . --combine mean -o ../../local/mosaic.fits")
			var uploads []string
			for name := range strings.FieldsSeq(u.sh("ls data/frames")) {
				uploads = append(uploads, "@"+name, u.sh(`cat "data/frames/$1"`, name))
			}
			testkit.SameFiles(u, u.top+"/local", u.download(u.run("mosaic", "--combine mean", uploads...)), "mosaic.fits")
		},
		"events": func(u user) {
			u.write("a.events", analysis)
			u.sh("terasweep synth events --events 2000 --data-only -o data/c; terasweep events a.events data/c/*.root -o local")
			id := u.run("events", analysis, "args", "/data/c/*.root")
			testkit.SameFiles(u, u.top+"/local", u.download(id), "histograms.root", "histograms.json", "pairs.root")
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(newSite(t).start().user("ana"))
		})
	}
}

func TestMistakesComeBackAtSubmission(t *testing.T) {
	t.Parallel()
	u := newSite(t).start().user("ana")
	u.sh("terasweep synth events --events 100 --data-only -o data/c")
	const earth = "first = 2016-07-01\nlast = 2016-07-01\n[area]\ntiles = [\"h18v04\"]\n[products.MOD13A2]\nvariables = [\"v\"]\n"
	for _, c := range []struct{ kind, text, args, want string }{
		{"script", "echo a\necho b\nfor x in; done", "", "script.sh:3"},
		{"events", "cut count(Muon) > 1\nhist h(1, 0, 1) = Muon.ptt", "/data/c/*.root", "analysis.events:2"},
		{"earth", strings.Replace(earth, "h18v04", "h99", 1) + `source = "/data"`, "", "job.toml:4"},
		{"earth", earth + `source = "` + u.address + `/{year}/"`, "", "job.toml:7: this portal does not download"},
		{"earth", earth + "source = \"/data\"\ngeolocation = \"" + u.address + `/{year}/"`, "", "job.toml:8: this portal does not download"},
		{"earth", earth + "source = \"/data\"\n[notify]\ncommand = \"true\"", "", "job.toml:8"},
		{"sky", "--level 3\n/data/absent", "", "sky.txt:2"},
		{"sky", "/data\n\n--strech asinh", "", "sky.txt:3"},
		{"mosaic", "/data\n-o /tmp/m.fits", "", "mosaic.txt:2"},
		{"mosaic", "'/data", "", "mosaic.txt:1"},
		{"sweep", "", "", "give script, earth"},
	} {
		u.checked(func() answer { return u.post(c.kind, c.text, "args", c.args) }).expect(http.StatusBadRequest, c.want)
	}
	u.post("script", "ncks a.nc b.nc", "dry_run", "true").expect(http.StatusOK, "ncks")
	u.post("script", "ncks a.nc b.nc", "dry_run", "True").expect(http.StatusOK, "ncks") // as Python writes it
	u.seed()
	u.post("script", "ncks /data/seed.nc a.nc\nncks /data/seed.nc b.nc", "dry_run", "true").expect(http.StatusOK, "Makes: 2 files", "Width: 2 commands")
	u.post("sky", "/data/absent\\\n --level 3", "dry_run", "true").expect(http.StatusBadRequest, "/data/absent: ")
	u.post("script", "ncks a.nc b.nc", "dry_run", "yes").expect(http.StatusBadRequest, "give true or false")
	u.post("script", "true", "file", "mask.nco").expect(http.StatusBadRequest, "file=@mask.nco")
	u.post("events", "hist n(1, 0, 1) = 0").expect(http.StatusBadRequest, "no ROOT files")
	if left, _ := os.ReadDir(u.work + "/jobs"); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func TestOnlyTheDownloadsOfAnEarthJobHaveANetwork(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sh("terasweep synth earth --days 1 --tiles 1 --size 60 -o modis")
	var reached atomic.Bool
	archive := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/archive/") {
			reached.Store(true)
		}
		http.FileServer(http.Dir(s.top+"/modis")).ServeHTTP(w, r)
	}))
	defer archive.Close()
	s.options = []string{"--source", archive.URL + "/archive"}
	u := s.start().user("ana")
	text := `first = 2016-07-01
last = 2016-07-01
size = 60
area.tiles = ["h18v04"]
derive.command = "./model {MOD07_L2} {out}"
[products.MOD07_L2]
variables = ["Dew_Point"]
source = "` + archive.URL + `/archive/MOD07_L2/{year}/{doy}/"`
	port := archive.URL[strings.LastIndexByte(archive.URL, ':')+1:]
	id := u.run("earth", text, "@model", "\ufeff#!/bin/bash\r\nprintf 'GET /job HTTP/1.0\\r\\n\\r\\n' >/dev/tcp/127.0.0.1/"+port+" && exit 1\r\ncp $1 $2\r\n")
	u.get("/api/jobs/" + id + "/files/derived/2016-07-01/h18v04.nc").expect(http.StatusOK)
	for _, elsewhere := range []string{"/archive2/", "/archive/../other/"} {
		u.post("earth", strings.Replace(text, "/archive/", elsewhere, 1)).expect(http.StatusBadRequest, "does not download")
	}
	if reached.Load() {
		t.Error("a request went outside the source")
	}
}
