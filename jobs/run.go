package jobs

import (
	"cmp"
	"fmt"
	"html/template"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/page"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/secret"
	"github.com/terasweep/terasweep/mpi"
)

// Options describe a run. Only Dir is required.
type Options struct {
	Dir string // the run folder, as rank 0 sees it
	// Kind names the family of commands that may share Dir. Open refuses a folder that belongs to
	// another kind, or holds files and no run, unless Force is set.
	Kind  string
	Force bool
	// Ours says that Dir is known to be of this Kind, even if it was copied without its journal.
	Ours bool
	// Guest says that Dir is the user's own. It may hold anything, and the report goes in
	// Dir/.terasweep with the journal.
	Guest bool

	// Outputs names the files and folders in Dir that the run writes outside its tasks; see [Run.Claim].
	Outputs []string
	// Tidy makes a run that gets to its end call [Run.Prune] on Dir.
	Tidy bool

	Threads      int    // for this rank; 0 means its share of the node's cores
	Scratch      string // a node-local folder; empty means $TMPDIR
	ScratchLimit int64  // the bytes of staged inputs on one node; 0 means half of the free space

	// Plan is set for a dry run: a command then prints its plan there, and opens no run.
	Plan     io.Writer
	Progress io.Writer // on rank 0, takes progress and summaries; may be nil
	Warnings io.Writer // on rank 0; nil means Progress

	// Command, Version and Inputs are recorded, so that the run can be repeated, but without secrets.
	// No input is ever replaced or removed.
	Command []string
	Version string
	Inputs  []string
}

// A Run is an open run folder on one rank.
type Run struct {
	world   *mpi.World
	options Options
	workDir string
	scratch *scratch
	cache   *cache
	files   *fileService
	started time.Time
	baseCPU time.Duration
	ioTime  atomic.Int64
	spans   []span // those of the inventory

	seesDir bool  // this rank's node shares the run folder with rank 0's
	seeing  []int // the ranks that see it

	// Only rank 0 has the rest.
	ledger   *ledger
	guard    *guard
	monitor  *monitor
	members  []member
	sharers  []int              // the nodes that see the run folder
	products map[string]product // the declared outputs of the tasks listed so far, by absolute path
	sections []page.Section
}

// A member is what rank 0 knows of a rank.
type member struct {
	Threads int
	SeesDir bool
}

// Open starts or resumes the run in a folder, which it locks. It is collective, and gives every
// rank the same error.
func Open(world *mpi.World, options Options) (*Run, error) {
	options.Threads = cmp.Or(options.Threads, world.Cores())
	options.Progress = cmp.Or(options.Progress, io.Discard)
	options.Warnings = cmp.Or(options.Warnings, options.Progress)
	options.Command = secret.HideAll(options.Command)
	r := &Run{world: world, options: options, started: time.Now(), baseCPU: cpuTime()}
	err := r.openFolder()
	if err = ranks.Agree(world, exit.With(exit.BadInput, err)); err == nil {
		err = ranks.Agree(world, exit.With(exit.BadInput, r.meet()))
	}
	if err != nil {
		if r.ledger != nil {
			_ = r.guard.close(true)
			r.ledger.Close()
		}
		return nil, err
	}
	r.files = serveFiles(world)
	return r, nil
}

func (r *Run) openFolder() (err error) {
	if r.workDir, err = os.Getwd(); err != nil || r.world.Rank() != 0 {
		return err
	}
	r.ledger, err = openLedger(r.options)
	return err
}

// meet finds out which nodes share the run folder, and starts the session.
func (r *Run) meet() error {
	type invitation struct{ Dir, Beacon string }
	var mine invitation
	if r.ledger != nil {
		mine.Dir = r.absolute(r.options.Dir)
		if len(r.world.Nodes()) > 1 {
			mine.Beacon = placeBeacon(mine.Dir)
			defer os.Remove(mine.Beacon)
		}
	}
	root := ranks.Broadcast(r.world, mine)
	r.seesDir = r.node() == 0 || files.Exists(root.Beacon)
	r.scratch = newScratch(r.absolute(cmp.Or(r.options.Scratch, os.TempDir())), root.Dir)
	r.cache = newCache(r)
	r.members = ranks.Gather(r.world, member{r.options.Threads, r.seesDir})
	err := r.guardFolder()
	r.welcome(err == nil)
	if r.ledger == nil || err != nil {
		return faultOf(err).err()
	}
	for node, n := range r.world.Nodes() {
		if r.members[n.Ranks[0]].SeesDir {
			r.sharers = append(r.sharers, node)
		}
	}
	r.products = map[string]product{}
	r.monitor = newMonitor(r)
	if damaged := r.ledger.damaged; damaged > 0 {
		r.Warnf("%s: %s of the journal were torn or damaged, as after a crash or a full disk; any tasks recorded there will be redone",
			r.options.Dir, say.Bytes(damaged))
	}
	if err := r.ledger.beginSession(r, r.monitor.snapshot.Nodes); err != nil {
		return faultOf(err).err()
	}
	return r.monitor.start()
}

// welcome tells the ranks what rank 0 has learnt of the folder. If it may be written in, they remove the unfinished
// files of a killed run.
func (r *Run) welcome(writable bool) {
	type news struct {
		Spans    []span
		Seeing   []int // the ranks that see the folder
		Littered []string
	}
	n := news{Spans: r.spans}
	for rank, m := range r.members {
		if m.SeesDir {
			n.Seeing = append(n.Seeing, rank)
		}
	}
	// A folder below may hold a run of its own, which is still going.
	hasRun := func(dir string) bool { return files.Exists(status.JournalPath(dir)) }
	if r.ledger != nil && writable && r.ledger.wasKilled && !r.options.Guest {
		const ownDepth = 3 // down to the rows of a pyramid
		root := r.absolute(r.Dir())
		files.RemoveTemps(root, func(dir string) bool {
			deep := strings.Count(dir[len(root):], "/") == ownDepth
			if deep && !hasRun(dir) {
				n.Littered = append(n.Littered, dir)
			}
			return deep || hasRun(dir)
		})
	}
	n = ranks.Broadcast(r.world, n)
	r.spans = n.Spans
	r.seeing = n.Seeing
	_ = r.shareFolders(n.Littered, func(dir string) error { // which cannot fail
		files.RemoveTemps(dir, hasRun)
		return nil
	})
}

// guardFolder claims the folder's fixed names. A refused run does not mark the folder as its own.
func (r *Run) guardFolder() (err error) {
	if r.ledger == nil {
		return nil
	}
	if !r.options.Guest {
		if r.guard, err = openGuard(r); err != nil {
			return err
		}
		r.spans = r.guard.inventory.earlierSpans()
		for _, name := range append([]string{reportName}, r.options.Outputs...) {
			if err := r.Claim(filepath.Join(r.Dir(), name)); err != nil {
				return err
			}
		}
	}
	return r.ledger.prepare(r.options)
}

// Close ends the run on this rank, given the error that the work ended with, and returns the error
// to report. It writes report.html and clears the scratch folder. It is not collective, so a rank
// that fails alone may call it.
func (r *Run) Close(err error) error {
	r.files.stop()
	r.scratch.leave()
	if r.ledger == nil {
		return err
	}
	if r.options.Tidy && (err == nil || exit.Status(err) == exit.Partial) {
		err = cmp.Or(r.Prune(r.Dir()), err)
	}
	snapshot := r.monitor.finish(err)
	closeErr := cmp.Or(
		r.ledger.endSession(snapshot),
		snapshot.Write(),
		r.writeReport(snapshot),
		r.guard.close(snapshot.State == status.Done),
		r.ledger.Close())
	if closeErr != nil && (err == nil || exit.Status(err) == exit.Partial) {
		return faultOf(closeErr).err()
	}
	return err
}

// World returns the ranks.
func (r *Run) World() *mpi.World { return r.world }

// Dir returns the run folder.
func (r *Run) Dir() string { return r.options.Dir }

// Threads returns how many threads this rank may keep busy.
func (r *Run) Threads() int { return r.options.Threads }

// Scratch returns a node-local folder that lasts until [Run.Close]. It has the same path on all
// nodes and in every run on the same folder, so a killed run finds its files again. If the folder
// cannot be made, writing in it fails.
func (r *Run) Scratch() string {
	_ = r.scratch.enter() // tasks with outputs there report the cause
	return r.scratch.dir
}

// AddIO counts time that a goroutine spent reading or writing files, for the phase's statistics.
func (r *Run) AddIO(d time.Duration) { r.ioTime.Add(int64(d)) }

// Logf prints a line to Options.Progress without tearing the progress bar. It does nothing on other ranks than 0.
func (r *Run) Logf(format string, args ...any) {
	if r.monitor != nil {
		r.monitor.progress.println(r.options.Progress, secret.Hide(fmt.Sprintf(format, args...)))
	}
}

// Warnf is Logf for Options.Warnings. The report repeats the line.
func (r *Run) Warnf(format string, args ...any) {
	if r.monitor != nil {
		r.monitor.warn(secret.Hide(fmt.Sprintf(format, args...)))
	}
}

// Conclude prints a command's closing lines: what it wrote, the report, and the arguments of a command to go on with.
func (r *Run) Conclude(wrote string, next ...string) {
	closing := say.Closing{Wrote: wrote, Report: filepath.Join(r.Dir(), reportName)}
	if next != nil {
		closing.Next = "terasweep " + command.Quote(next...)
	}
	if r.monitor != nil {
		r.monitor.progress.clear()
		closing.Print(r.options.Progress)
	}
}

// AddSection adds to report.html, above the engine's own sections. Only rank 0's calls count.
func (r *Run) AddSection(title string, body ...template.HTML) {
	r.sections = append(r.sections, page.Section{Title: title, Body: body})
}

// AddOverview is AddSection for the result itself, which belongs above the stages that led to it.
func (r *Run) AddOverview(title string, body ...template.HTML) {
	r.sections = append([]page.Section{{Title: title, Body: body}}, r.sections...)
}

func (r *Run) node() int { return r.world.NodeOf(r.world.Rank()) }

// absolute is filepath.Abs without its system call.
func (r *Run) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(r.workDir, path)
}
