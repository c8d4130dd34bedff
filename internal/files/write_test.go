package files

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFailedWriteKeepsTheOldFileAndLeavesNoOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "out")
	if err := WriteBytes(path, []byte("old")); err != nil {
		t.Fatal(err)
	}
	failure := errors.New("no more input")
	err := Write(path, func(f *os.File) error {
		_, _ = f.WriteString("half")
		return failure
	})
	content, _ := os.ReadFile(path)
	entries, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, failure) || string(content) != "old" || len(entries) != 1 {
		t.Errorf("error %v, content %q, %d files", err, content, len(entries))
	}
}

func TestErrorNamesTheFinalFile(t *testing.T) {
	path := filepath.Join(os.DevNull, "out")
	if err := WriteBytes(path, nil); err == nil || !strings.HasPrefix(err.Error(), path+": cannot write") {
		t.Errorf("got %v", err)
	}
}
