package sky

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/terasweep/terasweep/internal/sky/frames"
)

// The pool keeps this much open while it is not in use, so that a compressed file is unpacked once.
// A plate solution takes a quarter of a megabyte in WCSLIB.
const (
	idleFiles        = 96
	idleScratchBytes = 4 << 30
)

// pool opens inputs on demand, and closes those that have lain unused longest.
type pool struct {
	inputs []frames.Input

	mutex       sync.Mutex
	paths       [][]string // by input: where this node reads its files
	open        map[int]*pooled
	idle        *simplelru.LRU[int, *pooled] // those with no users
	idleScratch int64
}

type pooled struct {
	input int
	once  sync.Once
	file  *frames.File
	err   error
	users int
}

func newPool(inputs []frames.Input) *pool {
	p := &pool{inputs: inputs, paths: make([][]string, len(inputs)), open: map[int]*pooled{}}
	p.idle, _ = simplelru.NewLRU(math.MaxInt, func(_ int, entry *pooled) { p.idleScratch -= entry.file.ScratchBytes })
	for i, input := range inputs {
		p.paths[i] = input.Files
	}
	return p
}

// locate takes the paths that the engine gave a task for the files of the inputs, in order.
func (p *pool) locate(inputs []int, paths []string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, i := range inputs {
		n := len(p.inputs[i].Files)
		p.paths[i], paths = paths[:n], paths[n:]
	}
}

func (p *pool) acquire(input int) (file *frames.File, release func(), err error) {
	p.mutex.Lock()
	entry, paths := p.open[input], p.paths[input]
	if entry == nil {
		entry = &pooled{input: input}
		p.open[input] = entry
	}
	p.idle.Remove(input)
	entry.users++
	p.mutex.Unlock()

	entry.once.Do(func() { entry.file, entry.err = p.inputs[input].Open(paths) })
	if entry.err != nil {
		p.release(entry)
		return nil, nil, entry.err
	}
	return entry.file, func() { p.release(entry) }, nil
}

func (p *pool) release(entry *pooled) {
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
	for p.idle.Len() > idleFiles || p.idleScratch > idleScratchBytes && p.idle.Len() > working {
		p.closeOldest()
	}
}

func (p *pool) closeOldest() {
	_, oldest, _ := p.idle.RemoveOldest()
	delete(p.open, oldest.input)
	oldest.file.Close()
}

func (p *pool) close() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for p.idle.Len() > 0 {
		p.closeOldest()
	}
}
