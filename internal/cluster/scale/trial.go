package scale

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/mpi"
)

// TrialCommand is the hidden subcommand that calls RunTrial.
const TrialCommand = "scale-trial"

const formatVersion = 1

// The files of a trial's folder.
const (
	trialName  = "trial.json"
	resultName = "result.json"
	logName    = "log.txt"
	jobName    = "job.sh"
	jobIDName  = "job-id.txt"
	workName   = "work" // holds the command's output
)

// A trial is one run of the command.
type trial struct {
	dir     string
	repeat  int
	crowded bool // it has more threads than there are cores

	Version  int      `json:"version"`
	Ranks    int      `json:"ranks"`
	Threads  int      `json:"threads"`
	Size     string   `json:"size,omitempty"`
	Queued   bool     `json:"queued"` // it runs as a batch job
	Folder   string   `json:"folder"` // in which the command starts
	Words    []string `json:"words"`
	Operands []string `json:"operands"`
	Inputs   []string `json:"inputs"`
	Output   string   `json:"output"`
	Report   bool     `json:"report"`
	Keep     bool     `json:"keep"`
	Stamp    string   `json:"stamp"`
}

// A result is what a trial measured. Times are in seconds.
type result struct {
	Host    string  `json:"host"`    // of rank 0
	Wall    float64 `json:"wall"`    // from the start of rank 0 to its end
	Partial bool    `json:"partial"` // some tasks failed or inputs were skipped
	Phases  []phase `json:"phases"`
}

// A phase's Compute, Wait and IO are means over the ranks, so they add up to at most Wall.
type phase struct {
	Name    string  `json:"name"`
	Wall    float64 `json:"wall"`
	Compute float64 `json:"compute"`
	Wait    float64 `json:"wait"`
	IO      float64 `json:"io"`
}

func (t trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t trial) output() string { return filepath.Join(t.path(workName), t.Output) }

// runFolder is where the command records its phases.
func (t trial) runFolder() string {
	if t.Report {
		return filepath.Join(t.path(workName), "report")
	}
	return t.output()
}

func (t trial) name() string {
	if t.repeat > 1 {
		return fmt.Sprintf("%s, run %d", ranksText(t.Ranks), t.repeat)
	}
	return ranksText(t.Ranks)
}

// shown is the command for people, who do not want to read every input's name.
func (t trial) shown() string {
	const most = 3
	line := command.Quote(slices.Concat([]string{"terasweep"}, t.Words, t.Operands, t.Inputs[:min(most, len(t.Inputs))])...)
	if len(t.Inputs) > most {
		line += fmt.Sprintf(" and %d more", len(t.Inputs)-most)
	}
	return secret.Hide(line)
}

// args is the command line. Inputs come last, after "--", so that no file's name is read as a flag.
func (t trial) args(scratch string) []string {
	args := append(slices.Clone(t.Words), "--threads", strconv.Itoa(t.Threads))
	args = append(args, "--output", t.output())
	if t.Report {
		args = append(args, "--report", t.runFolder())
	}
	if scratch != "" && !slices.ContainsFunc(t.Words, func(word string) bool { return strings.HasPrefix(word, "--scratch=") }) {
		args = append(args, "--scratch", scratch)
	}
	return slices.Concat(args, []string{"--"}, t.Operands, t.Inputs)
}

// withoutSecrets is the trial as it is kept once its command has run.
func (t trial) withoutSecrets() trial {
	t.Words, t.Operands, t.Inputs = secret.HideAll(t.Words), secret.HideAll(t.Operands), secret.HideAll(t.Inputs)
	return t
}

func (t trial) encoded() []byte {
	content, _ := json.MarshalIndent(t, "", "  ") // strings and numbers always encode
	return content
}

func (t trial) store() error { return files.WriteBytes(t.path(trialName), t.encoded()) }

// prepare stores the trial, and clears its folder if that held a different one.
func (t trial) prepare() error {
	stored, _ := os.ReadFile(t.path(trialName))
	finished, _ := t.result()
	if bytes.Equal(stored, t.encoded()) || finished != nil && bytes.Equal(stored, t.withoutSecrets().encoded()) {
		return nil
	}
	if err := readVersioned(t.path(trialName), &trial{}); exit.Status(err) == exit.BadInput {
		return err
	}
	for _, name := range []string{resultName, logName, jobName, jobIDName, workName} {
		if err := os.RemoveAll(t.path(name)); err != nil {
			return err
		}
	}
	return t.store()
}

// result returns nil if the trial has not finished.
func (t trial) result() (*result, error) {
	var r result
	if err := readVersioned(t.path(resultName), &r); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return &r, nil
}

func readVersioned(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct{ Version int }
	if json.Unmarshal(content, &head) == nil && head.Version > formatVersion {
		return exit.BadInputf("%s: has format version %d, and this terasweep reads up to %d; upgrade it", path, head.Version, formatVersion)
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s: is damaged (%w); delete it to measure that run again", path, err)
	}
	return nil
}

// RunTrial runs, on every rank, the trial that is stored in dir. It calls execute with the
// command line, and rank 0 then stores the times.
func RunTrial(dir, scratch string, execute func(args []string) error) error {
	t := trial{dir: dir}
	if err := readVersioned(t.path(trialName), &t); err != nil {
		return err
	}
	if err := os.Chdir(t.Folder); err != nil {
		return err
	}
	// The other ranks wait for this one in MPI's start-up, so they never see an old output.
	leads := mpi.LaunchedRank() == 0
	if leads {
		if err := errors.Join(os.RemoveAll(t.path(workName)), os.Mkdir(t.path(workName), 0o777)); err != nil {
			return err
		}
	}
	start := time.Now()
	err := execute(t.args(scratch))
	r := result{Wall: time.Since(start).Seconds(), Partial: err != nil && exit.Status(err) == exit.Partial}
	if err != nil && !r.Partial {
		return err
	}
	if !leads {
		return nil
	}
	r.Host, _ = os.Hostname()
	r.Phases = t.phases()
	content, err := json.MarshalIndent(struct {
		Version int `json:"version"`
		result
	}{formatVersion, r}, "", "  ")
	if err == nil {
		err = files.WriteBytes(t.path(resultName), content)
	}
	if err == nil {
		err = t.withoutSecrets().store()
	}
	if err != nil || t.Keep {
		return err
	}
	return os.RemoveAll(t.path(workName))
}

// phases reads what the command recorded. One that keeps no run folder has only its total.
func (t trial) phases() (phases []phase) {
	snapshot, _ := status.Read(t.runFolder())
	for _, p := range snapshot.Phases {
		i := slices.IndexFunc(phases, func(earlier phase) bool { return earlier.Name == p.Name })
		if i < 0 {
			i, phases = len(phases), append(phases, phase{Name: p.Name})
		}
		phases[i].add(phase{Wall: p.Wall, Compute: p.Compute, Wait: p.Wait, IO: p.IO})
	}
	return phases
}

func (p *phase) add(other phase) {
	p.Wall, p.Compute, p.Wait, p.IO = p.Wall+other.Wall, p.Compute+other.Compute, p.Wait+other.Wait, p.IO+other.IO
}
