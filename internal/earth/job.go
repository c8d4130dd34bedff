package earth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/jobfile"
	"github.com/terasweep/terasweep/internal/earth/regrid"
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

// parseStages reads the names of --stage. None means all.
func parseStages(names []string) ([]Stage, error) {
	if len(names) == 0 {
		return Stages, nil
	}
	stages := make([]Stage, len(names))
	for i, name := range names {
		if err := regrid.Choose(&stages[i], strings.Replace(name, "ize", "ise", 1), Stages); err != nil {
			return nil, exit.Shared(exit.BadInputf("--stage: %w", err))
		}
	}
	return stages, nil
}

// reaches reports whether the stage, or a later one, is to run.
func (p *pipeline) reaches(stage Stage) bool {
	return slices.ContainsFunc(p.Stages, func(s Stage) bool { return slices.Index(Stages, s) >= slices.Index(Stages, stage) })
}

// A pipeline is a job under way. All four stages are one phase, so that a day can be derived
// while later ones are fetched. Only rank 0 has the job file; the others go by their tasks' orders.
type pipeline struct {
	Path    string
	Stages  []Stage // to run; each uses what earlier runs left of the stages before it
	run     *jobs.Run
	readers *readers

	file       *jobfile.Job
	client     *fetch.Client
	feeds      []*feed
	addresses  sync.Map         // of each download by its name, with any secrets
	downloads  map[string]int   // their tasks
	unsearched map[string]error // why a product goes by an earlier run's list
	unknown    error            // set if that leaves tile-days open
	outcome    string           // in one line
}

// limits are what the other ranks need of the job file.
type limits struct{ Retries, Transfers int }

// Run runs the named stages of the job file at path. It is collective.
func Run(ctx context.Context, world *mpi.World, options jobs.Options, path string, stageNames []string) error {
	stages, err := parseStages(stageNames)
	if err != nil {
		return err
	}
	p := &pipeline{Path: path, Stages: stages, readers: newReaders(), downloads: map[string]int{}, unsearched: map[string]error{}}
	defer p.readers.Close()
	shared, err := ranks.Once(world, func() (limits, error) { return p.readJob(options.Dir) })
	if err != nil {
		return err
	}
	if options.Plan != nil {
		return ranks.Do(world, func() error { return p.plan(ctx, options.Dir, options.Plan) })
	}
	options.Kind, options.Inputs = "earth", []string{path}
	// An earlier stage alone leaves what the later ones made.
	options.Outputs, options.Tidy = []string{catalogueName}, p.reaches(Summarise)
	if p.run, err = jobs.Open(world, options); err != nil {
		return err
	}
	tasks, err := p.run.Sweep(ctx, jobs.Phase{
		Name: "earth", Key: resultVersion, List: p.list, Run: p.perform, Retries: shared.Retries, Transfers: shared.Transfers,
	})
	if err == nil {
		err = ranks.Do(world, p.conclude)
	}
	err = p.run.Close(cmp.Or(err, tasks.Err(), p.unknown))
	if p.file != nil && exit.Status(err) != exit.Stopped {
		if problem := p.announce(ctx, err); problem != nil {
			fmt.Fprintln(options.Warnings, "warning: the end was not announced:", problem)
		}
	}
	return err
}

func (p *pipeline) readJob(dir string) (_ limits, err error) {
	if p.file, err = jobfile.Read(p.Path); err != nil {
		return limits{}, err
	}
	if m := p.file.Map; m != nil {
		variables := 0
		for _, product := range p.file.Products {
			variables += len(product.Variables)
		}
		if err := checkMap(m, dir, variables, p.file.Formats); err != nil {
			return limits{}, exit.BadInputf("%s: %w", p.Path, err)
		}
	}
	c := p.file.Collect
	p.client = &fetch.Client{Token: os.Getenv(c.TokenVariable), TokenHosts: c.TokenHosts}
	return limits{cmp.Or(p.file.Retries, jobs.NoRetries), c.Transfers}, nil
}

func (p *pipeline) conclude() error {
	folders := []string{"granules"}
	if p.reaches(Reproject) {
		folders = []string{"tiles"}
	}
	if p.reaches(Derive) && p.file.Derive.Wanted() {
		folders = append(folders, jobfile.Derived)
	}
	if p.reaches(Summarise) {
		folders = append(folders, summary.Folder)
	}
	for i, folder := range folders {
		folders[i] = filepath.Join(p.run.Dir(), folder)
	}
	p.run.Logf("%s", p.outcome)
	p.run.Conclude(strings.Join(folders, ", "))
	return nil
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
	blocks := entries
	if p.file.Map != nil {
		p.run.Logf("the map has %s", p.file.Map)
		if entries, err = p.joinDays(ctx, q, blocks); err != nil {
			return err
		}
	}
	if p.reaches(Summarise) {
		if err := p.summarise(ctx, q, blocks, entries); err != nil {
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

func (p *pipeline) atlas(stage Stage) *atlas {
	foreign := stage == Derive && p.file.Derive.Command != ""
	return &atlas{dir: p.run.Dir(), tiling: p.file.Tiling, formats: p.file.Formats, stage: stage, foreign: foreign}
}

// joinDays makes the maps of the products, and then those that were derived.
func (p *pipeline) joinDays(ctx context.Context, q *jobs.Queue, blocks catalogue.Catalogue) (catalogue.Catalogue, error) {
	first := slices.IndexFunc(blocks, func(e catalogue.Entry) bool { return e.Product == jobfile.Derived })
	if first < 0 {
		first = len(blocks)
	}
	products, err := p.atlas(Reproject).joinAll(ctx, q, blocks[:first])
	if err != nil {
		return nil, err
	}
	derived, err := p.atlas(Derive).joinAll(ctx, q, blocks[first:])
	return append(products, derived...), err
}

func (o order) stage() Stage {
	switch {
	case o.Stage != "":
		return o.Stage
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
	case o.Survey != nil && slices.Contains(p.Stages, Collect): // it may tell of more to fetch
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
