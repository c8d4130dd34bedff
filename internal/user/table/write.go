package table

import (
	"encoding/csv"
	"io"
	"strings"
)

// A Writer writes comma-separated UTF-8 in which text stays text: a cell that
// a spreadsheet would run as a formula gets a leading apostrophe.
type Writer struct {
	csv   *csv.Writer
	cells []string
}

// NewWriter returns a Writer that has written the header. Call Flush at the end.
func NewWriter(w io.Writer, header ...string) *Writer {
	t := &Writer{csv: csv.NewWriter(w)}
	t.Row(header...)
	return t
}

// Row writes one record. Flush reports any error.
func (w *Writer) Row(cells ...string) {
	w.cells = w.cells[:0]
	for _, c := range cells {
		if isFormula(c) {
			c = "'" + c
		}
		w.cells = append(w.cells, c)
	}
	_ = w.csv.Write(w.cells) // the buffer below keeps the first error for Flush
}

// Flush writes what is buffered and returns the first error of any write.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

func isFormula(cell string) bool {
	cell = strings.TrimSpace(cell)
	return len(cell) > 1 && strings.ContainsRune("=+-@", rune(cell[0])) && !plainNumber(cell) && cell[1:] != "Inf"
}
