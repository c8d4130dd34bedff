package status

import (
	"encoding/binary"
	"encoding/json"
	"slices"
	"time"

	"github.com/terasweep/terasweep/internal/record/journal"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// Format is the engine's journal. A record is one byte for its type and then its fields: JSON for
// the rare types, and varints and counted strings for those that come with every task.
var Format = journal.Format{Name: "terasweep", Version: 1}

// A Record is one of *Session, *SessionEnd, *PhaseStart, *Phase, *Listing, *Void, *Output and *Attempt.
type Record interface {
	// Append appends the record's encoding to data.
	Append(data []byte) []byte
}

// A Session is one start of a command. It owns the records up to the next.
type Session struct {
	Started time.Time `json:"started"`
	Command []string  `json:"command"`
	Folder  string    `json:"working_folder"`
	Version string    `json:"terasweep_version"`
	Nodes   []Node    `json:"nodes"`
}

// A SessionEnd is missing after a kill.
type SessionEnd struct {
	State State   `json:"state"`
	Wall  float64 `json:"wall_seconds"`
}

// A PhaseStart voids the phase's earlier tasks if its Key differs from the last.
type PhaseStart struct {
	Name string `json:"name"`
	Key  string `json:"key"`
}

// A Slot is a task's name in its phase, hashed.
type Slot uint64

// An ID is a hash of all that a task's result depends on.
type ID [16]byte

// A Listing is the tasks of a phase, in order.
type Listing struct {
	Phase string
	Slots []Slot
}

// A Void withdraws a task's result, before anything can overwrite its outputs.
type Void struct {
	Phase string
	Slot  Slot
}

// The streams of a task.
const (
	Stdout = iota
	Stderr
)

// An Output is an early part of a long stream. The Attempt with the same Token holds the end.
type Output struct {
	Token  uint64
	Stream int
	Data   []byte
}

// An Ending is how an attempt ended.
type Ending int

// The endings.
const (
	Succeeded Ending = iota
	Retried          // it failed, and was to be tried again
	GaveUp
	Blocked // it never started: an input was missing, or a task before it failed
)

func (e Ending) String() string { return [...]string{"done", "retried", "failed", "failed"}[e] }

// An Attempt is one try at a task.
type Attempt struct {
	Phase, Name string
	Slot        Slot
	ID          ID
	Token       uint64
	Ending      Ending
	Number      int // from 1
	Rank        int

	Start                   time.Duration // from the start of the session
	Wall, CPU, Staging      time.Duration
	LocalBytes, RemoteBytes int64

	Outputs uint64 // a digest of the declared outputs' sizes and times
	Status  int    // the exit status that Error asks for
	Error   string
	Data    []byte
	Streams [2][]byte
	Parts   int // how many Output records hold the start of the streams
}

func appendJSON(data []byte, kind byte, record any) []byte {
	text, _ := json.Marshal(record) // plain fields cannot fail
	return append(append(data, kind), text...)
}

func (r *Session) Append(data []byte) []byte    { return appendJSON(data, 'S', r) }
func (r *SessionEnd) Append(data []byte) []byte { return appendJSON(data, 'E', r) }
func (r *Phase) Append(data []byte) []byte      { return appendJSON(data, 'T', r) }

func (r *PhaseStart) Append(data []byte) []byte {
	return appendCounted(appendCounted(append(data, 'P'), r.Name), r.Key)
}

func (r *Listing) Append(data []byte) []byte {
	data = slices.Grow(appendCounted(append(data, 'L'), r.Phase), 8*len(r.Slots))
	for _, slot := range r.Slots {
		data = binary.LittleEndian.AppendUint64(data, uint64(slot))
	}
	return data
}

func (r *Void) Append(data []byte) []byte {
	return appendNumbers(appendCounted(append(data, 'V'), r.Phase), int64(r.Slot))
}

func (r *Output) Append(data []byte) []byte {
	return appendCounted(appendNumbers(append(data, 'O'), int64(r.Token), int64(r.Stream)), r.Data)
}

func (r *Attempt) Append(data []byte) []byte {
	data = appendCounted(appendCounted(appendCounted(append(data, 'A'), r.Phase), r.Name), r.ID[:])
	data = appendNumbers(data, int64(r.Slot), int64(r.Token), int64(r.Ending), int64(r.Number), int64(r.Rank),
		int64(r.Start), int64(r.Wall), int64(r.CPU), int64(r.Staging), r.LocalBytes, r.RemoteBytes, int64(r.Outputs), int64(r.Status), int64(r.Parts))
	data = appendCounted(appendCounted(data, r.Error), r.Data)
	return appendCounted(appendCounted(data, r.Streams[Stdout]), r.Streams[Stderr])
}

func appendNumbers(data []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		data = binary.AppendVarint(data, n)
	}
	return data
}

func appendCounted[T string | []byte](data []byte, text T) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

// Decode returns the record in data, whose memory it may share, or nil if there is none that it knows.
func Decode(data []byte) Record {
	if len(data) == 0 {
		return nil
	}
	var record Record
	f := fields{rest: data[1:]}
	switch data[0] {
	case 'S':
		record = f.json(new(Session))
	case 'E':
		record = f.json(new(SessionEnd))
	case 'T':
		record = f.json(new(Phase))
	case 'P':
		record = &PhaseStart{Name: string(f.counted()), Key: string(f.counted())}
	case 'L':
		listing := &Listing{Phase: string(f.counted()), Slots: make([]Slot, 0, len(data)/8)}
		for ; len(f.rest) >= 8; f.rest = f.rest[8:] {
			listing.Slots = append(listing.Slots, Slot(binary.LittleEndian.Uint64(f.rest)))
		}
		record = listing
	case 'V':
		record = &Void{Phase: string(f.counted()), Slot: Slot(f.number())}
	case 'O':
		record = &Output{Token: uint64(f.number()), Stream: f.upTo(Stderr), Data: f.counted()}
	case 'A':
		record = f.attempt()
	}
	if f.bad {
		return nil
	}
	return record
}

// WithoutSecrets returns a record with the tokens and passwords in its command, name and error hidden.
func WithoutSecrets(data []byte) []byte {
	switch r := Decode(data).(type) {
	case *Session:
		r.Command = secret.HideAll(r.Command)
		return r.Append(nil)
	case *Attempt:
		r.Name, r.Error = secret.Hide(r.Name), secret.Hide(r.Error)
		return r.Append(nil)
	}
	return data
}

type fields struct {
	rest []byte
	bad  bool
}

func (f *fields) json(record Record) Record {
	f.bad = json.Unmarshal(f.rest, record) != nil
	return record
}

func (f *fields) number() int64 {
	value, length := binary.Varint(f.rest)
	if length <= 0 {
		f.bad = true
		return 0
	}
	f.rest = f.rest[length:]
	return value
}

func (f *fields) upTo(most int) int {
	value := f.number()
	if value < 0 || value > int64(most) {
		f.bad = true
		return 0
	}
	return int(value)
}

func (f *fields) counted() []byte {
	length := f.upTo(len(f.rest))
	if length > len(f.rest) {
		f.bad = true
		return nil
	}
	text := f.rest[:length:length]
	f.rest = f.rest[length:]
	return text
}

func (f *fields) attempt() *Attempt {
	const most = 1 << 30
	a := &Attempt{Phase: string(f.counted()), Name: string(f.counted())}
	copy(a.ID[:], f.counted())
	a.Slot, a.Token, a.Ending = Slot(f.number()), uint64(f.number()), Ending(f.upTo(int(Blocked)))
	a.Number, a.Rank = f.upTo(most), f.upTo(most)
	for _, d := range [...]*time.Duration{&a.Start, &a.Wall, &a.CPU, &a.Staging} {
		*d = time.Duration(f.number())
	}
	a.LocalBytes, a.RemoteBytes, a.Outputs, a.Status = f.number(), f.number(), uint64(f.number()), int(f.number())
	a.Parts = f.upTo(most)
	a.Error, a.Data, a.Streams = string(f.counted()), f.counted(), [2][]byte{f.counted(), f.counted()}
	return a
}
