package tiles

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/planes"
	"github.com/terasweep/terasweep/toast"
)

// A shard is its chunks, then an index of each slot's offset and length, then the index's checksum.
const (
	entryBytes = 16
	absent     = math.MaxUint64
)

// Writer writes tiles of a store. It holds buffers, so use one for each goroutine.
type Writer struct {
	// Paths gives the files to write for the tile of the array that holds t. It starts as [Store.ShardPaths].
	Paths func(t toast.Tile) (pixels, labels string)

	store          Store
	pixels, labels shardWriter
	buffer, packed []byte
	// Most chunks have one label, and the same one as the chunk before.
	soleLabel       uint32
	packedSoleLabel []byte
}

// NewWriter returns a writer of the store.
func (s Store) NewWriter() *Writer {
	return &Writer{Paths: s.ShardPaths, store: s, buffer: make([]byte, 2*s.Channels*toast.TileSize*toast.TileSize)}
}

// Add appends a chunk, at a tile of Array.ChunkLevel, to the tile of the array that is being written.
func (w *Writer) Add(at toast.Tile, chunk Chunk) error {
	slot, slots := w.store.slot(at)
	if w.pixels.file == nil {
		pixelPath, labelPath := w.Paths(at)
		if err := cmp.Or(w.pixels.create(pixelPath, slots), w.labels.create(labelPath, slots)); err != nil {
			return err
		}
	}
	w.packed = pack(w.packed, w.store.Depth.narrow(w.buffer, chunk.Pixels))
	if err := w.pixels.add(slot, w.packed); err != nil {
		return err
	}
	return w.labels.add(slot, w.packLabels(chunk.Labels))
}

// Finish replaces a tile of the array with the chunks that were added; with none, it is left without files.
// If making them ended with an error, Finish drops them and returns that.
func (w *Writer) Finish(tile toast.Tile, err error) error {
	if w.pixels.file == nil && err == nil {
		pixelPath, labelPath := w.Paths(tile)
		return errors.Join(os.RemoveAll(pixelPath), os.RemoveAll(labelPath))
	}
	return w.pixels.finish(w.labels.finish(err))
}

func (w *Writer) packLabels(labels []uint32) []byte {
	if planes.RunLength(labels) < len(labels) {
		w.packed = pack(w.packed, as[byte](labels))
		return w.packed
	}
	if w.packedSoleLabel == nil || w.soleLabel != labels[0] {
		w.soleLabel, w.packedSoleLabel = labels[0], pack(w.packedSoleLabel, as[byte](labels))
	}
	return w.packedSoleLabel
}

type shardWriter struct {
	file  *files.Pending
	index []byte
	size  uint64
}

func (w *shardWriter) create(path string, slots int) error {
	file, err := files.Create(path)
	if err == nil {
		*w = shardWriter{file: file, index: bytes.Repeat([]byte{absent & 0xff}, slots*entryBytes)}
	}
	return err
}

func (w *shardWriter) add(slot int, packed []byte) error {
	binary.LittleEndian.PutUint64(w.index[slot*entryBytes:], w.size)
	binary.LittleEndian.PutUint64(w.index[slot*entryBytes+8:], uint64(len(packed)))
	w.size += uint64(len(packed))
	_, err := w.file.Write(packed)
	return err
}

func (w *shardWriter) finish(err error) error {
	file := w.file
	if file == nil {
		return err
	}
	w.file = nil
	if err == nil {
		_, err = file.Write(appendChecksum(w.index))
	}
	return file.Finish(err)
}

// Reader reads chunks of a store, and keeps the latest tile open. Use one for each goroutine.
type Reader struct {
	store          Store
	pixels, labels shardReader
	buffer         []byte
}

// NewReader returns a reader of the store.
func (s Store) NewReader() *Reader {
	return &Reader{store: s, buffer: make([]byte, 2*s.Channels*toast.TileSize*toast.TileSize)}
}

// Read fills chunk with the one at a tile of Array.ChunkLevel. It is an error if the store lacks it.
func (r *Reader) Read(at toast.Tile, chunk Chunk) error {
	pixelPath, labelPath := r.store.ShardPaths(at)
	slot, slots := r.store.slot(at)
	if err := r.pixels.read(pixelPath, slot, slots, func(packed []byte) error {
		return r.store.Depth.widen(chunk.Pixels, r.buffer, packed)
	}); err != nil {
		return err
	}
	return r.labels.read(labelPath, slot, slots, func(packed []byte) error { return unpack(as[byte](chunk.Labels), packed) })
}

// Close closes the open tile. The reader can still be used.
func (r *Reader) Close() {
	r.pixels.close()
	r.labels.close()
}

type shardReader struct {
	file          *os.File
	index, packed []byte
	dataSize      uint64
}

func (r *shardReader) close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}

func (r *shardReader) read(path string, slot, slots int, decode func(packed []byte) error) (err error) {
	if r.file == nil || r.file.Name() != path {
		r.close()
		if r.file, err = os.Open(path); err != nil {
			return err
		}
		err = r.readIndex(slots)
	}
	if err == nil {
		err = r.readSlot(slot)
	}
	if err == nil {
		err = decode(r.packed)
	}
	if err != nil {
		r.close()
		return fmt.Errorf("%s: is damaged (%w); delete it and stitch again", path, err)
	}
	return nil
}

func (r *shardReader) readIndex(slots int) error {
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	index := make([]byte, slots*entryBytes+crc32.Size)
	if info.Size() < int64(len(index)) {
		return errors.New("it is too short")
	}
	r.dataSize = uint64(info.Size()) - uint64(len(index))
	if _, err = r.file.ReadAt(index, int64(r.dataSize)); err == nil {
		r.index, err = cutChecksum(index)
	}
	return err
}

func (r *shardReader) readSlot(slot int) error {
	offset, length := binary.LittleEndian.Uint64(r.index[slot*entryBytes:]), binary.LittleEndian.Uint64(r.index[slot*entryBytes+8:])
	if offset > r.dataSize || length > r.dataSize-offset {
		return errors.New("a chunk is missing")
	}
	r.packed = slices.Grow(r.packed[:0], int(length))[:length]
	_, err := r.file.ReadAt(r.packed, int64(offset))
	return err
}
