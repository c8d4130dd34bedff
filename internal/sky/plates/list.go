package plates

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// MaxPlates limits a survey.
const MaxPlates = 100_000

// Options say where the plates are and how to correct them.
type Options struct {
	Table            string   // the path of a plates.csv
	Red, Green, Blue []string // or else files, folders, globs and @lists, to be paired by position
	NoFlat           bool     // leave vignetting in
	NoEven           bool     // leave each plate its own brightness, noise and saturation
}

// Given reports whether the options name any plates.
func (o Options) Given() bool { return o.Table != "" || len(o.Red)+len(o.Green)+len(o.Blue) > 0 }

// Args are the flags that give these options.
func (o Options) Args() (args []string) {
	if o.Table != "" {
		args = append(args, "--plates", o.Table)
	}
	for b, patterns := range o.patterns() {
		for _, pattern := range patterns {
			args = append(args, "--"+band(b).String(), pattern)
		}
	}
	if o.NoFlat {
		args = append(args, "--no-flat")
	}
	if o.NoEven {
		args = append(args, "--no-even")
	}
	return args
}

func (o Options) patterns() [bands][]string { return [bands][]string{o.Red, o.Green, o.Blue} }

type band int

const (
	red band = iota
	green
	blue
	bands
)

func (b band) String() string { return [bands]string{"red", "green", "blue"}[b] }

// An entry is a plate as the user gave it.
type entry struct {
	Path  string
	Band  band
	Group string
	Line  int // in the table, if there is one
}

// A row is a line of the table: for each band, an index into the entries, or -1.
type row struct {
	Entries [bands]int
	Line    int
}

// A List is the plates of a survey, not yet opened.
type List struct {
	options    Options
	entries    []entry
	rows       []row // nil if plates are to be paired by position
	counts     [bands]int
	companions map[string][]frames.Companion // by path
}

// Find lists the plates that the options name. It is collective.
func Find(world *mpi.World, o Options) (*List, error) {
	list := &List{options: o}
	var err error
	switch {
	case !o.Given():
		err = exit.BadInputf("name the plates with --plates plates.csv, or with --red and --blue")
	case o.Table != "" && len(o.Red)+len(o.Green)+len(o.Blue) > 0:
		err = exit.BadInputf("give either --plates or --red and --blue, not both")
	case o.Table != "":
		err = list.shareTable(world)
	default:
		err = list.expand(world)
	}
	if err == nil && len(list.entries) > MaxPlates {
		err = exit.BadInputf("%d plates are more than the limit of %d", len(list.entries), MaxPlates)
	}
	if err != nil {
		return nil, exit.Shared(err)
	}
	list.findCompanions(world)
	for _, e := range list.entries {
		list.counts[e.Band]++
	}
	return list, nil
}

// findCompanions also takes the masks and the like that a folder or glob brought out of the list.
func (l *List) findCompanions(world *mpi.World) {
	sorted := frames.Sort(world, l.Paths())
	l.companions = sorted.Companions
	if l.rows == nil {
		slices.Sort(sorted.NotSky)
		l.entries = slices.DeleteFunc(l.entries, func(e entry) bool {
			_, found := slices.BinarySearch(sorted.NotSky, e.Path)
			return found
		})
	}
}

func (l *List) expand(world *mpi.World) error {
	bandOf := map[string]band{}
	for b, args := range l.options.patterns() {
		if len(args) == 0 {
			continue
		}
		paths, _, err := jobs.FindInputs(world, args, frames.IsImageName)
		if err != nil {
			return fmt.Errorf("--%s: %w", band(b), err)
		}
		for _, path := range paths {
			if other, seen := bandOf[filepath.Clean(path)]; seen {
				return exit.BadInputf("%s: both --%s and --%s name it; give each colour its own plates", path, other, band(b))
			}
			bandOf[filepath.Clean(path)] = band(b)
			l.entries = append(l.entries, entry{Path: path, Band: band(b)})
		}
	}
	return nil
}

// shareTable reads the table on rank 0, since other nodes may not have it.
func (l *List) shareTable(world *mpi.World) error {
	type content struct {
		Entries []entry
		Rows    []row
	}
	shared, err := ranks.Once(world, func() (content, error) {
		err := l.readTable()
		return content{l.entries, l.rows}, err
	})
	l.entries, l.rows = shared.Entries, shared.Rows
	return err
}

func (l *List) readTable() error {
	column := func(b band) table.Column {
		name := b.String()
		return table.Column{Name: name, Aliases: []string{name + " plate", name + " file"}, Optional: b == green}
	}
	t, err := table.Read(l.options.Table, column(red), column(green), column(blue), table.Column{Name: "group", Optional: true})
	if err != nil {
		return err
	}
	index, listed := map[string]int{}, map[[bands]int]bool{{-1, -1, -1}: true}
	for _, record := range t.Rows {
		r := row{Entries: [bands]int{-1, -1, -1}, Line: record.Line}
		for b := range bands {
			path := record.File(b.String())
			if path == "" {
				continue
			}
			i, seen := index[path]
			if !seen {
				i, index[path] = len(l.entries), len(l.entries)
				l.entries = append(l.entries, entry{path, b, strings.ToLower(record.Text("group")), record.Line})
			}
			if first := l.entries[i]; first.Band != b {
				return record.Errorf("%s is a %s plate here and a %s one on line %d; give each colour its own plates", path, b, first.Band, first.Line)
			}
			r.Entries[b] = i
		}
		if !listed[r.Entries] {
			listed[r.Entries] = true
			l.rows = append(l.rows, r)
		}
	}
	if len(l.entries) == 0 {
		return exit.BadInputf("%s: no row names a plate in the columns red and blue", l.options.Table)
	}
	return nil
}

// Paths are the plates' files; for a raw plate, its header.
func (l *List) Paths() []string {
	paths := make([]string, len(l.entries))
	for i, e := range l.entries {
		paths[i] = e.Path
	}
	return paths
}

// String counts the plates of each colour.
func (l *List) String() string {
	var parts []string
	for b, count := range l.counts {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, band(b)))
		}
	}
	return fmt.Sprintf("%s plates, paired by %s", strings.Join(parts, " and "), cmp.Or(l.options.Table, "position"))
}
