// Package farm processes files as they arrive in an inbox, on workers that come
// and go.
//
// Workers share nothing but two folders, and agree through renames alone. A
// file is claimed by renaming it out of the inbox, and its result is published
// by renaming a folder to a name that only one worker can win. The input is
// retired only after that, so at every moment it is in exactly one place.
package farm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

// Options describe one worker. Their names follow the flags of the farm command.
type Options struct {
	Command, Inbox string
	Drain          bool
	CoresPerFile   int
	Retries        int
	Timeout        time.Duration
	Lease          time.Duration
	Settle         time.Duration // negative chooses by the inbox's filesystem
	Archive        string
	Remove         bool

	Snapshots string
	Refresh   time.Duration
	FileTime  string // "modified" or "name"

	Pull, Ship    string
	Via           Tool
	Poll          time.Duration
	MinFree       int64 // bytes; negative chooses by the disk's size
	RemoveShipped bool

	// Elastic, if set, makes this process submit workers instead of being one.
	Elastic *Elastic
}

const (
	localSettle = 3 * time.Second
	// A network filesystem's client may hold writes back for half a minute.
	networkSettle = 35 * time.Second
	shortestLease = 500 * time.Millisecond
)

// Run is one worker's life. It returns when ctx ends, when the worker is asked
// to retire or, with Drain, when nothing is left to claim. The output folder,
// threads and scratch are those of engine.
func Run(ctx context.Context, engine jobs.Options, opts Options) error {
	w, err := newWorker(engine, opts)
	if err != nil {
		return exit.With(exit.BadInput, err)
	}
	if engine.Plan != nil {
		return w.plan()
	}
	if w.scaler != nil {
		if err := w.scaler.Job.Scheduler.Check(); err != nil {
			return exit.With(exit.BadInput, err)
		}
	}
	return w.live(ctx)
}

// plan prints what the worker would start on.
func (w *worker) plan() error {
	arrivals, _ := w.box.scan() // an inbox that is yet to be pulled is empty
	var bytes int64
	for _, a := range arrivals {
		bytes += a.size
	}
	plan := say.Plan{
		Makes:   fmt.Sprintf("results in %s, with inputs going to %s", w.results(), cmp.Or(w.store.archive, "no archive")),
		Reads:   fmt.Sprintf("%s, which holds %s (%s)", w.inbox, someFiles(len(arrivals)), say.Bytes(bytes)),
		Details: fmt.Sprintf("This worker would run %d at a time. Disk and memory needs are those of the command.\n", w.slots),
	}
	if w.scaler != nil {
		plan.Details = fmt.Sprintf("Each of %d to %d workers would be this job:\n\n%s", w.opts.Elastic.Min, w.opts.Elastic.Max, w.scaler.script)
	}
	return plan.Print(w.engine.Plan)
}

// newWorker checks the options and folders, and writes nothing.
func newWorker(engine jobs.Options, opts Options) (*worker, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	line, err := opts.template()
	if err != nil {
		return nil, err
	}
	folders := layout{inbox: files.Resolved(opts.Inbox), out: files.Resolved(engine.Dir)}
	w := &worker{opts: opts, engine: engine, line: line, name: workerName(), slots: max(1, engine.Threads/opts.CoresPerFile)}
	w.claimant = claimant{layout: folders, command: opts.Command, code: line.Files("."), store: store{layout: folders}}
	if !opts.Remove {
		w.store.archive = files.Resolved(cmp.Or(opts.Archive, filepath.Join(engine.Dir, "archive")))
	}
	w.box = inbox{dir: w.inbox, ignore: []string{w.out, w.store.archive}, warn: w.warn}
	if slices.Contains(append(w.box.ignore, w.results(), w.failed(), w.workers()), w.inbox) {
		return nil, fmt.Errorf("%s cannot be the inbox and also take the farm's output; give --inbox, -o and --archive folders of their own", opts.Inbox)
	}
	if err := w.checkRemotes(); err != nil {
		return nil, err
	}
	if err := w.checkInbox(); err != nil {
		return nil, err
	}
	if err := w.checkOutput(engine.Force); err != nil {
		return nil, err
	}
	if opts.Settle < 0 {
		w.opts.Settle = localSettle
		if on, _ := files.DiskOf(w.inbox); on.Network { // an inbox that is yet to be made is filled by renames
			w.opts.Settle = networkSettle
		}
	}
	if opts.Snapshots != "" {
		w.calibration = &calibration{source: remote{opts.Via, opts.Snapshots, true}, fromName: opts.FileTime == "name"}
	}
	if opts.Elastic != nil {
		w.slots = 0
		w.scaler, err = newScaler(w, *opts.Elastic)
	}
	return w, err
}

func (o Options) validate() error {
	switch {
	case o.Command == "":
		return errors.New("no command to run; give one with --run, as in --run 'gzip -c {}'")
	case o.Inbox == "":
		return errors.New("name the folder that files arrive in with --inbox")
	case o.CoresPerFile < 1:
		return fmt.Errorf("--cores-per-file is %d; give 1 or more", o.CoresPerFile)
	case o.Retries < 0 || o.Timeout < 0:
		return errors.New("--retries and --timeout cannot be negative")
	case o.Lease < shortestLease:
		return fmt.Errorf("--lease is %v; give at least %v", o.Lease, shortestLease)
	case o.Refresh <= 0 || o.Poll <= 0:
		return errors.New("--refresh and --poll must be longer than 0s")
	case o.Remove && o.Archive != "":
		return errors.New("--remove and --archive exclude each other; choose one")
	case o.RemoveShipped && o.Ship == "":
		return errors.New("--remove-shipped needs --ship")
	case o.FileTime != "modified" && o.FileTime != "name":
		return fmt.Errorf("--file-time %q is unknown; use modified or name", o.FileTime)
	case o.Snapshots+o.Pull+o.Ship != "":
		return o.Via.check()
	}
	return nil
}

func (o Options) template() (*command.Template, error) {
	line, err := command.Parse(o.Command, "out", "snapshot")
	if err != nil {
		return nil, err
	}
	if line.Uses("snapshot") && o.Snapshots == "" {
		return nil, errors.New("the command uses {snapshot}; say where snapshots come from with --snapshots")
	}
	return line.WithInput(), nil
}

// checkRemotes refuses local addresses that would feed the farm its own files, or ship results onto themselves.
func (w *worker) checkRemotes() error {
	if dir, local := localFolder(w.opts.Ship); local && (within(dir, w.results()) || within(dir, w.inbox)) {
		return fmt.Errorf("--ship %s lies in the farm's own results or inbox; ship to another folder", w.opts.Ship)
	}
	if dir, local := localFolder(w.opts.Pull); local && (within(dir, w.inbox) || within(w.inbox, dir) || within(w.out, dir)) {
		return fmt.Errorf("--pull %s overlaps the farm's own inbox or output; give it a folder of its own", w.opts.Pull)
	}
	return nil
}

func (w *worker) checkInbox() error {
	if w.opts.Pull != "" && missing(w.inbox) {
		return nil
	}
	if _, err := w.box.names(); err != nil {
		return err
	}
	if err := unix.Access(w.inbox, unix.W_OK|unix.X_OK); err != nil {
		return fmt.Errorf("%s: cannot claim files in the inbox: %w; workers must be allowed to write there", w.inbox, err)
	}
	return nil
}

func workerName() string {
	return fmt.Sprintf("%s-%d-%s", hostName(), os.Getpid(), digest(time.Now().UnixNano())[:4])
}

func hostName() string {
	name, _ := os.Hostname() // only a label
	return name
}
