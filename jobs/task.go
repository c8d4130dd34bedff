package jobs

import (
	"context"
	"io"
	"time"
)

// A Phase is a set of tasks of one kind. All ranks must give the same settings.
type Phase struct {
	Name string // unique in the run folder
	Key  string // the options that every task depends on; see [Key]

	// List adds the tasks. It is called on rank 0 only. Tasks start when it returns, or sooner if
	// it calls [Queue.Start] or [Queue.Wait]. Its context ends if the phase is cut short.
	List func(ctx context.Context, q *Queue) error
	// Run does one task, on any rank and on several goroutines at once. What it returns, up to
	// [MaxResultBytes], is journalled. It is left behind if it has not
	// returned two seconds after its context ends.
	Run func(ctx context.Context, w *Work) ([]byte, error)
	// Merge, if set, gets every task's result in the order of listing once all have ended, failed
	// tasks and those of earlier runs included. It is called on rank 0.
	Merge func(Result) error
	// MergeEverywhere calls Merge on every rank. The ranks other than 0 see no Stdout or Stderr.
	MergeEverywhere bool

	ThreadsPerTask int           // 0 means 1; [Run.Threads] gives each task a whole rank
	Transfers      int           // how many Transfer tasks may run at once in the job; 0 means 4
	Retries        int           // 0 means 3; see [NoRetries]
	Timeout        time.Duration // for each attempt; 0 means none
	FailFast       bool          // the first task that fails for good ends the phase with its error
	// Foreign says that Run starts programs which do not know that an input may be a copy. If one changes
	// a copy, writes beside it or prints its path, the attempt is dropped and made again on the original.
	Foreign bool
	Stage   bool // copy inputs to scratch ahead of their task, even where they can be read in place
}

// NoRetries as [Phase.Retries] gives each task one attempt.
const NoRetries = -1

// MaxResultBytes limits what a task or step returns. Larger results belong in files.
const MaxResultBytes = 256 << 20

// A Task describes one piece of work. Only Name is required.
type Task struct {
	// Name is shown to users, and finds the task's record in a later run. Keep it unique in the
	// phase and free of the task's position in the list.
	Name string
	Key  string // whatever else the result depends on; see [Key]
	Data []byte // handed to Run, for ranks that cannot tell the work from its index

	// Inputs decide where the task runs. A task waits for any earlier task of the phase that has one
	// of them as an output. It fails at once if no node has one.
	Inputs []Input
	// Outputs are the files or folders whose loss or change means that the task must be redone.
	// Those under [Run.Scratch] stay on the node that made them. The task need not make them all.
	// The phase is refused if one is an input, is or holds another, or is a file that no run wrote.
	Outputs []string
	// After holds the indexes of earlier tasks that must succeed first. If one fails, so does this.
	After []int

	Cost  float64 // in any unit; the costliest start first. 0 means the bytes of the inputs
	Group int     // tasks with the same Group, other than 0, stay on one rank unless others are idle
	Near  []int   // ranks whose nodes are preferred, in place of those that hold the inputs

	Always    bool // it runs even if an earlier run did it
	Pure      bool // it has no outputs or side effects, so an idle rank may run it again if it straggles
	Temporary bool // its lost outputs are made again only when a task of the phase that must run needs them
	OnRoot    bool // it must run on rank 0
	Stay      bool // it must run on a node that holds its inputs, and not on copies elsewhere
	Draft     bool // it writes each output in a temporary folder, whose content moves into place on success
	Transfer  bool // it waits on the network, so it takes no thread; see [Phase.Transfers]
}

// An Input is a file, or the part of one, that a task reads. A URL is passed through untouched.
type Input struct {
	Path           string
	Offset, Length int64 // a Length of 0 means the whole file; a part is read with [Work.Open]
}

// Files returns whole files as inputs.
func Files(paths ...string) []Input {
	files := make([]Input, len(paths))
	for i, path := range paths {
		files[i].Path = path
	}
	return files
}

// A Result is how a task ended.
type Result struct {
	Index    int
	Name     string
	Data     []byte // what Run returned, even with an error
	Err      error  // nil if the task succeeded; only its text and exit status are kept
	Rank     int    // where the last attempt ran
	Attempts int
	Reused   bool // it was done by an earlier run

	Stdout, Stderr io.Reader // what the last attempt wrote to those of its [Work]; valid until [Run.Close]
}

// A Summary is how a phase ended. It is the same on every rank.
type Summary struct {
	Total, Reused, Failed int
	Failures              []Failure // the first hundred, in the order of listing
	// Key changes whenever any task does, or fails, so later work can depend on the whole phase.
	Key string
}

// A Failure is a task that failed for good.
type Failure struct {
	Index       int
	Name, Cause string
}
