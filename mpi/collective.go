package mpi

import (
	"context"
	"encoding/binary"
	"time"
)

// The collectives are binomial trees of ordinary messages. The library's own take fixed counts
// below 2^31 and spin while they wait.

// Barrier returns when every rank has called it.
func (w *World) Barrier() {
	w.Gather(0, nil)
	w.Bcast(0, nil)
}

// Bcast returns root's data on every rank. The other ranks' argument is ignored.
func (w *World) Bcast(root int, data []byte) []byte {
	defer w.countWait(time.Now())
	parent, children := w.tree(root)
	if w.rank != root {
		data = w.collect(parent)
	}
	sends := make([]*Request, len(children))
	for i := range children {
		sends[i] = w.post(children[len(children)-1-i], tagCollective, data) // the deepest branch first
	}
	for _, send := range sends {
		<-send.done
	}
	return data
}

// Gather returns every rank's data, indexed by rank, on root, and nil elsewhere. Lengths may differ.
func (w *World) Gather(root int, data []byte) [][]byte {
	packed := w.gatherPacked(root, data)
	if w.rank != root {
		return nil
	}
	return w.unpack(root, packed)
}

// Allgather returns every rank's data, indexed by rank, on every rank. Lengths may differ.
func (w *World) Allgather(data []byte) [][]byte {
	return w.unpack(0, w.Bcast(0, w.gatherPacked(0, data)))
}

// gatherPacked returns the data of this rank's subtree, each after its length, in order of distance from root.
func (w *World) gatherPacked(root int, data []byte) []byte {
	defer w.countWait(time.Now())
	parent, children := w.tree(root)
	packed := append(binary.LittleEndian.AppendUint64(nil, uint64(len(data))), data...)
	for _, child := range children {
		packed = append(packed, w.collect(child)...)
	}
	if w.rank != root {
		<-w.post(parent, tagCollective, packed).done
	}
	return packed
}

func (w *World) unpack(root int, packed []byte) [][]byte {
	parts := make([][]byte, w.size)
	for i := range parts {
		end := 8 + binary.LittleEndian.Uint64(packed)
		parts[(root+i)%w.size], packed = packed[8:end:end], packed[end:]
	}
	return parts
}

func (w *World) collect(from int) []byte {
	data, _, _ := w.receive(context.Background(), address{from, tagCollective}, awaited)
	return data
}

// tree returns this rank's neighbours in the binomial tree at root, the nearest child first.
func (w *World) tree(root int) (parent int, children []int) {
	w.checkRank(root)
	distance := (w.rank - root + w.size) % w.size
	for bit := 1; distance&bit == 0 && distance+bit < w.size; bit *= 2 {
		children = append(children, (w.rank+bit)%w.size)
	}
	return (root + distance&(distance-1)) % w.size, children
}
