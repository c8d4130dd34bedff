package sweep_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestPlaceholders(t *testing.T) {
	f := newFolder(t)
	f.write("in/a.tar.gz", "")
	f.write("in/deep.d/b", "")
	f.sweep(2, "echo {} {.} {/} {//} {/.} {#}", "in").Expect(t, 0, "out/stdout.txt")
	f.expect("out/stdout.txt", "in/a.tar.gz in/a.tar a.tar.gz in a.tar 1\nin/deep.d/b in/deep.d/b b in/deep.d b 2\n")
	f.sweep(0, "echo found", "in/*.gz").Expect(t, 0)
	f.expect("out/stdout.txt", "found in/a.tar.gz\n")
}

func TestAwkwardNamesStayText(t *testing.T) {
	f := newFolder(t)
	for _, name := range awkwardNames {
		f.write(name, name)
	}
	names := append([]string{"--"}, awkwardNames...)
	for _, line := range []string{"cat {}", `cat "{}" | cat`, `cat '{}'; true`, `printf %s "$(cat {})"`} {
		f.sweep(0, line, names...).Expect(t, 0)
		f.expect("out/stdout.txt", strings.Join(awkwardNames, ""))
	}
	f.sweep(2, "cp {} {out}", append([]string{"--out", "{/}"}, names...)...).Expect(t, 0)
	for i, row := range f.tasks() {
		name := awkwardNames[i]
		f.expect("out/"+name, name)
		if name == "-n" || name == "=1+1" { // a spreadsheet would take them for formulas
			name = "'" + name
		}
		if row["name"] != name {
			t.Errorf("the table has %q for %q", row["name"], name)
		}
	}
	// The dry run's lines can be pasted into a shell.
	plan := f.sweep(0, "cat {}", "--dry-run", "--", awkwardNames[1], awkwardNames[2]).Expect(t, 0).Stdout
	expectPhrases(t, plan, "2 tasks", `cat 'it'\''s "quoted".txt'`, `cat '$(touch pwned).txt'`, "Memory", "Disk")
	if len(f.find("pwned")) > 0 {
		t.Fatal("a name was run as a command")
	}
}

func TestRanges(t *testing.T) {
	f := newFolder(t)
	for text, want := range map[string]string{"1..3": "1 2 3", "08..10": "08 09 10", "0-10:5": "0 5 10", "2..-3..2": "2 0 -2", "7..7": "7"} {
		f.sweep(0, "printf '%s ' {}", "--range", text).Expect(t, 0)
		f.expect("out/stdout.txt", want+" ")
	}
}

func TestRowsInOrdinaryForms(t *testing.T) {
	f := newFolder(t)
	const line, want = "echo {mass} {Label} {} >> log; echo {mass}/{Label}", "1.5/é b\n2.25/$(touch pwned)\n"
	for _, text := range []string{
		"mass,label,note\n1.5,é b,x\n2.25,$(touch pwned),y\n",
		"\ufeffScan of masses\r\n\r\nMASS;Label;note\r\n1,5;e\u0301 b;edited\r\n;;\r\n2,25;$(touch pwned);y\r\n",
	} {
		f.write("rows.csv", text)
		f.sweep(0, line, "--rows", "rows.csv").Expect(t, 0)
		f.expect("out/stdout.txt", want)
	}
	if log := f.read("log"); strings.Count(log, "\n") != 2 || !strings.Contains(log, "1.5 é b 1.5") {
		t.Fatalf("the same rows in another form ran again:\n%s", log)
	}
	f.sweep(2, "echo {label} > {out}", "--rows", "rows.csv", "--out", "m{mass}/label.txt").Expect(t, 0)
	f.expect("out/m1.5/label.txt", "é b\n")
}

func TestAPlaceholderNamesOneColumn(t *testing.T) {
	f := newFolder(t)
	f.write("rows.csv", "id,m (kg),M [kg],Time (s),note,note\n7,1,2,3,a,b\n")
	f.sweep(0, "echo {id} {m} {M} {time} {Time (s)} '{m[1]}'", "--rows", "rows.csv").Expect(t, 0)
	f.expect("out/stdout.txt", "7 1 2 3 3 {m[1]}\n")
	f.sweep(0, "echo {note}", "--rows", "rows.csv").Expect(t, 2, "rows.csv: columns 5 and 6 both mean {note}")
}

func TestEditsRedoOnlyWhatTheyAffect(t *testing.T) {
	f := newFolder(t)
	for _, name := range []string{"b", "c", "d"} {
		f.write("in/"+name, name)
	}
	f.write("script", "1")
	const line = "echo {/} >> log; cp {} {out}"
	for _, step := range []struct {
		change func()
		more   []string
		ran    string
	}{
		{func() {}, nil, "b c d"},
		{func() {}, []string{"--retries", "1", "--timeout", "1h", "--threads", "3"}, ""},
		{func() { f.write("in/a", "a") }, nil, "a"},
		{func() { f.write("in/c", "longer") }, nil, "c"},
		{func() { os.Remove(filepath.Join(f.path, "out/d")) }, nil, "d"},
		{func() { f.write("script", "22") }, nil, "a b c d"},
	} {
		step.change()
		f.write("log", "")
		f.sweep(0, line, append(step.more, "in", "--out", "{/}", "--needs", "script")...).Expect(t, 0)
		if ran := slices.Sorted(strings.FieldsSeq(f.read("log"))); strings.Join(ran, " ") != step.ran {
			t.Fatalf("ran %q, want %q", ran, step.ran)
		}
	}
	f.expect("out/c", "longer")

	f.sweep(0, "echo {#}{/}", "in/b", "in/c").Expect(t, 0)
	f.sweep(0, "echo {#}{/}", "in/a", "in/c", "in/b").Expect(t, 0, "1 already done")
	f.expect("out/stdout.txt", "1a\n2c\n3b\n")
}

func TestRunFolderAmongTheInputsIsLeftOut(t *testing.T) {
	f := newFolder(t)
	f.write("a", "text")
	f.sweep(0, "cat {}", ".").Expect(t, 0)
	f.sweep(0, "cat {}", ".").Expect(t, 0, "sweep: already done")
}

func TestOutputsAppearWholeOrNotAtAll(t *testing.T) {
	f := newFolder(t)
	const line = `case {} in 1) echo half > {out}; exit 65;; 2) ;; 3) mkdir {out}; echo deep > {out}/file;; 4) echo a > {out}; echo b > {out}.index;; esac`
	f.sweep(0, line, "--range", "1..4", "--out", "{}.dat").Expect(t, 3, "1: exit status 65", "2: the command ended without writing {out}")
	f.expect("out/3.dat/file", "deep\n")
	f.expect("out/4.dat.index", "b\n")
	if left := slices.Concat(f.find("out/1.dat"), f.find("out/.partial*")); len(left) > 0 {
		t.Fatal(left)
	}
}

func TestOutputIsKeptWithoutAFilePerTask(t *testing.T) {
	f := newFolder(t)
	f.sweep(3, "echo out {}; echo err {} >&2", "--range", "1..300", "--quiet").Expect(t, 0)
	var stdout, stderr string
	for i := 1; i <= 300; i++ {
		stdout, stderr = stdout+fmt.Sprintln("out", i), stderr+fmt.Sprintln("err", i)
	}
	f.expect("out/stdout.txt", stdout)
	f.expect("out/stderr.txt", stderr)
	if files := slices.Concat(f.find("out/*"), f.find("out/*/*")); len(files) > 10 {
		t.Fatal(files)
	}
	if out := f.ask("--task", "77"); out != "out 77\n" {
		t.Fatal(out)
	}
}

func TestTasksDoNotInheritTheLauncher(t *testing.T) {
	f := newFolder(t)
	f.sweep(2, `env | grep -E '^(OMPI_(MCA|COMM)|PMIX?_)'; : {}; echo $TERASWEEP_ATTEMPT $TERASWEEP_THREADS`, "--range", "1..2", "--threads", "2", "--cores-per-task", "2").Expect(t, 0)
	f.expect("out/stdout.txt", "1 2\n1 2\n")
}

func TestMistakesAreRefusedBeforeAnyWork(t *testing.T) {
	f := newFolder(t)
	f.write("a/x.txt", "")
	f.write("b/x.txt", "")
	f.write("mine.sh", "true")
	f.write("rows.csv", "mass\n1\n")
	for want, args := range map[string][]string{
		"absent: no such file":       {"cat {}", "a", "absent"},
		"no file matches":            {"cat {}", "*.fits"},
		"say what to run over":       {"cat {}"},
		"not valid shell":            {"cat '{}", "a"},
		"nonesuch: no such program":  {"nonesuch {} | cat", "a"},
		"write ./mine.sh":            {"mine.sh {}", "a"},
		"chmod +x ./mine.sh":         {"./mine.sh {}", "a"},
		`both "a/x.txt" and "b/x.`:   {"cp {} {out}", "a", "b", "--out", "{/}"},
		"outside out":                {"cp {} {out}", "a", "--out", "../{/}"},
		"say what that is":           {"cp {} {out}", "a"},
		"have it write to {out}":     {"cat {}", "a", "--out", "{/}"},
		"write whole numbers":        {"echo {}", "--range", "0.1..1"},
		"over the limit":             {"echo {}", "--range", "1..999999999999"},
		"write them as in {mass}":    {"echo {mas}", "--rows", "rows.csv"},
		"give a size such as 500MiB": {"cat {}", "a", "--scratch-limit", "lots"},
	} {
		f.sweep(0, args[0], args[1:]...).Expect(t, 2, want)
	}
	if stderr := f.sweep(3, "cat {}", "absent").Expect(t, 2).Stderr; strings.Count(stderr, "absent: no such file") != 1 {
		t.Error(stderr)
	}
	if len(f.find("out")) > 0 {
		t.Error("the run folder was made")
	}
	f.write("out/thesis.tex", "")
	f.sweep(0, "cat {}", "a").Expect(t, 2, "holds other files", "--force")
	testkit.Run(t, 0, "status", f.path).Expect(t, 2, "no run here")
}
