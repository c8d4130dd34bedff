package ranks

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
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

// Owners gives each item a rank, so that the items are cut into runs of about equal work.
func Owners(work []int, ranks int) []int {
	total := 0
	for _, w := range work {
		total += w
	}
	owners, done := make([]int, len(work)), 0
	for i, w := range work {
		owners[i] = min((2*done+w)*ranks/max(2*total, 1), ranks-1)
		done += w
	}
	return owners
}

// Part returns the items, from lo up to hi, that [Owners] gives to a rank.
func Part(work []int, rank, ranks int) (lo, hi int) {
	owners := Owners(work, ranks)
	lo, _ = slices.BinarySearch(owners, rank)
	hi, _ = slices.BinarySearch(owners, rank+1)
	return lo, hi
}
