package reader

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/sandbox"
)

const (
	maxIdle  = 8
	idleTime = 20 * time.Second
	// stallTime is how long a worker may take over its first line, and a client over each piece.
	stallTime   = 2 * time.Minute
	pieceBytes  = 4 << 20
	workerBytes = 1 << 30
)

// A Refusal is a request that the file cannot answer.
type Refusal struct {
	Status  int
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// A Pool has workers, each confined to one folder. It is safe for concurrent use.
type Pool struct {
	box sandbox.Box

	mu   sync.Mutex
	idle []*process // the longest idle first
}

type process struct {
	folder string
	socket net.Conn
	kill   context.CancelFunc
	expiry *time.Timer
}

// NewPool starts workers in box as they are needed.
func NewPool(box sandbox.Box) *Pool {
	box.Limits = sandbox.Limits{Memory: workerBytes}
	return &Pool{box: box}
}

// Serve writes the response to a request about a file in folder. If it returns an error, it has written nothing.
func (p *Pool) Serve(w http.ResponseWriter, folder string, r Request) error {
	worker, err := p.take(folder)
	if err != nil {
		return err
	}
	head, start, err := worker.ask(r)
	if err != nil {
		worker.end()
		return &Refusal{http.StatusUnprocessableEntity, r.Path + ": the netCDF library crashed or hung on it; the file may be damaged"}
	}
	if head.Status != http.StatusOK {
		p.keep(worker)
		return &Refusal{head.Status, head.Message}
	}
	w.Header().Set("Content-Length", strconv.FormatInt(head.Length, 10))
	if err := worker.relay(w, start, head.Length); err != nil {
		worker.end()
		panic(http.ErrAbortHandler) // so the client sees that the response is cut short
	}
	p.keep(worker)
	return nil
}

// ask returns a reply, and as much of the body as was read with it.
func (c *process) ask(r Request) (head reply, start []byte, err error) {
	_ = c.socket.SetDeadline(time.Now().Add(stallTime))
	if err := json.NewEncoder(c.socket).Encode(r); err != nil {
		return head, nil, err
	}
	const longest = 1 << 20
	decoder := json.NewDecoder(io.LimitReader(c.socket, longest))
	if err := decoder.Decode(&head); err != nil {
		return head, nil, err
	}
	start, _ = io.ReadAll(decoder.Buffered())
	if len(start) == 0 { // the line's end is yet to come
		start = make([]byte, 1)
		_, err = io.ReadFull(c.socket, start)
	}
	return head, start[1:], err
}

// relay leaves the copying to the kernel, unless the connection is encrypted.
func (c *process) relay(w http.ResponseWriter, start []byte, length int64) error {
	if _, err := w.Write(start); err != nil {
		return err
	}
	client := http.NewResponseController(w)
	for left := length - int64(len(start)); left > 0; left -= pieceBytes {
		deadline := time.Now().Add(stallTime)
		_ = c.socket.SetDeadline(deadline)
		_ = client.SetWriteDeadline(deadline)
		if _, err := io.CopyN(w, c.socket, min(left, pieceBytes)); err != nil {
			return err
		}
	}
	return client.SetWriteDeadline(time.Time{})
}

func (c *process) end() {
	c.socket.Close()
	c.kill()
}

func (p *Pool) take(folder string) (*process, error) {
	p.mu.Lock()
	for i, worker := range slices.Backward(p.idle) {
		if worker.folder == folder && worker.expiry.Stop() {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.mu.Unlock()
			return worker, nil
		}
	}
	p.mu.Unlock()
	return p.start(folder)
}

func (p *Pool) keep(worker *process) {
	p.mu.Lock()
	defer p.mu.Unlock()
	worker.expiry = time.AfterFunc(idleTime, worker.end)
	p.idle = append(p.idle, worker)
	if len(p.idle) > maxIdle {
		p.idle[0].end()
		p.idle = p.idle[1:]
	}
}

func (p *Pool) start(folder string) (*process, error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "worker"), os.NewFile(uintptr(pair[1]), "server")
	defer ours.Close()
	defer theirs.Close()
	_ = syscall.SetsockoptInt(pair[1], syscall.SOL_SOCKET, syscall.SO_SNDBUF, pieceBytes) // it only saves wake-ups
	socket, err := net.FileConn(ours)
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	worker := &process{folder: folder, socket: socket, kill: kill}
	box := p.box
	box.Mounts = append(slices.Clone(box.Mounts), sandbox.Mount{From: folder, To: inside})
	cmd, err := box.Start(ctx, theirs, nil, nil, sandbox.Self, WorkerCommand)
	if err != nil {
		worker.end()
		return nil, errors.Join(errors.New("cannot start a reader"), err)
	}
	go cmd.Wait() //nolint:errcheck // its socket shows its death
	return worker, nil
}
