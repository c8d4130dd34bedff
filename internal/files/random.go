package files

import (
	"io"
	"os"
)

// A Random is an open file that is read and written at offsets. It may lie on another node.
type Random interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Name() string
	// Size is the length that the file had when it was opened.
	Size() int64
}

// An Opener opens a file that exists, with os.O_RDONLY or os.O_RDWR.
type Opener func(path string, flag int) (Random, error)

// OpenRandom is the Opener of this node's files.
func OpenRandom(path string, flag int) (Random, error) {
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return localFile{file, info.Size()}, nil
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }
