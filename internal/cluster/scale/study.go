// Package scale measures how a terasweep command speeds up with the number of ranks.
//
// A study is a list of trials: one run of the command each, from nothing, in a folder of its own.
// A trial times itself and leaves its result in that folder, so that runs on this machine and
// runs in batch jobs are measured alike, and a study can be taken up again at any time.
package scale

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

const (
	maxRanks   = 1 << 20
	maxTrials  = 1000
	runsFolder = "runs"
)

// Command is the command under study, in parts.
type Command struct {
	// Words are its name and its flags, but for -o and --threads.
	Words []string
	// Operands and then Inputs are its other arguments. A weak study may share out the Inputs.
	Operands, Inputs []string
	// IsInput picks the inputs in a folder; nil takes every file.
	IsInput func(path string) bool
	// Output is the name of its output within each run's folder.
	Output string
	// Report says that its output is a file, and that it records its phases where --report says.
	Report bool
}

// Study says what to measure.
type Study struct {
	Command Command
	Ranks   []int
	Threads int // per rank
	Repeats int
	// Weak makes the work grow with the ranks.
	Weak bool
	// Sizes, if given, has the value of {size} for each entry of Ranks.
	Sizes []string
	// Cores is what this machine has. Counts that need more are marked, or go to Batch.
	Cores int
	// Launcher starts the ranks here, and is given -n; nil means mpirun.
	Launcher []string
	// Batch, if it has a scheduler, is the model for the jobs. Submit submits them.
	Batch  batch.Job
	Submit bool
	// Keep leaves each run's output in place.
	Keep bool
}

// trials lists the runs under dir. Repeats are far apart, so that a slow spell of the machine
// does not hit all those of one count.
func (s Study) trials(dir string) ([]trial, error) {
	if err := s.check(); err != nil {
		return nil, exit.With(exit.BadInput, err)
	}
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	shares, err := s.shares()
	if err != nil {
		return nil, exit.With(exit.BadInput, err)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	var trials []trial
	for repeat := 1; repeat <= s.Repeats; repeat++ {
		for i, ranks := range s.Ranks {
			t := trial{
				dir:     filepath.Join(dir, runsFolder, fmt.Sprintf("ranks-%d.%d", ranks, repeat)),
				repeat:  repeat,
				Version: formatVersion, Ranks: ranks, Threads: s.Threads, Folder: here,
				Output: s.Command.Output, Report: s.Command.Report, Keep: s.Keep,
			}
			t.crowded = ranks*s.Threads > s.Cores
			t.Queued = t.crowded && s.Batch.Scheduler != ""
			t.crowded = t.crowded && !t.Queued
			if s.Sizes != nil {
				t.Size = s.Sizes[i]
			}
			t.Words, t.Operands = fill(s.Command.Words, ranks, t.Size), fill(s.Command.Operands, ranks, t.Size)
			t.Inputs = fill(s.Command.Inputs, ranks, t.Size)
			if shares != nil {
				t.Inputs, t.Size = shares[i], fmt.Sprintf("%d inputs", len(shares[i]))
			}
			if t.Queued {
				if _, err := s.script(t); err != nil {
					return nil, err
				}
			}
			t.Stamp = s.stamp(t)
			trials = append(trials, t)
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Or(a.repeat-b.repeat, a.Ranks-b.Ranks) })
	return trials, nil
}

func (s Study) check() error {
	sorted := slices.Sorted(slices.Values(s.Ranks))
	switch grows := s.uses("{ranks}") || s.uses("{size}"); {
	case len(sorted) == 0 || sorted[0] < 1 || sorted[len(sorted)-1] > maxRanks:
		return fmt.Errorf("--ranks: give counts from 1 to %d, as in --ranks 1,2,4", maxRanks)
	case len(slices.Compact(sorted)) < len(s.Ranks):
		return fmt.Errorf("--ranks names a count twice; to measure it more than once, use --repeat")
	case s.Repeats < 1 || s.Repeats > maxTrials/len(s.Ranks):
		return fmt.Errorf("--repeat is %d; a study has from 1 to %d runs in all", s.Repeats, maxTrials)
	case s.Sizes != nil && len(s.Sizes) != len(s.Ranks):
		return fmt.Errorf("--sizes has %d values for %d counts of ranks; give one for each", len(s.Sizes), len(s.Ranks))
	case (s.Sizes != nil) != s.uses("{size}"):
		return fmt.Errorf("--sizes and {size} in the command go together, as in: --sizes 5,6 -- synth sky --level {size}")
	case grows && !s.Weak:
		return fmt.Errorf("{ranks} and {size} change the work from run to run, which makes a weak study; add --weak")
	case s.Submit && s.Batch.Scheduler == "":
		return fmt.Errorf("--submit needs --batch slurm, pbs or torque")
	}
	return nil
}

func (s Study) uses(placeholder string) bool {
	return slices.ContainsFunc(slices.Concat(s.Command.Words, s.Command.Operands, s.Command.Inputs), func(word string) bool {
		return strings.Contains(word, placeholder)
	})
}

func fill(words []string, ranks int, size string) []string {
	replacer := strings.NewReplacer("{ranks}", strconv.Itoa(ranks), "{size}", size)
	filled := make([]string, len(words))
	for i, word := range words {
		filled[i] = replacer.Replace(word)
	}
	return filled
}

// shares gives each count of ranks the same number of inputs per rank, if that is how the work
// is to grow. It takes the first ones, so that a smaller mosaic still hangs together.
func (s Study) shares() ([][]string, error) {
	if !s.Weak || s.uses("{ranks}") || s.uses("{size}") {
		return nil, nil
	}
	var files []string
	if len(s.Command.Inputs) > 0 {
		var err error
		if files, err = inputs.Expand(s.Command.Inputs, s.Command.IsInput); err != nil {
			return nil, err
		}
	}
	most := slices.Max(s.Ranks)
	if len(files) < most {
		return nil, fmt.Errorf("--weak needs work that grows with the ranks, and %d input files cannot be shared among %d; "+
			"give more files, or put {ranks} in the command, or {size} with --sizes", len(files), most)
	}
	var shares [][]string
	for _, ranks := range s.Ranks {
		shares = append(shares, files[:ranks*(len(files)/most)])
	}
	return shares, nil
}

// stamp changes when a file that the trial names does, so that old times are not mixed with new.
func (s Study) stamp(t trial) string {
	files, _ := inputs.Expand(t.Inputs, s.Command.IsInput) // the command itself reports a bad input
	for _, word := range slices.Concat(t.Words, t.Operands) {
		_, value, _ := strings.Cut(word, "=")
		files = append(files, word, value)
	}
	if self, err := os.Executable(); err == nil {
		files = append(files, self)
	}
	var bytes, newest int64
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			bytes, newest = bytes+info.Size(), max(newest, info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%d bytes, changed at %d", bytes, newest)
}
