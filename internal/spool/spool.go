// Package spool makes scratch files that have no name, so that not even SIGKILL leaves them behind.
package spool

import (
	"fmt"
	"os"
)

// Create opens a nameless file in dir, or in the default temporary folder if dir is empty.
func Create(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "terasweep-spool-")
	if err != nil {
		return nil, marked(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		file.Close()
		return nil, marked(err)
	}
	return file, nil
}

// Path is a name by which a C library can open file again.
func Path(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }
