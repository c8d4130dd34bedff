package sweep

import (
	"bufio"
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/jobs"
)

const stdoutName, stderrName = "stdout.txt", "stderr.txt"

// A transcript joins what the tasks printed into one file for each stream that has any text.
type transcript struct {
	parts  [2]transcriptPart
	buffer []byte // nil until the first task, and so on all ranks but 0
}

type transcriptPart struct {
	path string
	file *os.File
	out  *bufio.Writer
}

func newTranscript(dir string) *transcript {
	return &transcript{parts: [2]transcriptPart{
		{path: filepath.Join(dir, stdoutName)}, {path: filepath.Join(dir, stderrName)},
	}}
}

// add leaves out the stdout of a failed task, which could pass for a result.
func (t *transcript) add(r jobs.Result) (err error) {
	if t.buffer == nil {
		t.buffer = make([]byte, 64<<10)
	}
	if r.Err == nil {
		_, err = io.CopyBuffer(&t.parts[0], r.Stdout, t.buffer)
	}
	if err == nil {
		_, err = io.CopyBuffer(&t.parts[1], r.Stderr, t.buffer)
	}
	return err
}

func (p *transcriptPart) Write(text []byte) (n int, err error) {
	if p.file == nil {
		if p.file, err = os.Create(files.TempName(p.path)); err != nil {
			return 0, files.CannotWrite(p.path, err)
		}
		p.out = bufio.NewWriterSize(p.file, 256<<10)
	}
	n, err = p.out.Write(text)
	return n, files.CannotWrite(p.path, err)
}

// keep puts the files in place of an earlier run's.
func (t *transcript) keep() error {
	if t.buffer == nil {
		return nil
	}
	for _, p := range t.parts {
		if p.file == nil {
			os.Remove(p.path)
			continue
		}
		if err := cmp.Or(p.out.Flush(), p.file.Close()); err != nil {
			return files.CannotWrite(p.path, err)
		}
		if err := os.Rename(p.file.Name(), p.path); err != nil {
			return err
		}
	}
	return nil
}

func (t *transcript) discard() {
	for _, p := range t.parts {
		if p.file != nil {
			p.file.Close()
			os.Remove(p.file.Name())
		}
	}
}
