package ranks

import (
	"bytes"
	"encoding/gob"
)

// Encode returns a value as gob, which carries exported fields, NaN, and names that are not UTF-8.
func Encode(value any) []byte { return new(Stream).Pack(value) }

// Decode reverses Encode. Use it for data that was stored, and may be damaged.
func Decode[T any](data []byte) (value T, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

func mustDecode[T any](data []byte) T {
	value, err := Decode[T](data)
	must(err)
	return value
}

func decodeAll[T any](messages [][]byte) (values []T) {
	for _, data := range messages {
		values = append(values, mustDecode[T](data))
	}
	return values
}

// A Stream is one end of a series of values between two ranks. It sends each type's description only once.
type Stream struct {
	out, in bytes.Buffer
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// Pack returns the message for the next value.
func (s *Stream) Pack(value any) []byte {
	if s.encoder == nil {
		s.encoder = gob.NewEncoder(&s.out)
	}
	must(s.encoder.Encode(value))
	data := s.out.Bytes()
	s.out = bytes.Buffer{}
	return data
}

// Unpack reads the next message into what value points to.
func (s *Stream) Unpack(data []byte, value any) {
	if s.decoder == nil {
		s.decoder = gob.NewDecoder(&s.in)
	}
	s.in = *bytes.NewBuffer(data)
	must(s.decoder.Decode(value))
}

// must is for errors that only ranks running different programs could cause.
func must(err error) {
	if err != nil {
		panic("a message between ranks is malformed; do all nodes have the same program? " + err.Error())
	}
}
