package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/terasweep/terasweep/internal/user/exit"
)

// markName is the extended attribute by which terasweep knows a file again. It holds the file's size
// and time, so a file that has been edited since counts as the user's.
const markName = "user.terasweep"

// A Named is an output that the user names and that belongs to no run folder.
type Named struct {
	Path   string
	Inputs []string
	Force  bool // move another's file aside, as Path.~1~
}

// Check refuses an output that is an input, or that would replace a file which terasweep did not write.
func (n Named) Check() error {
	info, err := os.Stat(n.Path)
	if err != nil {
		return nil // writing reports any other cause than absence
	}
	for _, input := range n.Inputs {
		if SameFile(input, n.Path) {
			return exit.BadInputf("%s: is an input too; name another output", n.Path)
		}
	}
	if !info.Mode().IsRegular() {
		return exit.BadInputf("%s: is not a file; name a file as the output", n.Path)
	}
	if !n.Force && n.isForeign() {
		return exit.BadInputf("%s: exists, and terasweep did not write it as it is; move it away, or name another output", n.Path)
	}
	return nil
}

// Write creates the output with what fill writes.
func (n Named) Write(fill func(*os.File) error) error {
	if err := n.Check(); err != nil {
		return err
	}
	return write(n.Path, fill, n.Adopt)
}

// Adopt makes a finished file the output.
func (n Named) Adopt(temp string) error {
	info, err := os.Stat(temp)
	if err != nil {
		return err
	}
	noAttributes := unix.Setxattr(temp, markName, []byte(markOf(info)), 0)
	if err := Sync(temp); err != nil {
		return err
	}
	if err := n.Check(); err != nil {
		return err
	}
	if err := n.moveAside(); err != nil {
		return err
	}
	if err := os.Rename(temp, n.Path); err != nil {
		return err
	}
	if noAttributes != nil {
		return WriteBytes(n.markFile(), []byte(markOf(info)))
	}
	return Sync(n.Path)
}

func (n Named) moveAside() error {
	for number := 1; n.isForeign(); number++ {
		err := RenameNoReplace(n.Path, fmt.Sprintf("%s.~%d~", n.Path, number))
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// IsOurs reports whether the output is as terasweep wrote it, or absent.
func (n Named) IsOurs() bool { return !n.isForeign() }

func (n Named) isForeign() bool {
	info, err := os.Stat(n.Path)
	if err != nil || info.Size() == 0 {
		return false
	}
	mark := make([]byte, 64)
	if length, err := unix.Getxattr(n.Path, markName, mark); err == nil {
		return string(mark[:length]) != markOf(info)
	}
	mark, _ = os.ReadFile(n.markFile()) // none is no mark
	return string(mark) != markOf(info)
}

// markFile holds the mark on a filesystem without extended attributes, such as NFS 3.
func (n Named) markFile() string {
	return filepath.Join(filepath.Dir(n.Path), "."+filepath.Base(n.Path)+".terasweep")
}

func markOf(info fs.FileInfo) string {
	return fmt.Sprintf("1 %d %d", info.Size(), info.ModTime().UnixNano())
}
