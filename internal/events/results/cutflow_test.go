package results

import (
	"testing"

	"github.com/terasweep/terasweep/internal/events/loop"
)

func TestAYieldIsNotRoundedByMoreThanItsError(t *testing.T) {
	for want, sums := range map[string][2]float64{
		"123456789 ± 11111": {123456789, 123456789},
		"12.346 ± 0.0020":   {12.34567, 4e-6},
		"99 ± 10":           {99, 99.5},
		"0.01235 ± 0.0020":  {0.01234567, 4e-6},
		"0 ± 0":             {},
	} {
		var y loop.Yield
		y.W, y.W2 = sums[0], sums[1]
		if got := yieldText(y); got != want {
			t.Errorf("%s is shown as %s", want, got)
		}
	}
}
