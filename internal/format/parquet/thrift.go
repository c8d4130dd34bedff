package parquet

import "encoding/binary"

// A message is a Thrift struct. Its values are int32, int64, string, message, or lists of one of those.
type message []field

type field struct {
	id    int // rising, by steps of at most 15
	value any
}

// appendTo writes a message in Thrift's compact protocol.
func (m message) appendTo(out []byte) []byte {
	previous := 0
	for _, f := range m {
		out = appendValue(append(out, byte(f.id-previous)<<4|typeCode(f.value)), f.value)
		previous = f.id
	}
	return append(out, 0)
}

func typeCode(value any) byte {
	switch value.(type) {
	case int32:
		return 5
	case int64:
		return 6
	case string:
		return 8
	case message:
		return 12
	}
	return 9
}

func appendValue(out []byte, value any) []byte {
	switch v := value.(type) {
	case int32:
		return binary.AppendVarint(out, int64(v))
	case int64:
		return binary.AppendVarint(out, v)
	case string:
		return append(binary.AppendUvarint(out, uint64(len(v))), v...)
	case message:
		return v.appendTo(out)
	case []int32:
		return appendList(out, v)
	case []string:
		return appendList(out, v)
	}
	return appendList(out, value.([]message))
}

func appendList[T any](out []byte, items []T) []byte {
	const long = 15
	out = append(out, byte(min(len(items), long))<<4|typeCode(*new(T)))
	if len(items) >= long {
		out = binary.AppendUvarint(out, uint64(len(items)))
	}
	for _, item := range items {
		out = appendValue(out, item)
	}
	return out
}
