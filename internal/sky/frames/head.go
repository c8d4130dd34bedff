package frames

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/format/fits"
	"github.com/terasweep/terasweep/internal/format/wcs"
	"github.com/terasweep/terasweep/internal/user/inputs"
)

// readHead reads SCAMP's solutions: for each chip, a card on each line and then END.
func readHead(path string) ([]fits.Header, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, inputs.Unreadable(path, err)
	}
	defer file.Close()
	var headers []fits.Header
	var cards fits.Header
	lines := bufio.NewScanner(file)
	for lines.Scan() {
		if strings.TrimSpace(lines.Text()) == "END" {
			headers, cards = append(headers, cards), nil
		} else {
			cards = append(cards, fmt.Sprintf("%-80s", lines.Text())[:80])
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if slices.ContainsFunc(cards, func(card string) bool { return fits.Value(card) != "" }) {
		headers = append(headers, cards)
	}
	return headers, nil
}

// withHead lets a head's cards override the image's. A whole solution replaces the image's, distortions included.
func withHead(cards, head fits.Header) fits.Header {
	if head.Text("CTYPE1") != "" && head.Text("CRPIX1") != "" && head.Text("CRVAL1") != "" {
		cards = cards.Without(wcs.IsCard)
	}
	return wcs.Inherit(head, cards)
}
