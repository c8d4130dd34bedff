package seamless

import (
	"image"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/mpi"
)

// FuzzStoredFiles takes its input for a tile's seams and for a solution. Only a panic or a hang fails.
func FuzzStoredFiles(f *testing.F) {
	p, dir := field(f, 1), f.TempDir()
	p.StoredLevel = 5
	for _, path := range []string{p.Tiles[0].Path, solveOn(f, 1, p)} {
		data, _ := os.ReadFile(path)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		path := p.Tiles[0].Path
		if err := os.WriteFile(path, data, 0o666); err != nil {
			t.Fatal(err)
		}
		if s, err := Open(path, files.OpenRandom); err == nil {
			_ = s.Offset(0, image.Rect(0, 0, 64, 64), make([]float32, 64*64))
			s.Close()
		} else if _, err := Solve(t.Context(), mpi.Solo(), p, filepath.Join(dir, "solution")); err != nil && strings.Contains(err.Error(), "panic") {
			t.Fatal(err)
		}
	})
}
