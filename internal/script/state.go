package script

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/journal"
	"github.com/terasweep/terasweep/jobs"
)

var stateFormat = journal.Format{Name: "terasweep script", Version: 1}

const (
	// maxRememberedBytes is the most output that a command may print and still be skipped by a rerun.
	maxRememberedBytes = 64 << 10
	// maxUnusedOutcomes is how many outcomes are kept for other scripts, or other arguments.
	maxUnusedOutcomes = 100_000
)

// A record adds to the state.
type record struct {
	Begin    *beginning
	Outcomes map[string]*outcome
	Files    map[string]provenance
	Early    []string // paths that are shown before the next checkpoint

	Checkpoint bool // the real folders show Calls calls, once Steps are applied
	Calls      int
	Answers    []answer
	Steps      []step
	Applied    bool
}

type beginning struct {
	Key   string
	PID   int
	Start time.Time
}

// A provenance says which version a real file is, for as long as it has the stamp.
type provenance struct {
	ID    string
	Stamp stamp
}

type stamp struct{ Size, Modified int64 }

var noFile = stamp{Size: -1}

func stampOf(info fs.FileInfo) stamp { return stamp{info.Size(), info.ModTime().UnixNano()} }

func stampAt(path string) stamp {
	info, err := os.Lstat(path)
	if err != nil {
		return noFile
	}
	return stampOf(info)
}

// state is what earlier runs in a folder have done, and how far the last one came.
type state struct {
	*journal.Writer
	outcomes map[string]*outcome // by task key
	unsaved  map[string]*outcome
	used     map[string]*outcome
	files    map[string]provenance // by path
	paths    map[string]string     // by version

	run     *beginning // of a run that has not ended
	calls   int
	answers []answer
	early   []string
	steps   []step
}

func newState() *state {
	return &state{outcomes: map[string]*outcome{}, unsaved: map[string]*outcome{}, used: map[string]*outcome{},
		files: map[string]provenance{}, paths: map[string]string{}}
}

func openState(dir string) (s *state, err error) {
	s = newState()
	s.Writer, err = journal.Open(filepath.Join(dir, "script.journal"), stateFormat, s.visit)
	return s, err
}

func (s *state) visit(_ int64, data []byte) error {
	r, err := ranks.Decode[record](data)
	if err != nil {
		return fmt.Errorf("the script's journal is damaged (%w); remove the folder .terasweep", err)
	}
	s.add(r)
	s.answers = append(s.answers, r.Answers...)
	return nil
}

func (s *state) add(r record) {
	if r.Begin != nil {
		s.run, s.calls, s.answers, s.early, s.steps = r.Begin, 0, nil, nil, nil
	}
	maps.Copy(s.outcomes, r.Outcomes)
	for path, p := range r.Files {
		s.files[path], s.paths[p.ID] = p, path
	}
	if s.early = append(s.early, r.Early...); r.Checkpoint {
		s.calls, s.steps, s.early = r.Calls, r.Steps, nil
	}
	if r.Applied {
		s.steps = nil
	}
}

func (s *state) write(r record) error {
	r.Outcomes, s.unsaved = s.unsaved, map[string]*outcome{}
	s.add(r)
	s.Append(ranks.Encode(r))
	return s.Flush()
}

// complete applies the steps of the last checkpoint.
func (s *state) complete() error {
	if len(s.steps) == 0 {
		return nil
	}
	for _, step := range s.steps {
		if err := step.apply(); err != nil {
			return err
		}
	}
	if err := syncSteps(s.steps, func(s step) string { return s.Path }); err != nil {
		return err
	}
	return s.write(record{Applied: true})
}

// recover finishes what a kill cut short, and keeps only whole versions in the held folder.
func (s *state) recover(held string) error {
	if err := cmp.Or(s.complete(), os.MkdirAll(held, 0o777)); err != nil {
		return err
	}
	entries, err := os.ReadDir(held)
	for _, e := range entries {
		// A file that also has a name of the user's may have been edited since.
		if info, _ := e.Info(); e.IsDir() || files.IsTemp(e.Name()) || (file{real: info}).hasOtherNames() {
			os.RemoveAll(filepath.Join(held, e.Name()))
		}
	}
	return err
}

// remember keeps a task's outcome for later runs.
func (s *state) remember(key string, o *outcome) {
	size := 0
	for _, stream := range o.Streams {
		size += len(stream)
	}
	if key == "" || size > maxRememberedBytes || o.Failed {
		return
	}
	if s.used[key] = o; s.outcomes[key] != o {
		s.unsaved[key] = o
	}
}

// identity names a real file's content.
func (s *state) identity(path string, info fs.FileInfo) string {
	if p := s.files[path]; p.ID != "" && p.Stamp == stampOf(info) {
		return p.ID
	}
	// Files from one archive often share their size and time, and may take turns under one name.
	stamp := jobs.Struct("script.stamp", "Size", info.Size(), "Modified", info.ModTime().UnixNano())
	return jobs.Key(path, stamp, info.Sys().(*syscall.Stat_t).Ctim.Nano())
}

// pathOf returns the real file that is a version, or "".
func (s *state) pathOf(id string) string {
	if path := s.paths[id]; path != "" && s.files[path] == (provenance{id, stampAt(path)}) {
		return path
	}
	return ""
}

// finish leaves only what a rerun can use.
func (s *state) finish() error {
	maps.Copy(s.outcomes, s.used)
	if len(s.outcomes) > len(s.used)+maxUnusedOutcomes {
		s.outcomes = s.used
	}
	maps.DeleteFunc(s.files, func(path string, p provenance) bool { return stampAt(path) != p.Stamp })
	last := s.Append(ranks.Encode(record{Outcomes: s.outcomes, Files: s.files}))
	onlyLast := func(offset int64, record []byte) []byte {
		if offset != last {
			return nil
		}
		return record
	}
	return s.Compact(onlyLast, func(int64, []byte) error { return nil })
}

// A Tally counts what a run did.
type Tally struct {
	Parallel, InOrder, Reused int
	// InputBytes is the size of the files that understood commands read, other than the script's own results.
	InputBytes int64

	counted map[string]bool
}

// TallyName is the file in the state folder that holds the last run's Tally, as JSON.
const TallyName = "tally.json"

func (t *Tally) count(sources []source) {
	if t.counted == nil {
		t.counted = map[string]bool{}
	}
	for _, s := range sources {
		if s.original && !t.counted[s.path] {
			t.counted[s.path] = true
			t.InputBytes += s.size
		}
	}
}

func (t *Tally) write(dir string) error {
	data, err := json.Marshal(t)
	return cmp.Or(err, files.WriteBytes(filepath.Join(dir, TallyName), data))
}
