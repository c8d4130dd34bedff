package scale

import (
	"math"
	"slices"
)

// A point is the fastest run at one count of ranks. Other work on a machine only ever adds time.
type point struct {
	trial
	result
	runs    int
	slowest float64
}

// A curve is the measured points in order of their ranks. Each is compared with the first.
type curve struct {
	weak   bool
	points []point
}

func (c *curve) add(t trial, r result) {
	i, found := slices.BinarySearchFunc(c.points, t.Ranks, func(p point, ranks int) int { return p.Ranks - ranks })
	if !found {
		c.points = slices.Insert(c.points, i, point{trial: t, result: r})
	}
	p := &c.points[i]
	p.runs, p.slowest = p.runs+1, max(p.slowest, r.Wall)
	if r.Wall < p.Wall {
		p.result = r
	}
}

// ideal is the speed-up of perfect scaling.
func (c curve) ideal(p point) float64 { return float64(p.Ranks) / float64(c.points[0].Ranks) }

// speedUp compares the rate of work at p with that at the first point, given the time of each.
// In a weak study the work grows with the ranks.
func (c curve) speedUp(p point, first, here float64) float64 {
	if !(first > 0 && here > 0) {
		return math.NaN()
	}
	if c.weak {
		return c.ideal(p) * first / here
	}
	return first / here
}

func (c curve) totalSpeedUp(p point) float64 { return c.speedUp(p, c.points[0].Wall, p.Wall) }
func (c curve) efficiency(p point) float64   { return c.totalSpeedUp(p) / c.ideal(p) }

func (c curve) phaseSpeedUp(p point, name string) float64 {
	return c.speedUp(p, c.points[0].phase(name).Wall, p.phase(name).Wall)
}

// serialFraction is Karp and Flatt's: the share of the first run that Amdahl's law would call
// serial, given the speed-up. If it grows with the ranks, the loss is overhead instead.
func (c curve) serialFraction(p point) float64 {
	if c.weak || c.ideal(p) == 1 {
		return math.NaN()
	}
	return (1/c.totalSpeedUp(p) - 1/c.ideal(p)) / (1 - 1/c.ideal(p))
}

// phaseNames lists every phase that some run had, in the order in which they ran.
func (c curve) phaseNames() (names []string) {
	for _, p := range c.points {
		for _, phase := range p.Phases {
			if !slices.Contains(names, phase.Name) {
				names = append(names, phase.Name)
			}
		}
	}
	return names
}

func (p point) coreHours() float64 { return p.Wall * float64(p.Ranks*p.Threads) / 3600 }

func (p point) phase(name string) phase {
	if i := slices.IndexFunc(p.Phases, func(ph phase) bool { return ph.Name == name }); i >= 0 {
		return p.Phases[i]
	}
	return phase{Name: name}
}

// allPhases adds up the phases.
func (p point) allPhases() (sum phase) {
	for _, ph := range p.Phases {
		sum.add(ph)
	}
	return sum
}
