package mpi

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
	"unsafe"
)

const (
	// AnyRank as a source matches a message from every rank.
	AnyRank = -1
	// MaxTag is the largest tag for callers; tags start at 0. Package jobs uses those from 30000 up.
	MaxTag = 32000
)

// The MPI standard promises tags up to 32767.
const (
	tagCollective = MaxTag + 1 + iota
	tagOutcome
)

// Request is a transfer in progress. Its buffers belong to the transfer until Wait returns.
type Request struct {
	world *World
	parts atomic.Int32
	done  chan struct{}
}

func newRequest(w *World) *Request {
	r := &Request{world: w, done: make(chan struct{})}
	r.parts.Store(1)
	return r
}

func (r *Request) addPart() { r.parts.Add(1) }

func (r *Request) finishPart() {
	if r.parts.Add(-1) == 0 {
		close(r.done)
	}
}

// Wait blocks until the transfer is complete.
func (r *Request) Wait() {
	defer r.world.countWait(time.Now())
	<-r.done
}

// Done returns a channel that is closed when the transfer is complete.
func (r *Request) Done() <-chan struct{} { return r.done }

// Send delivers data to a rank, and returns when data may be reused. For a long message that is
// not before the receiver asks for it or is itself held up in a send. Messages between two ranks
// with the same tag arrive in order.
func (w *World) Send(to, tag int, data []byte) { w.Isend(to, tag, data).Wait() }

// Isend starts a [World.Send] and returns at once. There is no need to wait for the request if
// data is never changed again.
func (w *World) Isend(to, tag int, data []byte) *Request {
	checkTag(tag)
	return w.post(to, tag, data)
}

func (w *World) post(to, tag int, data []byte) *Request {
	w.checkRank(to)
	w.sent.Add(int64(len(data)))
	done := newRequest(w)
	w.link.send(to, tag, data, done)
	return done
}

// Recv waits for the next message with the tag from a rank, or from [AnyRank].
func (w *World) Recv(from, tag int) (data []byte, source int) {
	defer w.countWait(time.Now())
	checkTag(tag)
	data, source, _ = w.receive(context.Background(), address{from, tag}, awaited)
	return data, source
}

// Listen is [World.Recv] for a goroutine that serves requests in the background: it gives up when
// ctx ends, polls less often, and its time does not count in [World.Waited].
func (w *World) Listen(ctx context.Context, from, tag int) (data []byte, source int, err error) {
	checkTag(tag)
	return w.receive(ctx, address{from, tag}, background)
}

func (w *World) receive(ctx context.Context, want address, u urgency) ([]byte, int, error) {
	if want.rank != AnyRank {
		w.checkRank(want.rank)
	}
	r := w.inbox.expect(want, u)
	w.link.listen()
	var m *message
	select {
	case m = <-r.matched:
	case <-ctx.Done():
		if w.inbox.withdraw(r) {
			return nil, 0, ctx.Err()
		}
		m = <-r.matched
	}
	<-m.filled.done
	return m.data, m.from.rank, nil
}

// Halo is one neighbour's part in an exchange. Either slice may be empty. Recv must be as long as
// the Send that the peer pairs with it. Halos between two ranks pair up by Tag, and then in order.
type Halo struct {
	Peer, Tag  int
	Send, Recv []float32
}

// Exchange starts sending and receiving all the halos, in place, and returns at once. The
// transfers advance while the caller works on other memory. Halo tags are separate from those of
// messages, and a rank may be its own peer.
func (w *World) Exchange(halos ...Halo) *Request {
	for _, h := range halos {
		w.checkRank(h.Peer)
		checkTag(h.Tag)
		w.sent.Add(int64(len(Bytes(h.Send))))
	}
	done := newRequest(w)
	w.link.exchange(append([]Halo(nil), halos...), done)
	return done
}

func checkTag(tag int) {
	if tag < 0 || tag > MaxTag {
		panic(fmt.Sprintf("mpi: tag %d is outside 0 to %d", tag, MaxTag))
	}
}

// Number is an element type that can travel as its bytes. All ranks must share a byte order.
type Number interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~float32 | ~float64
}

// Bytes returns the memory of values, without copying.
func Bytes[T Number](values []T) []byte {
	var element T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(element)))
}

// Values returns a copy of the numbers that [Bytes] turned into data.
func Values[T Number](data []byte) []T {
	var element T
	values := make([]T, len(data)/int(unsafe.Sizeof(element)))
	copy(Bytes(values), data)
	return values
}
