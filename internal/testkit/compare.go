package testkit

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// SameFiles fails the test unless each named file or folder has the same bytes under a and under b.
func SameFiles(t testing.TB, a, b string, names ...string) {
	t.Helper()
	for _, name := range names {
		inA, inB := readTree(t, a, name), readTree(t, b, name)
		if len(inA) == 0 {
			t.Fatalf("%s is empty", filepath.Join(a, name))
		}
		for _, path := range slices.Sorted(maps.Keys(inA)) {
			if other, ok := inB[path]; !ok || !bytes.Equal(inA[path], other) {
				t.Fatalf("%s differs between %s and %s", path, a, b)
			}
		}
		for path := range inB {
			if _, ok := inA[path]; !ok {
				t.Fatalf("%s is in %s but not in %s", path, b, a)
			}
		}
	}
}

func readTree(t testing.TB, dir, name string) map[string][]byte {
	t.Helper()
	files, tree := map[string][]byte{}, os.DirFS(dir)
	err := fs.WalkDir(tree, name, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path], err = fs.ReadFile(tree, path)
		}
		return err
	})
	if err != nil {
		t.Fatalf("%s: %v", dir, err)
	}
	return files
}
