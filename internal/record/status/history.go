package status

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/record/journal"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// A Recipe is what it takes to repeat a run.
type Recipe struct {
	FormatVersion int `json:"format_version"`
	Session
	Inputs []string `json:"inputs"`
}

// RecipePath is where the run folder dir keeps its Recipe, as JSON.
func RecipePath(dir string) string { return filepath.Join(dir, StateDir, "run.json") }

// InputsOf returns the inputs of the latest run in the folder dir, as far as it has recorded them.
func InputsOf(dir string) (paths []string) {
	var recipe Recipe
	content, _ := os.ReadFile(RecipePath(dir))
	_ = json.Unmarshal(content, &recipe)
	for _, input := range recipe.Inputs {
		paths = append(paths, input, filepath.Join(recipe.Folder, input))
	}
	return paths
}

// A History is a run folder's journal, open for reading. The run may still be going.
type History struct {
	*journal.Reader
	dir string
}

// OpenHistory opens the journal of the run folder dir.
func OpenHistory(dir string) (*History, error) {
	reader, err := journal.OpenReader(JournalPath(dir), Format)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noRun(dir)
	}
	return &History{reader, dir}, err
}

// A Task is the last attempt at a task.
type Task struct {
	*Attempt
	Session *Session
	history *History
	outputs []int64
}

// Node returns the name of the task's node, if it ran.
func (t Task) Node() string {
	if t.Ending == Blocked {
		return ""
	}
	return t.Session.NodeOf(t.Rank)
}

// Stream reads all that the task wrote to Stdout or Stderr.
func (t Task) Stream(stream int) io.Reader { return Stream(t.history, t.Attempt, t.outputs, stream) }

// Tasks visits the tasks that have been tried, by phase and in the order of their latest listing.
func (h *History) Tasks(visit func(Task) error) error {
	var index Index
	if err := h.Scan(index.Visit); err != nil {
		return err
	}
	for _, p := range index.Phases {
		slots := p.Listed
		if slots == nil {
			slots = slices.SortedFunc(maps.Keys(p.Tasks), func(a, b Slot) int { return cmp.Compare(p.Tasks[a].Offset(), p.Tasks[b].Offset()) })
		}
		for _, slot := range slots {
			entry, tried := p.Tasks[slot]
			if !tried {
				continue
			}
			a, err := ReadAttempt(h, entry.Offset())
			if err != nil {
				return err
			}
			if err := visit(Task{a, &index.SessionAt(entry.Offset()).Session, h, index.Outputs[a.Token]}); err != nil {
				return err
			}
		}
	}
	return nil
}

// PrintFailures lists every task whose last attempt failed.
func (h *History) PrintFailures(out io.Writer) error {
	return h.Tasks(func(t Task) error {
		if t.Ending != Succeeded {
			t.Failure(t.Node()).WriteText(out)
		}
		return nil
	})
}

// PrintTask copies all that the tasks with a name printed.
func (h *History) PrintTask(name string, stdout, stderr io.Writer) error {
	missing := exit.BadInputf("%s: no task named %q has been tried; --csv - lists the names", h.dir, name)
	err := h.Tasks(func(t Task) (err error) {
		if t.Name != secret.Hide(name) {
			return nil
		}
		missing = nil
		if _, err = io.Copy(stdout, t.Stream(Stdout)); err == nil {
			_, err = io.Copy(stderr, t.Stream(Stderr))
		}
		return err
	})
	return cmp.Or(err, missing)
}
