package isolate

import (
	"encoding/gob"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/terasweep/terasweep/internal/ranks/rusage"
)

// A Handler does one request. It calls reading with a file's path before it touches the file,
// and with "" once no file is to blame for what goes wrong.
type Handler func(request []byte, reading func(path string)) ([]byte, error)

// Serve is the whole life of a child. The process exits as soon as its parent has gone.
func Serve(handle Handler) {
	// Terminals and schedulers signal every process of a job. The parent decides what that means.
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1)
	requests, replies := make(chan []byte), gob.NewEncoder(os.NewFile(3, "replies"))
	go func() {
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var request []byte
			if decoder.Decode(&request) != nil {
				os.Exit(0)
			}
			requests <- request
		}
	}()
	for request := range requests {
		result, err := handle(request, func(path string) { _ = replies.Encode(message{Reading: path}) })
		m := message{Final: true, Result: result, CPU: rusage.OwnCPU()}
		if err != nil {
			m.Error = err.Error()
			m.Errno, _ = errors.AsType[syscall.Errno](err)
		}
		_ = replies.Encode(m) // fails only if the parent has gone
	}
}
