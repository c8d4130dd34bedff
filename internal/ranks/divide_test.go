package ranks

import (
	"testing"

	"pgregory.net/rapid"
)

func TestEveryRankGetsARunWithinOneItemOfItsShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		work, count := rapid.SliceOfN(rapid.IntRange(1, 9), 1, 300).Draw(t, "work"), rapid.IntRange(1, 100).Draw(t, "ranks")
		sum := func(items []int) (total int) {
			for _, w := range items {
				total += w
			}
			return total
		}
		next := 0
		for rank := range count {
			lo, hi := Part(work, rank, count)
			if gap := sum(work[lo:hi]) - sum(work)/count; lo != next || max(gap, -gap) > 10 {
				t.Fatalf("rank %d has items %d to %d, which are %d off its share", rank, lo, hi, gap)
			}
			next = hi
		}
		if next != len(work) {
			t.Fatalf("%d of %d items", next, len(work))
		}
	})
}
