// Package journal is an append-only file of checksummed records, with one writer and any number
// of readers. A torn or zeroed stretch costs only the records in it.
//
// The file starts with the line "NAME journal VERSION". Each record is its length, a CRC-32C of
// its offset and length, a CRC-32C of its content (four bytes each, little-endian), and the content.
package journal

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

const frameBytes = 12

// MaxRecordBytes limits one record.
const MaxRecordBytes = 1 << 30

// A Format names what the records are. A reader takes its own version and older ones.
type Format struct {
	Name    string
	Version int
}

func (f Format) prefix() string { return f.Name + " journal " }

func (f Format) header() string { return f.prefix() + strconv.Itoa(f.Version) + "\n" }

// A Visitor gets each whole record in order. The bytes are valid only during the call.
type Visitor func(offset int64, record []byte) error

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// frameSum includes the offset, so that a copy of a record inside another is not taken for one.
func frameSum(offset int64, length uint32) uint32 {
	var fields [12]byte
	binary.LittleEndian.PutUint64(fields[:], uint64(offset))
	binary.LittleEndian.PutUint32(fields[8:], length)
	return checksum(fields[:])
}

// frameLength returns the length that a frame at offset announces, or 0 if it is not a frame.
func frameLength(offset int64, frame []byte) int64 {
	length := binary.LittleEndian.Uint32(frame)
	if length == 0 || length > MaxRecordBytes || binary.LittleEndian.Uint32(frame[4:]) != frameSum(offset, length) {
		return 0
	}
	return int64(length)
}

// A Reader reads a journal. It takes no lock, so it never holds up the writer.
type Reader struct {
	file   *os.File
	format Format
}

// OpenReader opens the journal at path.
func OpenReader(path string, format Format) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &Reader{file, format}, nil
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }

// Scan visits the records that the journal has now.
func (r *Reader) Scan(visit Visitor) error {
	_, _, err := r.scan(visit)
	return err
}

// scan returns where the last whole record ends, and how many bytes belong to none.
func (r *Reader) scan(visit Visitor) (end, damaged int64, err error) {
	info, err := r.file.Stat()
	if err != nil {
		return 0, 0, err
	}
	size := info.Size()
	in := bufio.NewReaderSize(io.NewSectionReader(r.file, 0, size), int(min(size, 256<<10))+64)
	if end, err = r.readHeader(in); err != nil {
		return 0, 0, err
	}
	var record []byte
	for offset := end; offset+frameBytes <= size; {
		frame, err := in.Peek(frameBytes)
		if err != nil {
			return end, 0, ignoreEOF(err)
		}
		length, sum := frameLength(offset, frame), binary.LittleEndian.Uint32(frame[8:])
		if length == 0 || offset+frameBytes+length > size {
			_, _ = in.Discard(1) // already peeked
			offset++
			continue
		}
		_, _ = in.Discard(frameBytes)
		record = slices.Grow(record[:0], int(length))[:length]
		if _, err := io.ReadFull(in, record); err != nil {
			return end, 0, ignoreEOF(err)
		}
		next := offset + frameBytes + length
		if checksum(record) == sum {
			if err := visit(offset, record); err != nil {
				return end, 0, err
			}
			damaged, end = damaged+offset-end, next
		}
		offset = next
	}
	return end, damaged + size - end, nil
}

// ignoreEOF lets a reader stop early when a new writer cuts off a torn tail.
func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

// readHeader returns the header's length, or 0 if damage took it.
func (r *Reader) readHeader(in *bufio.Reader) (int64, error) {
	start, _ := in.Peek(64) // a short file gives less
	line, _, whole := bytes.Cut(start, []byte("\n"))
	number, ours := strings.CutPrefix(string(line), r.format.prefix())
	version, err := strconv.Atoi(number)
	if !whole || !ours || err != nil {
		return 0, nil
	}
	if version > r.format.Version {
		return 0, fmt.Errorf("%s: the journal has version %d, and this program reads up to %d; use a newer terasweep or another folder",
			r.file.Name(), version, r.format.Version)
	}
	n, err := in.Discard(len(line) + 1)
	return int64(n), err
}

// Record returns the record at an offset that a Visitor or Append gave.
func (r *Reader) Record(offset int64) ([]byte, error) {
	var frame [frameBytes]byte
	if _, err := r.file.ReadAt(frame[:], offset); err != nil {
		return nil, fmt.Errorf("%s: cannot read byte %d: %w", r.file.Name(), offset, err)
	}
	record := make([]byte, frameLength(offset, frame[:]))
	if _, err := r.file.ReadAt(record, offset+frameBytes); err != nil {
		return nil, fmt.Errorf("%s: cannot read byte %d: %w", r.file.Name(), offset, err)
	}
	if len(record) == 0 || checksum(record) != binary.LittleEndian.Uint32(frame[8:]) {
		return nil, fmt.Errorf("%s: the record at byte %d was damaged during the run; run the same command again", r.file.Name(), offset)
	}
	return record, nil
}
