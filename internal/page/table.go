package page

import (
	"html"
	"math"
	"strconv"
	"strings"
)

// Table is a table of text. Columns of numbers are set to the right.
func Table(header []string, rows [][]string) HTML {
	cells := make([][]HTML, len(rows))
	for i, row := range rows {
		for _, text := range row {
			cells[i] = append(cells[i], Markup("%s", text))
		}
	}
	return RichTable(header, cells)
}

// RichTable is a [Table] whose cells may hold links and pictures.
func RichTable(header []string, rows [][]HTML) HTML {
	class := make([]string, len(header))
	for column := range header {
		class[column] = "number"
		for _, row := range rows {
			if column < len(row) && !looksNumeric(html.UnescapeString(string(row[column]))) {
				class[column] = "text"
			}
		}
	}
	var b builder
	b.printf(`<div class="scroll" tabindex="0"><table><thead><tr>`)
	for column, heading := range header {
		b.printf(`<th class="%s">%s</th>`, class[column], heading)
	}
	b.printf("</tr></thead><tbody>")
	for _, row := range rows {
		b.printf("<tr>")
		for column, cell := range row[:min(len(row), len(header))] {
			b.printf(`<td class="%s">%s</td>`, class[column], cell)
		}
		b.printf("</tr>\n")
	}
	b.printf("</tbody></table></div>")
	return b.html()
}

// looksNumeric accepts a number with a unit, as in "1.5 GiB" or "12%", and an empty cell.
func looksNumeric(cell string) bool {
	number, _, _ := strings.Cut(cell, " ")
	return strings.Trim(number, "0123456789.,+-e%x") == "" && len(cell) < 32
}

// Significant keeps four digits or more, and uses an exponent only for very small or large values.
func Significant(v float64) string {
	if v == 0 {
		return "0" // never "-0"
	}
	if size := math.Abs(v); size >= 1000 && size < 1e7 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}
