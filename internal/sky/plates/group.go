package plates

import (
	"context"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/jobs"
)

// A group is plates that share a flat field.
type group struct {
	name    string // safe as a file's name
	index   int    // among the survey's groups
	plates  []*plate
	flat    flat
	inverse grid
	key     string // of the flat
}

// groupPlates goes by the table's group column or else by telescope and size. Bands never share a
// flat, nor do cut-outs from different parts of their plates.
func groupPlates(plates []*plate) []*group {
	var groups []*group
	byLabel, names := map[string]*group{}, nameSet{}
	for _, p := range plates {
		label := p.Group
		if label == "" {
			label = fmt.Sprintf("%s %dx%d", strings.ToLower(p.Telescope), p.Width, p.Height)
			if p.Corner != [2]int{} {
				label += fmt.Sprintf(" at %d %d", p.Corner[0], p.Corner[1])
			}
		}
		label += " " + p.Band.String()
		if byLabel[label] == nil {
			const longest = 50
			words := []rune(strings.Join(strings.FieldsFunc(label, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-"))
			byLabel[label] = &group{index: len(groups), name: names.unique(string(words[max(len(words)-longest, 0):]))}
			groups = append(groups, byLabel[label])
		}
		p.group = byLabel[label]
		p.group.plates = append(p.group.plates, p)
	}
	return groups
}

// FlatFolder holds the flat fields, in the run's folder.
const FlatFolder = "flats"

func (s *Survey) flatPath(g *group) string {
	return filepath.Join(s.run.Dir(), FlatFolder, g.name+".fits")
}

// A flatTask is what a rank needs, beside the donors' measurements, to make a group's flat.
type flatTask struct {
	Band  band
	Skies []float32

	group  *group
	donors []*plate
}

func (s *Survey) planFlats() (tasks []flatTask, err error) {
	s.groups = groupPlates(s.plates)
	for _, g := range s.groups {
		donors, note := flatDonors(g.plates)
		if s.list.options.NoFlat {
			note = "--no-flat was given"
		}
		if g.flat.Note, g.inverse = note, g.flat.inverse(); note == "" {
			tasks = append(tasks, flatTask{g.plates[0].Band, each(donors, func(p *plate) float32 { return p.Sky }), g, donors})
		}
	}
	return tasks, nil
}

// makeFlats is the reduction of the plates' backgrounds, with a task for each group.
func (s *Survey) makeFlats(ctx context.Context) error {
	tasks, err := ranks.Once(s.run.World(), s.planFlats)
	if err != nil {
		return err
	}
	_, err = s.run.Sweep(ctx, jobs.Phase{
		Name: "flat", Key: jobs.Key(measureVersion), FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, t := range tasks {
				q.Add(jobs.Task{Name: t.group.name, Inputs: jobs.Files(each(t.donors, s.measurePath)...), Outputs: []string{s.flatPath(t.group)}, Draft: true})
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			var backgrounds []grid
			for _, path := range w.Inputs {
				m, err := readMeasurement(path)
				if err != nil {
					return nil, err
				}
				backgrounds = append(backgrounds, m.Background)
			}
			t := tasks[w.Index]
			f := combine(backgrounds, t.Skies)
			if f.Note != "" {
				return ranks.Encode(f), nil
			}
			return ranks.Encode(f), f.write(w.Outputs[0], t.Band)
		},
		Merge: func(r jobs.Result) (err error) {
			if r.Err != nil {
				return r.Err
			}
			g := tasks[r.Index].group
			g.flat, err = ranks.Decode[flat](r.Data)
			g.inverse, g.key = g.flat.inverse(), jobs.Key(g.flat.Light.Cells)
			return err
		},
	})
	if err != nil {
		return err
	}
	return s.prune(FlatFolder)
}

// prune removes what earlier runs, with other plates, left in one of the output's folders.
func (s *Survey) prune(folder string) error {
	return ranks.Agree(s.run.World(), s.run.Prune(filepath.Join(s.run.Dir(), folder)))
}

func (f flat) write(path string, b band) error {
	side := f.Light.Side
	return files.Write(path, func(file *os.File) error {
		writer, err := fits.NewWriter(file, fits.Shape{Width: side, Height: side, Planes: 1, Bitpix: -32}, fits.Header{
			fits.Card("IMAGETYP", "FLAT"), fits.Card("FILTER", b.String()),
			fits.Card("NCOMBINE", f.Plates), fits.Card("FLATERR", float64(f.Error)),
		})
		if err != nil {
			return err
		}
		return writer.WriteRect(image.Rect(0, 0, side, side), f.Light.Cells)
	})
}
