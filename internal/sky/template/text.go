package template

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/terasweep/terasweep/internal/format/fits"
)

// readText reads a header with no data: a card on each line, as Montage and SWarp take it, or cards of 80
// characters. It is nil for any other file.
func readText(path string) fits.Header {
	const largest = 1 << 20
	if info, err := os.Stat(path); err != nil || info.Size() > largest {
		return nil
	}
	content, _ := os.ReadFile(path) // opening it as FITS reports the cause
	if bytes.ContainsFunc(content, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) }) {
		return nil
	}
	text := strings.TrimRight(string(content), "\r\n")
	if !strings.Contains(text[:min(len(text), 160)], "\n") {
		return fits.ParseHeader(text)
	}
	header := fits.Header{}
	for line := range strings.Lines(text) {
		keyword, value, isCard := strings.Cut(line, "=")
		keyword = strings.ToUpper(strings.TrimSpace(keyword))
		if keyword == "END" {
			break
		}
		if isCard && keyword != "" && len(keyword) <= 8 {
			header = append(header, fmt.Sprintf("%-8s= %-70s", keyword, strings.TrimSpace(value))[:80])
		}
	}
	return header
}
