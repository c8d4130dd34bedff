package survey

import (
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/toast"
)

// These are the spellings in tasks' keys. Changing one makes every stored survey be written again.

func faultsKey(f Faults) jobs.Literal {
	return jobs.Struct("survey.Faults", "Vignetting", f.Vignetting, "Gain", f.Gain, "Noise", f.Noise)
}

func vecKey(v toast.Vec) jobs.Literal { return jobs.Struct("toast.Vec", "X", v.X, "Y", v.Y, "Z", v.Z) }

func (f Field) key() jobs.Literal {
	plates := jobs.List("[2]survey.Pointing", f.Plates[:], func(p Pointing) jobs.Literal {
		return jobs.Struct("survey.Pointing", "Name", p.Name, "Centre", vecKey(p.Centre))
	})
	return jobs.Struct("survey.Field", "Telescope", f.Telescope, "Plates", plates)
}

func (p *Plate) key() jobs.Literal {
	s, v := p.Solution, p.Vignetting
	solution := jobs.Struct("survey.Solution", "Width", s.Width, "Height", s.Height, "ra", s.ra, "dec", s.dec,
		"centre", vecKey(s.centre), "east", vecKey(s.east), "north", vecKey(s.north), "cos", s.cos, "sin", s.sin, "pixel", s.pixel)
	vignetting := jobs.Struct("survey.Vignetting", "axisX", v.axisX, "axisY", v.axisY, "quadratic", v.quadratic, "quartic", v.quartic)
	return jobs.Struct("survey.Plate", "Name", p.Name, "Telescope", p.Telescope, "Band", p.Band, "Solution", solution, "Vignetting", vignetting,
		"Gain", p.Gain, "Noise", p.Noise, "Saturation", p.Saturation, "Glow", p.Glow, "glowX", p.glowX, "glowY", p.glowY, "grain", p.grain)
}
