package collect

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/terasweep/terasweep/internal/earth/calendar"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

func search() Search {
	return Search{Client: &fetch.Client{}, Parallel: 2, First: calendar.Date(2016, 1, 10), Last: calendar.Date(2016, 1, 11), Tiles: []sinusoidal.Tile{{H: 28, V: 3}}}
}

func names(found []Granule) (list []string) {
	for _, g := range found {
		list = append(list, g.Name)
	}
	return list
}

func TestOnlyGranulesOfTheAreaAndDatesAreFound(t *testing.T) {
	files := fstest.MapFS{"meta/2016-01-10.txt": {Data: []byte(`# Granule metadata
# GranuleID,StartDateTime,DayNightFlag,EastBoundingCoord,NorthBoundingCoord,SouthBoundingCoord,WestBoundingCoord
MOD03.A2016010.0010.061.2017001000000.hdf,2016-01-10 00:10,D,-165.2,62.1,41.5,160.3
MOD03.A2016010.0015.061.2017001000000.hdf,2016-01-10 00:15,D,175.0,41.0,22.0,150.0
`)}}
	for name := range strings.FieldsSeq(`
		lai/2016.01.01/MCD15A2H.A2016001.h28v03.061.2021001000000.hdf lai/2016.01.09/MCD15A2H.A2016009.h28v04.061.2021001000000.hdf
		lai/2016.01.09/MCD15A2H.A2016009.h28v03.061.2021001000000.hdf lai/2016.01.09/MCD15A2H.A2016009.h28v03.061.2021001000000.hdf.xml
		lai/2016.01.09/MCD15A2H.A2016009.h28v03.061.2020001000000.hdf lai/2016.01.09/MCD15A2H.A2016009.h28v03.006.2022001000000.hdf
		aod/010/MOD04_L2.A2016010.0010.061.2017002000000.hdf aod/010/MOD04_L2.A2016010.0015.061.2017002000000.hdf aod/010/MOD04_L2.A2016010.0020.061.2017002000000.hdf
		era/10/t2m.nc era/10/sp.nc era/11/t2m.nc`) {
		files[name] = &fstest.MapFile{}
	}
	files["login/index.html"] = &fstest.MapFile{Data: []byte(`<form><input type="password"></form><a href="/help">Help</a>`)}
	server := httptest.NewServer(http.FileServerFS(files))
	defer server.Close()
	lai := server.URL + "/lai/{year}.{month}.{day}"
	for source, want := range map[Source]string{
		{URL: lai, ShortName: "MCD15A2H", Period: 8}:                                                                     "[MCD15A2H.A2016009.h28v03.061.2021001000000.hdf] <nil>",
		{URL: lai, ShortName: "MCD15A2H", Period: 8, Version: "6"}:                                                       "[MCD15A2H.A2016009.h28v03.006.2022001000000.hdf] <nil>",
		{URL: lai, ShortName: "MCD15A2H", Period: 8, Version: "7"}:                                                       "no version 7 for these dates, but it has 006 and 061",
		{URL: server.URL + "/era/{day}/t*.nc?key=a/{day}", Period: 1}:                                                    "[10/t2m.nc 11/t2m.nc] <nil>",
		{URL: server.URL + "/login/", Period: 1}:                                                                         "login or error page",
		{URL: lai, ShortName: "lai", Period: 8}:                                                                          `set short_name = "MCD15A2H"`,
		{URL: server.URL + "/era/{day}/t*.nc", Period: 1}:                                                                "[10/t2m.nc 11/t2m.nc] <nil>",
		{URL: server.URL + "/era_{year}.nc", Period: 1}:                                                                  "[era_2016.nc] <nil>",
		{URL: server.URL + "/absent", Period: 1}:                                                                         "not found",
		{URL: server.URL + "/aod/{doy}/", ShortName: "MOD04_L2", Period: 1, Footprints: server.URL + "/meta/{date}.txt"}: "[MOD04_L2.A2016010.0010.061.2017002000000.hdf MOD04_L2.A2016010.0020.061.2017002000000.hdf] <nil>",
	} {
		if found, err := search().Find(t.Context(), source); !strings.Contains(fmt.Sprint(names(found), err), want) {
			t.Errorf("%+v: %v, %v", source, names(found), err)
		}
	}
}

func TestCMRQueriesAndShortAnswers(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := fmt.Sprintln(r.URL.Path, r.FormValue("version"), r.FormValue("temporal"), r.FormValue("bounding_box"))
		if got != "/search/granules.umm_json 6.1 2016-01-10T00:00:00Z,2016-01-11T23:59:59Z 155.5724,50.0000,180.0000,60.0000\n" {
			t.Error("asked for", got)
		}
		if r.FormValue("short_name") == "timed out" {
			w.Header().Set("CMR-Time-Out", "true")
		}
		fmt.Fprint(w, map[string]string{"ended after 0 of 3": `{"hits": 3, "items": []}`, "not a list": "<html>", "timed out": `{"hits": 0}`}[r.FormValue("short_name")])
	}))
	defer server.Close()
	for _, want := range []string{"ended after 0 of 3", "not a list", "timed out"} {
		if _, err := search().Find(t.Context(), Source{CMR: server.URL + "/search/", ShortName: want, Version: "6.1"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}

func TestAnEmptySearchIsExplained(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := r.FormValue("short_name"); {
		case name == "slow":
			w.Header().Set("CMR-Timed-Out", "true")
			fmt.Fprint(w, `{"hits": 0}`)
		case name == "unknown" || r.FormValue("version") != "" || name == "gap" && r.FormValue("temporal") != "":
			fmt.Fprint(w, `{"hits": 0}`)
		default:
			fmt.Fprintf(w, `{"hits": 1, "items": [{"umm": {"RelatedUrls": [{"Type": "GET DATA", "URL": "http://%s/MOD11A1.A2016010.h28v03.061.2021001000000.hdf"}]}}]}`, r.Host)
		}
	}))
	defer server.Close()
	for _, c := range [][3]string{
		{"MOD11A1", "6.1", ".hdf] <nil>"}, {"MOD11A1", "006", "version 006 has no granules"}, {"gap", "061", "[] <nil>"},
		{"unknown", "", "correct short_name"}, {"slow", "", "timed out"},
	} {
		found, err := search().Find(t.Context(), Source{CMR: server.URL, ShortName: c[0], Version: c[1], Period: 1})
		if !strings.Contains(fmt.Sprint(names(found), err), c[2]) {
			t.Errorf("%v: %v, %v", c, found, err)
		}
	}
}

func TestStoredIndex(t *testing.T) {
	source, path := Source{URL: "ftp://ana:secret@archive.example/{year}", Period: 1}, filepath.Join(t.TempDir(), "index.json")
	if err := search().Save(path, source, []Granule{{Name: "a.hdf", URL: "ftp://ana:secret@archive.example/2016/a.hdf?key=secret", Size: 9}}); err != nil {
		t.Fatal(err)
	}
	saved, _ := os.ReadFile(path)
	if strings.Contains(string(saved), "secret") {
		t.Errorf("saved %s", saved)
	}
	if found, err := search().Load(filepath.Join(testkit.Root(), "testdata/formats/earth-index-v1.json"), source); err != nil || len(found) != 1 || found[0].Size != 9 {
		t.Errorf("loaded %v, %v", found, err)
	}
	later := search()
	later.Last++
	if _, err := later.Load(path, source); !errors.Is(err, ErrNoIndex) {
		t.Errorf("for other dates: %v", err)
	}
	_ = os.WriteFile(path, []byte(`{"Version": 2}`), 0o666)
	if _, err := search().Load(path, source); err == nil || !strings.Contains(err.Error(), "newer release") {
		t.Errorf("a newer version: %v", err)
	}
}
