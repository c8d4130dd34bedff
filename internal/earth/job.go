package earth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/earth/jobfile"
	"github.com/terasweep/terasweep/internal/earth/summary"
	"github.com/terasweep/terasweep/internal/files/fetch"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// A Stage is a part of a job.
type Stage string

// The stages.
const (
	Collect   Stage = "collect"
	Reproject Stage = "reproject"
	Derive    Stage = "derive"
	Summarise Stage = "summarise"
)

// Stages lists them in order.
var Stages = []Stage{Collect, Reproject, Derive, Summarise}

// A Job runs a job file.
type Job struct {
	Path   string
	Stages []Stage   // to run; each uses what earlier runs left of the stages before it
	Plan   io.Writer // if set, takes the plan, and nothing is done
}

// reaches reports whether the stage, or a later one, is to run.
func (j Job) reaches(stage Stage) bool {
	return slices.ContainsFunc(j.Stages, func(s Stage) bool { return slices.Index(Stages, s) >= slices.Index(Stages, stage) })
}

// A pipeline is a job under way. All four stages are one phase, so that a day can be derived
// while later ones are fetched. Only rank 0 has the job file; the others go by their tasks' orders.
type pipeline struct {
	Job
	run     *jobs.Run
	readers *readers

	file       *jobfile.Job
	client     *fetch.Client
	feeds      []*feed
	addresses  map[string]string // of each download, with any secrets; not changed once tasks start
	unsearched map[string]error  // why a product goes by an earlier run's list
	unknown    error             // set if that leaves tile-days open
	outcome    string            // in one line
}

// Run is collective.
func (j Job) Run(ctx context.Context, world *mpi.World, options jobs.Options) (err error) {
	p := &pipeline{Job: j, readers: newReaders(), addresses: map[string]string{}, unsearched: map[string]error{}}
	defer p.readers.Close()
	var limits struct{ Retries, Transfers int }
	if world.Rank() == 0 {
		if p.file, err = jobfile.Read(j.Path); err == nil {
			c := p.file.Collect
			p.client = &fetch.Client{Token: os.Getenv(c.TokenVariable), TokenHosts: c.TokenHosts}
			limits.Retries, limits.Transfers = cmp.Or(p.file.Retries, jobs.NoRetries), c.Transfers
			if j.Plan != nil {
				err = p.plan(ctx, options.Dir)
			}
		}
	}
	if err = ranks.Agree(world, err); err != nil || j.Plan != nil {
		return err
	}
	shared, _ := json.Marshal(limits)
	if err := json.Unmarshal(world.Bcast(0, shared), &limits); err != nil {
		return err
	}
	options.Kind, options.Inputs = "earth", []string{j.Path}
	// An earlier stage alone leaves what the later ones made.
	options.Outputs, options.Tidy = []string{catalogueName}, j.reaches(Summarise)
	if p.run, err = jobs.Open(world, options); err != nil {
		return err
	}
	tasks, err := p.run.Sweep(ctx, jobs.Phase{
		Name: "earth", Key: resultVersion, List: p.list, Run: p.perform, Retries: limits.Retries, Transfers: limits.Transfers,
	})
	if err == nil && world.Rank() == 0 {
		conclude(p.run, p.outcome, p.places()...)
	}
	err = p.run.Close(cmp.Or(err, tasks.Err(), p.unknown))
	if world.Rank() == 0 && exit.Status(err) != exit.Stopped {
		if problem := p.announce(ctx, err); problem != nil {
			fmt.Fprintln(options.Warnings, "warning: the end was not announced:", problem)
		}
	}
	return err
}

func (p *pipeline) places() []place {
	if !p.reaches(Reproject) {
		return []place{{"Granules", "granules"}}
	}
	places := []place{{"Tiles", "tiles"}}
	if p.reaches(Derive) && p.file.Derive.Wanted() {
		places = append(places, place{"Derived", jobfile.Derived})
	}
	if p.reaches(Summarise) {
		places = append(places, place{"Tables and maps", summary.Folder})
	}
	return places
}

// list adds the stages' tasks as the results that they depend on come in.
func (p *pipeline) list(ctx context.Context, q *jobs.Queue) error {
	for _, warning := range p.file.Warnings {
		p.run.Warnf("%s", warning)
	}
	if err := p.collect(ctx, q); err != nil || !p.reaches(Reproject) {
		return err
	}
	entries, err := p.tileDays(ctx, q)
	if err != nil {
		return err
	}
	if p.reaches(Summarise) {
		if err := p.summarise(ctx, q, entries); err != nil {
			return err
		}
	}
	var treatments []treatment
	for _, f := range p.feeds {
		treatments = append(treatments, f.treatments...)
		if f.leftOpen {
			p.unknown = exit.With(exit.Partial, fmt.Errorf("%s may have more granules: %w", f.Name, f.searchFailure))
		}
	}
	p.outcome = entries.String()
	return publish(p.run, entries, treatments)
}

func (o order) stage() Stage {
	switch {
	case o.Fetch != nil:
		return Collect
	case o.Survey != nil || o.Compose != nil:
		return Reproject
	case o.ET != nil || o.DeriveCommand != nil:
		return Derive
	}
	return Summarise
}

func (p *pipeline) perform(ctx context.Context, w *jobs.Work) ([]byte, error) {
	var o order
	if err := json.Unmarshal(w.Data, &o); err != nil {
		return nil, err
	}
	switch {
	case !slices.Contains(p.Stages, o.stage()):
		return nil, jobs.Permanent(fmt.Errorf("not done yet; run the %s stage", o.stage()))
	case o.Fetch != nil:
		return encoded(true, p.download(ctx, w, *o.Fetch))
	case o.DeriveCommand != nil:
		return encoded(o.DeriveCommand.derive(ctx, w, p.readers))
	case o.SummaryCommand != nil:
		return nil, o.SummaryCommand.summarise(ctx, w, p.run.Dir())
	}
	return p.readers.run(ctx, w)
}
