package script_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// A desk is a script, and a folder to run it in that has the same path every time.
type desk struct {
	*testing.T
	top, dir string
	env      []string
}

func newDesk(t *testing.T, script string) *desk {
	t.Helper()
	top := t.TempDir()
	d := &desk{T: t, top: top, dir: filepath.Join(top, "work"), env: []string{"TMPDIR=" + filepath.Join(top, "scratch")}}
	d.write("../s.sh", script)
	d.write("../scratch/.keep", "")
	d.reset()
	return d
}

func (d *desk) write(name, text string) {
	d.Helper()
	path := filepath.Join(d.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		d.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) reset() {
	os.RemoveAll(d.dir)
	d.write("precious.txt", "kept\n")
}

// seed makes ../seed.nc, with four records of v.
func (d *desk) seed() *desk {
	d.Helper()
	d.sh(`ncap2 -h -O -s 'defdim("time",4);defdim("x",3);v[$time,$x]=0.0;v=array(1.0,1.5,v)' ../seed.nc && ncks -h -O --mk_rec_dmn time ../seed.nc ../seed.nc`)
	return d
}

func (d *desk) prepare(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir = d.dir
	cmd.Env = append(cmd.Environ(), append(d.env, "PWD="+d.dir)...)
	return cmd
}

func (d *desk) sh(line string) string {
	d.Helper()
	return testkit.Finish(d, d.prepare(exec.Command("bash", "-c", line))).Expect(d, 0).Stdout
}

func (d *desk) bash(args ...string) testkit.Result {
	return testkit.Finish(d, d.prepare(exec.Command("bash", append([]string{"../s.sh"}, args...)...)))
}

func (d *desk) command(ranks int, args ...string) *exec.Cmd {
	return d.prepare(testkit.Command(d, ranks, append([]string{"script", "../s.sh"}, args...)...))
}

func (d *desk) run(ranks int, args ...string) testkit.Result {
	return testkit.Finish(d, d.command(ranks, args...))
}

var processNumber = regexp.MustCompile(`pid\d+`)

// files returns the mode and content of all that the folder holds.
func (d *desk) files() map[string]string {
	d.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(d.dir, func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.Name() == ".terasweep" {
			return fs.SkipDir
		}
		info, err := e.Info()
		content, _ := os.ReadFile(path)
		files[processNumber.ReplaceAllString(path[len(d.dir):], "pid")] = fmt.Sprint(info.Mode(), " ", string(content))
		return err
	})
	if err != nil {
		d.Fatal(err)
	}
	return files
}

func (d *desk) expectFiles(want map[string]string) {
	d.Helper()
	got := d.files()
	if a, b := slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)); !slices.Equal(a, b) {
		d.Fatalf("left %q, and bash %q", a, b)
	}
	for name := range want {
		if got[name] != want[name] {
			d.Errorf("%s is %.300q, and from bash %.300q", name, got[name], want[name])
		}
	}
}

var ownLines = regexp.MustCompile(`(?m)^terasweep: .*\n(  .*\n)*`)

func (d *desk) expectSame(got, want testkit.Result, ranks int) {
	d.Helper()
	// mpirun adds to stderr when the status is not 0.
	stderr := ownLines.ReplaceAllString(got.Stderr, "")
	if got.Status != want.Status || got.Stdout != want.Stdout || stderr != want.Stderr && (ranks == 0 || want.Status == 0) {
		d.Fatalf("%d ranks: status %d\n%s%s\nbash: status %d\n%s%s", ranks, got.Status, got.Stdout, got.Stderr, want.Status, want.Stdout, want.Stderr)
	}
}

// matchBash compares fresh runs with bash's.
func (d *desk) matchBash(ranks ...int) {
	d.Helper()
	want, files := d.bash("one", "t w o"), d.files()
	for _, n := range ranks {
		d.reset()
		d.expectSame(d.run(n, "-q", "one", "t w o"), want, n)
		d.expectFiles(files)
	}
}

func styleDesk(t *testing.T, path string) *desk {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	d := newDesk(t, string(text))
	d.env = append(d.env, "MODEL="+testkit.Data(t, "earth/model"))
	return d
}

func TestStylesMatchBash(t *testing.T) {
	paths, _ := filepath.Glob("testdata/styles/*.sh")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			styleDesk(t, path).matchBash(0, 3)
		})
	}
}

func TestCDORunsInParallel(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `cdo -s -f nc -topo,r8x4 "$PWD/grid.nc"
for n in 1 2 3; do
  cdo -s -f nc -remapnn,"$PWD/grid.nc" -addc,$n -topo,r16x8 tmp.nc
  cdo -s -fldmean -sub tmp.nc grid.nc "$PWD/mean$n.nc"
done
cdo -s -f grb copy "$PWD/tmp.nc" "$PWD/last.grb"`)
	stamp := regexp.MustCompile(`\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}`)
	dump := func() string { return stamp.ReplaceAllString(d.sh("cat mean?.nc last.grb"), "STAMP") }
	d.bash().Expect(t, 0)
	want := dump()
	d.reset()
	d.run(0).Expect(t, 0, "0 in order")
	if got := dump(); got != want || !strings.Contains(got, "-remapnn,"+d.dir+"/grid.nc") {
		t.Errorf("got\n%q\nwant\n%q", got, want)
	}
}

func TestCDOTreatsOutputsAndSettingsAsUnderBash(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `c() { cdo -s --no_history -f nc "$@" 2>/dev/null </dev/null; }
c -settaxis,2000-01-01,0:00,1day -duplicate,3 -topo,r4x2 a.nc
c cat a.nc joined.nc
c cat a.nc joined.nc
c merge a.nc joined.nc || echo kept
c runmean,3 a.nc mean.nc
c showdate mean.nc`)
	d.matchBash(0)
	d.sh("rm joined.nc")
	d.env = append(d.env, "RUNSTAT_DATE=first")
	d.run(0).Expect(t, 0)
	if got := d.sh("cdo -s showdate mean.nc"); strings.TrimSpace(got) != "2000-01-01" {
		t.Errorf("the mean is dated %s", got)
	}
}

func TestCDOReadsFilesThatAreNoOperands(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `c() { cdo -s --no_history -f nc "$@"; }
HOME=$PWD
c -settaxis,2000-01-01,0:00,1day -duplicate,3 -topo,r8x4 a.nc
c -setgridtype,unstructured a.nc whole.nc
ncks -h -C -v topo whole.nc icon.nc
ncatted -h -a coordinates,topo,d,, -a number_of_grid_used,global,c,i,7 -a grid_file_uri,global,c,c,/pool/icon_grid.nc icon.nc
c -fldmean -expr,m=topo*0+1 a.nc mask.nc
c griddes -topo,r2x2 >grid.txt
sync
for n in 1 2; do
  c griddes -topo,r$((n+2))x2 >grid.txt
  c -fldmean -expr,"m=topo*0+(ctimestep()==$n)" a.nc mask.nc
  c select,timestepmask="$PWD/mask.nc" a.nc step$n.nc
  c remapnn,~/grid.txt a.nc home$n.nc
done
cp whole.nc icon_grid.nc
c outputf,%g -fldmean icon.nc`)
	d.matchBash(0)
}

func TestHistoryDiffersOnlyInTimeStamps(t *testing.T) {
	t.Parallel()
	d := styleDesk(t, "testdata/history.sh")
	stamp := regexp.MustCompile(`\w{3} \w{3} [ \d]\d \d\d:\d\d:\d\d \d{4}`)
	dump := func() string {
		return stamp.ReplaceAllString(d.sh("for f in sub/classic.nc four.nc listed.nc; do ncks $f; done; cat sub/classic.nc"), "STAMP")
	}
	d.bash().Expect(t, 0)
	want := dump()
	d.reset()
	d.run(0).Expect(t, 0, "0 in order")
	if got := dump(); got != want || !strings.Contains(got, "ncra tmp.nc "+d.dir+"/sub/classic.nc") {
		t.Errorf("got\n%.6000s\nwant\n%.6000s", got, want)
	}
}

// randomScript uses few names, so that commands collide, and many fail.
func randomScript(r *rand.Rand, lines int) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	text := pick("", "", "", "set -e\n") + "mkdir d; cp ../seed.nc a.nc; cp a.nc b.nc; cp b.nc d/a.nc; cp a.nc c.nc\n"
	for i := range lines {
		line := pick(
			"ncap2 -h -O -s v=v+# @ @", "ncap2 -h -O -s v=v*2 ../seed.nc @", "ncra -h -O @ @", "ncks -h -O -d time,0 @ @", "ncrcat -h -O @ @ @",
			"ncatted -h -a n#,v,c,i,# @", "ncap2 -h -O -s v=# @", "ncks -h -A @ @", "ncks -h @ @", "ncrcat -h -O ?.nc @", "ncks -h -O -v w @ @",
			"mv @ @", "mv @ d", "cp @ @", "cp ../seed.nc @", "rm @", "rm -f @", "rm -r d; mkdir -p d/e", "cp -p @ @",
			"echo # *.nc d/*", "ls d >>log", "echo # >log", "cat log", "mv log d/log", "ncks -H -C -v v @ >>log", "ncks -H -C -v v @ | tail -4",
			"[ -f @ ] && echo yes", "[ -s log ] || echo no", "x=$(ncks -H -C -s '%g ' -v v @); echo $x", "cksum @",
			"for i in 1 2; do ncap2 -h -O -s v=v+$i @ t.nc && mv t.nc @; done")
		for strings.Contains(line, " @") {
			line = strings.Replace(line, " @", " "+pick("a.nc", "a.nc", "b.nc", "./b.nc", "c.nc", "d/a.nc", "$PWD/c.nc"), 1)
		}
		// NCO's messages hold process numbers.
		text += "{ " + strings.ReplaceAll(line, "#", fmt.Sprint(i)) + "; } 2>/dev/null" + pick("", "", " || echo failed $?") + "\n"
	}
	return text
}

func TestRandomScriptsMatchBash(t *testing.T) {
	seeds := 8
	if os.Getenv("TERASWEEP_LONG") != "" {
		seeds = 60
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			script := randomScript(rand.New(rand.NewPCG(uint64(seed), 9)), 20)
			t.Log(script)
			d := newDesk(t, script).seed()
			first, files := d.bash(), d.files()
			again, filesAgain := d.bash(), d.files()
			d.reset()
			ranks := seed % 4 / 3 * 3
			d.expectSame(d.run(ranks, "-q"), first, ranks)
			d.expectFiles(files)
			d.expectSame(d.run(0, "-q"), again, 0)
			d.expectFiles(filesAgain)
		})
	}
}

func TestLanguageMatchesBash(t *testing.T) {
	text, err := os.ReadFile("testdata/language.sh")
	if err != nil {
		t.Fatal(err)
	}
	for i, script := range strings.Split(string(text), "\n\n")[1:] {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, script+"\n")
			want, files := d.bash(), d.files()
			d.reset()
			got := d.run(0, "-q")
			if got.Stdout != want.Stdout || got.Status != want.Status || strings.Contains(got.Stderr, "needs bash") {
				t.Errorf("%s\nstatus %d\n%s%s\nbash: status %d\n%s", script, got.Status, got.Stdout, got.Stderr, want.Status, want.Stdout)
			}
			d.expectFiles(files)
		})
	}
}
