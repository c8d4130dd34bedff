package loop

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/format/root"
)

// blockBytes is the size of a skim's clusters before compression.
const blockBytes = 8 << 20

// A Skim takes the selected events in blocks. Its fields are some of the program's
// columns, in types that suit every input file.
type Skim struct {
	Fields []root.Field
	Write  func(entries int, columns []root.Column) error
}

type skimmer struct {
	Skim
	rows    *columnar.Node
	sources []compile.Column // one for each field
	columns []root.Column
	entries int
}

func newSkimmer(skim Skim, compiled compile.Skim) *skimmer {
	byName := map[string]compile.Column{}
	for _, c := range compiled.Columns {
		byName[c.Name] = c
	}
	s := &skimmer{Skim: skim, rows: compiled.Rows}
	for _, f := range skim.Fields {
		s.sources, s.columns = append(s.sources, byName[f.Name]), append(s.columns, root.Column{Offsets: []int32{0}})
	}
	return s
}

func (s *skimmer) add(m *columnar.Machine) error {
	size := 0
	for i, source := range s.sources {
		column := &s.columns[i]
		if err := appendValues(column, s.Fields[i].Type, source, m); err != nil {
			return err
		}
		if source.List != nil {
			start := column.Offsets[len(column.Offsets)-1]
			for _, end := range m.Offsets(source.List)[1:] {
				column.Offsets = append(column.Offsets, start+end)
			}
		}
		size += len(column.Raw) + 4*len(column.Offsets)
	}
	if s.entries += m.Count(s.rows); size < blockBytes {
		return nil
	}
	return s.flush()
}

func appendValues(column *root.Column, stored root.Type, source compile.Column, m *columnar.Machine) error {
	values, lows := m.Numbers(source.Values), m.Numbers(source.Low)
	isWide := stored == root.Int64 || stored == root.Uint64
	if stored.IsInteger() && slices.ContainsFunc(values, math.IsNaN) {
		return fmt.Errorf("%w: the skim's column %s has a missing value, which its type %s cannot hold; cut first, or add default -1", ErrEvent, source.Name, stored)
	}
	switch {
	case stored == root.Text:
		for _, row := range values {
			column.Raw = append(column.Raw, m.Text(source.Text, row)...)
			column.Offsets = append(column.Offsets, int32(len(column.Raw)))
		}
		return nil
	case !isWide:
		column.Raw = stored.Append(column.Raw, values...)
		if lows == nil {
			return nil
		}
	}
	for row, v := range values {
		low := 0.0
		if lows != nil && !math.IsNaN(v) {
			low = lows[row]
		}
		bits, fits := stored.WholeBits(v, low)
		if isWide && !fits || !isWide && low != 0 {
			return fmt.Errorf("%w: the skim's column %s is of the type %s, which cannot hold %s; write int(), float32() or a smaller value", ErrEvent, source.Name, stored, appendWhole(nil, v, low))
		}
		if isWide {
			column.Raw = binary.BigEndian.AppendUint64(column.Raw, bits)
		}
	}
	return nil
}

func appendWhole(text []byte, high, low float64) []byte {
	if bits, fits := root.Int64.WholeBits(high, low); fits {
		return strconv.AppendInt(text, int64(bits), 10)
	}
	if math.IsNaN(high - high + low) {
		return strconv.AppendFloat(text, high, 'g', -1, 64)
	}
	const precision = 128
	return new(big.Float).SetPrec(precision).Add(big.NewFloat(high), big.NewFloat(low)).Append(text, 'f', 0)
}

// escapes keep a string within its column and line.
var escapes = strings.NewReplacer(`\`, `\\`, "\t", `\t`, "\n", `\n`, "\r", `\r`)

func (s *skimmer) flush() error {
	if s.entries == 0 {
		return nil
	}
	err := s.Write(s.entries, s.columns)
	for i, c := range s.columns {
		s.columns[i] = root.Column{Raw: c.Raw[:0], Offsets: c.Offsets[:1]}
	}
	s.entries = 0
	return err
}

// emit writes a line for each selected event, with tabs between columns and commas within a list.
func (p *pass) emit() error {
	emit, m := p.Program.Emit, p.machine
	if emit == nil {
		return nil
	}
	text := p.line[:0]
	for row := range m.Count(emit.Rows) {
		for _, c := range emit.Columns {
			if c.IsCounter {
				continue
			}
			first, end := row, row+1
			if c.List != nil {
				first, end = int(m.Offsets(c.List)[row]), int(m.Offsets(c.List)[row+1])
			}
			for i := first; i < end; i++ {
				if i > first {
					text = append(text, ',')
				}
				text = appendValue(text, c, m, i)
			}
			text = append(text, '\t')
		}
		text[len(text)-1] = '\n'
	}
	p.line = text
	_, err := p.Emit.Write(text)
	return err
}

func appendValue(text []byte, c compile.Column, m *columnar.Machine, row int) []byte {
	switch v := m.Numbers(c.Values)[row]; {
	case math.IsNaN(v):
		return append(text, "nan"...)
	case c.Type == root.Text:
		return append(text, escapes.Replace(string(m.Text(c.Text, v)))...)
	case c.Low != nil:
		return appendWhole(text, v, m.Numbers(c.Low)[row])
	case c.Type == root.Float32:
		return strconv.AppendFloat(text, v, 'g', -1, 32)
	case v == math.Trunc(v) && math.Abs(v) < 1<<63:
		return strconv.AppendInt(text, int64(v), 10)
	default:
		return strconv.AppendFloat(text, v, 'g', -1, 64)
	}
}
