package files

import (
	"fmt"
	"os"
)

// Spool opens a scratch file in dir, or in the default temporary folder if dir is empty. It has no name, so
// not even SIGKILL leaves it behind.
func Spool(dir string) (*os.File, error) {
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

// SpoolPath is a name by which a C library can open file again.
func SpoolPath(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }
