package tiles

import (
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
	store          Store
	buffer, packed []byte
	// Most chunks have one label, and the same one as the chunk before.
	soleLabel       uint32
	packedSoleLabel []byte
}

// NewWriter returns a writer of the store.
func (s Store) NewWriter() *Writer {
	return &Writer{store: s, buffer: make([]byte, 2*s.Channels*toast.TileSize*toast.TileSize)}
}

var errNoChunks = errors.New("no chunks")

// WriteTile replaces a tile of the array with the chunks that fill passes to add. If there are none,
// the tile is left without files.
func (w *Writer) WriteTile(tile toast.Tile, fill func(add func(toast.Tile, Chunk) error) error) error {
	pixelPath, labelPath := w.store.ShardPaths(tile)
	_, slots := w.store.slot(tile)
	err := files.Write(pixelPath, func(pixelFile *os.File) error {
		return files.Write(labelPath, func(labelFile *os.File) error {
			pixels, labels := newShardWriter(pixelFile, slots), newShardWriter(labelFile, slots)
			err := fill(func(at toast.Tile, chunk Chunk) error {
				slot, _ := w.store.slot(at)
				w.packed = pack(w.packed, w.store.Depth.narrow(w.buffer, chunk.Pixels))
				if err := pixels.add(slot, w.packed); err != nil {
					return err
				}
				return labels.add(slot, w.packLabels(chunk.Labels))
			})
			switch {
			case err != nil:
				return err
			case pixels.size == 0:
				return errNoChunks
			}
			if err := pixels.finish(); err != nil {
				return err
			}
			return labels.finish()
		})
	})
	if errors.Is(err, errNoChunks) {
		return errors.Join(os.RemoveAll(pixelPath), os.RemoveAll(labelPath))
	}
	return err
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
	file  *os.File
	index []byte
	size  uint64
}

func newShardWriter(file *os.File, slots int) *shardWriter {
	w := &shardWriter{file: file, index: make([]byte, slots*entryBytes)}
	planes.Fill(w.index, absent&0xff)
	return w
}

func (w *shardWriter) add(slot int, packed []byte) error {
	binary.LittleEndian.PutUint64(w.index[slot*entryBytes:], w.size)
	binary.LittleEndian.PutUint64(w.index[slot*entryBytes+8:], uint64(len(packed)))
	w.size += uint64(len(packed))
	_, err := w.file.Write(packed)
	return err
}

func (w *shardWriter) finish() error {
	_, err := w.file.Write(appendChecksum(w.index))
	return err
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
