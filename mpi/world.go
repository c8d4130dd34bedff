package mpi

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"
)

// World is one rank's view of the job.
type World struct {
	rank, size int
	link       link
	inbox      *inbox
	nodes      []Node
	nodeOf     []int
	cores      int
	verdict    chan Outcome // on rank 0, the job's outcome once every rank has concluded

	waited, sent atomic.Int64
}

// link carries messages between ranks: the MPI library, or memory within one process.
type link interface {
	send(to, tag int, data []byte, done *Request)
	exchange(halos []Halo, done *Request)
	// listen tells the link that the inbox has a new receiver.
	listen()
	abort(status int)
	close()
}

// Start joins the job that a launcher began, or returns [Solo] when there is no launcher or it
// started one process. Call it once per process.
func Start() (*World, error) {
	launch := launcherOf(os.Getenv)
	if launch.size == 1 {
		return Solo(), nil
	}
	w := &World{inbox: newInbox()}
	library, err := startLibrary(w.inbox)
	if err != nil {
		return nil, err
	}
	w.link, w.rank, w.size = library, library.rank, library.size
	if launch.size != unknownSize && launch.size != w.size {
		library.close()
		return nil, &LauncherError{Rank: launch.rank, variable: launch.variable, launched: launch.size, joined: w.size}
	}
	w.survey(hostName())
	w.watchOutcomes()
	return w, nil
}

// Solo returns a world of one rank, whatever started the process.
func Solo() *World { return InProcess(1)[0] }

// Rank returns this rank's number, from 0.
func (w *World) Rank() int { return w.rank }

// Size returns the number of ranks.
func (w *World) Size() int { return w.size }

// Waited returns the time spent so far in [World.Send], [World.Recv], [Request.Wait] and the
// collective calls, summed over goroutines.
func (w *World) Waited() time.Duration { return time.Duration(w.waited.Load()) }

// Sent returns the bytes that this rank has sent so far, halos included.
func (w *World) Sent() int64 { return w.sent.Load() }

// Close waits for every rank to call it, then leaves the job. A launcher kills the other ranks as
// soon as one exits with a non-zero status, so finish writing files first. Do not defer Close: a
// panic would then wait for ranks that never come. End the process with [Exit].
func (w *World) Close() {
	w.Barrier()
	w.link.close()
}

// Abort ends every rank at once with the given exit status. It does not return.
func (w *World) Abort(status int) {
	w.link.abort(status)
	os.Exit(status)
}

func (w *World) countWait(since time.Time) { w.waited.Add(int64(time.Since(since))) }

func (w *World) checkRank(rank int) {
	if rank < 0 || rank >= w.size {
		panic(fmt.Sprintf("mpi: no rank %d in a world of %d", rank, w.size))
	}
}
