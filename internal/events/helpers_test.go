package events_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/testkit"
)

type contents struct {
	Counts              json.RawMessage
	Underflow, Overflow float64
	Entries, Missing    int
	Sum                 float64
	Variations, Samples map[string]contents
}

func (c contents) bins(t testing.TB) (counts []float64) {
	t.Helper()
	if err := json.Unmarshal(c.Counts, &counts); err != nil {
		t.Fatal(err)
	}
	return counts
}

type output struct {
	Version    int
	Histograms map[string]contents
	Skipped    []struct{ File, Cause string }
}

func read(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func readJSON[T any](t testing.TB, path ...string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(read(t, path...)), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func histograms(t testing.TB, dir string) map[string]contents {
	t.Helper()
	return readJSON[output](t, dir, "histograms.json").Histograms
}

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func temp(t testing.TB, name string) string { return filepath.Join(t.TempDir(), name) }

func analysis(t testing.TB, text string) string { return write(t, temp(t, "a.events"), text) }

func example(name string) string {
	return filepath.Join(testkit.Root(), "docs", "examples", name+".events")
}

// analyse runs an analysis into a new folder, and returns that.
func analyse(t testing.TB, ranks int, path string, args ...string) (string, testkit.Result) {
	t.Helper()
	dir := temp(t, "out")
	return dir, testkit.Run(t, ranks, append([]string{"events", path, "-o", dir}, args...)...)
}

func succeed(t testing.TB, ranks int, path string, args ...string) string {
	t.Helper()
	dir, result := analyse(t, ranks, path, args...)
	result.Expect(t, 0)
	return dir
}

func synth(t testing.TB, args ...string) string {
	t.Helper()
	dir := temp(t, "collisions")
	testkit.Run(t, 0, append([]string{"synth", "events", "-o", dir}, args...)...).Expect(t, 0)
	return dir
}

func phase(t testing.TB, dir, name string) status.Phase {
	t.Helper()
	snapshot, err := status.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range snapshot.Phases {
		if p.Name == name {
			return p
		}
	}
	t.Fatalf("%s has no phase %s", dir, name)
	return status.Phase{}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// everyCluster makes a split of each cluster.
const everyCluster = "--split-size=0.000001"
