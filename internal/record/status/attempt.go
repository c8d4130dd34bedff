package status

import (
	"errors"
	"io"

	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/internal/user/secret"
)

// Records is a journal, open for reading or writing.
type Records interface {
	Record(offset int64) ([]byte, error)
}

// ReadAttempt returns the attempt at offset.
func ReadAttempt(records Records, offset int64) (*Attempt, error) {
	data, err := records.Record(offset)
	if err != nil {
		return nil, err
	}
	if a, ok := Decode(data).(*Attempt); ok {
		return a, nil
	}
	return nil, errors.New("the journal changed while it was being read")
}

// Stream reads all that an attempt wrote to one stream, given the offsets of its Output records.
func Stream(records Records, a *Attempt, outputs []int64, stream int) io.Reader {
	return &streamReader{records: records, outputs: outputs, stream: stream, last: a.Streams[stream]}
}

type streamReader struct {
	records    Records
	outputs    []int64
	stream     int
	part, last []byte
}

func (r *streamReader) Read(p []byte) (int, error) {
	for ; len(r.part) == 0 && len(r.outputs) > 0; r.outputs = r.outputs[1:] {
		data, err := r.records.Record(r.outputs[0])
		if err != nil {
			return 0, err
		}
		if output, ok := Decode(data).(*Output); ok && output.Stream == r.stream {
			r.part = output.Data
		}
	}
	if len(r.part) == 0 {
		if r.part, r.last = r.last, nil; len(r.part) == 0 {
			return 0, io.EOF
		}
	}
	n := copy(p, r.part)
	r.part = r.part[n:]
	return n, nil
}

// Failure describes an attempt that failed on the named node.
func (a *Attempt) Failure(node string) Failure {
	const shown = 2000
	tail := func(stream []byte) string {
		text := secret.Hide(say.Uncoloured(string(stream)))
		if len(text) > shown {
			return "..." + text[len(text)-shown:]
		}
		return text
	}
	if a.Ending == Blocked {
		node = ""
	}
	return Failure{a.Phase, a.Name, node, a.Number, say.Uncoloured(a.Error), tail(a.Streams[Stdout]), tail(a.Streams[Stderr])}
}
