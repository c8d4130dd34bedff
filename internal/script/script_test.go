package script_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

// wrap puts shell code before the real ncap2, by way of the PATH.
func (d *desk) wrap(code string) {
	d.write("../bin/ncap2", "#!/bin/bash\ntop="+d.top+"\n"+code+"\nexec "+strings.TrimSpace(d.sh("command -v ncap2"))+` "$@"`)
	d.sh("chmod +x ../bin/ncap2")
	d.env = append(d.env, "PATH="+d.top+"/bin:"+os.Getenv("PATH"))
}

const oneTemporary = `for i in 1 2 3 4; do
  ncap2 -h -O -s "v=v+$i" ../seed.nc tmp.nc
  ncra -h -O tmp.nc mean$i.nc
done
ncrcat -h -O mean?.nc all.nc
rm tmp.nc
`

func TestOneTemporaryNameRunsInParallel(t *testing.T) {
	t.Parallel()
	d := newDesk(t, oneTemporary).seed()
	// No ncap2 goes on until all four have started, and none may see tmp.nc in the real folder.
	d.wrap(`touch $top/started$$; until [ $(ls $top/started* | wc -l) = 4 ]; do sleep 0.05; done; [ ! -e $top/work/tmp.nc ] || exit 1`)
	d.run(0, "--threads", "4").Expect(t, 0, "9 in parallel, 0 in order")
	if left := d.sh("ls ../scratch .terasweep/held"); strings.Count(left, "\n") != 3 {
		t.Errorf("left %s", left)
	}
}

func TestRerunRedoesOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	d := newDesk(t, oneTemporary).seed()
	d.run(0).Expect(t, 0, "9 in parallel")
	d.run(0).Expect(t, 0, "0 in parallel, 0 in order, 9 already done")
	d.sh("rm mean2.nc")
	d.run(0).Expect(t, 0, "2 in parallel, 0 in order, 7 already done")
	d.write("../s.sh", strings.Replace(oneTemporary, "1 2 3 4", "1 2 3 4 5", 1))
	d.run(0).Expect(t, 0, "3 in parallel, 0 in order, 8 already done")
	d.sh("ncap2 -h -O -s v=-v ../seed.nc ../seed.nc")
	d.run(0).Expect(t, 0, "11 in parallel")
	d.run(0, "--restart").Expect(t, 0, "11 in parallel")
	files := d.files()
	d.reset()
	d.bash()
	d.expectFiles(files)
}

func TestFilesOfOneSizeAndTimeAreToldApart(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `for f in ../1.nc ../2.nc; do cp -p $f in.nc; ncks -H -C -v v in.nc; mv in.nc x.nc; touch t; cp -p ../1.nc x.nc; ncks -H -C -v v x.nc; done`).seed()
	d.sh("for i in 1 2; do ncap2 -h -s v=v+$i ../seed.nc ../$i.nc; done; touch -r ../1.nc ../2.nc")
	d.matchBash(0)
}

func TestScratchLimit(t *testing.T) {
	t.Parallel()
	d := newDesk(t, oneTemporary).seed()
	d.wrap(`pwd -P >>$top/places`)
	for limit, place := range map[string]string{"1MiB": d.top + "/scratch/", "100B": d.dir + "/.terasweep/"} {
		d.reset()
		d.write("../places", "")
		d.run(0, "--scratch-limit", limit).Expect(t, 0, "0 in order")
		if places := d.sh("cat ../places"); strings.Count(places, place) != 4 {
			t.Errorf("with %s, intermediate files were made in\n%s", limit, places)
		}
	}
}

func TestStoppedRunResumes(t *testing.T) {
	t.Parallel()
	// None of this may be done twice, or judged by what the stopped run has left.
	const script = `set -e
echo start >>log; cp ../seed.nc sum.nc; sh -c 'echo once >>log'
[ -e out ] && echo wrong >>log
mkdir out
for i in 1 2 3 4 5 6; do
  ncap2 -h -O -s "v=v+$i" sum.nc sum.nc
  ncra -h sum.nc out/$i.nc
  echo $i >>log
done`
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		d := newDesk(t, script).seed()
		d.bash().Expect(t, 0)
		want := d.files()
		d.reset()
		// The third takes long enough for results to be saved, and the fifth never ends.
		d.wrap(`echo $4 >>$top/calls; [ $4 = v=v+3 ] && sleep 0.4; [ $4 = v=v+5 -a ! -e $top/go ] && exec sleep 1000`)
		p := testkit.Start(t, d.command(0, "--threads", "2"))
		testkit.Await(t, "the run is held up", func() bool { return files.Exists(d.dir+"/out/2.nc") && strings.Contains(d.sh("cat ../calls"), "5") })
		p.Signal(signal)
		if result := p.Wait(); signal == syscall.SIGTERM {
			result.Expect(t, 75)
		}
		d.write("../go", "")
		d.run(0).Expect(t, 0, "resuming")
		d.expectFiles(want)
		if calls := d.sh("cat ../calls"); strings.Count(calls, "v=v+1") != 1 {
			t.Errorf("after %v, the commands run were\n%s", signal, calls)
		}
	}
}

func TestKillsAtAnyMomentLeaveWholeFiles(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `mkdir out; for i in 1 2 3 4 5 6; do
  ncap2 -h -O -s "v=v+$i" ../seed.nc tmp.nc; ncra -h tmp.nc out/$i.nc; echo $i >>out/log; touch stamp
done; ncrcat -h out/?.nc all.nc; rm tmp.nc`).seed()
	d.bash().Expect(t, 0)
	want := d.files()
	d.reset()
	for kill := 1; ; kill++ {
		p := testkit.Start(t, d.command(0))
		journalSize := func() int64 {
			info, err := os.Stat(d.dir + "/.terasweep/script.journal")
			if err != nil {
				return 0
			}
			return info.Size()
		}
		before := journalSize()
		testkit.Await(t, "the run gets further", func() bool { return p.Ended() || journalSize() > before+int64(kill%3)*1000 })
		if files.Exists(d.dir + "/all.nc") {
			p.Wait().Expect(t, 0)
			break
		}
		p.Signal(syscall.SIGKILL)
		p.Wait()
		for name, content := range d.files() {
			if strings.HasSuffix(name, ".nc") && name != "/tmp.nc" && content != want[name] {
				t.Fatalf("kill %d left %s incomplete", kill, name)
			}
		}
		if files.Exists(d.dir+"/all.nc") && !files.Exists(d.dir+"/tmp.nc") {
			break
		}
	}
	d.expectFiles(want)
}

func TestNodesWithTheirOwnScratch(t *testing.T) {
	t.Parallel()
	cluster := testkit.Nodes(t, 2)
	d := newDesk(t, oneTemporary).seed()
	d.bash()
	want := d.files()
	d.reset()
	testkit.Finish(t, d.prepare(cluster.Command(1, "script", "../s.sh", "--scratch", cluster.Local))).Expect(t, 0, "9 in parallel, 0 in order")
	d.expectFiles(want)
}

func TestRemoteInputIsFetchedMeanwhile(t *testing.T) {
	t.Parallel()
	d := newDesk(t, `ncra "$1/seed.nc" mean.nc; ncap2 -h -s w=v ../seed.nc other.nc`).seed()
	d.wrap("touch $top/ran")
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Await(t, "a later command has run", func() bool { return files.Exists(d.top + "/ran") })
		http.ServeFile(w, r, d.top+"/seed.nc")
	}))
	defer web.Close()
	d.run(0, "--threads", "1", web.URL).Expect(t, 0, "0 in order")
	if dump := d.sh("ncks mean.nc"); !strings.Contains(dump, "ncra "+web.URL+"/seed.nc mean.nc") || !strings.Contains(dump, "7.75, 9.25, 10.75") {
		t.Error(dump)
	}
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "echo x >made\nfor i in 1; do\n  fi\n").seed()
	d.run(3).Expect(t, 2, "s.sh:3:")
	if files.Exists(d.dir + "/made") {
		t.Error("a script with a syntax error ran")
	}
	d.write("../s.sh", "#!/bin/csh\nforeach i (1 2)\nend")
	d.run(0).Expect(t, 2, "csh script")

	d.write("../s.sh", "\ufeff#!/bin/bash\r\nv=w\r\nncks -v $v ../seed.nc \\\r\n 'é 1.nc'\r\n")
	d.run(0).Expect(t, 1, "s.sh:3: exit status 1 from: ncks -v w ../seed.nc 'é 1.nc'", "ncks: ERROR")

	d.write("../s.sh", "ncks ../seed.nc precious.txt")
	silent, open, _ := os.Pipe()
	defer open.Close()
	defer silent.Close()
	cmd := d.command(0)
	cmd.Stdin = silent
	testkit.Finish(t, cmd).Expect(t, 1, "add -O")

	d.write("../s.sh", "ncpdq ../seed.nc a.nc; ncap2 -s v=3*v ../seed.nc b.nc; ncpdq -O b.nc b.nc\nncrcat a.nc b.nc c.nc")
	d.run(0).Expect(t, 2, "s.sh:2: ncrcat would give wrong values: v is packed differently in a.nc and b.nc")

	d.write("../s.sh", "echo "+strings.Repeat("$(", 100_000))
	d.run(0).Expect(t, 2, "nested too deeply")
	d.write("../s.sh", "f() { f; }; f")
	d.run(0).Expect(t, 1, "nested more than")
}

func TestDryRun(t *testing.T) {
	t.Parallel()
	d := newDesk(t, oneTemporary).seed()
	before := d.files()
	expect := func(phrases ...string) {
		t.Helper()
		plan := d.run(0, "--dry-run").Expect(t, 0).Stdout
		for _, phrase := range phrases {
			if !strings.Contains(plan, phrase) {
				t.Errorf("no %q in\n%s", phrase, plan)
			}
		}
	}
	expect("Width: 4 commands", "Critical path: 3 commands", "3     ncra     4      line 2")
	d.write("../s.sh", strings.Replace(oneTemporary, "done", "gzip -k mean$i.nc; done", 1))
	expect("Width: 1 command", "line 4 makes the script serial 4 times: gzip")
	d.write("../s.sh", strings.Replace(oneTemporary, "done", "# terasweep: reads mean$i.nc writes mean$i.nc.gz\ngzip -kfn mean$i.nc; done", 1))
	expect("0 in order", "Critical path: 3 commands")
	if d.expectFiles(before); files.Exists(d.dir + "/.terasweep") {
		t.Error("a dry run left state")
	}
	d.run(0).Expect(t, 0, "13 in parallel, 0 in order")
}

func TestStoredJournal(t *testing.T) {
	t.Parallel()
	// The fixture is of a run that was killed in its second command, after the first had printed "stored".
	fixture, err := os.ReadFile(filepath.Join(testkit.Root(), "testdata/formats/script-1.journal"))
	if err != nil {
		t.Fatal(err)
	}
	d := newDesk(t, `x=$(sh -c 'cat word 2>&1'); sh -c '[ ! -e word ] || kill -9 $PPID'; echo $x`+"\n")
	d.write(".terasweep/script.journal", string(fixture))
	if got := d.run(0).Expect(t, 0, "resuming").Stdout; got != "stored\n" {
		t.Errorf("printed %q", got)
	}
	d.write(".terasweep/script.journal", strings.Replace(string(fixture), "journal 1", "journal 2", 1))
	d.run(0).Expect(t, 2, "newer")
}
