package survey

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/toast"
)

// Options describe a survey.
type Options struct {
	Seed       uint64
	Level      int    // plates have the resolution of this TOAST level,
	PlateWidth int    // unless this is set
	Layout     string // a table for ReadLayout, or "" for GridLayout
	Fields     int    // if set, only so many are kept: those nearest to Near
	Near       toast.Vec
	Raw        bool // write raw tiles, not FITS
	TruthEvery int  // write the true sky of every so many fields, or of none if 0
	Faults
}

const (
	maxLevel      = 12
	minPlateWidth = 16
	maxPlateWidth = 40000
)

// PlateWidth is the size of a plate whose pixels are as large as those of a TOAST level.
func PlateWidth(level int) int {
	return max(int(plateAngle/toast.Grid{Level: level}.PixelAngle()), minPlateWidth)
}

func (o Options) check() error {
	within := func(flag string, value, lo, hi float64) error {
		if value >= lo && value <= hi {
			return nil
		}
		return exit.BadInputf("--%s %v: give a number from %v to %v", flag, value, lo, hi)
	}
	return cmp.Or(
		within("level", float64(o.Level), 0, maxLevel),
		within("plate-size", float64(cmp.Or(o.PlateWidth, minPlateWidth)), minPlateWidth, maxPlateWidth),
		within("fields", float64(o.Fields), 0, 100_000),
		within("truth-every", float64(o.TruthEvery), 0, 100_000),
		within("vignetting", o.Vignetting, 0, 0.8),
		within("gain", o.Gain, 0, 0.8),
		within("noise", o.Noise, 0, 50))
}

// A Survey is the plan of a synthetic survey.
type Survey struct {
	Options
	Sky    *Sky
	Fields []Field
	Plates []*Plate // each once, though fields may share one
}

// Plan draws the plates of a survey, without their pixels.
func Plan(o Options) (*Survey, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	o.PlateWidth = cmp.Or(o.PlateWidth, PlateWidth(o.Level))
	s := &Survey{Options: o, Sky: NewSky(o.Seed, o.PlateWidth), Fields: GridLayout(o.Seed)}
	if o.Layout != "" {
		var err error
		if s.Fields, err = ReadLayout(o.Layout); err != nil {
			return nil, err
		}
	}
	if o.Fields > 0 {
		s.Fields = nearest(s.Fields, o.Near, o.Fields)
	}
	drawn := map[string]bool{"": true}
	for _, field := range s.Fields {
		for band, pointing := range field.Plates {
			if !drawn[pointing.Name] {
				drawn[pointing.Name] = true
				s.Plates = append(s.Plates, NewPlate(o.Seed, field, Band(band), o.PlateWidth, o.Faults))
			}
		}
	}
	return s, nil
}

// trueFields are those whose true sky is written.
func (s *Survey) trueFields() []Field {
	var fields []Field
	for i := 0; s.TruthEvery > 0 && i < len(s.Fields); i += s.TruthEvery {
		fields = append(fields, s.Fields[i])
	}
	return fields
}

func (s *Survey) String() string {
	return fmt.Sprintf("%s of %d x %d pixels in %s", say.Plural(len(s.Plates), "synthetic plate", "synthetic plates"),
		s.PlateWidth, s.Plates[0].Solution.Height, say.Plural(len(s.Fields), "field", "fields"))
}

// Disk is about how many bytes the survey's files take.
func (s *Survey) Disk() int64 {
	const rawCompression = 10
	plate := 2 * int64(s.PlateWidth) * int64(s.PlateWidth)
	plates := int64(len(s.Plates)) * plate
	if s.Raw {
		plates /= rawCompression
	}
	return plates + 3*plate*int64(len(s.trueFields()))
}

// Memory is about what a rank needs: the map of the galaxy and each thread's block, with as much again in garbage.
func (s *Survey) Memory(threads int) int64 {
	const program = 48 << 20
	side := min(s.PlateWidth, blockSide)
	return program + 2*4*int64(2*s.Sky.galaxy.width*s.Sky.galaxy.height+3*threads*side*side)
}

// Run makes a survey's files in folder.Dir. It is collective.
func Run(ctx context.Context, world *mpi.World, folder jobs.Options, o Options) error {
	s, err := Plan(o)
	if err := ranks.Agree(world, err); err != nil {
		return err
	}
	what := fmt.Sprintf("%v, on %s", s, cmp.Or(o.Layout, "the built-in layout"))
	if folder.Plan != nil {
		return say.Plan{Makes: what, Memory: "about " + say.Bytes(s.Memory(folder.Threads)) + " for each rank", Disk: "about " + say.Bytes(s.Disk())}.Print(folder.Plan)
	}
	folder.Kind, folder.Tidy = "synth sky", true
	folder.Outputs = []string{"plates.csv", "truth/faults.csv", "truth/flats"}
	run, err := jobs.Open(world, folder)
	if err != nil {
		return err
	}
	if err = s.write(ctx, run); err == nil {
		run.Conclude(what+", in "+folder.Dir, "sky", "--plates", filepath.Join(folder.Dir, "plates.csv"), "-o", "sky")
	}
	return run.Close(err)
}

func (s *Survey) write(ctx context.Context, run *jobs.Run) error {
	trueFields, threads := s.trueFields(), 1
	if s.PlateWidth > 4*blockSide {
		threads = run.Threads()
	}
	_, err := run.Sweep(ctx, jobs.Phase{
		Name: "synth", Key: jobs.Key(s.Seed, s.PlateWidth, faultsKey(s.Faults)), ThreadsPerTask: threads, FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			add := func(path string, key jobs.Literal) {
				q.Add(jobs.Task{Name: path, Key: jobs.Key(key), Outputs: []string{filepath.Join(run.Dir(), path)}, Draft: s.Raw})
			}
			for _, p := range s.Plates {
				if path := s.platePath(p.Name, p.Band); s.Raw {
					add(filepath.Dir(path), p.key())
				} else {
					add(path, p.key())
				}
			}
			for _, field := range trueFields {
				add(filepath.Join("truth", "sky", field.Plates[field.first()].Name+".fits"), field.key())
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			switch {
			case w.Index >= len(s.Plates):
				return nil, s.writeTrueSky(ctx, w, trueFields[w.Index-len(s.Plates)])
			case s.Raw:
				return nil, s.writeRaw(ctx, w, s.Plates[w.Index])
			}
			return nil, s.writeFITS(ctx, w, s.Plates[w.Index])
		},
	})
	if err != nil {
		return err
	}
	return ranks.Do(run.World(), func() error { return cmp.Or(s.writeFlats(run.Dir()), s.writeFaults(run.Dir()), s.writeList(run.Dir())) })
}

// platePath is relative to the survey's folder.
func (s *Survey) platePath(name string, band Band) string {
	if s.Raw {
		return filepath.Join(band.String(), name, name+".hhh")
	}
	return filepath.Join(band.String(), name+".fits")
}
