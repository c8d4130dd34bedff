package root_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/testkit"
)

func open(t testing.TB, path string) (storage.File, *root.File) {
	t.Helper()
	source, err := storage.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { source.Close() })
	file, err := root.Open(t.Context(), source)
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return source, file
}

func withCounter(tree *root.Tree, b *root.Branch) []*root.Branch {
	if i := slices.IndexFunc(tree.Branches, func(c *root.Branch) bool { return c.Name == b.Counter }); i >= 0 {
		return []*root.Branch{b, tree.Branches[i]}
	}
	return []*root.Branch{b}
}

// digest hashes the lengths and values of a branch as testdata/digests.py does. It reads in three
// ranges and in odd batches, so that both start and end inside baskets.
func digest(t testing.TB, source storage.File, tree *root.Tree, b *root.Branch) (string, error) {
	var values []byte
	lengths := make([][]byte, len(b.Levels), len(b.Levels)+1)
	if b.Type == root.Text {
		lengths = append(lengths, nil)
	}
	for part := range int64(3) {
		first, end := tree.Entries*part/3, tree.Entries*(part+1)/3
		r, err := root.NewReader(t.Context(), source, root.Narrow(withCounter(tree, b), first, end), first, end)
		if err != nil {
			return "", err
		}
		for {
			n, columns, err := r.Next(t.Context(), 97)
			if err != nil {
				return "", err
			} else if n == 0 {
				break
			}
			c := columns[0]
			numbers := make([]float64, len(c.Raw)/c.Type.Size())
			c.Type.Decode(numbers, c.Raw)
			for i, v := range numbers {
				if v != v {
					numbers[i] = math.MaxFloat64
				}
			}
			values = root.Float64.Append(values, numbers...)
			for level := range lengths {
				offsets := c.Level(level)
				for i, end := range offsets[1:] {
					lengths[level] = root.Int32.Append(lengths[level], float64(end-offsets[i]))
				}
			}
		}
		r.Close()
	}
	return fmt.Sprintf("%x", sha256.Sum256(append(slices.Concat(lengths...), values...))), nil
}

// sameAsUproot compares every branch that uproot reads. The others must be readable, or refused by the name of their type.
func sameAsUproot(t *testing.T, paths ...string) {
	var want map[string]map[string]map[string]string
	script := "import runpy; runpy.run_path('testdata/digests.py', run_name='__main__')"
	if err := json.Unmarshal([]byte(testkit.Python(t, script, paths...)), &want); err != nil {
		t.Fatal(err)
	}
	compared, unknown := 0, 0
	for _, path := range paths {
		source, file := open(t, path)
		for name, digests := range want[path] {
			object, err := file.Find(name)
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			tree, err := file.Tree(t.Context(), object)
			if err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			for _, b := range tree.Branches {
				got, err := digest(t, source, tree, b)
				expected, known := digests[b.Name]
				for owner := b.Name; !known && b.Type != root.Unsupported && strings.Contains(owner, "."); {
					owner = owner[:strings.LastIndexByte(owner, '.')]
					expected, known = digests[owner+"."]
				}
				_, isEmpty := digests[b.Name+"."]
				switch {
				case b.Type == root.Unsupported && (!known || isEmpty):
					if err == nil || !strings.Contains(err.Error(), b.Class) {
						t.Errorf("%s: %s of type %s gave %v", path, b.Name, b.Class, err)
					}
				case err != nil:
					t.Errorf("%s: %v", path, err)
				case !known:
					unknown++
				case got != expected:
					t.Errorf("%s: %s (%s) differs from uproot's %q", path, b.Name, b.TypeName(), expected)
				default:
					compared++
				}
				delete(digests, b.Name)
			}
			maps.DeleteFunc(digests, func(name, _ string) bool { return strings.HasSuffix(name, ".") })
			if len(digests) > 0 {
				t.Errorf("%s: not listed: %v", path, slices.Sorted(maps.Keys(digests)))
			}
		}
	}
	if t.Logf("%d branches are equal, and %d more are read that uproot does not read", compared, unknown); compared == 0 {
		t.Error("nothing was compared")
	}
}

func TestEveryBranchOfRealFilesEqualsUproot(t *testing.T) {
	for _, folder := range []string{"events", "events/types", "events/ntuples"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			paths, _ := filepath.Glob(filepath.Join(testkit.Data(t, folder), "*.root"))
			sameAsUproot(t, paths...)
		})
	}
}

// ROOT itself wrote the fixtures; see testdata/fixtures.C and objects.C.
func TestEveryBranchOfTheFixturesEqualsUproot(t *testing.T) {
	paths, _ := fixtures(t)
	sameAsUproot(t, paths...)
}
