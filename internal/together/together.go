// Package together runs the steps of a lockstep computation: a loop over a rank's
// threads, and a meeting of all ranks at which they succeed or fail as one.
package together

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sync/errgroup"

	"github.com/terasweep/terasweep/internal/exit"
	"github.com/terasweep/terasweep/mpi"
)

// Each calls work for 0 to n-1, starting them in that order on up to threads goroutines.
// It stops at the first error or panic, or when ctx ends.
func Each(ctx context.Context, threads, n int, work func(i int) error) error {
	var next atomic.Int64
	loop := func() (err error) {
		defer func() {
			next.Store(int64(n))
			if p := recover(); p != nil {
				err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
			}
		}()
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := work(i); err != nil {
				return err
			}
		}
		return nil
	}
	if min(threads, n) <= 1 {
		return loop()
	}
	var group errgroup.Group
	for range min(threads, n) {
		group.Go(loop)
	}
	return group.Wait()
}

// Share returns all ranks' data, joined in rank order. If any rank passes an
// error, every rank gets one: its own, or else that of the lowest rank.
func Share(world *mpi.World, data []byte, err error) ([]byte, error) {
	if world.Size() == 1 {
		return data, exit.Shared(err)
	}
	message := append([]byte{exit.Done}, data...)
	if err != nil {
		message = append([]byte{byte(exit.Status(err))}, err.Error()...)
	}
	var joined []byte
	for _, m := range world.Allgather(message) {
		if m[0] != exit.Done && err == nil {
			err = exit.With(int(m[0]), errors.New(string(m[1:])))
		}
		joined = append(joined, m[1:]...)
	}
	if err != nil {
		return nil, exit.Shared(err)
	}
	return joined, nil
}

// ShareSlice is Share for values that hold no pointers. All ranks must run the same binary.
func ShareSlice[T any](world *mpi.World, values []T, err error) ([]T, error) {
	if world.Size() == 1 {
		return values, exit.Shared(err)
	}
	size := int(unsafe.Sizeof(*new(T)))
	memory := func(v []T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v))), len(v)*size) }
	data, err := Share(world, memory(values), err)
	all := make([]T, len(data)/size)
	copy(memory(all), data)
	return all, err
}

// Agree is Share with no data.
func Agree(world *mpi.World, err error) error {
	_, err = Share(world, nil, err)
	return err
}

// Part returns the items, from lo up to hi, that a rank takes when the items are cut
// into runs of about equal work.
func Part(work []int, rank, ranks int) (lo, hi int) {
	total := 0
	for _, w := range work {
		total += w
	}
	done := 0
	for _, w := range work {
		owner := min((2*done+w)*ranks/max(2*total, 1), ranks-1)
		if owner < rank {
			lo++
		}
		if owner <= rank {
			hi++
		}
		done += w
	}
	return lo, hi
}
