package farm

import (
	"bytes"
	"io"
	"os"
	"strings"
)

// A ledger is a set of digests that only grows, kept one to a line. An entry
// that is lost or torn costs one repeated transfer, and no data.
type ledger struct {
	path    string
	read    int64
	entries map[string]bool
}

func newLedger(path string) *ledger { return &ledger{path: path, entries: map[string]bool{}} }

// catchUp reads what has been added since, by any process.
func (l *ledger) catchUp() error {
	file, err := os.Open(l.path)
	if gone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.Seek(l.read, io.SeekStart); err != nil {
		return err
	}
	text, err := io.ReadAll(file)
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	l.read += int64(len(text))
	for entry := range strings.FieldsSeq(string(text)) {
		l.entries[entry] = true
	}
	return err
}

func (l *ledger) add(entries []string) error {
	if len(entries) == 0 {
		return nil
	}
	// The first newline ends any torn line.
	return appendTo(l.path, []byte("\n"+strings.Join(entries, "\n")+"\n"))
}
