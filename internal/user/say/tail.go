package say

// A Tail keeps the end of a command's output, where its error is.
type Tail struct {
	Most    int // bytes to keep
	Last    []byte
	Written int64
}

func (t *Tail) Write(data []byte) (int, error) {
	t.Written += int64(len(data))
	t.Last = append(t.Last, data[max(0, len(data)-t.Most):]...)
	t.Last = t.Last[max(0, len(t.Last)-t.Most):]
	return len(data), nil
}
