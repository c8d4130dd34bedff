package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// sampleRows is how many rows are searched for the separator and the header.
const sampleRows = 200

// split returns up to limit records that are not empty. Their cells are
// trimmed, and empty cells at their ends are dropped. An error starts with its line.
func split(text string, separator rune, limit int) ([]Row, error) {
	records, err := splitQuoted(text, separator, limit, false)
	if errors.Is(err, csv.ErrBareQuote) {
		// A quote inside a value, as in 12" for arcseconds, is just a character.
		records, err = splitQuoted(text, separator, limit, true)
	}
	if bad := (*csv.ParseError)(nil); errors.As(err, &bad) {
		return records, fmt.Errorf("%d: a quoted value does not end at a separator; close its quote, and double any quote inside it", bad.StartLine)
	}
	return records, err
}

func splitQuoted(text string, separator rune, limit int, lazy bool) ([]Row, error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = separator, -1, lazy
	r.TrimLeadingSpace = separator != '\t' // it would swallow empty cells between tabs
	var records []Row
	for len(records) < limit {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return records, err
		}
		for i, c := range cells {
			cells[i] = strings.TrimFunc(c, func(r rune) bool { return r == 0 || unicode.IsSpace(r) })
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 && !strings.HasPrefix(cells[0], "```") && !isSeparatorHint(cells) {
			line, _ := r.FieldPos(0)
			records = append(records, Row{Line: line, cells: cells})
		}
	}
	return records, nil
}

// isSeparatorHint recognizes the line "sep=;" that Excel reads.
func isSeparatorHint(cells []string) bool {
	return len(cells) == 1 && strings.EqualFold(strings.TrimRight(cells[0], ",;"), "sep=")
}

// findSeparator returns the separator under which the header has the most of
// the wanted columns and, among equals, the most headings.
func findSeparator(text string, columns []Column) rune {
	best, bestScore := ',', []int{0, 1}
	for _, separator := range "\t;," {
		records, _ := split(text, separator, sampleRows) // the rows before a fault still count
		if len(records) == 0 {
			continue
		}
		header := headings(records[findHeader(records, columns)])
		names := 0
		for _, h := range header {
			// Decimal commas cut a row of numbers into pieces, which are not names.
			if h != "" && !unicode.IsDigit(rune(h[0])) {
				names++
			}
		}
		score := []int{countPresent(header, columns), names}
		// A table of one column is not cut at its decimal commas.
		if slices.Compare(score, bestScore) > 0 || separator == ';' && best == ',' && slices.Equal(score, bestScore) {
			best, bestScore = separator, score
		}
	}
	return best
}

// findHeader returns the position of the likeliest header among records.
func findHeader(records []Row, columns []Column) int {
	records = records[:min(len(records), sampleRows)]
	best, most := 0, 0
	for i, r := range records {
		if n := countPresent(headings(r), columns); n > most {
			best, most = i, n
		}
	}
	if most > 0 {
		return best
	}
	return firstFullRow(records)
}

// firstFullRow finds the first row with a cell in every column that most rows
// fill. The first column is exempt: pandas and R leave their index unnamed.
func firstFullRow(records []Row) int {
	var filled []int
	rows := 0
	for _, r := range records {
		if isComment(r) {
			continue
		}
		rows++
		for i, c := range r.cells {
			if i == len(filled) {
				filled = append(filled, 0)
			}
			if c != "" {
				filled[i]++
			}
		}
	}
	return max(0, slices.IndexFunc(records, func(r Row) bool {
		for i := 1; i < len(filled); i++ {
			if 2*filled[i] >= rows && (i >= len(r.cells) || r.cells[i] == "") {
				return false
			}
		}
		return !isComment(r)
	}))
}

// headings returns a row's cells as column names. NumPy starts a header with "# ".
func headings(r Row) []string {
	names := make([]string, len(r.cells))
	for i, c := range r.cells {
		names[i] = tidy(c)
	}
	if len(names[0]) > 1 {
		names[0] = strings.TrimSpace(strings.TrimPrefix(names[0], "#"))
	}
	return names
}

func countPresent(header []string, columns []Column) (n int) {
	for _, c := range columns {
		if len(c.find(header)) > 0 {
			n++
		}
	}
	return n
}

// find returns the positions of the headings that best match c. An exact match
// comes first, so that "n" and "N" can be two parameters.
func (c Column) find(header []string) []int {
	return Matching(header,
		func(h string) bool { return h == c.Name },
		func(h string) bool { return fold(h) == fold(c.Name) },
		func(h string) bool {
			return slices.ContainsFunc(c.Aliases, func(a string) bool { return fold(h) == fold(a) })
		})
}

// Matching returns the positions of the headings that pass the first test that any passes.
func Matching(header []string, tests ...func(heading string) bool) []int {
	for _, matches := range tests {
		var found []int
		for i, h := range header {
			if h != "" && matches(h) {
				found = append(found, i)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// fold reduces "Site Name" and "site_name", or "Lat (deg)" and "lat", to one spelling.
func fold(heading string) string {
	if i := strings.IndexAny(heading, "(["); i > 0 {
		heading = heading[:i]
	}
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, tidy(heading))
}

// isComment needs a space after the "#", since "#ff8800" and "#3" are values.
func isComment(r Row) bool {
	return strings.HasPrefix(r.cells[0], "# ") || r.cells[0] == "#" && len(r.cells) == 1
}

// isUnits recognizes a row such as ",(deg),[m],-".
func isUnits(r Row) bool {
	for _, c := range r.cells {
		if strings.Trim(c, "-") == "" {
			continue
		}
		ends := c[:1] + c[len(c)-1:]
		if ends != "()" && ends != "[]" || strings.Contains(c, ",") || plainNumber(c[1:len(c)-1]) {
			return false
		}
	}
	return len(r.cells) > 1
}

func isTotal(r Row) bool {
	return len(r.cells) > 1 && slices.Contains([]string{"total", "totals", "grandtotal"}, fold(strings.TrimSuffix(r.cells[0], ":")))
}
