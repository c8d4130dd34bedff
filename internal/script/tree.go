package script

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

type entryKind uint8

const (
	gone entryKind = iota
	folder
	made    // a version
	written // text from redirections
)

// An entry is what the script has put at a path. It is never changed once it is in a tree.
type entry struct {
	kind     entryKind
	mode     fs.FileMode
	modified int64
	version  *version

	kept     int64 // for written text, how much of the real file it follows
	last     *chunk
	keepMode bool // the mode is that of a file that it replaces, or from the script's umask
}

// A chunk is text, or a stream of a task, that was appended to a file.
type chunk struct {
	before *chunk
	text   string
	from   *task
	stream int
}

// content joins the chunks. It is complete if their tasks have ended.
func (e *entry) content() (text string, complete bool) {
	var parts []string
	complete = true
	for c := e.last; c != nil; c = c.before {
		switch {
		case c.from == nil:
			parts = append(parts, c.text)
		case c.from.outcome != nil:
			parts = append(parts, c.from.outcome.Streams[c.stream])
		default:
			complete = false
		}
	}
	slices.Reverse(parts)
	return strings.Join(parts, ""), complete
}

// A tree holds changes to the real folders, by folder and name. Its paths have no links in them.
type tree map[string]map[string]*entry

func (t tree) get(path string) *entry {
	dir, name := filepath.Split(path)
	return t[dir][name]
}

func (t tree) put(path string, e *entry) (old *entry) {
	dir, name := filepath.Split(path)
	if t[dir] == nil {
		t[dir] = map[string]*entry{}
	}
	old, t[dir][name] = t[dir][name], e
	return old
}

// paths returns all paths, each folder before what it holds.
func (t tree) paths() (paths []string) {
	for dir, entries := range t {
		for name := range entries {
			paths = append(paths, dir+name)
		}
	}
	slices.Sort(paths)
	return paths
}

// A file is what a path leads to, as the script sees it.
type file struct {
	path   string      // without links; empty if its folder does not exist
	entry  *entry      // nil if the script has not touched it
	real   fs.FileInfo // otherwise this, if it exists
	linked bool        // the name itself is a symbolic link
}

func (f file) exists() bool { return f.real != nil || f.entry != nil && f.entry.kind != gone }

func (f file) mode() fs.FileMode {
	switch {
	case f.real != nil:
		return f.real.Mode()
	case f.entry != nil:
		return f.entry.mode
	}
	return 0
}

func (f file) isFolder() bool  { return f.mode().IsDir() }
func (f file) isRegular() bool { return f.exists() && f.mode().IsRegular() }

// hasOtherNames reports whether a change to the file's content would show under another name.
func (f file) hasOtherNames() bool { return f.real != nil && f.real.Sys().(*syscall.Stat_t).Nlink > 1 }

// A view is the real folders under a tree.
type view struct {
	ahead    tree
	folders  map[string]file     // that find has resolved
	listings map[string][]string // of real folders
}

func newView() view { return view{tree{}, map[string]file{}, map[string][]string{}} }

// change puts an entry in the tree. A removal that hides nothing is dropped, which keeps listings short.
func (v *view) change(path string, e *entry) (old *entry) {
	if old = v.ahead.put(path, e); e.kind == gone && stampAt(path) == noFile {
		dir, name := filepath.Split(path)
		delete(v.ahead[dir], name)
	}
	return old
}

// find resolves an absolute path as the kernel would.
func (v *view) find(path string) file {
	const mostLinks = 40
	return v.follow(path, mostLinks)
}

func (v *view) follow(path string, links int) file {
	dir, name := filepath.Split(path)
	if dir == "" || links < 0 || strings.Contains(path, "\x00") {
		return file{}
	}
	parent := file{path: "/"}
	if dir = strings.TrimRight(dir, "/"); dir != "" {
		var known bool
		if parent, known = v.folders[dir]; !known {
			if parent = v.follow(dir, links); !parent.isFolder() {
				return file{}
			}
			v.folders[dir] = parent
		}
	}
	f := file{path: filepath.Join(parent.path, name)}
	if f.entry = v.ahead.get(f.path); f.entry != nil {
		return f
	}
	if f.real, _ = os.Lstat(f.path); f.mode()&fs.ModeSymlink == 0 {
		return f
	}
	target, _ := os.Readlink(f.path)
	f = v.follow(absolute(parent.path, target), links-1)
	f.linked = true
	return f
}

// names returns, sorted, the names in a resolved folder that start with prefix.
func (v *view) names(dir, prefix string) []string {
	listing, known := v.listings[dir]
	if !known {
		entries, _ := os.ReadDir(dir) // the script may have made it
		for _, e := range entries {
			listing = append(listing, e.Name())
		}
		v.listings[dir] = listing
	}
	found := map[string]bool{}
	for i, _ := slices.BinarySearch(listing, prefix); i < len(listing) && strings.HasPrefix(listing[i], prefix); i++ {
		found[listing[i]] = true
	}
	for name, e := range v.ahead[strings.TrimSuffix(dir, "/")+"/"] {
		if !strings.HasPrefix(name, prefix) {
			continue
		}
		if e.kind == gone {
			delete(found, name)
		} else {
			found[name] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// absolute joins a name to a folder without cleaning it, since ".." may follow a link.
func absolute(dir, name string) string {
	if name == "" || name[0] == '/' {
		return name
	}
	return dir + "/" + name
}
