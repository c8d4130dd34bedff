package release

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/testkit"
)

// A project is testdata/released/v1.tar.xz, unpacked.
type project struct {
	*testing.T
	top string
}

func unpackProject(t *testing.T) project {
	p := project{t, t.TempDir()}
	archive := filepath.Join(testkit.Root(), "testdata/released/v1.tar.xz")
	const unpack = `mkdir "$1/project" "$1/bin" && ln -s "$3" "$1/bin/terasweep" && tar -xJf "$2" -C "$1/project"`
	testkit.Finish(t, exec.Command("sh", "-c", unpack, "sh", p.top, archive, testkit.Binary(t))).Expect(t, 0)
	return p
}

func (p project) path(parts ...string) string {
	return filepath.Join(p.top, "project", filepath.Join(parts...))
}

// run runs a line with the project at the path where it was made.
func (p project) run(line, out string) {
	p.Helper()
	cmd := exec.Command("unshare", "--map-root-user", "--mount", "bash", "-c", `mount --bind "$0" /mnt && cd /mnt/project && `+line, p.top)
	cmd.Env = readersEnv("OUT="+out, "PATH=/mnt/bin:"+os.Getenv("PATH"))
	testkit.Finish(p, cmd).Expect(p, 0)
}

// results lists a folder's files, but for those that tell of the run and not of its data.
func (p project) results(folder string) (names []string) {
	ofTheRun := []string{status.StateDir, "report.html", "workers", "history.jsonl", "farm.json", "terasweep-receipt.json", "runs", "scaling.csv", "phases.csv"}
	_ = fs.WalkDir(os.DirFS(p.path(folder)), ".", func(name string, entry fs.DirEntry, err error) error {
		isOfTheRun := err != nil || slices.Contains(ofTheRun, entry.Name()) || strings.HasSuffix(name, ".svg") || strings.HasSuffix(name, "~")
		switch {
		case isOfTheRun && entry.IsDir():
			return fs.SkipDir
		case !isOfTheRun && !entry.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names
}

// holdsPaths is for the files whose bytes depend on where they were written.
func holdsPaths(name string) bool {
	return name == "solution.bin" || name == "stitch.json" || name == "recipe.bin" || strings.HasSuffix(name, ".hdf")
}

// redone names the phases in which a folder's last run did any work.
func (p project) redone(folder string) (phases []string) {
	var last status.Snapshot
	if content, err := os.ReadFile(p.path(folder, status.StateDir, "status.json")); err == nil && json.Unmarshal(content, &last) != nil {
		p.Fatalf("%s has a damaged status", folder)
	}
	for _, phase := range last.Phases {
		if !phase.Skipped && (phase.Lockstep || phase.Total > 0) {
			phases = append(phases, phase.Name)
		}
	}
	return phases
}

// Each command must take up the folders that the first release left, and end with the files of a new run.
func TestReleasedFoldersResume(t *testing.T) {
	t.Parallel()
	testkit.NeedNamespaces(t)
	for entry := range strings.Lines(readFile(t, filepath.Join(testkit.Root(), "testdata/released/commands.txt"))) {
		fields := strings.SplitN(entry, "|", 3)
		if len(fields) < 3 {
			continue
		}
		name, mayRedo, line := strings.TrimSpace(fields[0]), strings.TrimSpace(fields[1]), fields[2]
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := unpackProject(t)
			p.run(line, "new/"+name)
			want := p.results("new/" + name)
			for _, folder := range []string{"interrupted/" + name, "finished/" + name} {
				p.run(line, folder)
				if got := p.results(folder); !slices.Equal(got, want) {
					t.Fatalf("%s holds %q, and a new run %q", folder, got, want)
				}
				testkit.SameFiles(t, p.path("new", name), p.path(folder), slices.DeleteFunc(slices.Clone(want), holdsPaths)...)
			}
			if redone := strings.Join(p.redone("finished/"+name), ", "); redone != mayRedo {
				t.Errorf("the finished folder's phases %q were done again, and not %q", redone, mayRedo)
			}
		})
	}
}
