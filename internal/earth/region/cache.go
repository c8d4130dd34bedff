package region

import (
	"fmt"
	"os"
)

// A Cache keeps the file that it read last, since each tile and period needs it, and parsing the world's borders takes
// far longer than summing a tile. It is not safe for concurrent use.
type Cache struct {
	key     string
	regions []Region
}

// Read is as [Read]. Callers must not change the regions.
func (c *Cache) Read(path, property string) ([]Region, error) {
	info, err := os.Stat(path)
	if err != nil {
		return Read(path, property) // for its error
	}
	key := fmt.Sprintf("%q %q %d %d", path, property, info.Size(), info.ModTime().UnixNano())
	if key != c.key {
		regions, err := Read(path, property)
		if err != nil {
			return nil, err
		}
		*c = Cache{key, regions}
	}
	return c.regions, nil
}
