// Package roottest writes and reads small trees for tests.
package roottest

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
)

// A Branch has the values of each entry.
type Branch struct {
	root.Field
	Entries [][]float64
}

// Scalar returns a branch with one value in each entry.
func Scalar(name string, t root.Type, values ...float64) Branch {
	return Branch{root.Field{Name: name, Type: t}, slices.Collect(slices.Chunk(values, 1))}
}

// List returns a branch of doubles such as Jet_pt, whose counter is then nJet.
func List(name string, entries ...[]float64) Branch {
	collection, _, _ := strings.Cut(name, "_")
	return Branch{root.Field{Name: name, Type: root.Float64, Counter: "n" + collection}, entries}
}

// Sequence returns n numbers that count up from first.
func Sequence(first, n int) []float64 {
	numbers := make([]float64, n)
	for i := range numbers {
		numbers[i] = float64(first + i)
	}
	return numbers
}

func withCounters(branches []Branch) (all []Branch) {
	for _, b := range branches {
		if b.Counter != "" && !slices.ContainsFunc(all, func(other Branch) bool { return other.Name == b.Counter }) {
			var counts []float64
			for _, entry := range b.Entries {
				counts = append(counts, float64(len(entry)))
			}
			all = append(all, Scalar(b.Counter, root.Int32, counts...))
		}
		all = append(all, b)
	}
	return all
}

// Write writes a tree "Events" in clusters of the given number of entries, and returns path.
func Write(t testing.TB, path string, cluster int, branches ...Branch) string {
	t.Helper()
	branches = withCounters(branches)
	schema := root.Schema{Path: "Events", Compression: root.Zlib}
	for _, b := range branches {
		schema.Fields = append(schema.Fields, b.Field)
	}
	err := files.Write(path, func(out *os.File) error {
		w := root.NewWriter(out)
		tree := w.Tree(schema)
		for first, entries := 0, len(branches[0].Entries); first < entries; first += cluster {
			end, columns := min(first+cluster, entries), make([]root.Column, len(branches))
			for i, b := range branches {
				c := &columns[i]
				c.Offsets = []int32{0}
				for _, entry := range b.Entries[first:end] {
					c.Raw = b.Type.Append(c.Raw, entry...)
					c.Offsets = append(c.Offsets, int32(len(c.Raw)/b.Type.Size()))
				}
			}
			if err := tree.Append(schema.Pack(end-first, columns)); err != nil {
				return err
			}
		}
		tree.Close()
		return w.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Open returns a file, which is closed when the test ends, and its tree of events.
func Open(t testing.TB, path string) (storage.File, *root.Tree) {
	t.Helper()
	source, err := storage.Open(t.Context(), path)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	t.Cleanup(func() { source.Close() })
	tree, err := readTree(t.Context(), source)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return source, tree
}

// Read returns all values of each branch, one entry after another.
func Read(t testing.TB, path string) map[string][]float64 {
	t.Helper()
	source, tree := Open(t, path)
	reader, err := root.NewReader(t.Context(), source, tree.Branches, 0, tree.Entries)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	values := map[string][]float64{}
	for _, b := range tree.Branches {
		values[b.Name] = []float64{}
	}
	for {
		n, columns, err := reader.Next(t.Context(), 1000)
		if err != nil {
			t.Fatal(err)
		} else if n == 0 {
			return values
		}
		for i, c := range columns {
			numbers := make([]float64, len(c.Raw)/c.Type.Size())
			c.Type.Decode(numbers, c.Raw)
			values[tree.Branches[i].Name] = append(values[tree.Branches[i].Name], numbers...)
		}
	}
}

func readTree(ctx context.Context, source storage.File) (*root.Tree, error) {
	f, err := root.Open(ctx, source)
	if err != nil {
		return nil, err
	}
	object, err := f.Find("")
	if err != nil {
		return nil, err
	}
	return f.Tree(ctx, object)
}
