package correction

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Certified holds, for each run, the first and last of each range of good luminosity blocks, in order and apart.
type Certified map[float64][][2]float64

// ReadCertified reads a list such as {"297050": [[12, 137], [193, 776]]}, which CMS calls a golden JSON.
func ReadCertified(text []byte) (Certified, error) {
	const form = `a list of certified runs is JSON such as {"297050": [[12, 137], [193, 776]]}`
	var runs map[string][][]uint32
	if err := json.Unmarshal(text, &runs); err != nil {
		return nil, fmt.Errorf("%s: %w", form, err)
	}
	c := Certified{}
	for name, ranges := range runs {
		run, err := strconv.ParseUint(strings.TrimSpace(name), 10, 32)
		if err != nil || slices.ContainsFunc(ranges, func(r []uint32) bool { return len(r) != 2 || r[0] > r[1] }) {
			return nil, fmt.Errorf("%s, and its run %.40q is not", form, name)
		}
		for _, r := range ranges {
			c[float64(run)] = append(c[float64(run)], [2]float64{float64(r[0]), float64(r[1])})
		}
	}
	for run, ranges := range c {
		slices.SortFunc(ranges, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
		apart := ranges[:1]
		for _, r := range ranges[1:] {
			if last := &apart[len(apart)-1]; r[0] <= last[1] {
				last[1] = max(last[1], r[1])
			} else {
				apart = append(apart, r)
			}
		}
		c[run] = apart
	}
	return c, nil
}

// Has reports whether a luminosity block is certified.
func (c Certified) Has(run, block float64) bool {
	ranges := c[run]
	i := sort.Search(len(ranges), func(i int) bool { return block <= ranges[i][1] })
	return i < len(ranges) && ranges[i][0] <= block
}
