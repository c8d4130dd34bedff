package mpi

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	gompi "github.com/sbromberger/gompi"
	"golang.org/x/sys/unix"
)

const (
	spinTime     = 30 * time.Microsecond // a reply from a ready peer comes sooner than a sleep would end
	longestNap   = 2 * time.Millisecond
	deepNap      = 5 * time.Millisecond // once nothing has happened for deepAfter
	deepAfter    = time.Second
	patientNap   = 100 * time.Millisecond
	stalledAfter = 20 * time.Millisecond
	longMessage  = 256 << 10 // bytes, past which a message may travel in many pieces
	anyTag       = -1
)

type transferKind int

const (
	sendMessage transferKind = iota
	receiveMessage
	sendHalo
	receiveHalo
)

type transfer struct {
	kind    transferKind
	bytes   int
	started time.Time
	pin     runtime.Pinner
	request *Request
}

// mayBeFlowing reports that the transfer may be under way, in pieces that move only while the library is called.
func (t *transfer) mayBeFlowing() bool {
	return t.kind == receiveMessage || t.kind == sendMessage && t.bytes > longMessage
}

// libraryLink runs the MPI library on one locked thread. The thread makes only non-blocking
// calls, and naps between them for a time that grows while nothing happens.
type libraryLink struct {
	rank, size int
	inbox      *inbox
	doorbell   int // an eventfd that ends a nap; Go's timers are too coarse

	mu      sync.Mutex
	orders  []func()
	napping bool

	// Only the library's thread uses the rest.
	comm      *gompi.Communicator
	handles   []handle
	transfers []*transfer // parallel to handles
	finished  []handleIndex
	wants     []envelope
	closed    bool
}

func startLibrary(inbox *inbox) (*libraryLink, error) {
	doorbell, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("mpi: eventfd: %w", err)
	}
	l := &libraryLink{inbox: inbox, doorbell: doorbell}
	ready := make(chan struct{})
	go func() {
		runtime.LockOSThread()
		l.comm = initialise()
		l.rank, l.size = l.comm.Rank(), l.comm.Size()
		close(ready)
		l.serve()
	}()
	<-ready
	return l, nil
}

func (l *libraryLink) send(to, tag int, data []byte, done *Request) {
	l.order(func() {
		l.start(sendMessage, data, address{to, tag}, done)
		done.finishPart()
	})
}

func (l *libraryLink) exchange(halos []Halo, done *Request) {
	l.order(func() {
		for _, h := range halos {
			if len(h.Recv) > 0 {
				l.start(receiveHalo, Bytes(h.Recv), address{h.Peer, h.Tag}, done)
			}
		}
		for _, h := range halos {
			if len(h.Send) > 0 {
				l.start(sendHalo, Bytes(h.Send), address{h.Peer, h.Tag}, done)
			}
		}
		done.finishPart()
	})
}

func (l *libraryLink) listen() { l.order(func() {}) }

func (l *libraryLink) abort(status int) {
	l.order(func() { l.comm.Abort(status) })
	time.Sleep(grace) // if the library is stuck, the caller's exit ends the job instead
}

func (l *libraryLink) close() {
	stopped := make(chan struct{})
	l.order(func() {
		gompi.Stop()
		l.closed = true
		close(stopped)
	})
	<-stopped
}

// order has the library's thread call do, after all earlier orders.
func (l *libraryLink) order(do func()) {
	l.mu.Lock()
	l.orders = append(l.orders, do)
	ring := l.napping
	l.napping = false
	l.mu.Unlock()
	if ring {
		_, _ = unix.Write(l.doorbell, Bytes([]uint64{1})) // fails only when it is already ringing
	}
}

func (l *libraryLink) serve() {
	lastEvent := time.Now()
	for {
		l.mu.Lock()
		orders := l.orders
		l.orders, l.napping = nil, false
		l.mu.Unlock()
		for _, do := range orders {
			if do(); l.closed {
				return
			}
		}
		var need urgency
		l.wants, need = l.inbox.wanted(l.wants[:0])
		if l.sendHasStalled() {
			// The peer may be stuck in a send to this rank; taking its message frees both.
			l.wants = append(l.wants, envelopeOf(address{AnyRank, anyTag}))
		}
		accepted, retired := l.accept(), l.retire()
		idle := time.Since(lastEvent)
		switch {
		case accepted || retired || len(orders) > 0:
			lastEvent = time.Now()
		case len(l.transfers) > 0:
			l.awaitTransfers(idle)
		default:
			l.awaitMessages(idle, need)
		}
	}
}

func (l *libraryLink) awaitTransfers(idle time.Duration) {
	switch {
	case idle < spinTime:
	case slices.ContainsFunc(l.transfers, (*transfer).mayBeFlowing):
		l.nap(spinTime, 1)
	default:
		l.nap(min(idle/8, longestNapAfter(idle)), 1)
	}
}

func (l *libraryLink) awaitMessages(idle time.Duration, need urgency) {
	switch longest := longestNapAfter(idle); {
	case need == patient:
		l.nap(patientNap, math.MaxInt32)
	case idle < spinTime:
	case need == awaited && idle/8 < longest:
		l.nap(idle/8, 1)
	case need == background && idle < longest:
		l.nap(idle, 1)
	default:
		l.nap(longest, int(deepAfter/longestNap))
	}
}

func longestNapAfter(idle time.Duration) time.Duration {
	if idle > deepAfter {
		return deepNap
	}
	return longestNap
}

// nap sleeps up to the given number of times, and no longer than it takes an order or a wanted message to come.
func (l *libraryLink) nap(length time.Duration, times int) {
	l.mu.Lock()
	l.napping = len(l.orders) == 0
	napping := l.napping
	l.mu.Unlock()
	if napping {
		doze(l.doorbell, length, times, l.wants)
	}
}

func (l *libraryLink) start(kind transferKind, data []byte, peer address, request *Request) {
	t := &transfer{kind: kind, bytes: len(data), started: time.Now(), request: request}
	if len(data) == 0 {
		data = nil
	} else {
		t.pin.Pin(&data[0])
	}
	request.addPart()
	l.handles = append(l.handles, startTransfer(kind, data, peer))
	l.transfers = append(l.transfers, t)
}

func (l *libraryLink) sendHasStalled() bool {
	oldest := slices.IndexFunc(l.transfers, func(t *transfer) bool { return t.kind == sendMessage })
	return oldest >= 0 && time.Since(l.transfers[oldest].started) > stalledAfter
}

// accept starts receiving the wanted messages that have been announced. The rest stay with their
// senders, which keeps a rank that reads its peers one at a time from being flooded.
func (l *libraryLink) accept() (accepted bool) {
	for _, want := range l.wants {
		found, status := l.comm.Iprobe(int(want.rank), int(want.tag))
		if !found {
			// OpenMPI looks for a match before it reads the network, so it may have one only now.
			if found, status = l.comm.Iprobe(int(want.rank), int(want.tag)); !found {
				continue
			}
		}
		m := &message{from: address{status.GetSource(), status.GetTag()}, data: make([]byte, messageLength(status)), filled: newRequest(nil)}
		l.start(receiveMessage, m.data, m.from, m.filled)
		m.filled.finishPart()
		l.retire() // a short message is already here, which saves its receiver a second wait
		l.inbox.deliver(m)
		accepted = true
	}
	return accepted
}

// retire completes the requests whose transfers have finished.
func (l *libraryLink) retire() (retired bool) {
	if len(l.handles) == 0 {
		return false
	}
	l.finished = slices.Grow(l.finished[:0], len(l.handles))
	l.finished = finishedAmong(l.handles, l.finished[:len(l.handles)])
	for _, i := range l.finished {
		l.transfers[i].pin.Unpin()
		l.transfers[i].request.finishPart()
		l.transfers[i] = nil
	}
	kept := 0
	for i, t := range l.transfers {
		if t != nil {
			l.handles[kept], l.transfers[kept] = l.handles[i], t
			kept++
		}
	}
	clear(l.transfers[kept:])
	l.handles, l.transfers = l.handles[:kept], l.transfers[:kept]
	return len(l.finished) > 0
}
