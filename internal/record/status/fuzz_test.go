package status

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/terasweep/terasweep/internal/record/journal"
	"github.com/terasweep/terasweep/internal/testkit"
)

var recordSeparator = []byte("\xff|\xff")

// FuzzRecords gives arbitrary records their checksums, and has every reader of a journal read them.
func FuzzRecords(f *testing.F) {
	fixture, err := OpenHistory(filepath.Join(testkit.Root(), "testdata", "formats", "sweep-v1"))
	if err != nil {
		f.Fatal(err)
	}
	defer fixture.Close()
	records := [][]byte{(&Output{Token: 1, Data: []byte("start")}).Append(nil), (&Void{Phase: "sweep", Slot: 1}).Append(nil)}
	if err := fixture.Scan(func(_ int64, record []byte) error {
		records = append(records, bytes.Clone(record))
		return nil
	}); err != nil {
		f.Fatal(err)
	}
	f.Add(bytes.Join(records, recordSeparator))
	dir := f.TempDir()
	if err := os.Mkdir(filepath.Join(dir, StateDir), 0o777); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, records []byte) {
		os.Remove(JournalPath(dir))
		w, err := journal.Open(JournalPath(dir), Format, nil)
		if err != nil {
			t.Fatal(err)
		}
		for record := range bytes.SplitSeq(records, recordSeparator) {
			if len(record) > 0 {
				w.Append(record)
			}
		}
		if err := cmp.Or(w.Close(), readInEveryWay(dir)); err != nil {
			t.Fatal(err)
		}
	})
}

func readInEveryWay(dir string) error {
	history, err := OpenHistory(dir)
	if err != nil {
		return err
	}
	defer history.Close()
	var index Index
	scanErr := history.Scan(index.Visit)
	_, compactErr := index.Current(history)
	snapshot := Snapshot{Dir: dir}
	catchUpErr := snapshot.catchUp()
	_, reportErr := history.Report(snapshot, nil, nil, nil)
	return cmp.Or(scanErr, compactErr, catchUpErr, reportErr, history.PrintFailures(io.Discard), history.Tasks(func(t Task) error {
		_, err := io.Copy(io.Discard, t.Stream(Stdout))
		return err
	}))
}
