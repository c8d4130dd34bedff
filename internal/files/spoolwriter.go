package files

import (
	"errors"
	"fmt"
	"os"
)

// ErrScratch marks a failure of scratch space, which says nothing about the input that needed it.
var ErrScratch = errors.New("cannot write to scratch space (see --scratch)")

// SpoolWriter writes to a scratch file, and marks its errors with ErrScratch.
type SpoolWriter struct{ File *os.File }

func (w SpoolWriter) Write(data []byte) (int, error) {
	n, err := w.File.Write(data)
	return n, marked(err)
}

// WriteAt implements io.WriterAt.
func (w SpoolWriter) WriteAt(data []byte, offset int64) (int, error) {
	n, err := w.File.WriteAt(data, offset)
	return n, marked(err)
}

func marked(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrScratch, err)
}
