package root

import (
	"context"
	"slices"

	"github.com/terasweep/terasweep/internal/format/root/storage"
)

// maxValues is the most items at any level of a branch in one batch.
const maxValues = MaxRecord / 4

var errTooManyValues = badf("a batch of entries holds more than %d values", maxValues)

// A Column holds the values of one branch for a batch of entries.
type Column struct {
	Type    Type
	Raw     []byte  // big-endian; see Type.Decode
	Offsets []int32 // of a list or text: entry i has the items from Offsets[i] up to Offsets[i+1]
	// Inner continues Offsets for items that are lists themselves. The bytes of strings are the last level.
	Inner [][]int32
}

// Level returns Offsets for level 0, and Inner after that.
func (c *Column) Level(level int) []int32 {
	if level == 0 {
		return c.Offsets
	}
	return c.Inner[level-1]
}

func (c *Column) setLevels(levels [][]int32) {
	if len(levels) > 0 {
		c.Offsets, c.Inner = levels[0], levels[1:]
	}
}

// multiples returns the offsets of n lists of one size. It keeps those of an earlier call.
func multiples(offsets []int32, n, size int) ([]int32, error) {
	if n*size > maxValues {
		return nil, errTooManyValues
	}
	for len(offsets) <= n {
		offsets = append(offsets, int32(len(offsets)*size))
	}
	return offsets[:n+1], nil
}

// A Reader reads some branches over a range of entries.
type Reader struct {
	trees   []treeReader
	columns []Column
	left    int64
}

// A treeReader fills the columns of one TTree or RNTuple.
type treeReader interface {
	// available returns how many entries, up to limit, the next read may ask for.
	available(ctx context.Context, limit int) (int, error)
	read(ctx context.Context, n int) error
	fetchedBytes() int64
	close()
}

// NewReader prepares to read the entries from first up to end. The branches must include the
// counters of those that have one. The column of a counter has the Offsets of what it counts.
// friends are the files of the branches that [Tree.Befriend] added, in its order.
func NewReader(ctx context.Context, source storage.File, branches []*Branch, first, end int64, friends ...storage.File) (*Reader, error) {
	r := &Reader{columns: make([]Column, len(branches)), left: end - first}
	if i := slices.IndexFunc(branches, func(b *Branch) bool { return b.Type == Unsupported }); i >= 0 {
		return nil, badf("branch %s has the type %s, which cannot be read", branches[i].Name, branches[i].Class)
	}
	for friend, source := range append([]storage.File{source}, friends...) {
		var own []*Branch
		var columns []*Column
		for i, b := range branches {
			if b.Friend == friend || len(friends) == 0 {
				r.columns[i].Type = b.Type
				own, columns = append(own, b), append(columns, &r.columns[i])
			}
		}
		var tree treeReader
		var err error
		if len(own) > 0 && own[0].Layout == Paged {
			tree, err = newPageReader(ctx, source, own, columns, first, end)
		} else {
			tree, err = newBasketReader(ctx, source, own, columns, first, end)
		}
		if err != nil {
			return nil, ofFriend(friend, err)
		}
		r.trees = append(r.trees, tree)
	}
	return r, nil
}

// Fetched is the number of bytes so far.
func (r *Reader) Fetched() (bytes int64) {
	for _, tree := range r.trees {
		bytes += tree.fetchedBytes()
	}
	return bytes
}

// Close gives up the memory behind the columns. It leaves the files open.
func (r *Reader) Close() {
	for _, tree := range r.trees {
		tree.close()
	}
}

// Next reads up to limit entries, and returns how many: 0 at the end or on an error. The columns are
// in the order of the branches, and last until the next call.
func (r *Reader) Next(ctx context.Context, limit int) (n int, _ []Column, err error) {
	if r.left <= 0 {
		return 0, nil, nil
	}
	n = int(min(int64(limit), r.left))
	for friend, tree := range r.trees {
		if n, err = tree.available(ctx, n); err != nil {
			return 0, nil, ofFriend(friend, err)
		}
	}
	for friend, tree := range r.trees {
		if err := tree.read(ctx, n); err != nil {
			return 0, nil, ofFriend(friend, err)
		}
	}
	r.left -= int64(n)
	return n, r.columns, nil
}
