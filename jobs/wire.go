package jobs

import (
	"bytes"
	"encoding/gob"
	"time"

	"github.com/terasweep/terasweep/internal/status"
	"github.com/terasweep/terasweep/mpi"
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

// A channel is one end of a stream of values between two ranks. It sends each type's description
// only once.
type channel struct {
	out, in bytes.Buffer
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func (c *channel) pack(value any) []byte {
	if c.encoder == nil {
		c.encoder = gob.NewEncoder(&c.out)
	}
	must(c.encoder.Encode(value))
	data := c.out.Bytes()
	c.out = bytes.Buffer{}
	return data
}

func (c *channel) unpack(data []byte, value any) {
	if c.decoder == nil {
		c.decoder = gob.NewDecoder(&c.in)
	}
	c.in = *bytes.NewBuffer(data)
	must(c.decoder.Decode(value))
}

// must is for errors that only ranks running different programs could cause.
func must(err error) {
	if err != nil {
		panic("jobs: a message between ranks is malformed; do all nodes have the same program? " + err.Error())
	}
}

func encode(value any) []byte { return new(channel).pack(value) }

func decode[T any](data []byte) (value T) {
	new(channel).unpack(data, &value)
	return value
}

// gather returns every rank's value on rank 0, and nil elsewhere.
func gather[T any](world *mpi.World, value T) []T {
	if world.Size() == 1 {
		return []T{value}
	}
	var values []T
	for _, data := range world.Gather(0, encode(value)) {
		values = append(values, decode[T](data))
	}
	return values
}

// broadcast returns rank 0's value on every rank.
func broadcast[T any](world *mpi.World, value T) T {
	if world.Rank() != 0 {
		return decode[T](world.Bcast(0, nil))
	}
	if world.Size() > 1 {
		world.Bcast(0, encode(value))
	}
	return value
}

// leadsNode reports whether this is the first rank of its node.
func leadsNode(world *mpi.World) bool {
	return world.Nodes()[world.NodeOf(world.Rank())].Ranks[0] == world.Rank()
}
