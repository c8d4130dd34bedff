package plates

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/jobs"
)

// A plate is what the sweeps have found out about one entry.
type plate struct {
	entry
	header
	levels
	tone

	file     frames.Spec
	index    int    // among the survey's plates
	digest   string // of its measurement
	group    *group
	partners []*plate
	bad      bool
}

// A Survey is a set of plates and how to correct them. Only rank 0 merges what the sweeps find.
type Survey struct {
	// Skipped lists the bad plates and pairs that were left out.
	Skipped []manifest.Skipped
	// Colours is set by Prepare.
	Colours Colours

	run     *jobs.Run
	list    *List
	opener  *frames.Opener
	skipBad bool

	listed []*plate // one for each entry
	plates []*plate // the good ones
	groups []*group
	fields []field
}

// Open reads the plates' headers. Without skipBad, a bad plate is an error, here or later. It is collective.
func Open(ctx context.Context, run *jobs.Run, list *List, opener *frames.Opener, skipBad bool) (*Survey, error) {
	s := &Survey{run: run, list: list, opener: opener, skipBad: skipBad}
	return s, s.inspect(ctx)
}

// Extent gives rank 0 the plates' area together, and the side of their finest pixels, in radians.
func (s *Survey) Extent() (area, finestPixel float64) {
	finestPixel = math.Pi
	for _, p := range s.plates {
		area += float64(p.Width) * float64(p.Height) * p.Pixel * p.Pixel
		finestPixel = min(finestPixel, p.Pixel)
	}
	return area, finestPixel
}

// Flatten measures the plates and makes their flat fields. It is collective.
func (s *Survey) Flatten(ctx context.Context) error {
	if err := s.measure(ctx); err != nil {
		return err
	}
	if err := s.makeFlats(ctx); err != nil {
		return err
	}
	s.Skipped = ranks.Broadcast(s.run.World(), s.Skipped)
	return ranks.Do(s.run.World(), s.reportFlats)
}

// Prepare does what Flatten does, then pairs the plates and evens them out. It is collective.
func (s *Survey) Prepare(ctx context.Context) (err error) {
	if err := s.Flatten(ctx); err != nil {
		return err
	}
	if err := s.even(ctx); err != nil {
		return err
	}
	s.Colours, err = ranks.Once(s.run.World(), func() (Colours, error) { return s.colours(), s.reportCorrections() })
	return err
}

// even pairs the plates, and sets their tones.
func (s *Survey) even(ctx context.Context) error {
	world := s.run.World()
	err := ranks.Do(world, func() error {
		s.pair()
		return nil
	})
	if err != nil || s.list.options.NoEven {
		return err
	}
	links, err := s.link(ctx)
	if err != nil {
		return err
	}
	return ranks.Do(world, func() error {
		removeTilts(s.plates, links)
		setTones(s.plates, links)
		return nil
	})
}

// reject notes that a plate is bad.
func (s *Survey) reject(p *plate, err error) {
	cause := err.Error()
	if _, rest, found := strings.Cut(cause, filepath.Base(p.Path)+": "); found {
		cause = rest
	}
	if s.list.rows != nil {
		cause += fmt.Sprintf(" (line %d of %s)", p.Line, s.list.options.Table)
	}
	p.bad, s.Skipped = true, append(s.Skipped, manifest.Skipped{Name: p.Path, Cause: cause})
}

// dropBad leaves the bad plates out, or fails if that was not asked for.
func (s *Survey) dropBad() error {
	s.plates = slices.DeleteFunc(slices.Clone(s.listed), func(p *plate) bool { return p.bad })
	for i, p := range s.plates {
		p.index = i
	}
	switch {
	case len(s.plates) == 0:
		return exit.Shared(exit.BadInputf("%s\nno plate can be used", manifest.ListSkipped(s.Skipped)))
	case len(s.Skipped) > 0 && !s.skipBad:
		return exit.Shared(exit.BadInputf("%s\nmend or remove each, or pass --skip-bad to go on without", manifest.ListSkipped(s.Skipped)))
	}
	return nil
}

// checkPairs finds pairs that do not overlap, before any pixel is read.
func (s *Survey) checkPairs() {
	apart := func(a, b *plate, where string) {
		s.Skipped = append(s.Skipped, manifest.Skipped{
			Name:  a.Path + " and " + b.Path,
			Cause: fmt.Sprintf("the pair does not overlap: its centres are %.3g degrees apart%s", a.Centre.Angle(b.Centre)/degree, where),
		})
	}
	for _, r := range s.list.rows {
		f := s.fieldOf(r)
		for _, p := range f.plates() {
			if !p.overlaps(&f.base().Outline) {
				apart(f.base(), p, fmt.Sprintf(" (line %d of %s)", r.Line, s.list.options.Table))
			}
		}
	}
	if s.list.rows != nil {
		return
	}
	// Among many plates, one with no partner is ordinary. No pair at all is a mistake.
	good := slices.DeleteFunc(slices.Clone(s.listed), func(p *plate) bool { return p.bad })
	paired := false
	eachOverlap(good, func(a, b *plate) { paired = paired || a.Band != b.Band })
	if len(good) > 0 && !paired && good[0].Band != good[len(good)-1].Band {
		apart(good[0], good[len(good)-1], ", and no other pair does")
	}
}

func (s *Survey) fieldOf(r row) (f field) {
	for b, i := range r.Entries {
		if i >= 0 && !s.listed[i].bad {
			f[b] = s.listed[i]
		}
	}
	return f
}

// pair makes the fields. The plates of a row that do not overlap each stand alone.
func (s *Survey) pair() {
	if s.list.rows == nil {
		s.fields = pairByPosition(s.plates)
	}
	inField := map[*plate]bool{nil: true}
	for _, r := range s.list.rows {
		f := s.fieldOf(r)
		for _, p := range f.plates() {
			if !p.overlaps(&f.base().Outline) {
				f[p.Band] = nil
			}
		}
		if len(f.plates()) > 1 {
			s.fields = append(s.fields, f)
		}
	}
	for _, f := range s.fields {
		for _, p := range f.plates() {
			inField[p] = true
			p.partners = append(p.partners, slices.DeleteFunc(f.plates(), func(other *plate) bool { return other == p })...)
		}
	}
	for _, p := range s.plates {
		if !inField[p] {
			s.fields = append(s.fields, alone(p))
		}
	}
}

// lacksBand reports whether a field has fewer plates than the survey has colours.
func (s *Survey) lacksBand(f field) bool {
	for b, count := range s.list.counts {
		if count > 0 && f[b] == nil {
			return true
		}
	}
	return false
}

// A nameSet hands out names that differ even on a file system that ignores letter case.
type nameSet map[string]int

func (set nameSet) unique(name string) string {
	key := strings.ToLower(name)
	if set[key]++; set[key] > 1 {
		return set.unique(fmt.Sprintf("%s-%d", name, set[key]))
	}
	return name
}
