package plates

import "github.com/terasweep/terasweep/jobs"

// These are the spellings in tasks' keys. Changing one makes stored work run again.

func (n probeNet) key() jobs.Literal {
	return jobs.Struct("plates.probeNet", "Level", n.Level, "Radius", n.Radius)
}

func toneKey(t tone) jobs.Literal {
	return jobs.Struct("plates.tone", "Gain", t.Gain, "Offset", t.Offset, "Knee", t.Knee, "Bend", t.Bend, "White", t.White, "Damping", t.Damping, "Grain", t.Grain)
}

func (l Look) key() jobs.Literal {
	return jobs.Struct("plates.Look", "Curve", l.Curve, "Lo", l.Lo, "Hi", l.Hi)
}
