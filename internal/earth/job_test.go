package earth_test

import (
	"fmt"
	"io/fs"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/array"
	"github.com/terasweep/terasweep/internal/format/netcdf"
	"github.com/terasweep/terasweep/internal/testkit"
)

func expectTruth(t *testing.T, archive, dir string) {
	t.Helper()
	got, worst := map[string]float64{}, 0.0
	for _, row := range rows(filepath.Join(dir, "summary/sites.csv")) {
		got[row["variable"]+row["site"]+row["date"]] = row.Number("value")
	}
	for _, row := range rows(filepath.Join(archive, "truth.csv")) {
		worst = max(worst, math.Abs(got[row["variable"]+row["site"]+row["date"]]-row.Number("value")))
	}
	// What is left is the error of resampling 10 km pixels and a half-degree grid.
	if t.Logf("within %.4f mm a day of the truth", worst); !(worst < 0.03) {
		t.Error("the values at the sites are wrong")
	}
}

func TestAJobSurvivesABadServerAndKills(t *testing.T) { surviveFaults(t, 9, 2, 1) }

func TestAMonthSurvivesABadServerAndKills(t *testing.T) {
	testkit.Long(t)
	surviveFaults(t, 31, 4, 2)
}

func surviveFaults(t *testing.T, days, tiles, rounds int) {
	archive, job := synthesise(t, days, tiles)
	server := newArchiveServer(t, archive)
	job = strings.NewReplacer(`"archive/MOD07_L2/{year}/{doy}"`, `"cmr"`, `"archive/`, `"`+server.URL+"/archive/").Replace(job)
	job += fmt.Sprintf("[collect]\ncmr = %q\ntoken_hosts = [%q]\ntransfers = 16\n", server.URL+"/search", strings.TrimPrefix(server.URL, "https://"))
	path, clean := write(t, filepath.Join(archive, "remote.toml"), job), ""
	command := func(ranks int, dir string, more ...string) *exec.Cmd {
		cmd := testkit.Command(t, ranks, append([]string{"earth", path, "-o", dir}, more...)...)
		if cmd.Env = append(cmd.Environ(), "EARTHDATA_TOKEN="+token); clean == "" {
			clean = dir
		}
		server.misbehaveAgain()
		return cmd
	}
	testkit.Resume{
		Command: func(ranks int, dir string) *exec.Cmd { return command(ranks, dir) },
		Outputs: []string{"catalogue.csv", "tiles", "derived", "summary"}, Rounds: rounds, Seed: 7,
	}.Check(t)
	expectTruth(t, archive, clean)
	all := days * tiles
	expectCatalogue(t, clean, map[string]int{
		"MOD07_L2 done": all - 2*tiles, "MOD07_L2 missing declared outage": tiles, "MOD07_L2 missing no granule": tiles,
		"MOD13A2 done": all, "weather done": all, "derived done": all,
	})
	// On the day of the outage the dew point, bit 2, is the reanalysis's. On other days only under clouds.
	outage, usual := values(only(t, clean, "derived/2016-07-05/h18v04.nc"), "filled"), values(only(t, clean, "derived/2016-07-01/h18v04.nc"), "filled")
	if slices.ContainsFunc(outage, func(v float64) bool { return int(v)&4 == 0 }) || !slices.Contains(usual, 0) || !slices.Contains(usual, 4) {
		t.Errorf("the flags are %v and %v", outage, usual)
	}
	faults, before := server.counts()
	if t.Log("the server's faults:", faults); len(faults) != 3 {
		t.Error("not every fault happened")
	}
	again := testkit.Finish(t, command(0, clean)).Expect(t, 0)
	if _, after := server.counts(); after != before {
		t.Errorf("a finished job fetched %d granules again", after-before)
	}
	_ = filepath.WalkDir(clean, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() && strings.Contains(read(path)+again.Stderr, token) {
			t.Errorf("the token is in %s or the log", path)
		}
		return nil
	})
}

func TestStagesRunAlone(t *testing.T) {
	archive, job := synthesise(t, 2, 1)
	server := newArchiveServer(t, archive)
	server.open = true
	path, dir := write(t, filepath.Join(archive, "remote.toml"), strings.ReplaceAll(job, `"archive/`, `"`+server.URL+"/archive/")), t.TempDir()
	stage := func(name string) testkit.Result { return testkit.Run(t, 0, "earth", path, "--stage", name, "-o", dir) }
	if plan := testkit.Run(t, 0, "earth", path, "--dry-run", "-o", dir).Expect(t, 0).Stdout; !strings.Contains(plan, "MOD07_L2: 2 granules, 2 to fetch") {
		t.Errorf("the plan is %q", plan)
	}
	stage("reproject").Expect(t, 2, "run the collect stage")
	stage("collect").Expect(t, 0)
	server.Close()
	stage("derive").Expect(t, 3, "run the reproject stage")
	stage("reproject").Expect(t, 0)
	for _, granule := range must(filepath.Glob(dir + "/granules/*/*.hdf")) {
		os.Remove(granule)
	}
	stage("derive").Expect(t, 0)
	stage("summarise").Expect(t, 0)
	expectTruth(t, archive, dir)
}

func TestAJobOnNodesThatShareNoInputs(t *testing.T) {
	cluster := testkit.Nodes(t, 2)
	archive, _ := synthesise(t, 2, 2)
	if err := os.CopyFS(filepath.Join(cluster.Disk(0), "in"), os.DirFS(archive)); err != nil {
		t.Fatal(err)
	}
	cluster.Run(1, "earth", cluster.Local+"/in/job.toml", "--scratch", cluster.Local, "-o", cluster.Local+"/out").Expect(t, 0)
	expectTruth(t, archive, filepath.Join(cluster.Disk(0), "out"))
}

func TestADamagedGranuleFailsItsOwnDays(t *testing.T) {
	archive, job := synthesise(t, 3, 1)
	path, dir := filepath.Join(archive, "job.toml"), t.TempDir()
	granule := only(t, archive, "archive/MOD07_L2/2016/184/*")
	sound := read(granule)
	write(t, granule, sound[:len(sound)/2])
	testkit.Run(t, 0, "earth", path, "-o", dir).Expect(t, 3, filepath.Base(granule), "truncated")
	expectCatalogue(t, dir, map[string]int{"MOD07_L2 done": 2, "MOD07_L2 failed": 1, "MOD13A2 done": 3, "weather done": 3, "derived done": 2, "derived failed": 1})
	untouched := must(os.Stat(only(t, dir, "derived/2016-07-01/*.nc"))).ModTime()
	write(t, granule, sound)
	testkit.Run(t, 0, "earth", path, "-o", dir).Expect(t, 0)
	if expectTruth(t, archive, dir); must(os.Stat(only(t, dir, "derived/2016-07-01/*.nc"))).ModTime() != untouched {
		t.Error("another day was made again")
	}

	line := 1 + slices.Index(strings.Split(job, "\n"), `variables = ["Dew_Point"]`)
	write(t, path, strings.ReplaceAll(job, "Dew_Point", "Dew"))
	testkit.Run(t, 2, "earth", path, "-o", dir).Expect(t, 2, fmt.Sprint("job.toml:", line, ":"), "no variable Dew; it has Latitude, Longitude, Dew_Point")
	write(t, path, strings.Replace(job, `pressure = "weather/sp"`, `pressure = "weather/u10"`, 1))
	testkit.Run(t, 0, "earth", path, "-o", dir).Expect(t, 2, `pressure cannot have the units "m s**-1"`)
}

// writeUniform makes a global grid with one value, and a date only if its name has one.
func writeUniform(t *testing.T, path string, value float64) {
	dims := []array.Dim{{Name: "lat", Size: 2}, {Name: "lon", Size: 2}}
	if err := netcdf.Write(path, nil, []array.Data{
		variable("lat", array.Float32, dims[:1], []float64{-45, 45}), variable("lon", array.Float32, dims[1:], []float64{-90, 90}),
		variable("rain", array.Float32, dims, slices.Repeat([]float64{value}, 4), array.Text("units", "mm/day")),
	}); err != nil {
		t.Fatal(err)
	}
}

func TestPeriodsReasonsAndTotals(t *testing.T) {
	in, dir := t.TempDir(), t.TempDir()
	for name, value := range map[string]float64{"weekly/a_2015-12-27.nc": 1, "weekly/a_2016-01-01.nc": 10, "yearly/a_2015-01-01.nc": 3, "fixed/a.nc": 7} {
		writeUniform(t, filepath.Join(in, name), value)
	}
	write(t, filepath.Join(in, "sites.csv"), "\ufeffFlux towers\r\n\r\nSITE_ID;Latitude;Longitude\r\nHyytiälä;61,85;4,29\r\n=far;-30;20\r\n")
	job := write(t, filepath.Join(in, "job.toml"), `first = 2015-12-30
last = "2016/1/2"
size = 100
area = { box = [0, 60, 5, 72], sites = "sites.csv" }
products.weekly = { source = "weekly", variables = "rain", period = 8 }
products.yearly = { source = "yearly", variables = "rain", period = "year", daylight = true }
products.fixed = { source = "fixed", variables = "rain" }
summarise.every = "all"`)
	testkit.Run(t, 0, "earth", job, "-o", dir).Expect(t, 0, "left out 1 of 2 sites")
	expectCatalogue(t, dir, map[string]int{"weekly done": 8, "fixed done": 8, "yearly done": 4, "yearly missing polar night": 2, "yearly missing no granule": 2})
	var series []string
	for _, row := range rows(filepath.Join(dir, "summary/sites.csv")) {
		series = append(series, row["site"]+"="+row["value"])
	}
	if got := strings.ReplaceAll(strings.Join(series, " "), "Hyytiälä", ""); got != "=1 =1 =10 =10 =3 =3 = = =7 =7 =7 =7" {
		t.Errorf("the site has %s", got)
	}
	weekly := rows(filepath.Join(dir, "summary/periods.csv"))[0]
	area := 6371.007 * 6371.007 * 5 * math.Pi / 180 * (math.Sin(72*math.Pi/180) - math.Sin(60*math.Pi/180))
	if weekly["mean"] != "5.5" || weekly["total"] != "22" || weekly["total_units"] != "mm" || !(math.Abs(weekly.Number("total_times_km2")/22/area-1) < 0.01) {
		t.Errorf("the box of %.0f km2 has %v", area, weekly)
	}
	if tile := only(t, dir, "summary/yearly/all/h18v02.nc"); values(tile, "rain_days")[0] != 2 || values(tile, "rain_mean")[0] != 3 || !math.IsNaN(values(tile, "rain_total")[0]) {
		t.Error("two days of four should have a mean, and no total")
	}
}

func TestTheUsersCommands(t *testing.T) {
	in, dir := filepath.Join(t.TempDir(), "a b; $c"), t.TempDir()
	for day := 1; day <= 4; day++ {
		writeUniform(t, filepath.Join(in, fmt.Sprintf("rain/a_2016-01-0%d.nc", day)), float64(day))
	}
	writeUniform(t, filepath.Join(in, "snow/a_2016-01-01.nc"), 0)
	model := write(t, filepath.Join(in, "model"), `#!/bin/sh
echo "$1 $2 ${4:+snow}$EARTHDATA_TOKEN" >>calls
case $1 in *2) ;; *3) echo words >"$5" ;; *) cp "$3" "$5" ;; esac`)
	write(t, filepath.Join(in, "bin/sendmail"), "#!/bin/sh\ncat >\"$(dirname \"$0\")/letter\"")
	job := write(t, filepath.Join(in, "job.toml"), `first = 2016-01-01
last = 2016-01-05
size = 4
area.tiles = "h18v08"
products.rain = { source = "rain", variables = "rain" }
products.snow = { source = "snow", variables = "rain" }
derive = { command = "./model {date} {tile} {rain} {snow} {out}", optional = "snow" }
summarise.command = "cut -d, -f2 {list} > {out}/dates"
notify = { command = "echo {status} {message} > end", mail = "Ana <ana@example.org>" }`)
	run := func() testkit.Result {
		cmd := testkit.Command(t, 0, "earth", job, "--threads", "1", "-o", dir)
		cmd.Env = append(cmd.Environ(), "EARTHDATA_TOKEN="+token, "PATH="+in+"/bin:"+os.Getenv("PATH"))
		return testkit.Finish(t, cmd)
	}
	run().Expect(t, 3, "derive 2016-01-03 h18v08: the command's output: neither HDF4 nor netCDF")
	expectCatalogue(t, dir, map[string]int{
		"rain done": 4, "rain missing no granule": 1, "snow done": 1, "snow missing no granule": 4,
		"derived done": 2, "derived missing no output": 1, "derived failed": 1, "derived missing no granule": 1,
	})
	for path, want := range map[string]string{
		in + "/calls": "2016-01-01 h18v08 snow\n", in + "/end": "3 terasweep earth job.toml is done, but some tasks failed. 15 tile-days",
		in + "/bin/letter":             "To: \"Ana\" <ana@example.org>\nSubject: terasweep earth job.toml is done, but",
		dir + "/summary-command/dates": "date\n2016-01-01\n2016-01-04\n", dir + "/summary/periods.csv": ",2.5,mm/day,,mm,,0,5",
	} {
		if !strings.Contains(read(path), want) {
			t.Errorf("%s has %q", path, read(path))
		}
	}
	write(t, model, "#!/bin/sh\ncp \"$3\" \"$5\"")
	if run().Expect(t, 0); strings.Count(read(dir+"/summary-command/dates"), "2016") != 4 {
		t.Error("a changed script did not redo its tasks")
	}
}

func TestAFailedSearchLeavesItsDaysOpen(t *testing.T) {
	in, dir := t.TempDir(), t.TempDir()
	writeUniform(t, filepath.Join(in, "rain/a_2016-01-01.nc"), 1)
	server := httptest.NewServer(http.FileServer(http.Dir(in)))
	defer server.Close()
	source := strings.Replace(server.URL, "//", "//ana:made-up-secret@", 1) + "/rain/?key=made-up-secret"
	text := fmt.Sprintf("first = 2016-01-01\nlast = 2016-01-02\nsize = 1\narea.tiles = 'h18v08'\nproducts.rain = { source = %q, variables = 'rain' }\n", source)
	job := write(t, filepath.Join(in, "job.toml"), text)
	testkit.Run(t, 0, "earth", job, "-o", dir).Expect(t, 0)
	write(t, filepath.Join(in, "rain/index.html"), "<title>Sign in</title>")
	result := testkit.Run(t, 0, "earth", job, "-o", dir).Expect(t, 3, "login")
	expectCatalogue(t, dir, map[string]int{"rain done": 1, "rain failed": 1})
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() && strings.Contains(path+read(path)+result.Stderr, "made-up-secret") {
			t.Errorf("the secret is in %s or the log", path)
		}
		return nil
	})
	write(t, job, text+"collect.token_variable = 'OTHER_TOKEN'")
	testkit.Run(t, 0, "earth", job, "-o", dir).Expect(t, 2, "token_hosts")
}
