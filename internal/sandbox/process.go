package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// A process is read from /proc. One that has gone has no children and takes nothing.
type process int

func (p process) path(name string) string { return fmt.Sprintf("/proc/%d/%s", p, name) }

func (p process) children() (children []process) {
	lists, _ := filepath.Glob(p.path("task/*/children"))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(word); err == nil {
				children = append(children, process(child))
			}
		}
	}
	return children
}

func (p process) descendants() []process {
	family := p.children()
	for i := 0; i < len(family); i++ {
		family = append(family, family[i].children()...)
	}
	return family
}

// memory leaves out mapped files, which the kernel can drop.
func (p process) memory() (bytes int64) {
	status, _ := os.ReadFile(p.path("status"))
	for line := range strings.Lines(string(status)) {
		switch words := strings.Fields(line); {
		case len(words) != 3:
		case words[0] == "RssAnon:", words[0] == "RssShmem:", words[0] == "VmSwap:":
			kib, _ := strconv.ParseInt(words[1], 10, 64)
			bytes += kib << 10
		}
	}
	return bytes
}

// unnamedFiles adds up the open files that no folder lists.
func unnamedFiles(family []process) (inMemory, onDisk int64) {
	counted := map[[2]uint64]bool{}
	for _, p := range family {
		descriptors, _ := filepath.Glob(p.path("fd/*"))
		for _, path := range descriptors {
			var stat syscall.Stat_t
			if syscall.Stat(path, &stat) != nil || stat.Nlink > 0 || counted[[2]uint64{stat.Dev, stat.Ino}] {
				continue
			}
			counted[[2]uint64{stat.Dev, stat.Ino}] = true
			if target, _ := os.Readlink(path); strings.HasPrefix(target, "/memfd:") {
				inMemory += stat.Blocks * blockBytes
			} else {
				onDisk += stat.Blocks * blockBytes
			}
		}
	}
	return inMemory, onDisk
}
