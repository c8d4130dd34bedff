package plates

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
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

// files are the plate's header, its companions and, if it is raw and they are wanted, its tiles.
func (p *plate) files(withTiles bool) []string {
	files := frames.Files(p.Path, p.companions)
	if withTiles {
		files = append(files, p.tiling.Paths(p.Path)...)
	}
	return files
}

// open takes the paths at which this node can read the plate's files.
func (p *plate) open(opener *frames.Opener, paths []string) (*frames.File, error) {
	file, err := opener.Open(paths[0], frames.At(p.companions, paths[1:])...)
	if err == nil {
		file.Images[0].KeepSaturated()
	}
	return file, err
}

// treatmentKey is empty for a plate that is read as it is stored.
func (p *plate) treatmentKey() string { return strings.Join(p.Treatment, ", ") }

// findTiles asks each node for the tilings of the raw plates that it can see. A survey has millions
// of tiles, so they are listed as inputs only where they must travel or be watched for change.
func (s *Survey) findTiles() error {
	world := s.run.World()
	mine := make([]dss.Tiling, len(s.listed))
	if ranks.LeadsNode(world) {
		for i, p := range s.listed {
			if dss.IsHeader(p.Path) {
				mine[i], _ = dss.ReadTiling(p.Path) // opening the plate reports what is wrong
			}
		}
	} else {
		mine = nil
	}
	all := ranks.Allgather(world, mine)
	for n, node := range world.Nodes() {
		tilings := all[node.Ranks[0]]
		for i, p := range s.listed {
			s.private = s.private || n > 0 && tilings[i] != p.tiling
			if p.tiling.Rows == 0 {
				p.tiling = tilings[i]
			}
		}
	}
	return nil
}

// inspect reads every plate's header.
func (s *Survey) inspect(ctx context.Context) error {
	s.listed = each(s.list.entries, func(e entry) *plate {
		return &plate{entry: e, companions: s.list.companions[e.Path], tone: plainTone()}
	})
	if err := s.findTiles(); err != nil {
		return err
	}
	_, err := s.run.Sweep(ctx, jobs.Phase{
		Name: "plates", Key: jobs.Key(measureVersion, headerVersion), MergeEverywhere: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, p := range s.listed {
				q.Add(jobs.Task{Name: p.Path, Inputs: jobs.Files(p.files(s.private)...), Cost: 1, Pure: true})
			}
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			file, err := s.listed[w.Index].open(s.opener, w.Inputs)
			if err != nil {
				return nil, frames.Blame(err)
			}
			defer file.Close()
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
	s.checkPairs()
	return s.dropBad()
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

// threadsPerPlate gives a task the whole rank if plates are large: their decoded tiles then take
// the memory of one plate, not of one for each thread.
func (s *Survey) threadsPerPlate() int {
	const large = 16 << 20
	for _, p := range s.plates {
		if p.Width*p.Height > large {
			return s.run.Threads()
		}
	}
	return 1
}

func (s *Survey) measure(ctx context.Context) error {
	type result struct {
		Levels levels
		Digest string
	}
	net := netFor(s.plates)
	_, err := s.run.Sweep(ctx, jobs.Phase{
		Name: "measure", Key: jobs.Key(measureVersion, net.key()), ThreadsPerTask: s.threadsPerPlate(), MergeEverywhere: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, p := range s.plates {
				q.Add(jobs.Task{Name: p.Path, Key: p.treatmentKey(), Inputs: jobs.Files(p.files(true)...), Outputs: []string{s.measurePath(p)}})
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			p := s.plates[w.Index]
			file, err := p.open(s.opener, w.Inputs)
			if err != nil {
				return nil, frames.Blame(err)
			}
			defer file.Close()
			if err := p.checkUnchanged(file); err != nil {
				return nil, jobs.Permanent(err)
			}
			found, m, err := measure(ctx, file.Images[0].Image, &p.Outline, net, w.Threads)
			if errors.Is(err, dss.ErrCorrupt) || errors.Is(err, frames.ErrBlank) || errors.Is(err, files.ErrScratch) {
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
	return s.dropBad()
}
