package jobs

import (
	"time"

	"github.com/terasweep/terasweep/internal/record/status"
)

const (
	tagOrders = 30000 + iota
	tagNotices
	tagFileRequest
	firstReplyTag
	replyTags = 64
)

// orders go from the scheduler to a rank.
type orders struct {
	Start    []assignment
	Cancel   []uint64 // by token
	Withdraw []uint64 // to be given back unless they have begun
	Discard  []string
	End      bool
}

// An assignment is one attempt at a task.
type assignment struct {
	Token          uint64
	Index, Attempt int
	Name           string
	Data           []byte
	Inputs         []source
	Outputs        []string
	Former         [][]string // by output, the files that it replaces

	Transfer, Temporary, Draft, InPlace bool
}

// A source is an input and where to get it.
type source struct {
	Input
	Stamp  stamp
	Remote bool // the node lacks it
	Holder int  // a rank that has it
}

// bytes is how much of the file the task reads.
func (s source) bytes() int64 {
	if s.Length > 0 {
		return s.Length
	}
	return s.Stamp.Size
}

// notices go from a rank to the scheduler.
type notices struct {
	List []notice
	CPU  time.Duration // of the rank since the run began
}

// A notice has one of its fields set.
type notice struct {
	Output *status.Output
	Made   *made
	Ended  *ending
	Stop   *fault
	Left   bool // the last of the phase
}

// made says that a task's outputs can be read and its thread is free. It ends once they are synced.
type made struct {
	Token   uint64
	Outputs []stamp
}

type ending struct {
	Token         uint64
	Returned      bool // it was withdrawn or cut short, through no fault of the task
	TooLarge      bool // its inputs do not fit in scratch
	NeedsOriginal bool // see [Phase.Foreign]
	Fault         *fault
	Data          []byte
	Streams       [2][]byte
	Outputs       []stamp
	Members       [][]madeFile // by output

	Start                   time.Duration // from the start of the phase
	Wall, CPU, Staging      time.Duration
	LocalBytes, RemoteBytes int64
}
