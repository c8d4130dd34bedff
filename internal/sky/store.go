package sky

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/sky/frames"
	"github.com/terasweep/terasweep/internal/sky/manifest"
	"github.com/terasweep/terasweep/internal/sky/stitched"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/mpi"
	"github.com/terasweep/terasweep/tiles"
	"github.com/terasweep/terasweep/toast"
)

// A StoreMode says whether a stitch writes its pixels to stitch.zarr. It is a flag's value.
type StoreMode string

// The modes. Without a store, the later stages draw from the inputs.
const (
	AutoStore StoreMode = "auto"
	KeepStore StoreMode = "keep"
	NoStore   StoreMode = "none"
)

// autoStoreBytes is the most pixels' bytes that AutoStore keeps.
const autoStoreBytes = 2 << 30

func (m StoreMode) String() string { return string(m) }

// Type names the flag's value.
func (StoreMode) Type() string { return "mode" }

// Set reads a mode's name.
func (m *StoreMode) Set(name string) error {
	*m = StoreMode(strings.ToLower(name))
	if *m != AutoStore && *m != KeepStore && *m != NoStore {
		return errors.New("choose auto, keep or none")
	}
	return nil
}

// storeBytes is about the size of the store's pixels.
func (l layout) storeBytes() float64 {
	return l.Pixels * float64(l.Store.Channels*l.Store.Depth.Bytes())
}

// chooseStore decides whether to keep the pixels. Auto also keeps a store that the folder has, and one
// that a HiPS needs because its ranks cannot all see the inputs. It is collective.
func (p *plan) chooseStore(job Job, mode StoreMode) error {
	needed := job.display.hips != nil && !seenByAll(job.World, p.pool)
	if needed && mode == NoStore {
		return exit.Shared(exit.BadInputf("--store none: a HiPS is drawn from the inputs, and some nodes cannot see them all; use --store keep"))
	}
	had := ranks.Broadcast(job.World, job.World.Rank() == 0 && hasStore(stitched.Folder(job.Dir)))
	p.keep = mode == KeepStore || mode == AutoStore && (needed || had || p.storeBytes() <= autoStoreBytes)
	return nil
}

func hasStore(folder stitched.Folder) bool {
	_, err := tiles.OpenStore(folder.StoreDir())
	return err == nil
}

// seenByAll reports whether every node has every input. It is collective.
func seenByAll(world *mpi.World, pool *frames.Pool) bool {
	unseen := len(world.Nodes()) > 1 && ranks.LeadsNode(world) && !pool.SeesAll()
	return !slices.Contains(ranks.Allgather(world, unseen), true)
}

func unitFiles(r *stitched.Record, t toast.Tile) []string {
	edges := r.Folder.EdgesPath(r.Store.Array, t)
	if !r.HasStore() {
		return []string{edges}
	}
	pixels, labels := r.Store.ShardPaths(t)
	return []string{pixels, labels, edges}
}

// isNoShard is for the files in the store and among the edges that are not a tile's, such as a user's notes.
func isNoShard(path string) bool { return !shardName.MatchString(path) }

var shardName = regexp.MustCompile(`/(pixels/c|labels/c|edges)/\d+/\d+(/0)?$`)

// withdrawStale removes the marks of an earlier, different stitch, whose store is about to change or go.
func withdrawStale(earlier, next *stitched.Record) error {
	if earlier != nil && earlier.Plan == next.Plan {
		return nil
	}
	if err := errors.Join(os.RemoveAll(next.Folder.RecordPath()), os.RemoveAll(next.Folder.Path(manifest.FileName))); err != nil {
		return err
	}
	if !next.HasStore() {
		return removeStore(next.Store.Dir)
	}
	// With another number of channels, what was a shard's file may have to be a folder.
	if old, err := tiles.OpenStore(next.Store.Dir); err != nil || old != next.Store {
		return errors.Join(files.Prune(next.Store.Dir, isNoShard), next.Store.WriteMetadata())
	}
	return nil
}

// removeStore leaves any files that the user has put there.
func removeStore(dir string) error {
	err := files.Prune(dir, func(path string) bool { return isNoShard(path) && filepath.Base(path) != "zarr.json" })
	_ = syscall.Rmdir(dir) // unless it is gone, or not empty
	return err
}

// pruneShards removes the files of tiles that the stitch no longer covers.
func pruneShards(r *stitched.Record) error {
	wanted := map[string]bool{}
	for t := range r.Cover.Under(toast.Tile{}, r.Store.Array.TileLevel) {
		for _, path := range unitFiles(r, t) {
			wanted[path] = true
		}
	}
	keep := func(path string) bool { return wanted[path] || isNoShard(path) }
	return errors.Join(files.Prune(r.Store.Dir, keep), files.Prune(r.Folder.EdgesDir(), keep))
}
