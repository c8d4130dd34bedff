package sweep

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/table"
	"github.com/terasweep/terasweep/jobs"
)

// items are the things to run over. Each has a name and, if it is a row, its cells as JSON.
type items struct {
	count int
	at    func(i int) (name string, cells []byte)
}

// values returns the placeholders of the i-th item.
func (s *sweep) values(i int, name string, cells []byte) command.Values {
	switch {
	case s.Inputs != nil:
		return command.PathValues(name, i+1)
	case s.Range != "":
		return command.TextValues(name, i+1)
	}
	var row map[string]string
	_ = json.Unmarshal(cells, &row) // readRows wrote it
	values := command.TextValues(row[""], i+1)
	for column, cell := range row {
		values[column] = cell
	}
	return values
}

// rangeForm takes bash's FIRST..LAST..STEP and Slurm's FIRST-LAST:STEP.
const rangeForm = `^(-?\d{1,18})(?:\.\.|-)(-?\d{1,18})(?:(?:\.\.|:)(\d{1,18}))?$`

func parseRange(text string) (items, error) {
	parts := regexp.MustCompile(rangeForm).FindStringSubmatch(strings.Trim(text, "{} "))
	if parts == nil {
		return items{}, exit.BadInputf("--range %s: write whole numbers as FIRST..LAST or FIRST..LAST..STEP, as in 1..100; for other values use --rows", text)
	}
	first, _ := strconv.Atoi(parts[1]) // the form keeps them in range
	last, _ := strconv.Atoi(parts[2])
	step, width := 1, 0
	if parts[3] != "" {
		step, _ = strconv.Atoi(parts[3])
	}
	if step == 0 {
		return items{}, exit.BadInputf("--range %s: the step must be at least 1", text)
	}
	if last < first {
		step = -step
	}
	for _, end := range parts[1:3] {
		if digits := strings.TrimPrefix(end, "-"); len(digits) > 1 && digits[0] == '0' {
			width = max(len(parts[1]), len(parts[2]))
		}
	}
	count := (last-first)/step + 1
	if count > jobs.MaxTasks {
		return items{}, exit.BadInputf("--range %s: %s tasks are over the limit of %s; give each task more to do", text, say.Count(count), say.Count(jobs.MaxTasks))
	}
	return items{count, func(i int) (string, []byte) { return fmt.Sprintf("%0*d", width, first+i*step), nil }}, nil
}

// readRows also returns the placeholders that name columns. A row holds only the cells that the
// command and the output pattern use, so that an edit elsewhere redoes nothing.
func readRows(path, line, out string) (items, []string, error) {
	t, err := table.Read(path)
	if err != nil {
		return items{}, nil, err
	}
	headings := map[string]string{} // by placeholder; "" is the first column
	for _, name := range command.Placeholders(line + " " + out) {
		switch found := columnsNamed(name, t.Header); {
		case name == "#", name == outName && out != "":
		case command.IsPathPlaceholder(name):
			headings[""] = t.Header[0]
		case len(found) > 1:
			return items{}, nil, exit.BadInputf("%s: columns %d and %d both mean {%s}; rename or remove one", path, found[0]+1, found[1]+1, name)
		case len(found) == 1:
			headings[name] = t.Header[found[0]]
		}
	}
	if len(headings) == 0 {
		return items{}, nil, exit.BadInputf("%s: the command uses none of its columns; write them as in {%s}", path, strings.Join(t.Header, "} {"))
	}
	names, cells := make([]string, len(t.Rows)), make([][]byte, len(t.Rows))
	for i, row := range t.Rows {
		if names[i], cells[i], err = describeRow(row, t.Header, headings); err != nil {
			return items{}, nil, err
		}
	}
	var columns []string
	for name := range headings {
		columns = append(columns, name)
	}
	return items{len(names), func(i int) (string, []byte) { return names[i], cells[i] }}, columns, nil
}

// columnsNamed returns the positions of the headings that best match a placeholder. The placeholder itself
// is taken as typed, since braces may as well hold code, such as awk's {sum[$1]++}.
func columnsNamed(name string, header []string) []int {
	name = norm.NFC.String(name)
	unit := regexp.MustCompile(`\s*(\(.*\)|\[.*\])$`)
	return table.Matching(header,
		func(h string) bool { return h == name },
		func(h string) bool { return strings.EqualFold(h, name) },
		func(h string) bool { return unit.ReplaceAllString(h, "") == name }, // m (kg) beside M (kg)
		func(h string) bool { return strings.EqualFold(unit.ReplaceAllString(h, ""), name) })
}

func describeRow(row table.Row, header []string, headings map[string]string) (name string, cells []byte, err error) {
	values := make(map[string]string, len(headings))
	words := make([]string, len(header))
	for placeholder, heading := range headings {
		if values[placeholder], err = row.Value(heading); err != nil {
			return "", nil, err
		}
		words[slices.Index(header, heading)] = strings.ToLower(heading) + "=" + values[placeholder]
	}
	cells, err = json.Marshal(values)
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "), cells, err
}
