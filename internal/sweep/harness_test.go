package sweep_test

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/testkit"
)

// awkwardNames must stay text everywhere. Any that a shell ran would leave the file "pwned".
var awkwardNames = []string{
	"two words.txt", `it's "quoted".txt`, "$(touch pwned).txt", "`touch pwned`;.txt", "-n", "line\nbreak.txt",
	"Ångström é.txt", "=1+1", "<img src=x onerror=alert(1)>.txt", `back\slash {} *.txt`, "latin\xe9.txt",
}

// A folder is where a test works, as a user would in a shell.
type folder struct {
	t    *testing.T
	path string
}

func newFolder(t *testing.T) folder {
	t.Parallel()
	return folder{t, t.TempDir()}
}

func (f folder) in(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir = f.path
	return cmd
}

// command prepares a sweep of line into the folder "out".
func (f folder) command(ranks int, line string, args ...string) *exec.Cmd {
	return f.in(testkit.Command(f.t, ranks, sweepArgs(line, args...)...))
}

func sweepArgs(line string, args ...string) []string {
	return append([]string{"sweep", "--run", line, "-o", "out"}, args...)
}

func (f folder) sweep(ranks int, line string, args ...string) testkit.Result {
	f.t.Helper()
	return testkit.Finish(f.t, f.command(ranks, line, args...))
}

// ask returns what "status out" prints.
func (f folder) ask(args ...string) string {
	f.t.Helper()
	return testkit.Finish(f.t, f.in(testkit.Command(f.t, 0, append([]string{"status", "out"}, args...)...))).Expect(f.t, 0).Stdout
}

func (f folder) status() (s status.Snapshot) {
	f.t.Helper()
	if err := json.Unmarshal([]byte(f.ask("--json")), &s); err != nil {
		f.t.Fatal(err)
	}
	return s
}

// tasks returns the exported table.
func (f folder) tasks() (rows []testkit.Row) {
	f.t.Helper()
	lines, err := csv.NewReader(strings.NewReader(f.ask("--csv", "-"))).ReadAll()
	if err != nil {
		f.t.Fatal(err)
	}
	for _, line := range lines[1:] {
		row := testkit.Row{}
		for i, column := range lines[0] {
			row[column] = line[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func (f folder) write(name, text string) {
	f.t.Helper()
	path := filepath.Join(f.path, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		f.t.Fatal(err)
	}
}

// read returns "" for a file that is not there.
func (f folder) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(f.path, name))
	return string(text)
}

func (f folder) expect(name, want string) {
	f.t.Helper()
	if got := f.read(name); got != want {
		f.t.Fatalf("%s holds %.300q, want %.300q", name, got, want)
	}
}

func (f folder) find(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(f.path, pattern)) // the patterns are constant
	return paths
}

func expectPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Fatalf("no %q in:\n%s", phrase, text)
		}
	}
}
