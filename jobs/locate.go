package jobs

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/terasweep/terasweep/internal/files"
)

// A stamp tells one version of a file from another. The zero value is no file.
type stamp struct {
	Size, Modified int64 // both 0 for a folder
	Mode           fs.FileMode
	Exists         bool
}

func stampOf(path string) stamp { return stampFrom(os.Stat(path)) }

// linkStampOf describes a link itself, and not what it leads to.
func linkStampOf(path string) stamp { return stampFrom(os.Lstat(path)) }

func stampFrom(info fs.FileInfo, err error) stamp {
	switch {
	case err != nil:
		return stamp{}
	case info.IsDir():
		return stamp{Mode: fs.ModeDir, Exists: true}
	}
	return stamp{info.Size(), info.ModTime().UnixNano(), info.Mode(), true}
}

// stampsOf overlaps its calls, each of which is a round trip on a network filesystem.
func stampsOf(paths []string) []stamp {
	const batch, lanes = 64, 16
	stamps := make([]stamp, len(paths))
	stride := min(lanes, 1+len(paths)/batch)
	lane := func(first int) {
		for i := first; i < len(paths); i += stride {
			stamps[i] = stampOf(paths[i])
		}
	}
	var others sync.WaitGroup
	for first := 1; first < stride; first++ {
		others.Go(func() { lane(first) })
	}
	lane(0)
	others.Wait()
	return stamps
}

func (s stamp) appendTo(data []byte) []byte {
	if !s.Exists {
		return append(data, 0)
	}
	return binary.AppendVarint(binary.AppendVarint(append(data, 1), s.Size), s.Modified)
}

func digest(stamps []stamp) uint64 {
	if len(stamps) == 0 {
		return 0
	}
	hash := fnv.New64a()
	for _, s := range stamps {
		hash.Write(s.appendTo(nil))
	}
	return hash.Sum64()
}

// A location is a file and the nodes that have it.
type location struct {
	stamp
	nodes    []int // ascending; nil means all
	conflict error
}

func (l *location) isOn(node int) bool {
	_, found := slices.BinarySearch(l.nodes, node)
	return found || l.nodes == nil
}

// locate finds absolute paths. It spares the other nodes the files of a network filesystem.
func (r *Run) locate(paths []string) []location {
	locations := make([]location, len(paths))
	nodes := r.world.Nodes()
	var asked []int
	var askedPaths []string
	networked := map[string]bool{}
	for i, s := range stampsOf(paths) {
		locations[i].stamp = s
		if len(nodes) == 1 {
			continue
		}
		dir := filepath.Dir(paths[i])
		if _, known := networked[dir]; !known {
			networked[dir] = isNetworked(dir)
		}
		if s.Exists && networked[dir] && len(r.sharers) == len(nodes) {
			continue
		}
		if s.Exists {
			locations[i].nodes = []int{0}
		}
		asked, askedPaths = append(asked, i), append(askedPaths, paths[i])
	}
	if len(asked) == 0 {
		return locations
	}
	for first := 1; first < len(nodes); first += replyTags {
		answers := make([][]stamp, min(replyTags, len(nodes)-first))
		var calls sync.WaitGroup
		for i := range answers {
			calls.Go(func() { answers[i] = r.files.stamps(nodes[first+i].Ranks[0], askedPaths) })
		}
		calls.Wait()
		for i, stamps := range answers {
			for j, s := range stamps {
				r.addCopy(&locations[asked[j]], askedPaths[j], first+i, s)
			}
		}
	}
	for _, i := range asked {
		if len(locations[i].nodes) == len(nodes) {
			locations[i].nodes = nil
		}
	}
	return locations
}

// addCopy notes what a node has under path. Users' files of one size are copies of each other, but
// in scratch only the newest counts, since a killed run may have left the others.
func (r *Run) addCopy(l *location, path string, node int, s stamp) {
	switch {
	case !s.Exists:
	case !l.Exists || r.scratch.holds(path) && s.Modified > l.Modified:
		l.stamp, l.nodes = s, []int{node}
	case r.scratch.holds(path) && s != l.stamp:
	case s.Size != l.Size:
		names := r.world.Nodes()
		l.conflict = fmt.Errorf("%s: %d bytes on %s but %d on %s; make the copies alike or rename one",
			path, l.Size, names[l.nodes[0]].Name, s.Size, names[node].Name)
	default:
		l.Modified, l.nodes = max(l.Modified, s.Modified), append(l.nodes, node)
	}
}

// isNetworked reports whether dir is on a filesystem that a cluster's nodes share.
func isNetworked(dir string) bool {
	d, _ := files.DiskOf(dir) // a folder that is missing here is not shared
	return d.Network
}
