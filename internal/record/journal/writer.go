package journal

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/terasweep/terasweep/internal/files"
)

const (
	flushDelay = 50 * time.Millisecond
	flushBytes = 1 << 20
	// A killed process loses nothing that it has written, so syncing only guards against a dead
	// node. Short runs do without.
	syncDelay = 5 * time.Second
)

// A Writer appends to a journal, from any goroutine. After a write has failed it writes no more.
type Writer struct {
	// Damaged is how many bytes belonged to no whole record when the journal was opened.
	Damaged int64

	lock *lock

	mu         sync.Mutex
	reader     Reader
	written    int64
	pending    []byte
	err        error
	syncIsDue  bool
	flushIsDue bool
}

// Open locks the journal at path, creates it if need be, visits its records and cuts off a torn
// tail. If another process has it open, the error is a *BusyError.
func Open(path string, format Format, visit Visitor) (*Writer, error) {
	lock, err := acquire(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{lock: lock}
	if err := w.open(path, format, visit); err != nil {
		w.reader.file.Close()
		lock.close()
		return nil, err
	}
	return w, nil
}

// OpenBeside is Open for another journal that w's lock covers. Close it before w.
func (w *Writer) OpenBeside(path string, format Format, visit Visitor) (*Writer, error) {
	other := &Writer{}
	if err := other.open(path, format, visit); err != nil {
		other.reader.file.Close()
		return nil, err
	}
	return other, nil
}

func (w *Writer) open(path string, format Format, visit Visitor) error {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	w.reader = Reader{file, format}
	if w.written, w.Damaged, err = w.reader.scan(visit); err != nil {
		return err
	}
	if w.Damaged > 0 {
		if err := file.Truncate(w.written); err != nil {
			return err
		}
	}
	if w.written == 0 {
		w.pending = []byte(format.header())
	}
	return w.flush()
}

// Append adds a record, which must not be empty, and returns its offset. The record reaches the
// file within 50 ms, or at the next Flush.
func (w *Writer) Append(record []byte) int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	offset := w.add(record)
	if !w.flushIsDue {
		w.flushIsDue = true
		time.AfterFunc(flushDelay, w.flushLater)
	}
	return offset
}

func (w *Writer) add(record []byte) int64 {
	offset, length := w.written+int64(len(w.pending)), uint32(len(record))
	if w.err != nil {
		return offset
	}
	for _, field := range [...]uint32{length, frameSum(offset, length), checksum(record)} {
		w.pending = binary.LittleEndian.AppendUint32(w.pending, field)
	}
	if w.pending = append(w.pending, record...); len(w.pending) >= flushBytes {
		_ = w.flush() // kept in w.err
	}
	return offset
}

func (w *Writer) flushLater() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.flushIsDue = false
	if w.flush() == nil && !w.syncIsDue {
		w.syncIsDue = true
		time.AfterFunc(syncDelay, w.sync)
	}
}

func (w *Writer) sync() {
	w.mu.Lock()
	w.syncIsDue = false
	file := w.reader.file
	w.mu.Unlock()
	// NFS reports a full disk only now.
	if err := file.Sync(); err != nil && !errors.Is(err, fs.ErrClosed) && !errors.Is(err, errors.ErrUnsupported) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.fail(err)
	}
}

// Flush writes what has been appended, and returns the first error of any write.
func (w *Writer) Flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flush()
}

// Sync is Flush, and returns once the records would outlast a power cut.
func (w *Writer) Sync() error {
	if err := w.Flush(); err != nil {
		return err
	}
	w.sync()
	return w.Err()
}

// Err returns the first error of any write.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *Writer) flush() error {
	if w.err != nil || len(w.pending) == 0 {
		return w.err
	}
	_, err := w.reader.file.WriteAt(w.pending, w.written)
	w.written += int64(len(w.pending))
	if w.pending = w.pending[:0]; cap(w.pending) > 4*flushBytes {
		w.pending = nil
	}
	w.fail(err)
	return w.err
}

func (w *Writer) fail(err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && w.err == nil {
		w.err = files.CannotWrite(pathErr.Path, err)
	}
}

// Size returns the length of the journal.
func (w *Writer) Size() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.written + int64(len(w.pending))
}

// Record returns the record at an offset that a Visitor or Append gave.
func (w *Writer) Record(offset int64) ([]byte, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil || offset >= w.written {
		if err := w.flush(); err != nil {
			return nil, err
		}
	}
	return w.reader.Record(offset)
}

// An Edit returns a record as it is to be kept, or nil.
type Edit func(offset int64, record []byte) []byte

// Compact replaces the journal, in one step, with the records that edit returns, and then visits
// them at their new offsets. If the copy fails, the journal stays as it was.
func (w *Writer) Compact(edit Edit, visit Visitor) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.flush(); err != nil {
		return err
	}
	path, format := w.reader.file.Name(), w.reader.format
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	fresh := &Writer{reader: Reader{file, format}, pending: []byte(format.header())}
	err = w.reader.Scan(func(offset int64, record []byte) error {
		if kept := edit(offset, record); kept != nil {
			fresh.add(kept)
		}
		return fresh.err
	})
	if err = cmp.Or(err, fresh.flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	w.reader.file.Close()
	w.err = w.open(path, format, visit)
	return w.err
}

// Close flushes the journal and gives up the lock.
func (w *Writer) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_ = w.flush() // kept in w.err
	w.fail(w.reader.file.Close())
	if w.lock != nil {
		w.lock.close()
	}
	err := w.err
	w.err = fs.ErrClosed
	return err
}
