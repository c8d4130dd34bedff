package root_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/storage"
)

type memory struct{ *bytes.Reader }

func (memory) Close() error { return nil }

// readAll reads every supported branch of every tree, as a run would, and returns the first error.
func readAll(t *testing.T, content []byte) (first error) {
	source := storage.From(memory{bytes.NewReader(content)}, storage.Info{Size: int64(len(content))})
	failed := func(err error) bool {
		if err != nil && !errors.Is(err, root.ErrBadFile) {
			t.Fatalf("an error that would be retried: %v", err)
		} else if first == nil {
			first = err
		}
		return err != nil
	}
	file, err := root.Open(t.Context(), source)
	if failed(err) {
		return first
	}
	for _, object := range file.Objects {
		if !object.IsTree() {
			continue
		}
		tree, err := file.Tree(t.Context(), object)
		if failed(err) {
			continue
		}
		root.Clusters(tree.Branches, tree.Entries)
		if tree.Branches, err = root.UnpackBaskets(tree.Branches, root.PackBaskets(tree.Branches)); err != nil {
			t.Fatal(err)
		}
		for _, b := range tree.Branches {
			if b.Type != root.Unsupported {
				_, err := digest(t, source, tree, b)
				failed(err)
			}
		}
	}
	return first
}

func fixtures(t testing.TB) (paths []string, contents [][]byte) {
	paths, _ = filepath.Glob("testdata/*.root")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		contents = append(contents, content)
	}
	return paths, contents
}

func FuzzRead(f *testing.F) {
	_, contents := fixtures(f)
	for _, content := range contents {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) { _ = readAll(t, content) })
}

// Four bytes at a time, all through an uncompressed file, claim a huge size.
func TestHugeLengthsAllocateNothing(t *testing.T) {
	content, err := os.ReadFile("testdata/plain.root")
	if err != nil || readAll(t, content) != nil {
		t.Fatal("the fixture cannot be read", err)
	}
	refused := 0
	var before, after runtime.MemStats
	for at := 0; at+4 <= len(content); at += 7 {
		changed := bytes.Clone(content)
		copy(changed[at:], []byte{0x3f, 0xff, 0xff, 0xf0})
		runtime.ReadMemStats(&before)
		if readAll(t, changed) != nil {
			refused++
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 32<<20 {
			t.Fatalf("a change at byte %d allocates %d bytes", at, after.TotalAlloc-before.TotalAlloc)
		}
	}
	if refused == 0 {
		t.Error("no change was noticed")
	}
}

func TestTruncatedFilesAreRefused(t *testing.T) {
	paths, contents := fixtures(t)
	for i, content := range contents {
		for length := 0; length < len(content); length += 97 {
			if readAll(t, content[:length]) == nil {
				t.Fatalf("the first %d bytes of %s pass for a file", length, paths[i])
			}
		}
	}
}
