// Package table reads users' tables, such as plate lists, site tables and
// parameter rows, in the forms that spreadsheets save, and writes CSV files.
//
// The separator may be a comma, a semicolon or a tab. Title rows above the
// header, empty rows and "# " comments are passed over. Column names match in
// any letter case. Every error names the file and, where there is one, the line.
package table

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// MaxBytes is the size of the largest table that Read opens.
const MaxBytes = 64 << 20

// A Column is one that the caller wants to read.
type Column struct {
	Name     string
	Aliases  []string // other headings that mean the same, such as "latitude" for "lat"
	Optional bool     // the cells of a column that is absent are empty
}

// A Table is the rows below a header.
type Table struct {
	Path   string
	Header []string // the headings as typed; "" for a column without one
	Rows   []Row

	index     map[string]int // position by heading and by Column.Name
	separator rune
	marks     decimalMarks
}

// A Row is one record of a table.
type Row struct {
	Line int // where the record starts in the file, from 1

	cells []string
	table *Table
}

// Read reads the table at path. Its header is the first row that has every
// column that is not optional or, if none is required, the first row that is
// as wide as the data. A table without rows is an error.
func Read(path string, columns ...Column) (*Table, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > MaxBytes {
		return nil, exit.BadInputf("%s: %d MiB is over the limit of %d MiB for a table; split it", path, info.Size()>>20, MaxBytes>>20)
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".xlsx" || ext == ".xls" || ext == ".ods" {
		return nil, exit.BadInputf("%s: this is a workbook; save the sheet as CSV", path)
	}
	text, err := inputs.ReadText(path)
	if err != nil {
		return nil, err
	}
	return parse(path, inputs.AsUTF8(text), columns)
}

func parse(path, text string, columns []Column) (*Table, error) {
	t := &Table{Path: path, separator: findSeparator(text, columns)}
	records, err := split(text, t.separator, len(text))
	if err != nil {
		return nil, exit.BadInputf("%s:%w", path, err)
	}
	if len(records) == 0 {
		return nil, exit.BadInputf("%s: the file is empty; it needs a header and a row for each entry", path)
	}
	at := findHeader(records, columns)
	if err := t.setHeader(records[at], columns); err != nil {
		return nil, err
	}
	if err := t.setRows(records[at+1:]); err != nil {
		return nil, err
	}
	return t, nil
}

func (t *Table) setHeader(header Row, columns []Column) error {
	header.table = t
	t.Header = headings(header)
	t.index = make(map[string]int, len(t.Header))
	for i, heading := range slices.Backward(t.Header) {
		t.index[heading] = i
	}
	for _, c := range columns {
		switch found := c.find(t.Header); {
		case len(found) == 1:
			t.index[c.Name] = found[0]
		case len(found) > 1:
			return header.Errorf("columns %d and %d both mean %q; rename or remove one", found[0]+1, found[1]+1, c.Name)
		case !c.Optional:
			return header.Errorf("no column %q among %.200q; add it to the header", c.Name, strings.Join(t.Header, ", "))
		}
	}
	if !slices.ContainsFunc(t.Header, func(h string) bool { return h != "" && !plainNumber(h) }) {
		return header.Errorf("this row holds numbers, not column names; add a header above it")
	}
	return nil
}

func (t *Table) setRows(records []Row) error {
	t.Rows = records[:0]
	for _, r := range records {
		r.table = t
		switch {
		case isComment(r), len(t.Rows) == 0 && isUnits(r):
			continue
		case len(r.cells) > len(t.Header):
			return r.Errorf("%d values under a header of %d columns; put quotes around a value that holds %q, or name the extra column",
				len(r.cells), len(t.Header), t.separator)
		}
		t.marks.observe(r.cells)
		t.Rows = append(t.Rows, r)
	}
	if len(t.Rows) == 0 {
		return exit.BadInputf("%s: no rows below the header", t.Path)
	}
	if last := t.Rows[len(t.Rows)-1]; len(t.Rows) > 1 && isTotal(last) {
		return last.Errorf("%q looks like a row of totals; delete it, or move it up if it is data", last.cells[0])
	}
	return nil
}

// Errorf returns a bad-input error that starts with the row's file and line.
func (r Row) Errorf(format string, args ...any) error {
	return exit.BadInputf("%s:%d: %w", r.table.Path, r.Line, fmt.Errorf(format, args...))
}

func (r Row) cell(column string) string {
	if i, ok := r.table.index[column]; ok && i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

// Text returns a cell with its accents composed and without surrounding space.
// The column is a Column.Name that was given to Read, or an entry of Header.
func (r Row) Text(column string) string {
	return tidy(r.cell(column))
}

func tidy(s string) string {
	return norm.NFC.String(strings.ReplaceAll(s, "\u00a0", " "))
}

// File returns a cell as a path, taken relative to the table's folder, or ""
// for an empty cell. The file need not exist, but if it does under the other
// spelling of its accents, or with slashes for backslashes, that path is returned.
func (r Row) File(column string) string {
	typed := r.cell(column)
	if typed == "" {
		return ""
	}
	dir := filepath.Dir(r.table.Path)
	for _, name := range inputs.Spellings(typed) {
		if _, err := os.Stat(inputs.Beside(dir, name)); err == nil {
			return inputs.Beside(dir, name)
		}
	}
	return inputs.Beside(dir, typed)
}
