package jobs

import (
	"cmp"
	"encoding/binary"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/record/journal"
	"github.com/terasweep/terasweep/internal/record/status"
)

// inventoryFormat has a record for each file that was written or removed, and for each span. A record
// is a letter, three varints, and two names with a NUL between them.
var inventoryFormat = journal.Format{Name: "terasweep outputs", Version: 1}

// An inventory lists what runs have written in a folder, which is all that later runs may replace or
// remove. Its names are relative to the folder, so that a project can be moved.
type inventory struct {
	log     *journal.Writer
	items   map[string]*item
	spans   []span // the last is this session's
	records int
	buffer  []byte
}

// An item is a file, link or folder as a run left it.
type item struct {
	size, modified int64
	output         string   // the declared output that it came with, if it is not that itself
	members        []string // the files in it or beside it that came with it
	offset         int64
	lasting        bool // tidying leaves it
	current        bool // this session has made or reused it
}

func itemOf(s stamp) *item { return &item{size: s.Size, modified: s.Modified} }

func (i *item) matches(s stamp) bool { return s.Exists && s.Size == i.size && s.Modified == i.modified }

// A span is a time in which a run wrote files that the inventory may lack, because the run was cut
// short or the inventory is lost. Times are nanoseconds since 1970.
type span struct {
	From, Until int64
	Finished    bool // the run ended in order, so the span is no longer than the run was
}

const stillOpen = math.MaxInt64

// covers reports whether the file was written or renamed in the span.
func (s span) covers(info fs.FileInfo) bool {
	within := func(t int64) bool { return s.From <= t && t < s.Until }
	return within(info.ModTime().UnixNano()) || within(info.Sys().(*syscall.Stat_t).Ctim.Nano())
}

func anyCovers(spans []span, info fs.FileInfo) bool {
	return slices.ContainsFunc(spans, func(s span) bool { return s.covers(info) })
}

// openInventory starts a session, given the run's journal, which knows the earlier ones.
func openInventory(dir string, l *ledger) (*inventory, error) {
	v := &inventory{items: map[string]*item{}}
	path := filepath.Join(dir, status.StateDir, "outputs")
	var err error
	if v.log, err = l.OpenBeside(path, inventoryFormat, v.visit); err != nil {
		return nil, err
	}
	v.compact()
	for name, i := range v.items {
		if owner := v.items[i.output]; owner != nil {
			owner.members = append(owner.members, name)
		}
	}
	now := diskTime(path)
	if v.records == 0 || v.log.Damaged > 0 {
		for _, s := range l.index.Sessions {
			v.setSpan(spanOf(s))
		}
	}
	for _, s := range v.spans {
		if s.Until == stillOpen {
			s.Until = now
			v.setSpan(s)
		}
	}
	v.setSpan(span{From: now, Until: stillOpen})
	if err := v.log.Sync(); err != nil {
		v.log.Close()
		return nil, err
	}
	return v, nil
}

func spanOf(s *status.SessionIndex) span {
	if s.State == status.Interrupted {
		return span{From: s.Started.UnixNano(), Until: stillOpen}
	}
	wall := time.Duration(s.Wall * float64(time.Second))
	return span{From: s.Started.UnixNano(), Until: s.Started.Add(wall).UnixNano(), Finished: true}
}

// diskTime is now by the clock that stamps files, which is a file server's own.
func diskTime(path string) int64 {
	if unix.Utimes(path, nil) == nil {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime().UnixNano()
		}
	}
	return time.Now().UnixNano()
}

func (v *inventory) write(kind byte, a, b int64, flag bool, name, output string) int64 {
	var bit int64
	if flag {
		bit = 1
	}
	v.buffer = append(v.buffer[:0], kind)
	for _, number := range [...]int64{a, b, bit} {
		v.buffer = binary.AppendVarint(v.buffer, number)
	}
	v.buffer = append(v.buffer, name+"\x00"+output...)
	return v.log.Append(v.buffer)
}

func (v *inventory) visit(offset int64, record []byte) error {
	var numbers [3]int64
	rest := record[1:]
	for i := range numbers {
		var length int
		if numbers[i], length = binary.Varint(rest); length <= 0 {
			return nil
		}
		rest = rest[length:]
	}
	name, output, _ := strings.Cut(string(rest), "\x00")
	v.records++
	switch record[0] {
	case 'F':
		v.items[name] = &item{size: numbers[0], modified: numbers[1], lasting: numbers[2] == 1, output: output, offset: offset}
	case 'R':
		delete(v.items, name)
	case 'S':
		v.noteSpan(span{numbers[0], numbers[1], numbers[2] == 1})
	}
	return nil
}

// noteSpan replaces any span with the same start. An empty one only withdraws that.
func (v *inventory) noteSpan(s span) {
	v.spans = slices.DeleteFunc(slices.Clone(v.spans), func(old span) bool { return old.From == s.From })
	if s.Until > s.From {
		v.spans = append(v.spans, s)
	}
}

func (v *inventory) setSpan(s span) {
	v.noteSpan(s)
	v.write('S', s.From, s.Until, s.Finished, "", "")
}

// earlierSpans leaves out this session, whose tasks must not replace each other's files.
func (v *inventory) earlierSpans() []span { return v.spans[:len(v.spans)-1] }

func (v *inventory) add(name string, i *item) {
	v.items[name] = i
	i.offset = v.write('F', i.size, i.modified, i.lasting, name, i.output)
}

func (v *inventory) forget(name string) {
	delete(v.items, name)
	v.write('R', 0, 0, false, name, "")
}

// compact drops the records that later ones have overtaken, once they are most of the file.
func (v *inventory) compact() {
	const worthwhile = 100_000
	if v.records < worthwhile || v.records < 2*len(v.items) {
		return
	}
	latest := map[int64]bool{}
	for _, i := range v.items {
		latest[i.offset] = true
	}
	keep := func(offset int64, record []byte) []byte {
		if record[0] == 'S' || latest[offset] {
			return record
		}
		return nil
	}
	_ = v.log.Compact(keep, v.visit) // with no room for a copy, the old file serves
}

// close ends the session. If it is complete, every file that it wrote is listed.
func (v *inventory) close(dir string, complete bool) error {
	s := v.spans[len(v.spans)-1]
	s.Until = s.From
	if !complete {
		// The disk's clock ticks coarsely, so the last file may bear this very time.
		s.Until = diskTime(filepath.Join(dir, status.StateDir, "outputs")) + 1
	}
	v.setSpan(s)
	return cmp.Or(v.log.Flush(), v.log.Close())
}
