package status

import (
	"cmp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/user/secret"
)

// An Index is what a journal's records add up to: the last word on each task.
type Index struct {
	Phases   []*PhaseIndex
	Sessions []*SessionIndex
	// Outputs has the offsets of each attempt's Output records, by token.
	Outputs map[uint64][]int64
	// Superseded is about how many bytes no longer say anything about a task.
	Superseded int64
	// HasSecrets says that some record differs from what [WithoutSecrets] makes of it.
	HasSecrets bool

	sessionsOnly bool             // leave out the tasks, which take the memory
	unclaimed    map[uint64]int64 // the bytes of Output records whose attempt has not been seen
}

// A PhaseIndex is the tasks that were run under a phase's latest key.
type PhaseIndex struct {
	PhaseStart
	Tasks    map[Slot]Entry
	Listed   []Slot // nil if the latest listing was cut short
	ListedAt int64
	started  bool // false if damage took the PhaseStart, and with it the key
}

// A SessionIndex is one session and its totals.
type SessionIndex struct {
	Session
	SessionEnd
	Offset int64
	Phases []Phase
	Worked bool
}

// Phase returns the index of the named phase, which starts empty.
func (x *Index) Phase(name string) *PhaseIndex {
	for _, p := range x.Phases {
		if p.Name == name {
			return p
		}
	}
	p := &PhaseIndex{PhaseStart: PhaseStart{Name: name}, Tasks: map[Slot]Entry{}}
	x.Phases = append(x.Phases, p)
	return p
}

// Visit adds the next record. It is a journal.Visitor.
func (x *Index) Visit(offset int64, data []byte) error {
	x.Add(offset, len(data), Decode(data))
	return nil
}

// Add adds the next record, which has the given length.
func (x *Index) Add(offset int64, length int, record Record) {
	switch r := record.(type) {
	case *Session:
		x.HasSecrets = x.HasSecrets || !slices.Equal(r.Command, secret.HideAll(r.Command))
		x.Sessions = append(x.Sessions, &SessionIndex{Session: *r, SessionEnd: SessionEnd{State: Interrupted}, Offset: offset})
	case *SessionEnd:
		x.session().SessionEnd = *r
	case *PhaseStart:
		p := x.Phase(r.Name)
		if p.started && p.Key != r.Key {
			for slot := range p.Tasks {
				x.drop(p, slot)
			}
		}
		x.Superseded += 8 * int64(len(p.Listed))
		p.Key, p.Listed, p.ListedAt, p.started = r.Key, nil, 0, true
	case *Phase:
		s := x.session()
		s.Phases, s.Wall = append(s.Phases, *r), max(s.Wall, r.Start+r.Wall)
	case *Listing:
		p := x.Phase(r.Phase)
		p.Listed, p.ListedAt = r.Slots, offset
	case *Void:
		x.drop(x.Phase(r.Phase), r.Slot)
	case *Output:
		if x.Outputs == nil {
			x.Outputs, x.unclaimed = map[uint64][]int64{}, map[uint64]int64{}
		}
		x.Outputs[r.Token] = append(x.Outputs[r.Token], offset)
		x.unclaimed[r.Token] += int64(length)
	case *Attempt:
		s := x.session()
		s.Worked, s.Wall = true, max(s.Wall, (r.Start+r.Wall).Seconds())
		if x.sessionsOnly {
			return
		}
		x.HasSecrets = x.HasSecrets || strings.Contains(r.Name, "://") && r.Name != secret.Hide(r.Name)
		p := x.Phase(r.Phase)
		x.drop(p, r.Slot)
		whole := len(x.Outputs[r.Token]) == r.Parts
		p.Tasks[r.Slot] = newEntry(offset, int64(length)+x.unclaimed[r.Token], r.Ending == Succeeded && whole)
		delete(x.unclaimed, r.Token)
	}
}

func (x *Index) drop(p *PhaseIndex, slot Slot) {
	x.Superseded += p.Tasks[slot].bytes()
	delete(p.Tasks, slot)
}

// Current returns a filter that accepts the records which a compacted journal needs.
func (x *Index) Current(records Records) (func(offset int64, data []byte) bool, error) {
	needed := map[int64]bool{}
	for _, p := range x.Phases {
		needed[p.ListedAt] = true
		for _, entry := range p.Tasks {
			needed[entry.Offset()] = true
			if len(x.Outputs) == 0 {
				continue
			}
			a, err := ReadAttempt(records, entry.Offset())
			if err != nil {
				return nil, err
			}
			for _, offset := range x.Outputs[a.Token] {
				needed[offset] = true
			}
		}
	}
	return func(offset int64, data []byte) bool {
		switch Decode(data).(type) {
		case *Attempt, *Output, *Listing, *Void:
			return needed[offset]
		}
		return true
	}, nil
}

// session returns the latest session, or a blank one if damage took its record.
func (x *Index) session() *SessionIndex {
	if len(x.Sessions) == 0 {
		x.Add(0, 0, &Session{})
	}
	return x.Sessions[len(x.Sessions)-1]
}

// SessionAt returns the session that owns the record at offset.
func (x *Index) SessionAt(offset int64) *SessionIndex {
	after, _ := slices.BinarySearchFunc(x.Sessions, offset+1, func(s *SessionIndex, offset int64) int { return cmp.Compare(s.Offset, offset) })
	return x.Sessions[max(0, after-1)]
}

// NodeOf returns the name of a rank's node.
func (s *Session) NodeOf(rank int) string {
	for _, node := range s.Nodes {
		if _, found := slices.BinarySearch(node.Ranks, rank); found {
			return node.Name
		}
	}
	return ""
}
