package plates

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/dss"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/tiles"
)

// A header is what a plate says of itself.
type header struct {
	Outline
	Depth     tiles.Depth
	Telescope string
	Corner    [2]int // of a cut-out, on the whole plate
	Unit      string
	Treatment []string // see frames.Image
}

// headerVersion changes with what a header holds.
const headerVersion = 2

// openPlate takes the paths at which this node can read the plate's files.
func openPlate(opener *frames.Opener, plate frames.Spec, paths []string) (*frames.File, error) {
	file, err := opener.Open(paths[0], frames.At(plate.Companions, paths[1:])...)
	if err == nil {
		file.Images[0].KeepSaturated()
	}
	return file, err
}

// open is for a task whose inputs are the plate's files.
func (s *Survey) open(p *plate, w *jobs.Work) (*frames.File, error) {
	if err := frames.FetchTiles(w); err != nil {
		return nil, err
	}
	file, err := openPlate(s.opener, p.file, w.Inputs)
	return file, frames.Blame(err)
}

// treatmentKey is empty for a plate that is read as it is stored.
func (p *plate) treatmentKey() string { return strings.Join(p.Treatment, ", ") }

// inspect reads every plate's header.
func (s *Survey) inspect(ctx context.Context) error {
	s.listed = each(s.list.entries, func(e entry) *plate {
		return &plate{entry: e, file: frames.Spec{Path: e.Path, Companions: s.list.companions[e.Path]}, tone: plainTone()}
	})
	_, err := s.run.Sweep(ctx, jobs.Phase{
		Name: "plates", Key: jobs.Key(measureVersion, headerVersion),
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, p := range s.listed {
				q.Add(jobs.Task{Name: p.Path, Inputs: jobs.Files(p.file.Files()...), Cost: 1, Pure: true})
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			file, err := s.open(s.listed[w.Index], w)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			if err := file.CheckComplete(); err != nil {
				return nil, frames.Blame(err)
			}
			h, err := headerOf(file)
			return ranks.Encode(h), frames.Blame(err)
		},
		Merge: func(r jobs.Result) (err error) {
			p := s.listed[r.Index]
			if r.Err != nil {
				s.reject(p, r.Err)
				return nil
			}
			p.header, err = ranks.Decode[header](r.Data)
			return err
		},
	})
	if err != nil {
		return err
	}
	return ranks.Do(s.run.World(), func() error {
		s.checkPairs()
		return s.dropBad()
	})
}

func headerOf(file *frames.File) (h header, err error) {
	m := file.Images[0]
	width, height := m.Size()
	switch {
	case len(file.Images) > 1:
		return h, fmt.Errorf("it holds %d images, and a plate is one; save each in a file of its own", len(file.Images))
	case m.Channels() != 1:
		return h, errors.New("it is in colour already; give it to \"terasweep sky\" as a plain input")
	case min(width, height) < minSide:
		return h, fmt.Errorf("it has %d x %d pixels, and a plate needs %d each way", width, height, minSide)
	}
	x, _ := m.Header.Number("CNPIX1")
	y, _ := m.Header.Number("CNPIX2")
	h = header{Depth: m.Depth, Telescope: m.Header.Text("TELESCOP"), Corner: [2]int{int(x), int(y)}, Unit: m.Scale.Unit}
	if h.Treatment, err = m.LikelyTreatment(); err != nil {
		return h, err
	}
	h.Outline, err = outlineOf(m.Image)
	return h, err
}

// measurePath is where a plate's measurement is kept.
func (s *Survey) measurePath(p *plate) string {
	return filepath.Join(s.run.Dir(), "measures", jobs.Key(p.Path))
}

// threadsFor gives a task the whole rank if plates are large: their decoded tiles then take
// the memory of one plate, not of one for each thread.
func (s *Survey) threadsFor(largestPlate int) int {
	const large = 16 << 20
	if largestPlate > large {
		return s.run.Threads()
	}
	return 1
}

// A measuring is what all ranks need to know to measure the plates.
type measuring struct {
	Net     probeNet
	Listed  []int // each task's place among the listed plates
	Sizes   []image.Point
	Largest int
}

func (s *Survey) planMeasuring() (measuring, error) {
	m := measuring{Net: netFor(s.plates)}
	for i, p := range s.listed {
		if !p.bad {
			m.Listed, m.Sizes = append(m.Listed, i), append(m.Sizes, image.Pt(p.Width, p.Height))
			m.Largest = max(m.Largest, p.Width*p.Height)
		}
	}
	return m, nil
}

func (s *Survey) measure(ctx context.Context) error {
	type result struct {
		Levels levels
		Digest string
	}
	plan, err := ranks.Once(s.run.World(), s.planMeasuring)
	if err != nil {
		return err
	}
	tileKeys := frames.TileKeys(s.run.World(), each(plan.Listed, func(i int) string { return s.listed[i].Path }))
	_, err = s.run.Sweep(ctx, jobs.Phase{
		Name: "measure", Key: jobs.Key(measureVersion, plan.Net.key()), ThreadsPerTask: s.threadsFor(plan.Largest),
		List: func(_ context.Context, q *jobs.Queue) error {
			for i, p := range s.plates {
				q.Add(jobs.Task{Name: p.Path, Key: p.treatmentKey() + tileKeys[i], Inputs: jobs.Files(p.file.Files()...),
					Outputs: []string{s.measurePath(p)}, Cost: float64(p.Width * p.Height)})
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			p, size := s.listed[plan.Listed[w.Index]], plan.Sizes[w.Index]
			file, err := s.open(p, w)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			if err := checkUnchanged(file, p.Path, size.X, size.Y); err != nil {
				return nil, jobs.Permanent(err)
			}
			outline, err := outlineOf(file.Images[0].Image)
			if err != nil {
				return nil, jobs.Permanent(err)
			}
			found, m, err := measure(ctx, file.Images[0], &outline, plan.Net, w.Threads)
			if errors.Is(err, dss.ErrCorrupt) || errors.Is(err, dss.ErrMissing) || errors.Is(err, frames.ErrBlank) || errors.Is(err, files.ErrScratch) {
				err = frames.Blame(err)
			}
			if err != nil {
				return nil, err
			}
			data := m.encode()
			if err := files.WriteBytes(w.Outputs[0], data); err != nil {
				return nil, jobs.Fatal(err) // a task that merely failed would mark the plate as bad
			}
			return ranks.Encode(result{found, fmt.Sprintf("%.16x", sha256.Sum256(data))}), nil
		},
		Merge: func(r jobs.Result) error {
			p := s.plates[r.Index]
			if r.Err != nil {
				s.reject(p, r.Err)
				return nil
			}
			found, err := ranks.Decode[result](r.Data)
			p.levels, p.digest = found.Levels, found.Digest
			return err
		},
	})
	if err != nil {
		return err
	}
	return ranks.Do(s.run.World(), s.dropBad)
}
