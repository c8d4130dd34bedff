package jobs

import (
	"context"
	"io"
	"io/fs"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes/memo"
)

// SeesDir reports whether this rank's node shares the run folder with rank 0's.
func (r *Run) SeesDir() bool { return r.seesDir }

// SharesDir reports whether all nodes do.
func (r *Run) SharesDir() bool { return len(r.seeing) == r.world.Size() }

// OpenFile is a [files.Opener] for the run folder. A node that cannot see the folder reaches the file through
// rank 0, and remembers what it has read: open it again to see what has been written since.
func (r *Run) OpenFile(path string, flag int) (files.Random, error) {
	if r.seesDir {
		return files.OpenRandom(path, flag)
	}
	found := r.files.stamps(0, []string{path})[0]
	if !found.Exists {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	f := &folderFile{remoteFile: remoteFile{context.Background(), r.files, source{Input: Input{Path: path}, Stamp: found}}}
	f.pages = memo.New(cachedPages, f.readPage)
	return f, nil
}

// Short reads, such as the rows of a window, share the round trip for a page.
const pageBytes, cachedPages = 64 << 10, 2048

// A folderFile is a file of the run folder, on a node that cannot see that.
type folderFile struct {
	remoteFile
	pages *memo.Cache[int64, []byte]
}

func (f *folderFile) Name() string { return f.Path }
func (f *folderFile) Size() int64  { return f.Stamp.Size }

func (f *folderFile) readPage(number int64) ([]byte, error) {
	reply, err := f.service.call(0, fileRequest{Operation: readBlock, Paths: []string{f.Path}, Offset: number * pageBytes, Length: pageBytes})
	return reply.Data, err
}

func (f *folderFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if len(p) >= pageBytes {
		return f.remoteFile.ReadAt(p, offset)
	}
	for n < len(p) {
		at := offset + int64(n)
		page, err := f.pages.Get(at / pageBytes)
		if err != nil {
			return n, err
		}
		if int(at%pageBytes) >= len(page) {
			return n, io.EOF
		}
		n += copy(p[n:], page[at%pageBytes:])
	}
	return n, nil
}

func (f *folderFile) WriteAt(p []byte, offset int64) (n int, err error) {
	for block := range slices.Chunk(p, blockBytes) {
		request := fileRequest{Operation: patchBlock, Paths: []string{f.Path}, Offset: offset + int64(n), Data: block}
		if _, err := f.service.call(0, request); err != nil {
			return n, err
		}
		n += len(block)
	}
	return n, nil
}
