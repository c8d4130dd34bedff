package lang

import "strings"

// Suggest returns "; did you mean X?" for the candidate nearest to name, or "" if none is near.
func Suggest(name string, candidates []string) string {
	const longestName = 200
	best, limit := "", len(name)/2+1
	for _, candidate := range candidates {
		if len(name) > longestName || len(candidate) > longestName {
			continue
		}
		d := editDistance(strings.ToLower(name), strings.ToLower(candidate))
		if d < limit || d == limit && candidate < best {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b string) int {
	before, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, previous, row = previous, row, before
		row[0] = i + 1
		for j := range len(b) {
			replaced := previous[j]
			if a[i] != b[j] {
				replaced++
			}
			row[j+1] = min(replaced, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
