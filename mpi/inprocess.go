package mpi

import (
	"bytes"
	"fmt"
	"sync"
)

// InProcess returns the ranks of a job that lives in this process and needs no MPI library. Run
// each on a goroutine of its own. If hosts are given, rank r reports hosts[r%len(hosts)] as its node.
func InProcess(size int, hosts ...string) []*World {
	if len(hosts) == 0 {
		hosts = []string{hostName()}
	}
	worlds := make([]*World, size)
	haloBoxes := make([]*inbox, size)
	for rank := range worlds {
		haloBoxes[rank] = newInbox()
		worlds[rank] = &World{rank: rank, size: size, inbox: newInbox(), link: &memoryLink{rank, worlds, haloBoxes}}
	}
	var ranks sync.WaitGroup
	for rank, w := range worlds[1:] {
		ranks.Go(func() { w.survey(hosts[(rank+1)%len(hosts)]) })
	}
	worlds[0].survey(hosts[0])
	ranks.Wait()
	worlds[0].watchOutcomes()
	return worlds
}

type memoryLink struct {
	rank      int
	worlds    []*World
	haloBoxes []*inbox
}

func (l *memoryLink) send(to, tag int, data []byte, done *Request) {
	l.worlds[to].inbox.deliver(&message{from: address{l.rank, tag}, data: bytes.Clone(data), filled: done})
	done.finishPart()
}

func (l *memoryLink) exchange(halos []Halo, done *Request) {
	receivers := make([]*receiver, len(halos))
	for i, h := range halos {
		if len(h.Send) > 0 {
			l.haloBoxes[h.Peer].deliver(&message{from: address{l.rank, h.Tag}, data: bytes.Clone(Bytes(h.Send))})
		}
		if len(h.Recv) > 0 {
			receivers[i] = l.haloBoxes[l.rank].expect(address{h.Peer, h.Tag}, awaited)
		}
	}
	go func() {
		defer done.finishPart()
		for i, r := range receivers {
			if r == nil {
				continue
			}
			data, room := (<-r.matched).data, Bytes(halos[i].Recv)
			if len(data) != len(room) {
				panic(fmt.Sprintf("mpi: a halo of %d bytes from rank %d met room for %d", len(data), r.want.rank, len(room)))
			}
			copy(room, data)
		}
	}()
}

func (*memoryLink) listen()   {}
func (*memoryLink) abort(int) {}
func (*memoryLink) close()    {}
