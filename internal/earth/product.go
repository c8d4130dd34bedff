package earth

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/earth/catalogue"
	"github.com/terasweep/terasweep/internal/earth/regrid"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/reproject/sinusoidal"
)

// resultVersion is the phases' key. Raise it when a task's result changes its form or meaning.
const resultVersion = "1"

// Later stages cost more, so that the scheduler finishes a day before it starts the next.
const (
	surveyCost = 1 + iota
	composeCost
	deriveCost
	summaryCost
)

// A source is a granule and its survey.
type source struct {
	path    string
	others  []string // its geolocation files or sidecars
	task    int
	survey  *regrid.Survey // nil until it has been awaited, or if it failed
	failure string
}

// surveyTask reads what a granule covers.
func (s *source) surveyTask(name string, r regrid.Recipe) jobs.Task {
	recipe := regrid.Recipe{Variables: r.Variables, Radius: r.Radius, Overpass: r.Overpass}
	if r.Map != nil && r.Map.Cols == 0 {
		recipe.Map = r.Map
	}
	return jobs.Task{Name: "read " + name, Key: surveyKey(s.path, recipe), Data: order{Survey: &recipe}.data(), Inputs: jobs.Files(s.files()...), Cost: surveyCost}
}

func (s *source) files() []string { return append([]string{s.path}, s.others...) }

func (s *source) await(ctx context.Context, q *jobs.Queue) (err error) {
	if s.survey == nil && s.failure == "" {
		s.survey, s.failure, err = await[*regrid.Survey](ctx, q, s.task)
	}
	return err
}

func (s *source) reaches(tiles []sinusoidal.Tile) bool {
	return slices.ContainsFunc(tiles, func(tile sinusoidal.Tile) bool {
		_, found := slices.BinarySearchFunc(s.survey.Tiles, tile, sinusoidal.Tile.Compare)
		return found
	})
}

// finding is how the first of the sources that has a variable treats it. If granules were read
// and none has it, the error gives the first one's reason.
func finding(sources []*source, variable int) (f regrid.Finding, err error) {
	for _, s := range sources {
		if s.survey == nil {
			continue
		} else if f := s.survey.Findings[variable]; f.Problem == "" {
			return f, nil
		} else if err == nil {
			err = fmt.Errorf("%s: %s", s.path, f.Problem)
		}
	}
	return f, err
}

// A treatment tells the user how a variable is read.
type treatment struct {
	product, variable string
	regrid.Finding
}

var treatmentHeader = []string{"Product", "Variable", "Units", "Unpacked as", "Resampled by"}

func (t treatment) row() []string {
	method := string(t.Method)
	if t.Radius > 0 {
		method += fmt.Sprintf(" within %.0f m", t.Radius)
	}
	if t.SubDaily {
		method += "; daily " + string(t.Daily)
	}
	if t.Timing != "" {
		method += "; " + t.Timing
	}
	return []string{t.product, t.variable, t.Units, t.Unpacking, method}
}

func (t treatment) String() string {
	row := t.row()
	return fmt.Sprintf("%s %s: %s", t.product, t.variable, strings.Join(row[3:], "; "))
}

// A tileFile is a tile that a task makes.
type tileFile struct {
	path    string // of the netCDF, from the run folder
	task    int
	awaited bool
	regrid.Outcome
	failure string
}

// compose adds the task that makes a tile-day under folder. A temporary one is discarded once it has been used.
func compose(q *jobs.Queue, dir, folder string, t regrid.TileDay, sources []*source, temporary bool) *tileFile {
	// MODIS names sort by time.
	sources = slices.SortedFunc(slices.Values(sources), func(a, b *source) int {
		return cmp.Or(cmp.Compare(filepath.Base(a.path), filepath.Base(b.path)), cmp.Compare(a.path, b.path))
	})
	var inputs []string
	plain := true
	for _, s := range sources {
		part := regrid.Part{Input: len(inputs)}
		for i := range s.others {
			part.Others = append(part.Others, len(inputs)+1+i)
		}
		for _, part.Member = range s.survey.MembersOn(t.Day) {
			t.Parts = append(t.Parts, part)
		}
		inputs = append(inputs, s.files()...)
		plain = plain && len(s.others) == 0 && s.survey.Members == nil
	}
	if plain {
		t.Parts = nil
	}
	if t.Map != nil {
		t.Formats = nil // they are made from the whole map
	}
	stem := gridStem(filepath.Join(folder, t.Product, t.Day.String()), t.Grid())
	group := fnv.New32()
	fmt.Fprint(group, t.Product, t.Day)
	task := jobs.Task{
		Name: fmt.Sprint("reproject ", t.Product, " ", t.Day, " ", t.Grid()), Key: composeKey(t.Recipe, sources), Data: order{Compose: &t}.data(),
		Inputs: jobs.Files(inputs...), Outputs: gridOutputs(filepath.Join(dir, stem), t.Grid(), t.Written(), t.Formats),
		Cost: composeCost, Group: int(group.Sum32()>>1) + 1, Temporary: temporary,
	}
	return &tileFile{path: stem + ".nc", task: q.Add(task)}
}

// settle waits for the tile, and says in e how it ended. It leaves e alone if f is nil or the tile is empty.
func (f *tileFile) settle(ctx context.Context, q *jobs.Queue, e *catalogue.Entry) error {
	if f == nil {
		return nil
	} else if !f.awaited {
		if err := f.await(ctx, q); err != nil {
			return err
		}
	}
	if f.Gaps != "" {
		e.Note = strings.TrimPrefix(e.Note+"; "+f.Gaps, "; ")
		e.Lacks = f.Lacks
	}
	switch {
	case f.failure != "":
		e.State, e.Note = catalogue.Failed, f.failure
	case f.Written:
		e.State, e.File = catalogue.Done, f.path
	case f.Gaps != "" && e.State != catalogue.Failed:
		e.State = catalogue.PartOfDay
	}
	return nil
}

// await takes the task's result: an Outcome, or only whether it wrote a file, as from a derived tile or release 0.1.0.
func (f *tileFile) await(ctx context.Context, q *jobs.Queue) error {
	result, err := q.Wait(ctx, f.task)
	if err != nil {
		return err
	}
	f.awaited = true
	if result.Err != nil {
		f.failure = result.Err.Error()
	} else if f.Written, err = decoded[bool](result.Data); err != nil {
		f.Outcome, err = decoded[regrid.Outcome](result.Data)
	}
	return err
}
