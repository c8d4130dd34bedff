package sky

import "sync"

// workers lends each running task a worker with its buffers. Unlike a sync.Pool it never drops one,
// so that a phase allocates only as many as run at once.
type workers[T any] struct {
	create func() T
	mutex  sync.Mutex
	free   []T
}

func newWorkers[T any](create func() T) *workers[T] { return &workers[T]{create: create} }

func (w *workers[T]) take() T {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if len(w.free) == 0 {
		return w.create()
	}
	worker := w.free[len(w.free)-1]
	w.free = w.free[:len(w.free)-1]
	return worker
}

func (w *workers[T]) give(worker T) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.free = append(w.free, worker)
}
