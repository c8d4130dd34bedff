package memo

import (
	"errors"
	"slices"
	"sync"
	"testing"
)

func TestCacheSharesCallsAndDropsTheOldestAndFailures(t *testing.T) {
	var calls []int
	c := NewSized(10, func(key int) int { return key }, func(key int) (int, error) {
		if calls = append(calls, key); key == 1 {
			return 0, errors.New("failed")
		}
		return -key, nil
	})
	for _, key := range []int{4, 5, 4, 3, 4, 5} {
		var callers sync.WaitGroup
		for range 4 {
			callers.Go(func() {
				if value, _ := c.Get(key); value != -key {
					t.Errorf("%d gave %d", key, value)
				}
			})
		}
		callers.Wait()
	}
	_, _ = c.Get(1)
	if _, err := c.Get(1); err == nil || !slices.Equal(calls, []int{4, 5, 3, 5, 1, 1}) {
		t.Errorf("computed %v, and the last gave %v", calls, err)
	}
}

func TestAResultIsRecycledOnlyOnceItIsDroppedAndUnused(t *testing.T) {
	c := New(1, func(key int) (int, error) { return key, nil })
	var recycled []int
	c.Recycle = func(value int) { recycled = append(recycled, value) }
	_ = c.Use(1, func(int) {
		_ = c.Use(2, func(int) {})
		_ = c.Use(3, func(int) {})
		if !slices.Equal(recycled, []int{2}) {
			t.Errorf("%v while 1 is in use", recycled)
		}
	})
	if !slices.Equal(recycled, []int{2, 1}) {
		t.Errorf("%v", recycled)
	}
}
