package parquet

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/terasweep/terasweep/internal/format/root"
)

const (
	magic = "PAR1"
	// groupBytes is the compressed size at which a row group ends. A Writer holds one.
	groupBytes = 32 << 20
)

// types has Parquet's physical type and, unless it is -1, the converted type that says what that stands for.
var types = map[root.Type]struct{ physical, converted int32 }{
	root.Bool: {0, -1}, root.Int8: {1, 15}, root.Uint8: {1, 11}, root.Int16: {1, 16}, root.Uint16: {1, 12},
	root.Int32: {1, -1}, root.Uint32: {1, 13}, root.Int64: {2, -1}, root.Uint64: {2, 14},
	root.Float32: {4, -1}, root.Float64: {5, -1}, root.Text: {6, 0},
}

// A Writer joins blocks into a file. The first error stops it, and Close returns that.
type Writer struct {
	Rows int64 // so far

	out     *bufio.Writer
	fields  []root.Field
	written int64
	pending []Block
	bytes   int // of the pending blocks
	groups  []message
}

// NewWriter starts a file.
func NewWriter(out io.Writer, fields []root.Field) *Writer {
	w := &Writer{out: bufio.NewWriter(out), fields: fields}
	w.write([]byte(magic))
	return w
}

func (w *Writer) write(data []byte) {
	_, _ = w.out.Write(data) // Flush has the error
	w.written += int64(len(data))
}

// Append adds a block that was packed for the writer's fields.
func (w *Writer) Append(block Block) error {
	if len(block.Pages) != len(w.fields) {
		return fmt.Errorf("parquet: a block of %d pages for a file of %d fields", len(block.Pages), len(w.fields))
	}
	w.pending, w.Rows = append(w.pending, block), w.Rows+int64(block.Rows)
	for _, page := range block.Pages {
		w.bytes += len(page.Bytes)
	}
	if w.bytes < groupBytes {
		return nil
	}
	w.endGroup()
	return w.out.Flush()
}

func (w *Writer) endGroup() {
	var chunks []message
	var rows, total int64
	for _, block := range w.pending {
		rows += int64(block.Rows)
	}
	for i, f := range w.fields {
		var values, plain int64
		start := w.written
		for _, block := range w.pending {
			page := block.Pages[i]
			w.write(page.Bytes)
			values, plain = values+int64(page.Values), plain+int64(page.PlainLength)
		}
		path := []string{f.Name}
		if f.Counter != "" {
			path = append(path, "list", "element")
		}
		total += plain
		chunks = append(chunks, message{{2, start}, {3, message{
			{1, types[f.Type].physical}, {2, []int32{plainEncoding, runEncoding}}, {3, path}, {4, zstdCodec},
			{5, values}, {6, plain}, {7, w.written - start}, {9, start},
		}}})
	}
	w.groups = append(w.groups, message{{1, chunks}, {2, total}, {3, rows}})
	w.pending, w.bytes = nil, 0
}

func (w *Writer) schema() []message {
	const required, repeated, list int32 = 0, 2, 3
	elements := []message{{{4, "schema"}, {5, int32(len(w.fields))}}}
	for _, f := range w.fields {
		name := f.Name
		if f.Counter != "" {
			elements = append(elements, message{{3, required}, {4, name}, {5, int32(1)}, {6, list}}, message{{3, repeated}, {4, "list"}, {5, int32(1)}})
			name = "element"
		}
		leaf := message{{1, types[f.Type].physical}, {3, required}, {4, name}}
		if converted := types[f.Type].converted; converted >= 0 {
			leaf = append(leaf, field{6, converted})
		}
		elements = append(elements, leaf)
	}
	return elements
}

// Close writes the footer, with the given metadata. It leaves out open.
func (w *Writer) Close(metadata map[string]string) error {
	if len(w.pending) > 0 {
		w.endGroup()
	}
	var pairs []message
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		pairs = append(pairs, message{{1, key}, {2, metadata[key]}})
	}
	footer := message{{1, int32(1)}, {2, w.schema()}, {3, w.Rows}, {4, w.groups}, {5, pairs}, {6, "terasweep"}}.appendTo(nil)
	w.write(append(little.AppendUint32(footer, uint32(len(footer))), magic...))
	return w.out.Flush()
}
