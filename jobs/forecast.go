package jobs

// A forecast fits a line through the weights and times of finished tasks. A plain ratio would not
// do: the heaviest run first, and the time of light ones is often mostly a fixed cost.
type forecast struct {
	n, sumW, sumT, sumWW, sumWT float64
}

func (f *forecast) add(weight, seconds float64) {
	f.n, f.sumW, f.sumT = f.n+1, f.sumW+weight, f.sumT+seconds
	f.sumWW, f.sumWT = f.sumWW+weight*weight, f.sumWT+weight*seconds
}

func (f *forecast) isReady() bool { return f.n > 0 }

// seconds is the time that some tasks should take in all, given the sum of their weights.
func (f *forecast) seconds(tasks int, weight float64) float64 {
	slope := f.sumT / f.sumW
	if spread := f.n*f.sumWW - f.sumW*f.sumW; spread > 1e-9*f.sumW*f.sumW {
		slope = min(max((f.n*f.sumWT-f.sumW*f.sumT)/spread, 0), slope)
	}
	return float64(tasks)*(f.sumT-slope*f.sumW)/f.n + slope*weight
}
