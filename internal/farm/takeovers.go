package farm

import (
	"cmp"
	"os"
	"path/filepath"
)

// mostTakeovers ends the life of a file that kills its worker, as by filling a node's memory. It is
// high enough to spare files that only happened to be on workers that died.
const mostTakeovers = 10

// countTakeover adds one to a claim's count, which is the size of a file, and returns the count.
func (l layout) countTakeover(c *claim) (int64, error) {
	if err := os.MkdirAll(l.takeovers(), 0o777); err != nil {
		return 0, err
	}
	tally, err := os.OpenFile(filepath.Join(l.takeovers(), c.key), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return 0, err
	}
	_, err = tally.WriteString("\n")
	info, statErr := tally.Stat()
	if err = cmp.Or(err, statErr, tally.Close()); err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (l layout) forgetTakeovers(c *claim) { _ = os.Remove(filepath.Join(l.takeovers(), c.key)) }
