package root_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/format/root/ntuple"
	"github.com/terasweep/terasweep/internal/format/root/roottest"
	"github.com/terasweep/terasweep/internal/format/root/storage"
	"github.com/terasweep/terasweep/internal/testkit"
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
		if strings.HasPrefix(object.Class, "TH") {
			_, err := file.Histogram(t.Context(), object.Path)
			failed(err)
		}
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

// envelopes finds the header, page list and footer of an RNTuple that is not compressed, by their checksums.
func envelopes(content []byte) (found [][2]int) {
	for at := 0; at+16 <= len(content); at++ {
		word := binary.LittleEndian.Uint64(content[at:])
		if length := word >> 16; length >= 16 && length <= uint64(len(content)-at) && ntuple.Verify(content[at:][:length]) {
			found = append(found, [2]int{at, at + int(length)})
		}
	}
	return found
}

// FuzzNTuple mends the checksums after a change, so that it reaches the parsers behind them.
func FuzzNTuple(f *testing.F) {
	content, err := os.ReadFile("testdata/ntuple-plain.root")
	spans := envelopes(content)
	if err != nil || len(spans) != 3 {
		f.Fatal("the fixture's envelopes are", spans, err)
	}
	for at := spans[0][0]; at < spans[2][1]; at += 11 {
		f.Add(uint(at), [][]byte{{1}, {0x3f, 0xff, 0xff, 0x70}, {0xff}}[at%3])
	}
	f.Fuzz(func(t *testing.T, at uint, change []byte) {
		changed := bytes.Clone(content)
		copy(changed[at%uint(len(changed)):], change)
		for i, span := range spans {
			if i > 0 { // the page list and the footer name the header's checksum
				copy(changed[span[0]+8*i:], changed[spans[0][1]-8:spans[0][1]])
			}
			binary.LittleEndian.PutUint64(changed[span[1]-8:], xxh3.Hash(changed[span[0]:span[1]-8]))
		}
		if err := readAll(t, changed); err != nil && bytes.Equal(changed, content) {
			t.Fatal(err)
		}
	})
}

func TestDamageToAnRNTupleNeverPassesForValues(t *testing.T) {
	content, err := os.ReadFile("testdata/ntuple.root")
	if err != nil {
		t.Fatal(err)
	}
	_, tree := roottest.Open(t, "testdata/ntuple.root")
	for _, b := range tree.Branches {
		for _, page := range b.Baskets {
			changed := bytes.Clone(content)
			changed[page.Offset+int64(page.Length/2)] ^= 1
			_, err := digest(t, storage.From(memory{bytes.NewReader(changed)}, storage.Info{Size: int64(len(changed))}), tree, b)
			if !errors.Is(err, root.ErrBadFile) || !strings.Contains(err.Error(), "fails its checksum") || !strings.HasPrefix(err.Error(), "field ") {
				t.Fatalf("a damaged page of %s gives %v", b.Name, err)
			}
		}
	}
}

// Four bytes at a time, all through an uncompressed file, claim a huge size.
func TestHugeLengthsAllocateNothing(t *testing.T) {
	claimHugeSizes(t, "testdata/plain.root", 7)
	claimHugeSizes(t, "testdata/objects.root", 131)
}

func TestHugeLengthsAllThroughObjectsAllocateNothing(t *testing.T) {
	testkit.Long(t)
	claimHugeSizes(t, "testdata/objects.root", 7)
}

func claimHugeSizes(t *testing.T, path string, step int) {
	content, err := os.ReadFile(path)
	if err != nil || readAll(t, content) != nil {
		t.Fatal("the fixture cannot be read", err)
	}
	refused := 0
	var before, after runtime.MemStats
	for at := 0; at+4 <= len(content); at += step {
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
