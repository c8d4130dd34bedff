package jobs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/journal"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// A journal below this size is not worth compacting.
const compactAbove = 16 << 20

const reportName = "report.html"

// A ledger is rank 0's hold on the run folder: the journal, and what earlier runs put in it.
type ledger struct {
	*journal.Writer
	damaged   int64
	fresh     bool // the folder is new to this kind of run
	wasKilled bool // the last run in it never ended

	mu     sync.Mutex
	index  status.Index // of this session it has only the phases' keys and the Output records
	buffer []byte
}

func openLedger(o Options) (*ledger, error) {
	fresh, err := checkFolder(o)
	if err != nil {
		return nil, err
	}
	if stampOf(status.JournalPath(o.Dir)).Size > compactAbove {
		collectOften()
	}
	l := &ledger{fresh: fresh}
	l.Writer, err = journal.Open(status.JournalPath(o.Dir), status.Format, l.index.Visit)
	if busy, ok := errors.AsType[*journal.BusyError](err); ok {
		return nil, fmt.Errorf("%s: another run is using this folder (%s); wait for it to end, or choose another folder", o.Dir, busy.Holder)
	}
	if err != nil {
		return nil, files.CannotWrite(o.Dir, err)
	}
	l.damaged = l.Damaged
	return l, nil
}

func kindPath(dir string) string { return filepath.Join(dir, status.StateDir, "kind") }

// checkFolder makes sure that the folder is ours to write in, and reports whether it is new to this kind.
func checkFolder(o Options) (fresh bool, err error) {
	kind, err := os.ReadFile(kindPath(o.Dir))
	// A power cut may have emptied the file.
	fresh = err != nil || len(kind) > 0 && string(kind) != o.Kind
	switch {
	case !fresh || o.Force || o.Ours:
	case err == nil:
		return false, fmt.Errorf("%s: holds a %s run; choose another folder, or pass --force to write there anyway", o.Dir, kind)
	case !o.Guest:
		entries, _ := os.ReadDir(o.Dir) // making the state folder gives the better message
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "lost+found" {
				return false, fmt.Errorf("%s: holds other files, such as %s; choose another folder, or pass --force to write there anyway", o.Dir, entry.Name())
			}
		}
	}
	return fresh, files.CannotWrite(o.Dir, os.MkdirAll(filepath.Join(o.Dir, status.StateDir), 0o777))
}

// prepare removes the unfinished files among its own, empties the journal of another kind of run,
// and drops superseded records from one that is large, damaged or holds secrets.
func (l *ledger) prepare(o Options) error {
	files.RemoveTemps(filepath.Join(o.Dir, status.StateDir), nil)
	sessions := l.index.Sessions
	l.wasKilled = len(sessions) > 0 && !sessions[len(sessions)-1].State.Finished()
	var err error
	if !l.fresh {
		err = l.compact()
	} else if len(l.index.Sessions) > 0 {
		l.index = status.Index{}
		err = l.Compact(func(int64, []byte) []byte { return nil }, l.index.Visit)
	}
	if err != nil || !l.fresh && stampOf(kindPath(o.Dir)).Size > 0 {
		return err
	}
	return files.WriteBytes(kindPath(o.Dir), []byte(o.Kind))
}

func (l *ledger) compact() error {
	if l.damaged == 0 && !l.index.HasSecrets && (l.Size() < compactAbove || l.index.Superseded < l.Size()/2) {
		return nil
	}
	keep, err := l.index.Current(l)
	if err != nil {
		return err
	}
	var compacted status.Index
	edit := func(offset int64, record []byte) []byte {
		if !keep(offset, record) {
			return nil
		}
		return status.WithoutSecrets(record)
	}
	if l.Compact(edit, compacted.Visit) == nil { // with no room for a copy, the old journal serves
		l.index = compacted
	}
	return l.Err()
}

// add appends a record and returns its offset.
func (l *ledger) add(record status.Record) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	data := record.Append(l.buffer[:0])
	if cap(data) <= 1<<20 {
		l.buffer = data
	}
	offset := l.Append(data)
	switch record.(type) {
	case *status.PhaseStart, *status.Output:
		l.index.Add(offset, len(data), record)
	}
	return offset
}

func (l *ledger) entry(phase string, slot status.Slot) status.Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.index.Phase(phase).Tasks[slot]
}

// earlier returns the last attempt of an earlier run at a task, if it succeeded with the same id.
func (l *ledger) earlier(phase string, slot status.Slot, id status.ID) (_ *status.Attempt, offset int64, done bool) {
	entry := l.entry(phase, slot)
	if !entry.Succeeded() {
		return nil, 0, false
	}
	a, err := status.ReadAttempt(l, entry.Offset())
	return a, entry.Offset(), err == nil && a.ID == id
}

// void withdraws a task's earlier result.
func (l *ledger) void(phase string, slot status.Slot) {
	l.add(&status.Void{Phase: phase, Slot: slot})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.index.Phase(phase).Tasks[slot] &= status.Claimed
}

// beginPhase leaves all of the phase's slots free.
func (l *ledger) beginPhase(p *Phase) {
	l.add(&status.PhaseStart{Name: p.Name, Key: p.Key})
	l.mu.Lock()
	defer l.mu.Unlock()
	tasks := l.index.Phase(p.Name).Tasks
	for slot, entry := range tasks {
		if entry&status.Claimed != 0 {
			tasks[slot] = entry &^ status.Claimed
		}
	}
}

// claim gives out a slot, and reports whether it was free.
func (l *ledger) claim(phase string, slot status.Slot) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	tasks := l.index.Phase(phase).Tasks
	entry := tasks[slot]
	tasks[slot] = entry | status.Claimed
	return entry&status.Claimed == 0
}

func (l *ledger) free(phase string, slot status.Slot) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tasks := l.index.Phase(phase).Tasks
	if tasks[slot] &^= status.Claimed; tasks[slot] == 0 {
		delete(tasks, slot)
	}
}

// result reads back the attempt at offset.
func (l *ledger) result(offset int64) (Result, error) {
	a, err := status.ReadAttempt(l, offset)
	if err != nil {
		return Result{}, err
	}
	l.mu.Lock()
	outputs := l.index.Outputs[a.Token]
	l.mu.Unlock()
	result := Result{Name: a.Name, Data: a.Data, Rank: a.Rank, Attempts: a.Number,
		Stdout: status.Stream(l, a, outputs, status.Stdout), Stderr: status.Stream(l, a, outputs, status.Stderr)}
	if a.Ending != status.Succeeded {
		result.Err = (&fault{Text: a.Error, Status: a.Status}).err()
	}
	return result, nil
}

func (l *ledger) beginSession(r *Run, nodes []status.Node) error {
	o := r.options
	session := status.Session{Started: r.started, Command: o.Command, Folder: r.workDir, Version: o.Version, Nodes: nodes}
	l.add(&session)
	recipe, err := json.MarshalIndent(status.Recipe{FormatVersion: 1, Session: session, Inputs: secret.HideAll(o.Inputs)}, "", " ")
	if err != nil {
		return err
	}
	return cmp.Or(l.Flush(), files.WriteBytes(status.RecipePath(o.Dir), append(recipe, '\n')))
}

func (l *ledger) endSession(s status.Snapshot) error {
	l.add(&status.SessionEnd{State: s.State, Wall: s.Updated.Sub(s.Started).Seconds()})
	return l.Flush()
}

// placeBeacon leaves a file whose name no node can have cached, for other nodes to look for.
func placeBeacon(dir string) string {
	path := filepath.Join(dir, status.StateDir, fmt.Sprintf("beacon-%x", rand.Uint64()))
	_ = os.WriteFile(path, nil, 0o666) // without it, outputs take the slower way through rank 0
	return path
}

func (r *Run) writeReport(snapshot status.Snapshot) error {
	path := filepath.Join(r.options.Dir, reportName)
	if r.options.Guest {
		path = filepath.Join(r.options.Dir, status.StateDir, reportName)
	}
	r.ledger.mu.Lock()
	r.ledger.index.Phases = nil // the report makes its own index
	r.ledger.mu.Unlock()
	history, err := status.OpenHistory(r.options.Dir)
	if err != nil {
		return err
	}
	defer history.Close()
	page, err := history.Report(snapshot, r.monitor.warnings, secret.HideAll(r.options.Inputs), r.sections)
	if err != nil {
		return err
	}
	return page.Write(path)
}

// remember lets this session find a step that it has just done.
func (l *ledger) remember(offset int64, record *status.Attempt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.index.Add(offset, 0, record)
}
