package shell

import (
	"fmt"
	"io"
	"runtime"
)

var errTooDeep = fmt.Errorf("brackets or blocks are nested too deeply (about %d levels)", MaxNesting)

// shallowReader feeds the parser, which recurses without a limit, and stops it when its stack grows too deep.
type shallowReader struct{ text string }

func (r *shallowReader) Read(buffer []byte) (int, error) {
	const framesPerLevel = 32
	if r.text == "" {
		return 0, io.EOF
	}
	var frame [1]uintptr
	if runtime.Callers(MaxNesting*framesPerLevel, frame[:]) > 0 {
		return 0, errTooDeep
	}
	n := copy(buffer, r.text)
	r.text = r.text[n:]
	return n, nil
}
