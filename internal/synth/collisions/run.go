package collisions

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

const (
	maxEvents     = 1 << 40
	maxFiles      = 100_000
	maxCluster    = 1_000_000
	bytesPerEvent = 220 // about, once compressed
)

// Options describe a data set.
type Options struct {
	jobs.Options
	Seed        uint64
	Events      int64 // of data; each simulated sample has a quarter as many
	Files       int   // that the data is spread over
	Cluster     int
	DataOnly    bool
	Challenge   bool
	NeutralMass float64
	Compression string
}

func (o Options) files() (files []File, err error) {
	compression, ok := map[string]root.Compression{"zlib": root.Zlib, "zstd": root.Zstd}[strings.ToLower(o.Compression)]
	switch {
	case !ok:
		return nil, exit.BadInputf("--compression %s: give zlib or zstd", o.Compression)
	case o.Events < 0 || o.Events > maxEvents:
		return nil, exit.BadInputf("--events %d: give a number from 0 to %d", o.Events, maxEvents)
	case o.Files < 1 || o.Files > maxFiles:
		return nil, exit.BadInputf("--files %d: give a number from 1 to %d", o.Files, maxFiles)
	case o.Cluster < 1 || o.Cluster > maxCluster:
		return nil, exit.BadInputf("--cluster %d: give a number from 1 to %d", o.Cluster, maxCluster)
	case !(o.NeutralMass > 2*pionMass && o.NeutralMass < 1000):
		return nil, exit.BadInputf("--neutral-mass %g: give a mass in GeV above that of two pions, %g, and below 1000", o.NeutralMass, 2*pionMass)
	}
	add := func(name string, process int, first, events int64, challenge Challenge) {
		f := File{name + ".root", process, o.Seed, first, events, o.Cluster, o.NeutralMass, compression, nil}
		if o.Challenge {
			f.Challenge = &challenge
		}
		files = append(files, f)
	}
	for i := range int64(o.Files) {
		first, end := o.Events*i/int64(o.Files), o.Events*(i+1)/int64(o.Files)
		name := fmt.Sprintf("data_%0*d", len(fmt.Sprint(o.Files)), i+1)
		if o.Challenge {
			add("muon_"+name, -1, first, end-first, Challenge{Trigger: muonTrigger, Collisions: name})
			add("jet_"+name, -1, first, end-first, Challenge{Trigger: jetTrigger, Collisions: name})
		} else {
			add(name, -1, first, end-first, Challenge{})
		}
	}
	for i, p := range Processes {
		if !o.DataOnly {
			add(p.Name, i, 0, o.Events/4, Challenge{})
		}
		if !o.DataOnly && o.Challenge && p.Name == "ttbar" {
			add("ttbar_showers", i, 0, o.Events/4, Challenge{Radiation: higherRadiation})
		}
	}
	return files, nil
}

func (f File) key() string {
	key := jobs.Key(jobs.Struct("collisions.File", "Name", f.Name, "Process", f.Process, "Seed", f.Seed, "First", f.First, "Events", f.Events,
		"Cluster", f.Cluster, "NeutralMass", f.NeutralMass, "Compression", f.Compression))
	if f.Challenge != nil {
		return jobs.Key(key, "challenge")
	}
	return key
}

// Run writes the data set, one task for each file. It is collective.
func Run(ctx context.Context, world *mpi.World, o Options) error {
	files, err := o.files()
	if err != nil {
		return exit.Shared(err)
	}
	var events int64
	for _, f := range files {
		events += f.Events
	}
	what := fmt.Sprintf("%s in %s", say.Plural(int(events), "synthetic event", "synthetic events"), say.Plural(len(files), "file", "files"))
	if o.Plan != nil {
		memory := "about " + say.Bytes(int64(o.Cluster)*5*bytesPerEvent) + " for each thread"
		return say.Plan{Makes: what, Memory: memory, Disk: "about " + say.Bytes(events*bytesPerEvent)}.Print(o.Plan)
	}
	o.Kind, o.Tidy = "synth events", true
	run, err := jobs.Open(world, o.Options)
	if err != nil {
		return err
	}
	_, err = run.Sweep(ctx, jobs.Phase{
		Name: "collisions", FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for _, f := range files {
				q.Add(jobs.Task{Name: f.Name, Key: f.key(), Cost: float64(f.Events), Outputs: []string{filepath.Join(o.Dir, f.Name)}})
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			return nil, files[w.Index].Write(ctx, w.Outputs[0])
		},
	})
	if err == nil {
		run.Logf("The data is %g/pb, and holds a neutral particle of %g GeV.", float64(o.Events)/TotalCrossSection, o.NeutralMass)
		run.Conclude(what+", in "+o.Dir, "events", "ANALYSIS", o.Dir, "-o", "results")
	}
	return run.Close(err)
}
