package manifest

import (
	"fmt"
	"strings"
)

// Skipped is a bad input that was left out.
type Skipped struct {
	Name  string `json:"name"`
	Cause string `json:"cause"`
}

// ListSkipped names the first few with their causes. Each line but the first is indented.
func ListSkipped(skipped []Skipped) string {
	const shown = 20
	var lines []string
	for _, s := range skipped[:min(shown, len(skipped))] {
		lines = append(lines, s.Name+": "+s.Cause)
	}
	if len(skipped) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(skipped)-shown))
	}
	return strings.Join(lines, "\n  ")
}
