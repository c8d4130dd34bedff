package isolate

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/ranks/rusage"
)

const work = 200 * time.Millisecond // of CPU

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "child" {
		Serve(func(request []byte, reading func(string)) ([]byte, error) {
			reading("a.hdf")
			switch string(request) {
			case "bad":
				return nil, errors.New("truncated")
			case "full":
				reading("")
				return nil, &os.PathError{Op: "write", Path: "a.nc", Err: syscall.ENOSPC}
			case "crash":
				_ = syscall.Kill(os.Getpid(), syscall.SIGABRT)
				select {}
			case "work":
				for rusage.OwnCPU() < work {
					runtime.Gosched()
				}
			case "hang":
				select {}
			}
			return []byte(strconv.Itoa(os.Getpid())), nil
		})
	}
	m.Run()
}

func TestAChildsCPUCountsOnceWhetherOrNotItHasEnded(t *testing.T) {
	pool, before := &Pool{Args: []string{"child"}}, rusage.ChildrenCPU()
	if _, err := pool.Call(t.Context(), []byte("work")); err != nil {
		t.Fatal(err)
	}
	running := rusage.ChildrenCPU() - before
	pool.Close()
	if ended := rusage.ChildrenCPU() - before; running < work || ended >= 2*running {
		t.Errorf("%v while it runs, and %v afterwards", running, ended)
	}
}

func TestAChildIsKeptUntilSomethingGoesWrong(t *testing.T) {
	pool := &Pool{Args: []string{"child"}}
	defer pool.Close()
	pid := func() string {
		result, err := pool.Call(t.Context(), []byte("pid"))
		if err != nil {
			t.Fatal(err)
		}
		return string(result)
	}
	for request, expected := range map[string]func(error) bool{
		"bad": func(err error) bool {
			_, ok := errors.AsType[*FileError](err)
			return ok && err.Error() == "a.hdf: truncated"
		},
		"full": func(err error) bool {
			return errors.Is(err, syscall.ENOSPC) && err.Error() == "write a.nc: no space left on device"
		},
		"crash": func(err error) bool { return strings.HasPrefix(err.Error(), "a.hdf: the reader crashed (SIGABRT") },
		"hang":  func(err error) bool { return errors.Is(err, context.Canceled) },
	} {
		before := pid()
		if pid() != before {
			t.Error("a sound child was not used again")
		}
		ctx, cancel := context.WithCancel(t.Context())
		if request == "hang" {
			go cancel()
		}
		if _, err := pool.Call(ctx, []byte(request)); err == nil || !expected(err) {
			t.Errorf("%s: %v", request, err)
		}
		if cancel(); pid() == before {
			t.Errorf("%s: the child was used again", request)
		}
	}
}
