package raster

import (
	"os"
	"path/filepath"
	"testing"
)

// FuzzLocate wants an error, or a layout whose rows can all be read. Package poisson tests real files of each format.
func FuzzLocate(f *testing.F) {
	shape := Shape{Width: 5, Height: 4, Channels: 3, Kind: Uint16}
	header, _ := NPYHeader(shape, 3)
	f.Add(append(header, make([]byte, shape.Height*shape.RowBytes())...))
	for _, write := range []func(string, Shape, RowFunc) error{WritePNG, WriteTIFF} {
		path := filepath.Join(f.TempDir(), "seed")
		if err := write(path, shape, func(y int, row []byte) error { row[y] = 7; return nil }); err != nil {
			f.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		f.Add(data)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		path := filepath.Join(dir, "image")
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		l, err := Locate(path, "")
		if err != nil || l.Height*l.RowBytes() > 1<<24 {
			return
		}
		if l, err = Locate(path, filepath.Join(dir, "spool")); err != nil {
			return
		}
		m, err := l.Open()
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		rows, values := m.Rows(), make([]float64, l.Width)
		for y := range l.Height {
			if Decode(values, rows.Row(y), l.Kind, l.Channels-1, l.Channels); rows.Err != nil {
				t.Fatal(rows.Err)
			}
		}
	})
}
