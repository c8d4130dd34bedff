package events

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// identity is the same for all names of a file, and for its copies if it has a UUID. A copy that was
// then updated keeps its UUID, so the size counts too.
func (f *file) identity() string {
	switch {
	case f.UUID != "":
		return fmt.Sprint("uuid ", f.UUID, f.Infos[0].Size, f.Entries)
	case inputs.IsURL(f.path):
		return f.path
	}
	if info, err := os.Stat(f.path); err == nil {
		stat := info.Sys().(*syscall.Stat_t)
		return fmt.Sprint("inode ", stat.Dev, stat.Ino)
	}
	path, _ := filepath.Abs(f.path) // only other nodes have it
	return path
}

// dropDuplicates keeps the first name of each file.
func (j *job) dropDuplicates() error {
	first := map[string]*file{}
	var distinct []*file
	for _, f := range j.files {
		identity := f.identity()
		switch earlier := first[identity]; {
		case earlier == nil:
			first[identity] = f
			distinct = append(distinct, f)
		case earlier.sample != f.sample:
			samples := j.analysis.samples
			return exit.BadInputf("%s: it is the same file as %s, and would count in both %s and %s; leave one out",
				f.path, earlier.path, samples[earlier.sample].Name, samples[f.sample].Name)
		default:
			j.run.Logf("%s is the same file as %s, and counts once.", f.path, earlier.path)
		}
	}
	j.files = distinct
	return nil
}
