package frames

import (
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/jobs"
)

// The pool keeps this much open while it is not in use, so that a compressed file is unpacked once.
// A plate solution takes a quarter of a megabyte in WCSLIB.
const (
	idleFiles        = 96
	idleScratchBytes = 4 << 30
)

// Pool opens inputs on demand, and closes those that have lain unused longest.
type Pool struct {
	Inputs []Input

	mutex       sync.Mutex
	paths       [][]string // by input: where this node reads its files
	open        map[int]*pooled
	idle        *simplelru.LRU[int, *pooled] // those with no users
	idleScratch int64
	keep        int // idle files
}

type pooled struct {
	input int
	once  sync.Once
	file  *File
	err   error
	users int
}

// NewPool opens nothing yet.
func NewPool(inputs []Input) *Pool {
	p := &Pool{keep: idleFiles, Inputs: inputs, paths: make([][]string, len(inputs)), open: map[int]*pooled{}}
	p.idle, _ = simplelru.NewLRU(math.MaxInt, func(_ int, entry *pooled) { p.idleScratch -= entry.file.ScratchBytes })
	for i, input := range inputs {
		p.paths[i] = input.Files
	}
	return p
}

// TaskInputs are the files of some inputs, in order.
func (p *Pool) TaskInputs(inputs []int) (all []jobs.Input) {
	for _, i := range inputs {
		all = append(all, jobs.Files(p.Inputs[i].Files...)...)
	}
	return all
}

// Locate takes a task whose first inputs are the TaskInputs of the same inputs.
func (p *Pool) Locate(inputs []int, w *jobs.Work) error {
	paths := w.Inputs
	if err := FetchTiles(w); err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, i := range inputs {
		n := len(p.Inputs[i].Files)
		p.paths[i], paths = paths[:n], paths[n:]
	}
	return nil
}

// SeesAll reports whether this node has the files of every input.
func (p *Pool) SeesAll() bool {
	return !slices.ContainsFunc(p.Inputs, func(input Input) bool {
		return slices.ContainsFunc(input.Files, func(path string) bool { return !files.Exists(path) })
	})
}

// KeepOpen sets how many files may stay open while they are not in use.
func (p *Pool) KeepOpen(files int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.keep = files
}

// Acquire opens an input, which lasts until release is called.
func (p *Pool) Acquire(input int) (file *File, release func(), err error) {
	p.mutex.Lock()
	entry, paths := p.open[input], p.paths[input]
	if entry == nil {
		entry = &pooled{input: input}
		p.open[input] = entry
	}
	p.idle.Remove(input)
	entry.users++
	p.mutex.Unlock()

	entry.once.Do(func() { entry.file, entry.err = p.Inputs[input].Open(paths) })
	if entry.err != nil {
		p.release(entry)
		return nil, nil, entry.err
	}
	return entry.file, func() { p.release(entry) }, nil
}

func (p *Pool) release(entry *pooled) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if entry.users--; entry.users > 0 {
		return
	}
	if entry.err != nil {
		delete(p.open, entry.input)
		return
	}
	p.idle.Add(entry.input, entry)
	p.idleScratch += entry.file.ScratchBytes
	// The few that a tile needs stay, however large they are.
	const working = 8
	for p.idle.Len() > p.keep || p.idleScratch > idleScratchBytes && p.idle.Len() > working {
		p.closeOldest()
	}
}

func (p *Pool) closeOldest() {
	_, oldest, _ := p.idle.RemoveOldest()
	delete(p.open, oldest.input)
	oldest.file.Close()
}

// Close closes the files that are not in use.
func (p *Pool) Close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for p.idle.Len() > 0 {
		p.closeOldest()
	}
}
