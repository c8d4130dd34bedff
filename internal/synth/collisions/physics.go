package collisions

import (
	"math"
	"math/rand/v2"
)

// Masses in GeV.
const (
	electronMass = 0.000511
	muonMass     = 0.10566
	pionMass     = 0.13957
	bottomMass   = 4.8
	wMass        = 80.4
	zMass        = 91.19
	topMass      = 172.5
)

type momentum struct{ x, y, z, e float64 }

func (p momentum) pt() float64  { return math.Hypot(p.x, p.y) }
func (p momentum) eta() float64 { return math.Asinh(p.z / p.pt()) }
func (p momentum) phi() float64 { return math.Atan2(p.y, p.x) }

// An object is a measured particle. Its tag is a lepton's isolation or a jet's b-tag.
type object struct {
	pt, eta, phi, mass, charge, tag float64
	x, y, z                         float64 // of a track: a point on it, in mm
}

type event struct {
	number, weight, metX, metY     float64
	muons, electrons, jets, tracks []object
}

type generator struct {
	*rand.Rand
	event
	neutralMass float64
	radiation   float64 // the chance of one more soft jet
}

func (g *generator) sign() float64 { return float64(2*g.IntN(2) - 1) }

func (g *generator) particle(mass, pt, etaWidth float64) momentum {
	sin, cos := math.Sincos(2 * math.Pi * g.Float64())
	z := pt * math.Sinh(etaWidth*g.NormFloat64())
	return momentum{pt * cos, pt * sin, z, math.Sqrt(pt*pt + z*z + mass*mass)}
}

// resonance draws a mass from a Breit-Wigner, without its far tails.
func (g *generator) resonance(mass, width float64) float64 {
	return mass + width/2*math.Tan(3.08*(g.Float64()-0.5))
}

// decay splits a particle of the given mass in two, with no preferred direction in its rest frame.
func (g *generator) decay(p momentum, mass, m1, m2 float64) (a, b momentum) {
	e := (mass*mass + m1*m1 - m2*m2) / (2 * mass)
	size, cosTheta := math.Sqrt(e*e-m1*m1), 2*g.Float64()-1
	sin, cos := math.Sincos(2 * math.Pi * g.Float64())
	across := size * math.Sqrt(1-cosTheta*cosTheta)
	a = momentum{across * cos, across * sin, size * cosTheta, e}
	along := p.x*a.x + p.y*a.y + p.z*a.z
	boost := (along/(p.e+mass) + e) / mass
	a = momentum{a.x + boost*p.x, a.y + boost*p.y, a.z + boost*p.z, (p.e*e + along) / mass}
	return a, momentum{p.x - a.x, p.y - a.y, p.z - a.z, p.e - a.e}
}

// detect measures a particle, and adds it to a list if it is within reach.
func (g *generator) detect(list *[]object, p momentum, o object, resolution, leastPt, mostEta float64) {
	o.pt, o.eta, o.phi = p.pt()*(1+resolution*g.NormFloat64()), p.eta(), p.phi()
	if o.pt > leastPt && math.Abs(o.eta) < mostEta {
		*list = append(*list, o)
	}
}

func (g *generator) lepton(p momentum, isMuon bool, charge, isolation float64) {
	if o := (object{mass: muonMass, charge: charge, tag: isolation * g.ExpFloat64()}); isMuon {
		g.detect(&g.muons, p, o, 0.015, 3, 2.4)
	} else {
		o.mass = electronMass
		g.detect(&g.electrons, p, o, 0.02, 5, 2.5)
	}
}

func (g *generator) jet(p momentum, isBottom bool) {
	tag := math.Min(0.12*g.ExpFloat64(), 1)
	if isBottom {
		tag = math.Max(1-0.2*g.ExpFloat64(), 0)
	}
	g.detect(&g.jets, p, object{mass: 2 + 0.08*p.pt()*(0.5+g.Float64()), tag: tag}, 0.1, 15, 4.7)
}

func (g *generator) w(p momentum, mass float64, toLeptons bool) {
	a, b := g.decay(p, mass, 0, 0)
	if toLeptons {
		g.lepton(a, g.IntN(4) > 0, g.sign(), 0.03)
		g.metX, g.metY = g.metX+b.x, g.metY+b.y
	} else {
		g.jet(a, false)
		g.jet(b, false)
	}
}

func (g *generator) loneW(meanPt float64, toLeptons bool) {
	mass := g.resonance(wMass, 2.1)
	g.w(g.particle(mass, meanPt*g.ExpFloat64(), 1.5), mass, toLeptons)
}

func (g *generator) top(toLeptons bool) {
	mass := g.resonance(wMass, 2.1)
	w, b := g.decay(g.particle(topMass, 60*(g.ExpFloat64()+g.ExpFloat64()), 1.2), topMass, mass, bottomMass)
	g.jet(b, true)
	g.w(w, mass, toLeptons)
}

func (g *generator) z() {
	mass, isMuon, charge := g.resonance(zMass, 2.5), g.IntN(4) > 0, g.sign()
	a, b := g.decay(g.particle(mass, 15*g.ExpFloat64(), 1.5), mass, 0, 0)
	g.lepton(a, isMuon, charge, 0.03)
	g.lepton(b, isMuon, -charge, 0.03)
}

// surroundings adds what every event has: soft jets and leptons, noise in the missing momentum, and tracks.
func (g *generator) surroundings() {
	for g.Float64() < g.radiation {
		g.jet(g.particle(0, 15+14*g.ExpFloat64(), 1.9), g.IntN(40) == 0)
	}
	for g.Float64() < 0.25 {
		g.lepton(g.particle(0, 3+6*g.ExpFloat64(), 1.3), g.IntN(3) > 0, g.sign(), 1)
	}
	g.metX, g.metY = g.metX+11*g.NormFloat64(), g.metY+11*g.NormFloat64()
	collision := object{z: 40 * g.NormFloat64()}
	for range 1 + g.IntN(4) {
		g.track(g.particle(pionMass, 0.2+g.ExpFloat64(), 1), collision, g.sign())
	}
	if g.IntN(3) == 0 {
		g.neutral(collision)
	}
}

// neutral adds a particle that flies unseen from the collision, and decays into two charged pions.
func (g *generator) neutral(collision object) {
	const meanProperLength = 26.8 // mm
	p := g.particle(g.neutralMass, 0.5+1.5*g.ExpFloat64(), 1)
	flight := meanProperLength * g.ExpFloat64() / g.neutralMass
	vertex := object{x: flight * p.x, y: flight * p.y, z: collision.z + flight*p.z}
	a, b := g.decay(p, g.neutralMass, pionMass, pionMass)
	g.track(a, vertex, 1)
	g.track(b, vertex, -1)
}

// track is first seen some way from where it starts.
func (g *generator) track(p momentum, start object, charge float64) {
	const noise = 0.02 // mm
	way := (20 + 20*g.Float64()) / p.e
	o := object{
		charge: charge, x: start.x + way*p.x + noise*g.NormFloat64(),
		y: start.y + way*p.y + noise*g.NormFloat64(), z: start.z + way*p.z + noise*g.NormFloat64(),
	}
	g.detect(&g.tracks, p, o, 0.01, 0.1, 2.5)
}

// A Process is a kind of collision. Its cross-section, in pb, is made up.
type Process struct {
	Name         string
	CrossSection float64
	generate     func(*generator)
}

// Processes are those that are simulated, and that the data mixes.
var Processes = []Process{
	{"w_jets", 5500, func(g *generator) { g.loneW(15, true) }},
	{"z_jets", 3000, (*generator).z},
	{"ttbar", 1000, func(g *generator) { g.top(true); g.top(false) }},
	{"single_top", 500, func(g *generator) {
		topToLeptons := g.IntN(2) == 0
		g.top(topToLeptons)
		g.loneW(70, !topToLeptons)
	}},
}

// TotalCrossSection is the sum over the Processes.
const TotalCrossSection = 10_000

func (g *generator) anyProcess() {
	draw := TotalCrossSection * g.Float64()
	for _, p := range Processes {
		if draw -= p.CrossSection; draw < 0 {
			p.generate(g)
			return
		}
	}
}
