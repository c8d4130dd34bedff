// Package reader answers DAP requests in sandboxed processes. The netCDF library takes one call at a time,
// a damaged file can crash it, and an HDF5 file can point at any other; so the server never loads it.
package reader

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"syscall"

	"github.com/terasweep/terasweep/internal/format/dap"
)

// WorkerCommand is the hidden command that calls Work.
const WorkerCommand = "portal-dap"

// inside is where a worker sees the one folder that it serves.
const inside = "/job/files"

// A Request is for one response about a file.
type Request struct{ Path, Response, Constraint string }

// A reply is a line of JSON, which Length bytes follow.
type reply struct {
	Status  int
	Message string
	Length  int64
}

// A stamp changes with a file's content.
type stamp struct {
	path           string
	inode          uint64
	size           int64
	mtime, changed syscall.Timespec
}

// A worker keeps its last file open, since a client reads one in many small requests.
type worker struct {
	dataset *dap.Dataset
	stamp   stamp
}

// Work answers the requests on standard input, which is a socket, until it closes.
func Work() error {
	var w worker
	socket := os.Stdin
	requests := json.NewDecoder(bufio.NewReader(socket))
	for {
		var r Request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		answer, head := w.answer(r)
		if err := json.NewEncoder(socket).Encode(head); err != nil {
			return err
		}
		if head.Status == http.StatusOK {
			if err := answer.Write(socket); err != nil {
				return err
			}
		}
	}
}

func (w *worker) answer(r Request) (dap.Answer, reply) {
	if err := w.open(filepath.Join(inside, r.Path)); err != nil {
		return dap.Answer{}, reply{Status: http.StatusUnprocessableEntity, Message: r.Path + ": " + err.Error()}
	}
	answer, err := w.dataset.Answer(r.Response, r.Constraint)
	if err != nil {
		return answer, reply{Status: http.StatusBadRequest, Message: r.Path + ": " + err.Error()}
	}
	return answer, reply{Status: http.StatusOK, Length: answer.Length}
}

func (w *worker) open(path string) (err error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return err
	}
	now := stamp{path, stat.Ino, stat.Size, stat.Mtim, stat.Ctim}
	if w.dataset != nil {
		if w.stamp == now {
			return nil
		}
		w.dataset.Close()
	}
	w.stamp = now
	w.dataset, err = dap.Open(path)
	return err
}
