package table

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// decimalMarks records which decimal marks a table's cells prove to be in use.
// "12,5" proves a comma, whereas "1,250" proves nothing.
type decimalMarks struct{ point, comma bool }

func (m *decimalMarks) observe(cells []string) {
	for _, c := range cells {
		if len(c) > 40 || !strings.ContainsAny(c, ".,") {
			continue
		}
		_, point := spell(c, '.')
		_, comma := spell(c, ',')
		m.point = m.point || point && !comma && strings.Contains(c, ".")
		m.comma = m.comma || comma && !point && strings.Contains(c, ",")
	}
}

// spell rewrites a number that has the given decimal mark, and perhaps groups
// of thousands, as a program would print it. It reports whether s is such a number.
func spell(s string, mark byte) (string, bool) {
	s = strings.ReplaceAll(width.Narrow.String(s), "\u2212", "-")
	whole, fraction, hasMark := strings.Cut(s, string(mark))
	digits := strings.TrimLeft(whole, "+-")
	if groups := strings.FieldsFunc(digits, isGroupMark); len(groups) > 1 {
		if len(groups[0]) > 3 || groups[0][0] == '0' || slices.ContainsFunc(groups[1:], notThreeDigits) {
			return "", false
		}
		whole = whole[:len(whole)-len(digits)] + strings.Join(groups, "")
	}
	if strings.ContainsAny(whole, ".,") {
		return "", false
	}
	if hasMark {
		whole += "." + fraction
	}
	return whole, plainNumber(whole)
}

func isGroupMark(r rune) bool { return strings.ContainsRune(".,' \u00a0\u202f\u2019", r) }

func notThreeDigits(s string) bool { return len(s) != 3 || strings.Trim(s, "0123456789") != "" }

// plainNumber reports whether s is a finite decimal number such as -1.5e3.
func plainNumber(s string) bool {
	if strings.Trim(s, "0123456789+-.eE") != "" {
		return false
	}
	_, err := strconv.ParseFloat(s, 64)
	return err == nil
}

// readings returns the numbers that a cell can mean in this table: none, one,
// or two for a form such as "1,250" that the other cells do not settle.
func (t *Table) readings(cell string) []string {
	point, pointOK := spell(cell, '.')
	comma, commaOK := spell(cell, ',')
	switch {
	case !pointOK && !commaOK:
		return nil
	case !pointOK:
		return []string{comma}
	case !commaOK, point == comma:
		return []string{point}
	case !t.marks.comma && (t.marks.point && t.separator == ',' || strings.Contains(cell, ".")):
		return []string{point}
	case t.marks.comma && !t.marks.point && strings.Contains(cell, ","):
		return []string{comma}
	}
	return []string{point, comma}
}

func (r Row) ambiguous(column string, readings []string) error {
	return r.Errorf("%s %q could mean %s or %s; write it without a thousands separator, and with more or fewer than three decimals",
		column, r.Text(column), readings[0], readings[1])
}

// Number returns a cell as a number from lo to hi, which may be infinite. The
// bounds also settle an ambiguous form: a latitude of "8,365" cannot be 8365.
func (r Row) Number(column string, lo, hi float64) (float64, error) {
	cell := r.Text(column)
	if cell == "" {
		return 0, r.Errorf("%s is empty; fill it in or delete the row", column)
	}
	readings := r.table.readings(cell)
	if readings == nil {
		return 0, r.Errorf("%s %.60q is not a number; write one such as -12.5, or delete the row if it holds units or notes", column, cell)
	}
	value := math.NaN()
	for _, reading := range readings {
		if v, _ := strconv.ParseFloat(reading, 64); v >= lo && v <= hi {
			if !math.IsNaN(value) {
				return 0, r.ambiguous(column, readings)
			}
			value = v
		}
	}
	if math.IsNaN(value) {
		return 0, r.Errorf("%s %s is not between %g and %g", column, cell, lo, hi)
	}
	return value, nil
}

// Value returns a cell of unknown type for another program to read. It is
// Text, except that in a table that is not separated by commas a number with a
// decimal comma or thousands separators is rewritten as in 1234.5.
func (r Row) Value(column string) (string, error) {
	cell := r.Text(column)
	readings := r.table.readings(cell)
	// Without a sign of decimal commas, "1,2" and "10.200.100.123" stay as they are.
	if readings == nil || r.table.separator == ',' || !r.table.marks.comma && !strings.Contains(cell, ",") {
		return cell, nil
	}
	if len(readings) > 1 {
		return "", r.ambiguous(column, readings)
	}
	return readings[0], nil
}
