package events

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/events/hist"
	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/format/correction"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// An excerpt is what an analysis uses of a file: a correction, a histogram or a list of runs.
type excerpt struct {
	Set   correction.Set
	Edges [][]float64
	Cells []float64
	Runs  []byte
	// HasEvents says that a histogram's file has a tree too, and so may be an input.
	HasEvents bool
}

// beside resolves a path that the analysis names.
func (a *analysis) beside(path string) string { return inputs.Beside(filepath.Dir(a.path), path) }

// readLookups reads the files of corrections and runs on rank 0 only, since other nodes may not have them.
func (a *analysis) readLookups(ctx context.Context, world *mpi.World) error {
	excerpts, err := ranks.Once(world, func() ([]excerpt, error) { return a.readExcerpts(ctx) })
	if err != nil {
		return err
	}
	a.lookups = &compile.Lookups{Corrections: map[*lang.Correction]*correction.Correction{}, Certified: map[string]correction.Certified{}}
	for i, k := range a.Corrections {
		e := excerpts[i]
		if e.Set != nil {
			a.lookups.Corrections[k], err = e.Set.Parse(k.Key)
		} else {
			a.lookups.Corrections[k], err = correction.Histogram(k.Key, e.Edges, e.Cells)
		}
		if err != nil {
			return a.faultOf(k.Pos, k.File, err)
		}
		if a.lookupFiles = append(a.lookupFiles, a.beside(k.File)); !e.HasEvents {
			a.eventless = append(a.eventless, a.beside(k.File))
		}
	}
	for i, path := range a.Certified {
		if a.lookups.Certified[path.Text], err = correction.ReadCertified(excerpts[len(a.Corrections)+i].Runs); err != nil {
			return a.faultOf(path.Pos, path.Text, err)
		}
		a.lookupFiles = append(a.lookupFiles, a.beside(path.Text))
	}
	for _, e := range excerpts {
		a.lookupsKey = jobs.Key(a.lookupsKey, string(marshal(e.Set)), fmt.Sprint(e.Edges, e.Cells), string(e.Runs))
	}
	return nil
}

func (a *analysis) faultOf(at lang.Pos, file string, err error) error {
	if unopened, ok := errors.AsType[*os.PathError](err); ok {
		err = unopened.Err
	}
	return a.explain(at.Errorf("%s: %v", a.beside(file), err), "")
}

func (a *analysis) readExcerpts(ctx context.Context) (excerpts []excerpt, err error) {
	sets := map[string]correction.Set{}
	for _, k := range a.Corrections {
		var e excerpt
		if path := a.beside(k.File); strings.EqualFold(filepath.Ext(path), ".root") {
			e, err = histogramExcerpt(ctx, path, k)
		} else {
			e, err = correctionExcerpt(sets, path, k)
		}
		if err != nil {
			return nil, a.faultOf(k.Pos, k.File, err)
		}
		excerpts = append(excerpts, e)
	}
	for _, path := range a.Certified {
		text, err := readJSONFile(a.beside(path.Text))
		if err != nil {
			return nil, a.faultOf(path.Pos, path.Text, err)
		}
		excerpts = append(excerpts, excerpt{Runs: text})
	}
	return excerpts, nil
}

// correctionExcerpt keeps the files that it has read in sets.
func correctionExcerpt(sets map[string]correction.Set, path string, k *lang.Correction) (excerpt, error) {
	if sets[path] == nil {
		text, err := readJSONFile(path)
		if err != nil {
			return excerpt{}, err
		}
		if sets[path], err = correction.ReadSet(text); err != nil {
			return excerpt{}, err
		}
	}
	set := sets[path]
	if set[k.Key] == nil {
		hint := lang.Suggest(k.Key, set.Names())
		if hint == "" {
			hint = fmt.Sprintf("; it has %.500s", strings.Join(set.Names(), ", "))
		}
		return excerpt{}, fmt.Errorf("it has no correction %s%s", k.Key, hint)
	}
	if k.Errors {
		return excerpt{}, errors.New(`only a histogram of a ROOT file has "errors"`)
	}
	return excerpt{Set: set.Only(k.Key)}, nil
}

// readJSONFile reads text that may be compressed with gzip.
func readJSONFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var start [2]byte
	var in io.Reader = f
	if _, _ = f.ReadAt(start[:], 0); bytes.Equal(start[:], []byte{0x1f, 0x8b}) { // a shorter file is no gzip
		if in, err = gzip.NewReader(f); err != nil {
			return nil, err
		}
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(encoding.Nop.NewDecoder())), correction.MaxBytes+1))
	if len(text) > correction.MaxBytes {
		return nil, fmt.Errorf("it holds over %d MiB", correction.MaxBytes>>20)
	}
	return text, err
}

func histogramExcerpt(ctx context.Context, path string, k *lang.Correction) (e excerpt, err error) {
	source, err := storage.Open(ctx, path)
	if err != nil {
		return e, err
	}
	defer source.Close()
	f, err := root.Open(ctx, source)
	if err != nil {
		return e, err
	}
	h, err := f.Histogram(ctx, k.Key)
	if err != nil {
		return e, err
	}
	e.HasEvents = slices.ContainsFunc(f.Objects, root.Object.IsTree)
	for _, axis := range h.Axes {
		e.Edges = append(e.Edges, hist.Edges(axis))
	}
	if e.Cells = h.SumW; !k.Errors {
		return e, nil
	}
	if h.SumW2 != nil {
		e.Cells = slices.Clone(h.SumW2)
	}
	for i, variance := range e.Cells {
		e.Cells[i] = math.Sqrt(math.Abs(variance))
	}
	return e, nil
}
