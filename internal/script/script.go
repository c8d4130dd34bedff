// Package script runs a bash script's commands in parallel, and leaves what bash would.
//
// Rank 0 interprets the script ahead of its commands. It assumes that each one that it understands
// will succeed, and notes its outputs as new versions in a tree laid over the real folders. Each such
// command is a task, which runs in a folder of its own where its inputs are linked under their names.
// Events, which are commands, output and changes to the tree, are committed in script order.
//
// Any other command makes the committed tree real, and runs in place. So does a task that fails: all
// that came after it is dropped, and the script is replayed up to it from the answers that it was given.
// The same answers, kept in a journal, let a killed run resume.
package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/script/shell"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// Options describe a run of a script in the current folder.
type Options struct {
	jobs.Options // its Progress takes the summary
	File         string
	Args         []string
	Stdout       io.Writer
	Stderr       io.Writer
	Restart      bool     // run every command, from the top
	Programs     []string // if not nil, the only programs that may run, with this process's environment
}

// Load reads and parses a script.
func Load(file string) (*shell.Script, string, error) {
	text, err := inputs.ReadText(file)
	if err != nil {
		return nil, "", err
	}
	script, err := shell.Parse(file, text)
	return script, text, exit.With(exit.BadInput, err)
}

// DefaultScratch is $TMPDIR or, if that is not set, a folder in memory that has room.
func DefaultScratch() string {
	const memory, enough = "/dev/shm", 1 << 30
	if d, _ := files.DiskOf(memory); os.Getenv("TMPDIR") == "" && d.InMemory && d.Free > enough {
		return memory
	}
	return os.TempDir()
}

// Run runs a script on all ranks. It returns the script's exit status on rank 0.
func Run(ctx context.Context, world *mpi.World, o Options) (status int, err error) {
	var h *host
	err = ranks.Do(world, func() (err error) {
		h, err = newHost(ctx, o)
		return err
	})
	if err != nil {
		return 0, err
	}
	if o.Plan != nil {
		return 0, ranks.Do(world, h.dryRun)
	}
	engine := o.Options
	// A progress bar would tear the script's own output.
	engine.Dir, engine.Kind, engine.Guest, engine.Progress, engine.Inputs = ".", "script", true, nil, []string{o.File}
	run, err := jobs.Open(world, engine)
	if err != nil {
		return 0, err
	}
	_, err = run.Sweep(ctx, jobs.Phase{
		Name: "script", Retries: jobs.NoRetries,
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) { return perform(ctx, w, run.Scratch()) },
		List: func(ctx context.Context, q *jobs.Queue) (err error) {
			status, err = h.lead(ctx, run, q)
			return err
		},
	})
	return status, run.Close(err)
}

// lead is rank 0's part.
func (h *host) lead(ctx context.Context, run *jobs.Run, q *jobs.Queue) (status int, err error) {
	began := time.Now()
	h.ctx, h.queue, h.scratch = ctx, q, run.Scratch()
	h.slots = run.Threads() * run.World().Size()
	if h.ScratchLimit == 0 {
		const most = 2 << 30
		d, _ := files.DiskOf(h.scratch) // a scratch folder that cannot be made gets nothing
		if h.ScratchLimit = d.Free / 2; d.InMemory {
			h.ScratchLimit = min(d.Free/4, most)
		}
	}
	if h.state, err = openState(h.stateDir()); err != nil {
		return 0, exit.With(exit.BadInput, err)
	}
	defer h.state.Close()
	if err := h.begin(); err != nil {
		return 0, err
	}
	q.Start()
	status, err = h.interpret()
	if unsupported, ok := errors.AsType[*shell.UnsupportedError](err); ok && !h.acted && h.Programs == nil {
		status, err = h.runBash(unsupported)
	}
	if ctx.Err() != nil {
		h.rescue()
		return 0, context.Cause(ctx)
	}
	if h.dropTasks(); h.broken {
		return 0, err
	}
	emptyFolder(h.held)
	if err = cmp.Or(err, h.state.finish(), h.tally.write(h.stateDir())); err == nil {
		fmt.Fprintf(h.Progress, "script: %s in %s (%s in parallel, %s in order, %s already done)\n",
			say.Plural(h.tally.Parallel+h.tally.InOrder+h.tally.Reused, "command", "commands"), say.Seconds(time.Since(began).Seconds()),
			say.Count(h.tally.Parallel), say.Count(h.tally.InOrder), say.Count(h.tally.Reused))
	}
	return status, err
}

// begin resumes a run of the same script that did not end, or else starts afresh.
func (h *host) begin() error {
	mentioned := slices.DeleteFunc(slices.Clone(h.shell.Env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return !h.script.Mentions(name) || strings.HasPrefix(name, "SLURM_") || strings.HasPrefix(name, "PBS_")
	})
	key := jobs.Key(h.File, h.text, h.Args, mentioned)
	if err := h.state.recover(h.held); err != nil {
		return err
	}
	if run := h.state.run; run != nil && run.Key == key && !h.Restart {
		h.shell.PID, h.shell.Start = run.PID, run.Start
		h.answers, h.saved, h.replayTo = h.state.answers, len(h.state.answers), h.state.calls
		for _, path := range h.state.early {
			removed := &entry{}
			h.ahead.put(path, removed)
			h.committed.put(path, removed)
		}
		fmt.Fprintln(h.Progress, "script: resuming the run that was stopped; --restart would start it from the top")
		return nil
	}
	if h.Restart {
		clear(h.state.outcomes)
	}
	return h.state.write(record{Begin: &beginning{key, h.shell.PID, h.shell.Start}})
}

// interpret runs the script to its end, again from the top after each surprise.
func (h *host) interpret() (int, error) {
	if h.script.NeedsBash != nil {
		return 0, h.script.NeedsBash
	}
	for {
		h.halted, h.calls, h.answered, h.sinks, h.nextSink = false, 0, 0, map[shell.Sink]*sink{}, shell.FirstSink
		status, err := h.script.Run(h.ctx, h, h.shell)
		if _, unsupported := errors.AsType[*shell.UnsupportedError](err); unsupported && !h.acted && h.Programs == nil {
			return 0, err
		} else if unsupported {
			err = fmt.Errorf("%w, and the script has stopped there; run it with bash", err)
		}
		if errors.Is(err, errReplay) {
			continue
		}
		if h.broken || h.ctx.Err() != nil {
			return 0, err
		}
		h.calls++
		if ending := h.publish(); !errors.Is(ending, errReplay) {
			h.broken = ending != nil
			return status, cmp.Or(ending, err)
		}
	}
}

// runBash leaves the whole script to bash.
func (h *host) runBash(why *shell.UnsupportedError) (int, error) {
	fmt.Fprintf(h.Stderr, "terasweep: %v, so bash runs the whole script, in order\n", why)
	h.dropTasks()
	// The text may differ from the file in its line ends and byte order mark.
	source, err := memoryFile(h.text)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	h.tally.InOrder++
	args := append([]string{"bash", "-c", fmt.Sprintf(". /proc/%d/fd/%d", os.Getpid(), source.Fd()), h.File}, h.Args...)
	statuses, err := runPipeline(h.ctx, []process{{path: "/bin/bash", args: args, env: h.shell.Env, stdin: os.Stdin, stdout: h.Stdout, stderr: h.Stderr}})
	return statuses[0], err
}

func newHost(ctx context.Context, o Options) (*host, error) {
	script, text, err := Load(o.File)
	if err != nil {
		return nil, err
	}
	if script.NeedsBash != nil && o.Programs != nil {
		return nil, exit.BadInputf("%w, which this server does not offer", script.NeedsBash)
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	h := &host{
		Options: o, ctx: ctx, script: script, text: text,
		shell:  shell.Options{Dir: dir, Args: o.Args, Env: command.Environment(), PID: os.Getpid(), Start: time.Now()},
		direct: map[shell.Sink]*os.File{}, lines: map[int]*lineRecord{}, inOrderAt: -1, lastPump: time.Now(),
	}
	umask() // read it while no other thread makes files
	h.held = filepath.Join(h.stateDir(), "held")
	h.startStretch()
	return h, nil
}
