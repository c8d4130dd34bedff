package sweep_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

func (f folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f folder) script(name, text string) {
	f.write(name, "#!/bin/bash\n"+text+"\n")
	f.must(os.Chmod(filepath.Join(f.path, name), 0o755))
}

func TestOnlyItsOwnFilesAreReplaced(t *testing.T) {
	for _, mine := range []string{"2.txt", "2.txt/notes", "stdout.txt", "report.html"} {
		t.Run(mine, func(t *testing.T) {
			f := newFolder(t)
			f.write("out/"+mine, "mine")
			for range 2 {
				f.sweep(0, "echo {} | tee {out}; touch ran", "--range", "1..2", "--out", "{}.txt", "--force").Expect(t, 2, "out/"+mine+": terasweep did not write it")
			}
			f.expect("out/"+mine, "mine")
			if f.find("ran") != nil {
				t.Error("a task ran before the refusal")
			}
		})
	}
}

func TestAFileAddedLaterIsKept(t *testing.T) {
	f := newFolder(t)
	f.sweep(0, "mkdir {out}; echo a > {out}/old; echo a > {out}/both", "--range", "1..1", "--out", "r{}").Expect(t, 0)
	f.write("out/r1/notes", "mine")
	f.write("out/r2", "mine")
	const next = "mkdir {out}; echo b > {out}/both"
	f.sweep(0, next, "--range", "1..2", "--out", "r{}").Expect(t, 2, "out/r2: terasweep did not write it")
	f.sweep(2, next, "--range", "1..1", "--out", "r{}").Expect(t, 0)
	f.expect("out/r1/notes", "mine")
	f.expect("out/r1/both", "b\n")
	f.expect("out/r1/old", "")
	f.sweep(0, "mkdir {out}; echo c > {out}/notes", "--range", "1..1", "--out", "r{}").Expect(t, 3, "r1/notes: terasweep did not write it")
	f.expect("out/r1/notes", "mine")
	f.expect("out/r1/both", "b\n")
}

func TestAnInputIsNeverReplaced(t *testing.T) {
	f := newFolder(t)
	f.sweep(0, "mkdir {out}; echo {} > {out}/raw", "--range", "1..2", "--out", "r{}").Expect(t, 0)
	f.must(os.Symlink("out/r1/raw", filepath.Join(f.path, "link")))
	f.must(os.Symlink("out", filepath.Join(f.path, "alias")))
	for _, input := range []string{"out/r1/raw", "link", "alias/r1/raw"} {
		f.sweep(0, "mkdir {out}; wc -l < {} > {out}/count", input, "--out", "r{#}", "--force").Expect(t, 2, input+": is an input")
		f.sweep(0, "wc -l < {} > {out}", input, "--out", "r1/raw", "--force").Expect(t, 2, input+": is an input")
	}
	f.expect("out/r1/raw", "1\n")
}

func TestOutputsThatNestOrCollideAreRefused(t *testing.T) {
	f := newFolder(t)
	f.write("t.csv", "name\na/b/c\na\n")
	f.sweep(0, "mkdir {out}", "--rows", "t.csv", "--out", "{}", "--dry-run").Expect(t, 2, `"a/b/c"`, `which lies in "a"`)
	f.sweep(0, "echo {} > {out}; echo {} > $(dirname {out})/log", "--range", "1..2", "--out", "{}.txt", "--threads", "1").
		Expect(t, 3, "log: the command wrote a file of this name beside its output")
	f.expect("out/log", "1\n")
}

func TestDamageInAndBesideAnOutputIsMended(t *testing.T) {
	f := newFolder(t)
	const line = "mkdir -p {out}/sub; echo {} | tee {out}/sub/result {out}.index; echo {} >> ran"
	args := []string{"--range", "1..4", "--out", "r{}", "--threads", "1"}
	f.sweep(0, line, args...).Expect(t, 0)
	f.write("out/r1/sub/result", "")
	f.must(os.Remove(filepath.Join(f.path, "out/r2/sub/result")))
	f.write("out/r3.index", "")
	f.write("out/r4/notes", "mine")
	f.write("out/.terasweep/kind", "")
	f.sweep(0, line, args...).Expect(t, 0, "1 already done")
	f.expect("ran", "1\n2\n3\n4\n1\n2\n3\n")
	f.expect("out/r1/sub/result", "1\n")
	f.expect("out/r2/sub/result", "2\n")
	f.expect("out/r3.index", "3\n")
}

func TestAFolderWithoutItsInventoryStillKnowsItsFiles(t *testing.T) {
	f := newFolder(t)
	f.sweep(0, "mkdir {out}; echo a > {out}/old", "--range", "1..1", "--out", "r{}").Expect(t, 0)
	f.must(os.Remove(filepath.Join(f.path, "out/.terasweep/outputs")))
	f.ask() // the disk's clock moves on
	f.write("out/r1/notes", "mine")
	f.sweep(0, "mkdir {out}; echo b > {out}/new", "--range", "1..1", "--out", "r{}").Expect(t, 0)
	f.expect("out/r1/old", "")
	f.expect("out/r1/new", "b\n")
	f.expect("out/r1/notes", "mine")
}

func TestAnEditedProgramRunsAgain(t *testing.T) {
	f := newFolder(t)
	f.script("run.sh", "source lib.sh; python3 -B fit.py; cat \"${1#--config=}\"; echo >> \"$2\"")
	f.write("fit.py", "from model import name\nprint(name)\n")
	f.write("log", "")
	want := []string{"lib", "model", "config"}
	writers := []func(word string){
		func(word string) { f.write("lib.sh", "echo "+word) },
		func(word string) { f.write("model.py", "name = '"+word+"'") },
		func(word string) { f.write("a.conf", word+"\n") },
	}
	for i, write := range writers {
		write(want[i])
	}
	sweep := func() testkit.Result { return f.sweep(0, "./run.sh --config=a.conf log {}", "--range", "1..1") }
	sweep().Expect(t, 0)
	for i, write := range writers {
		write(want[i]) // the same text, at a later time
		sweep().Expect(t, 0, "already done")
		want[i] = "edited"
		write(want[i])
		sweep().Expect(t, 0)
		f.expect("out/stdout.txt", strings.Join(want, "\n")+"\n")
	}
	f.expect("log", "\n\n\n\n")
}

func TestATaskEndsWithAllItsDescendants(t *testing.T) {
	const strays = `for escape in 'timeout 1000' setsid 'setsid env -i'; do ($escape sh -c 'echo $$ >> pids; exec sleep 1000' &); done
		until [ $(wc -l < pids) = 3 ]; do sleep 0.02; done; `
	t.Run("it exits", func(t *testing.T) {
		f := newFolder(t)
		f.sweep(0, strays+": {}", "--range", "1..1").Expect(t, 0)
		for _, pid := range f.pids() {
			if testkit.Alive(pid) {
				t.Errorf("process %d outlived its task", pid)
			}
		}
		expectPhrases(t, f.read("out/stderr.txt"), "killed", "sleep")
	})
	t.Run("it times out", func(t *testing.T) {
		f := newFolder(t)
		f.sweep(0, strays+"sleep 1000 {}", "--range", "1..1", "--timeout", "3s", "--retries", "0").Expect(t, 3, "timed out")
		f.awaitNoChildren()
	})
	t.Run("the sweep is killed", func(t *testing.T) {
		f := newFolder(t)
		p := testkit.Start(t, f.command(0, "setsid sh -c 'echo $$ >> pids; exec sleep 1000' & sleep 1000 {}", "--range", "1..1"))
		p.Await(t, "the task has started", func() bool { return len(f.pids()) == 1 })
		p.Signal(syscall.SIGKILL)
		f.awaitNoChildren()
	})
}

func TestATaskIsNotDoneWhileADescendantWrites(t *testing.T) {
	f := newFolder(t)
	f.script("1", `seq 3 | tee >(exec > "$1"; sleep 2.5; sort -n) > /dev/null`)
	f.script("2", `seq 3 > >(sleep 2.5; sort -n > "$1")`)
	f.script("3", `echo 1 > "$1"; setsid sh -c 'sleep 2.5; seq 2 3' >> "$1" 2> /dev/null &`)
	f.script("4", `echo 1 > "$1"; (sleep 0.1; seq 2 3 >> "$1") &`)
	f.sweep(0, "./{} {out}", "--range", "1..4", "--out", "{}.txt", "--threads", "4").Expect(t, 0)
	for _, name := range []string{"1", "2", "3", "4"} {
		f.expect("out/"+name+".txt", "1\n2\n3\n")
	}
}

func TestAFullDiskIsNotBadData(t *testing.T) {
	f := newFolder(t)
	f.sweep(0, "cp /etc/passwd /dev/full || exit 65; : {out}", "--range", "1..1", "--out", "{}.txt").Expect(t, 1, "the disk is full")
}

func TestOutputsAreSyncedBeforeTheJournalHasThem(t *testing.T) {
	f := newFolder(t)
	if exec.Command("strace", "-o", os.DevNull, "true").Run() != nil {
		t.Skip("needs strace, and the privilege to trace")
	}
	args := append([]string{"-f", "-y", "-s", "4096", "-e", "trace=fsync,syncfs,pwrite64", "-o", "trace", testkit.Binary(t)},
		sweepArgs("echo {} > {out}; echo printed-{}", "--range", "1..3", "--out", "{}.txt")...)
	testkit.Finish(t, f.in(exec.Command("strace", args...))).Expect(t, 0)
	trace := f.read("trace")
	for _, task := range []string{"1", "2", "3"} {
		synced := regexp.MustCompile(`fsync\(\d+<[^>]*/out/` + task + `\.txt>`).FindStringIndex(trace)
		recorded := regexp.MustCompile(`pwrite64\(\d+<[^>]*/journal>.*printed-` + task).FindStringIndex(trace)
		if synced == nil || recorded == nil || synced[0] > recorded[0] {
			t.Errorf("task %s was synced at %v and recorded at %v", task, synced, recorded)
		}
	}
}

func TestSecretsAreNotRecorded(t *testing.T) {
	f := newFolder(t)
	f.write("t.csv", "url\nhttps://ana:s3cret-1@host.invalid/a?authz=s3cret-2\nhttps://host.invalid/b?X-Amz-Signature=s3cret-3\n")
	const line = "echo cannot get {url} >&2; API_TOKEN=s3cret-4 test {#} = 1 -a -n {url}"
	said := f.sweep(0, line, "--rows", "t.csv", "--dry-run").Expect(t, 0).Stdout
	said += f.sweep(0, line, "--rows", "t.csv", "--retries", "0").Expect(t, 3, "host.invalid/b").Stderr
	said += f.sweep(2, line, "--rows", "t.csv", "--retries", "0").Expect(t, 3, "1 already done").Stderr
	said += f.ask() + f.ask("--failed") + f.ask("--csv", "-")
	f.must(filepath.WalkDir(filepath.Join(f.path, "out"), func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), "s3cret") {
			t.Errorf("%s holds a secret", path)
		}
		return err
	}))
	if strings.Contains(said, "s3cret") {
		t.Error(said)
	}
}

func TestAnExportReplacesOnlyAnExport(t *testing.T) {
	f := newFolder(t)
	f.write("scan.csv", "x\n1\n")
	f.sweep(0, "echo {x}", "--rows", "scan.csv").Expect(t, 0)
	for range 2 {
		f.ask("--csv", "tasks.csv", "--sqlite", "tasks.db")
	}
	f.write("tasks.csv", "edited")
	for _, args := range [][]string{{"--csv", "scan.csv"}, {"--csv", "tasks.csv"}, {"--sqlite", "out/.terasweep/journal"}} {
		testkit.Finish(t, f.in(testkit.Command(t, 0, append([]string{"status", "out"}, args...)...))).Expect(t, 2, "terasweep did not write it")
	}
	f.expect("scan.csv", "x\n1\n")
	f.expect("tasks.csv", "edited")
}
