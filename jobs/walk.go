package jobs

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/terasweep/terasweep/internal/ranks"
)

// EachFolder calls visit once for each of the folders that lie depth levels below root, in the run folder. Rank 0 only
// lists them, and the ranks that see the run folder share the visits. It is collective.
func (r *Run) EachFolder(root string, depth int, visit func(folder string) error) error {
	var folders []string
	if r.ledger != nil {
		folders = foldersBelow(root, depth)
	}
	return r.shareFolders(ranks.Broadcast(r.world, folders), visit)
}

func (r *Run) shareFolders(folders []string, visit func(folder string) error) (err error) {
	for i := slices.Index(r.seeing, r.world.Rank()); r.seesDir && i < len(folders) && err == nil; i += len(r.seeing) {
		err = visit(folders[i])
	}
	return ranks.Agree(r.world, err)
}

func foldersBelow(root string, depth int) (folders []string) {
	if depth == 0 {
		return []string{root}
	}
	entries, _ := os.ReadDir(root) // what cannot be listed holds nothing to visit
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, foldersBelow(filepath.Join(root, entry.Name()), depth-1)...)
		}
	}
	return folders
}
