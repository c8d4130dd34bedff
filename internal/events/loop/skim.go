package loop

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/terasweep/terasweep/internal/events/columnar"
	"github.com/terasweep/terasweep/internal/events/compile"
	"github.com/terasweep/terasweep/internal/format/root"
)

// blockBytes is the size of a skim's clusters before compression.
const blockBytes = 8 << 20

// A Skim takes the selected events as compressed blocks. Its schema is some of the program's
// columns, in types that suit every input file.
type Skim struct {
	Schema root.Schema
	Write  func(root.Block) error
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
	for _, f := range skim.Schema.Fields {
		s.sources, s.columns = append(s.sources, byName[f.Name]), append(s.columns, root.Column{Offsets: []int32{0}})
	}
	return s
}

func (s *skimmer) add(m *columnar.Machine) error {
	size := 0
	for i, source := range s.sources {
		column, stored := &s.columns[i], s.Schema.Fields[i].Type
		if source.Bits != nil && (stored == root.Int64 || stored == root.Uint64) {
			bits := m.Numbers(source.Bits)
			for row, v := range m.Numbers(source.Values) {
				column.Raw = binary.BigEndian.AppendUint64(column.Raw, exact(v, bits[row]))
			}
		} else {
			column.Raw = stored.Append(column.Raw, m.Numbers(source.Values)...)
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

// exact is the whole number that value is the rounded form of, or 0 if it is missing.
func exact(value, bits float64) uint64 {
	if math.IsNaN(value) {
		return 0
	}
	return math.Float64bits(bits)
}

func (s *skimmer) flush() error {
	if s.entries == 0 {
		return nil
	}
	err := s.Write(s.Schema.Pack(s.entries, s.columns))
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
				text = appendNumber(text, c, m, i)
			}
			text = append(text, '\t')
		}
		text[len(text)-1] = '\n'
	}
	p.line = text
	_, err := p.Emit.Write(text)
	return err
}

func appendNumber(text []byte, c compile.Column, m *columnar.Machine, row int) []byte {
	switch v := m.Numbers(c.Values)[row]; {
	case math.IsNaN(v):
		return append(text, "nan"...)
	case c.Bits != nil && c.Type == root.Uint64:
		return strconv.AppendUint(text, exact(v, m.Numbers(c.Bits)[row]), 10)
	case c.Bits != nil:
		return strconv.AppendInt(text, int64(exact(v, m.Numbers(c.Bits)[row])), 10)
	case c.Type == root.Float32:
		return strconv.AppendFloat(text, v, 'g', -1, 32)
	case v == math.Trunc(v) && math.Abs(v) < 1<<63:
		return strconv.AppendInt(text, int64(v), 10)
	default:
		return strconv.AppendFloat(text, v, 'g', -1, 64)
	}
}
