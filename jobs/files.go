package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/mpi"
)

// blockBytes is the most that one message of a file transfer carries.
const blockBytes = 4 << 20

// A fileService lets ranks reach each other's files while a run is open.
type fileService struct {
	world *mpi.World
	tags  chan int // the reply tags that no call is using
	stop  func()
}

type fileOperation int

const (
	statFiles fileOperation = iota
	readBlock
	writeBlock
	patchBlock // of a file that exists
	makeFolder
	publishDraft
	storeFiles // whole, from Contents
	syncFiles
)

type fileRequest struct {
	Operation      fileOperation
	ReplyTag       int
	Paths          []string // for writeBlock, the final name and the temporary one
	Offset, Length int64
	Data           []byte
	Contents       [][]byte // by path
	Last           *stamp   // with the last block, what the file is to look like
	Draft          *draft
}

type fileReply struct {
	Stamps  []stamp
	Members []madeFile
	Data    []byte
	Fault   *fault
}

func serveFiles(world *mpi.World) *fileService {
	s := &fileService{world: world, stop: func() {}}
	if len(world.Nodes()) == 1 {
		return s
	}
	s.tags = make(chan int, replyTags)
	for i := range replyTags {
		s.tags <- firstReplyTag + i
	}
	ctx, cancel := context.WithCancel(context.Background())
	var listener sync.WaitGroup
	s.stop = func() { cancel(); listener.Wait() }
	listener.Go(func() {
		busy := make(chan struct{}, 8) // bounds the blocks in memory
		for {
			data, from, err := world.Listen(ctx, mpi.AnyRank, tagFileRequest)
			if err != nil {
				return
			}
			busy <- struct{}{}
			go func() {
				var request fileRequest
				new(ranks.Stream).Unpack(data, &request)
				<-world.Isend(from, request.ReplyTag, ranks.Encode(request.answer())).Done()
				<-busy
			}()
		}
	})
	return s
}

func (q fileRequest) answer() (reply fileReply) {
	var err error
	switch q.Operation {
	case statFiles:
		reply.Stamps = stampsOf(q.Paths)
	case readBlock:
		reply.Data, err = q.read()
	case writeBlock:
		if err = files.CannotWrite(q.Paths[0], q.write()); err != nil {
			os.Remove(q.Paths[1])
		}
	case patchBlock:
		err = files.CannotWrite(q.Paths[0], q.patch())
	case makeFolder:
		err = files.CannotWrite(q.Paths[0], os.MkdirAll(q.Paths[0], 0o777))
	case storeFiles:
		for i := 0; i < len(q.Paths) && err == nil; i++ {
			err = files.WriteBytes(q.Paths[i], q.Contents[i])
		}
	case syncFiles:
		err = files.Sync(q.Paths...)
		files.Evict(q.Paths...)
	case publishDraft:
		reply, err = q.Draft.receive()
	}
	reply.Fault = faultOf(err)
	return reply
}

func (q fileRequest) read() ([]byte, error) {
	file, err := os.Open(q.Paths[0])
	if err != nil {
		return nil, inputs.Unreadable(q.Paths[0], err)
	}
	defer file.Close()
	data := make([]byte, q.Length)
	n, err := file.ReadAt(data, q.Offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

func (q fileRequest) write() error {
	path, temp := q.Paths[0], q.Paths[1]
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(q.Data, q.Offset)
	if err = cmp.Or(err, file.Close()); err != nil || q.Last == nil {
		return err
	}
	if err := q.Last.applyTo(temp); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

func (q fileRequest) patch() error {
	file, err := os.OpenFile(q.Paths[0], os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(q.Data, q.Offset)
	return cmp.Or(err, file.Close())
}

// applyTo gives a copy the permissions and time of its original, which programs such as gzip record.
func (s stamp) applyTo(path string) error {
	return cmp.Or(os.Chmod(path, s.Mode.Perm()), os.Chtimes(path, time.Time{}, time.Unix(0, s.Modified)))
}

func (s *fileService) call(rank int, request fileRequest) (fileReply, error) {
	request.ReplyTag = <-s.tags
	defer func() { s.tags <- request.ReplyTag }()
	s.world.Isend(rank, tagFileRequest, ranks.Encode(request))
	data, _, _ := s.world.Listen(context.Background(), rank, request.ReplyTag) // only its context could end it
	var reply fileReply
	new(ranks.Stream).Unpack(data, &reply)
	return reply, reply.Fault.err()
}

func (s *fileService) stamps(rank int, paths []string) []stamp {
	reply, _ := s.call(rank, fileRequest{Operation: statFiles, Paths: paths}) // a missing file is an answer too
	return reply.Stamps
}

// A remoteFile is a file on another node.
type remoteFile struct {
	ctx     context.Context
	service *fileService
	source
}

func (f remoteFile) ReadAt(p []byte, offset int64) (n int, err error) {
	for n < len(p) && f.ctx.Err() == nil {
		length := min(len(p)-n, blockBytes)
		reply, err := f.service.call(f.Holder, fileRequest{Operation: readBlock, Paths: []string{f.Path}, Offset: offset + int64(n), Length: int64(length)})
		if n += copy(p[n:], reply.Data); err != nil {
			return n, err
		}
		if len(reply.Data) < length {
			return n, io.EOF
		}
	}
	return n, context.Cause(f.ctx)
}

func (remoteFile) Close() error { return nil }

// deliver copies a file or folder to path on rank 0.
func (s *fileService) deliver(ctx context.Context, local, path string) error {
	return filepath.WalkDir(local, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(path, name[len(local):])
		if entry.IsDir() {
			_, err := s.call(0, fileRequest{Operation: makeFolder, Paths: []string{target}})
			return err
		}
		return s.deliverFile(ctx, name, target)
	})
}

func (s *fileService) deliverFile(ctx context.Context, local, path string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	whole := stampOf(local)
	request := fileRequest{Operation: writeBlock, Paths: []string{path, files.TempName(path)}}
	block := make([]byte, min(whole.Size, blockBytes))
	for request.Last == nil && ctx.Err() == nil {
		request.Data = block[:min(whole.Size-request.Offset, blockBytes)]
		if _, err := io.ReadFull(file, request.Data); err != nil {
			return fmt.Errorf("%s: %w", local, err)
		}
		if request.Offset+int64(len(request.Data)) == whole.Size {
			request.Last = &whole
		}
		if _, err := s.call(0, request); err != nil {
			return err
		}
		request.Offset += int64(len(request.Data))
	}
	return context.Cause(ctx)
}
