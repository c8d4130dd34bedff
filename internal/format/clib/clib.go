// Package clib loads a C library on first use, and keeps its calls on one thread.
//
// Linking libnetcdf and HDF4 would load some fifty shared libraries at every start
// of every command, and neither is safe to call from two threads.
package clib

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
*/
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"
)

// A Library is a shared library that is not loaded yet.
type Library struct {
	Name     string   // for messages
	Packages string   // what to install
	Files    []string // the names to try, in order
	Needs    []string // libraries that some builds of it use without naming them; loaded first, if present
	// Bind looks up the functions in a dlopen handle, and returns the name of one that is missing, or "".
	Bind func(handle unsafe.Pointer) string

	once  sync.Once
	calls chan func()
}

// Do runs f on the library's thread, or reports why the library cannot be loaded.
func (l *Library) Do(f func() error) error {
	l.once.Do(func() {
		l.calls = make(chan func())
		go func() {
			runtime.LockOSThread()
			for call := range l.calls {
				call()
			}
		}()
	})
	done := make(chan error)
	l.calls <- func() {
		if err := l.load(); err != nil {
			done <- err
			return
		}
		done <- f()
	}
	return <-done
}

func (l *Library) load() error {
	if l.Bind == nil {
		return nil
	}
	for _, file := range l.Needs {
		C.dlopen((*C.char)(String(file)), C.RTLD_LAZY|C.RTLD_GLOBAL)
	}
	cause := ""
	for _, file := range l.Files {
		handle := C.dlopen((*C.char)(String(file)), C.RTLD_LAZY|C.RTLD_LOCAL)
		if handle == nil {
			if cause == "" {
				cause = C.GoString(C.dlerror())
			}
		} else if missing := l.Bind(handle); missing != "" {
			cause = file + " lacks " + missing
		} else {
			l.Bind = nil
			return nil
		}
	}
	return fmt.Errorf("cannot load the %s library (%s); install %s, or add its folder to LD_LIBRARY_PATH", l.Name, cause, l.Packages)
}

// String is s as a C string in Go memory, for a call that does not keep it.
func String(s string) unsafe.Pointer { return unsafe.Pointer(unsafe.StringData(s + "\x00")) }
