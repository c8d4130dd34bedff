// Package collisions makes ROOT files of toy collisions, laid out like CMS NanoAOD. The kinematics
// are exact and the detector is a smearing, so the masses that went in can be found again.
package collisions

import (
	"cmp"
	"context"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/root"
)

// A File is one file of events. Its content follows from these fields alone.
type File struct {
	Name          string
	Process       int // in Processes, or -1 for data: a mix of all, without generator weights
	Seed          uint64
	First, Events int64 // the number of its first event, and how many
	Cluster       int   // events in each
	NeutralMass   float64
	Compression   root.Compression
	Challenge     *Challenge // may be nil
}

type branch struct {
	root.Field
	values func(e *event, out []float64) []float64
}

func (f File) branches() (all []branch) {
	scalar := func(name string, t root.Type, value func(*event) float64) {
		all = append(all, branch{root.Field{Name: name, Type: t}, func(e *event, out []float64) []float64 { return append(out, value(e)) }})
	}
	if f.Challenge == nil {
		scalar("run", root.Uint32, func(e *event) float64 { return 1 + math.Floor(e.number/50_000) })
	} else {
		all = f.challengeBranches()
	}
	scalar("event", root.Uint64, func(e *event) float64 { return e.number })
	if f.Process >= 0 {
		scalar("genWeight", root.Float32, func(e *event) float64 { return e.weight })
	}
	all = append(all, trigger(muonTrigger))
	scalar("MET_pt", root.Float32, func(e *event) float64 { return math.Hypot(e.metX, e.metY) })
	scalar("MET_phi", root.Float32, func(e *event) float64 { return math.Atan2(e.metY, e.metX) })

	fields := map[string]func(*object) float64{
		"pt": func(o *object) float64 { return o.pt }, "eta": func(o *object) float64 { return o.eta },
		"phi": func(o *object) float64 { return o.phi }, "mass": func(o *object) float64 { return o.mass },
		"charge": func(o *object) float64 { return o.charge }, "x": func(o *object) float64 { return o.x },
		"y": func(o *object) float64 { return o.y }, "z": func(o *object) float64 { return o.z },
		"btag": func(o *object) float64 { return o.tag }, "pfRelIso03_all": func(o *object) float64 { return o.tag },
	}
	collection := func(name string, objects func(*event) []object, fieldNames ...string) {
		scalar("n"+name, root.Int32, func(e *event) float64 { return float64(len(objects(e))) })
		for _, field := range append([]string{"pt", "eta", "phi"}, fieldNames...) {
			f, value := root.Field{Name: name + "_" + field, Type: root.Float32, Counter: "n" + name}, fields[field]
			if field == "charge" {
				f.Type = root.Int32
			}
			all = append(all, branch{f, func(e *event, out []float64) []float64 {
				for list := objects(e); len(list) > 0; list = list[1:] {
					out = append(out, value(&list[0]))
				}
				return out
			}})
		}
	}
	collection("Muon", func(e *event) []object { return e.muons }, "mass", "charge", "pfRelIso03_all")
	collection("Electron", func(e *event) []object { return e.electrons }, "mass", "charge", "pfRelIso03_all")
	collection("Jet", func(e *event) []object { return e.jets }, "mass", "btag")
	collection("Track", func(e *event) []object { return e.tracks }, "charge", "x", "y", "z")
	return all
}

// Write makes the file at path.
func (f File) Write(ctx context.Context, path string) error {
	name := fnv.New64a()
	var challenge Challenge
	if f.Challenge != nil {
		challenge = *f.Challenge
	}
	name.Write([]byte(cmp.Or(challenge.Collisions, f.Name)))
	g := &generator{Rand: rand.New(rand.NewPCG(f.Seed, name.Sum64())), neutralMass: f.NeutralMass, radiation: cmp.Or(challenge.Radiation, usualRadiation)}
	all, schema := f.branches(), root.Schema{Path: "Events", Compression: f.Compression}
	for _, b := range all {
		schema.Fields = append(schema.Fields, b.Field)
	}
	return files.Write(path, func(out *os.File) error {
		w, columns := root.NewWriter(out), make([]root.Column, len(all))
		tree := w.Tree(schema)
		var values []float64
		for done := int64(0); done < f.Events; done += int64(f.Cluster) {
			entries := 0
			for i, c := range columns {
				columns[i] = root.Column{Raw: c.Raw[:0], Offsets: append(c.Offsets[:0], 0)}
			}
			for i := range min(int64(f.Cluster), f.Events-done) {
				g.next(f.Process, f.First+done+i)
				if challenge.Trigger != "" && !triggers[challenge.Trigger](&g.event) {
					continue
				}
				for i, b := range all {
					c := &columns[i]
					values = b.values(&g.event, values[:0])
					c.Raw, c.Offsets = b.Type.Append(c.Raw, values...), append(c.Offsets, c.Offsets[entries]+int32(len(values)))
				}
				entries++
			}
			if err := cmp.Or(tree.Append(schema.Pack(entries, columns)), ctx.Err()); err != nil {
				return err
			}
		}
		tree.Close()
		return w.Close()
	})
}

func (g *generator) next(process int, number int64) {
	g.event = event{number: float64(number), weight: 1 + 0.1*g.NormFloat64(), muons: g.muons[:0], electrons: g.electrons[:0], jets: g.jets[:0], tracks: g.tracks[:0]}
	if g.IntN(25) == 0 {
		g.weight = -g.weight
	}
	if process < 0 {
		g.anyProcess()
	} else {
		Processes[process].generate(g)
	}
	g.surroundings()
	for _, list := range [][]object{g.muons, g.electrons, g.jets, g.tracks} {
		slices.SortFunc(list, func(a, b object) int { return cmp.Compare(b.pt, a.pt) })
	}
}
