package shell_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/script/operands"
	"github.com/terasweep/terasweep/internal/script/shell"
)

// nowhere is a host with no files, which analyses commands and runs none.
type nowhere struct{ last shell.Sink }

func (*nowhere) Run(pipeline []shell.Command) ([]int, int) {
	for _, c := range pipeline {
		for _, at := range operands.Of(c.Args, func() (string, bool) { return c.Stdin.Text, true }).Places {
			_ = c.Args[at.Word][at.Offset:]
		}
	}
	return make([]int, len(pipeline)), 0
}

func (n *nowhere) Capture() shell.Sink { n.last++; return n.last }
func (n *nowhere) Create(int, string, bool, fs.FileMode) (shell.Sink, syscall.Errno) {
	return n.Capture(), 0
}
func (*nowhere) Write(shell.Sink, string)                        {}
func (*nowhere) Close(int, shell.Sink) string                    { return "1 two\n" }
func (*nowhere) Stat(int, string) shell.Info                     { return shell.Info{} }
func (*nowhere) Empty(int, string) bool                          { return true }
func (*nowhere) List(string, string, func(string) bool) []string { return nil }
func (*nowhere) ReadFile(int, string) (string, syscall.Errno)    { return "", syscall.ENOENT }
func (*nowhere) ReadInput(int, byte) string                      { return "" }
func (*nowhere) Now(int) time.Time                               { return time.Time{} }

func FuzzScript(f *testing.F) {
	paths, _ := filepath.Glob("../testdata/styles/*.sh")
	for _, path := range append(paths, "../testdata/language.sh") {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for script := range strings.SplitSeq(string(text), "\n\n") {
			f.Add(script)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		script, err := shell.Parse("fuzz", text)
		if err != nil || script.NeedsBash != nil {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond) // a script may loop for ever
		defer cancel()
		_, _ = script.Run(ctx, &nowhere{shell.FirstSink}, shell.Options{Dir: "/", Args: []string{"a"}})
	})
}
