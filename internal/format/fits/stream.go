package fits

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/libdeflate"
)

// unpack replaces a file that is a gzip or bzip2 stream with its content, in scratch space.
func (f *File) unpack() error {
	var stream io.Reader
	var err error
	switch {
	case f.startsWith("\x1f\x8b"):
		buffer := gzipBuffers.Get().(*[]byte)
		defer gzipBuffers.Put(buffer)
		if content, ok := f.gunzipSmall(buffer); ok {
			stream = bytes.NewReader(content)
		} else if stream, err = gzip.NewReader(f.data); err != nil {
			return fmt.Errorf("damaged gzip stream: %w", err)
		}
	case f.startsWith("BZh"):
		stream = bzip2.NewReader(f.data)
	default:
		return nil
	}
	defer f.data.Close()

	head := make([]byte, len(signature))
	if _, err = io.ReadFull(stream, head); err == nil && string(head) != signature {
		return ErrNotFITS
	}
	if err == nil {
		unpacked, failure := files.Spool(f.scratch)
		if failure != nil {
			return failure
		}
		f.data = unpacked
		whole := io.LimitReader(io.MultiReader(bytes.NewReader(head), stream), MaxUnpackedBytes)
		f.ScratchBytes, err = io.Copy(files.SpoolWriter{File: unpacked}, whole)
	}
	switch {
	case errors.Is(err, files.ErrScratch):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return errors.New("truncated: the compressed stream ends early; fetch the file again")
	case err != nil:
		return fmt.Errorf("cannot be unpacked: %w", err)
	case f.ScratchBytes == MaxUnpackedBytes:
		return fmt.Errorf("unpacks to more than the limit of %d GiB", MaxUnpackedBytes>>30)
	}
	return nil
}

var gzipBuffers = sync.Pool{New: func() any { return new([]byte) }}

// gunzipSmall unpacks a frame of ordinary size in memory, which is three times as fast as streaming it.
func (f *File) gunzipSmall(buffer *[]byte) (content []byte, ok bool) {
	const small = 24 << 20
	info, err := f.data.Stat()
	if err != nil || info.Size() > small {
		return nil, false
	}
	var trailer [4]byte
	if _, err = f.data.ReadAt(trailer[:], info.Size()-int64(len(trailer))); err != nil {
		return nil, false
	}
	packed, plain := int(info.Size()), int(binary.LittleEndian.Uint32(trailer[:]))
	if plain > small {
		return nil, false
	}
	*buffer = slices.Grow((*buffer)[:0], packed+plain)
	in, out := (*buffer)[:packed], (*buffer)[packed:packed+plain]
	_, err = f.data.ReadAt(in, 0)
	return out, err == nil && libdeflate.Gunzip(out, in)
}
