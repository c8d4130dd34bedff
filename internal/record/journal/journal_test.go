package journal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var testFormat = Format{"test", 2}

// reopen returns the records in a journal with the given bytes, and its writer.
func reopen(t testing.TB, path string, content []byte) (*Writer, []string, error) {
	os.Remove(path) // ext4 syncs a file that is overwritten
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	var records []string
	w, err := Open(path, testFormat, func(_ int64, record []byte) error {
		records = append(records, string(record))
		return nil
	})
	return w, records, err
}

func contentOf(t testing.TB, path string, w *Writer) []byte {
	closeErr := w.Close()
	content, err := os.ReadFile(path)
	if err = cmp.Or(closeErr, err); err != nil {
		t.Fatal(err)
	}
	return content
}

// sample returns a journal, its records, and where each starts and the last ends.
func sample(t testing.TB) (content []byte, records []string, edges []int) {
	path := filepath.Join(t.TempDir(), "journal")
	w, _, err := reopen(t, path, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 20 {
		records = append(records, strings.Repeat(fmt.Sprint(i, "\x00"), 1+i%5))
		edges = append(edges, int(w.Append([]byte(records[i]))))
	}
	content = contentOf(t, path, w)
	return content, records, append(edges, len(content))
}

func TestDamageCostsOnlyTheRecordsThatItTouches(t *testing.T) {
	content, records, edges := sample(t)
	path, random := filepath.Join(t.TempDir(), "journal"), rand.New(rand.NewPCG(1, 2))
	for from := range content {
		to := min(len(content), from+1+random.IntN(60))
		zeroed, flipped := bytes.Clone(content), bytes.Clone(content)
		clear(zeroed[from:to])
		flipped[from] ^= 0x80
		for _, damaged := range [][]byte{content[:from], zeroed, flipped} {
			var want []string
			for i, record := range records {
				if edges[i+1] <= len(damaged) && bytes.Equal(damaged[edges[i]:edges[i+1]], content[edges[i]:edges[i+1]]) {
					want = append(want, record)
				}
			}
			w, got, err := reopen(t, path, damaged)
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("damage from byte %d: %q, %v; want %q", from, got, err, want)
			}
			w.Close()
		}
	}
}

func TestOneWriterAtATime(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	w, _, err := reopen(t, path, nil)
	if err != nil {
		t.Fatal(err)
	}
	_, err = Open(path, testFormat, nil)
	if _, busy := errors.AsType[*BusyError](err); !busy {
		t.Fatal(err)
	}
	during, _ := HasWriter(path)
	w.Close()
	if after, _ := HasWriter(path); !during || after {
		t.Fatalf("a writer was seen: %v while open, %v after", during, after)
	}
}

// FuzzOpen checks that any file is either refused as newer or can be written on.
func FuzzOpen(f *testing.F) {
	content, _, _ := sample(f)
	f.Add(content)
	f.Add([]byte("test journal 3\n"))
	path := filepath.Join(f.TempDir(), "journal")
	f.Fuzz(func(t *testing.T, content []byte) {
		w, before, err := reopen(t, path, content)
		if err != nil {
			if !strings.Contains(err.Error(), "use a newer terasweep") {
				t.Fatal(err)
			}
			return
		}
		w.Append([]byte("more"))
		w, after, err := reopen(t, path, contentOf(t, path, w))
		if err != nil || !slices.Equal(after, append(before, "more")) {
			t.Fatalf("%q became %q, %v", before, after, err)
		}
		w.Close()
	})
}
