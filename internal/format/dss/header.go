package dss

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	cardSize       = 80
	maxHeaderBytes = 1 << 20
)

// cards is a FITS header without its END card.
type cards []string

// readCards reads a header whose cards are run together or one to a line.
func readCards(path string) (cards, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxHeaderBytes))
	if err != nil {
		return nil, err
	}
	return parseCards(string(text))
}

func parseCards(text string) (cards, error) {
	var header cards
	for line := range strings.Lines(text) {
		for chunk := range slices.Chunk([]byte(strings.TrimRight(line, "\r\n")), cardSize) {
			card := string(chunk) + strings.Repeat(" ", cardSize-len(chunk))
			if keyword(card) == "END" {
				return header, nil
			}
			header = append(header, card)
		}
	}
	return nil, errors.New("not a plate header: it has no END card")
}

func keyword(card string) string { return strings.TrimSpace(card[:8]) }

// integer is the value of the first of keys that has one other than zero.
func (c cards) integer(keys ...string) int {
	for _, key := range keys {
		i := slices.IndexFunc(c, func(card string) bool { return keyword(card) == key })
		if i < 0 {
			continue
		}
		text, _, _ := strings.Cut(c[i][9:], "/")
		if value, _ := strconv.ParseFloat(strings.Trim(text, " '"), 64); value >= 1 && value < 1<<31 {
			return int(value)
		}
	}
	return 0
}

// zeroCorner mends first-generation headers, which give the scan's corner as
// pixel (1, 1) where the plate solution counts from (0, 0).
func (c cards) zeroCorner() {
	if c.integer("CNPIX1") != 1 || c.integer("CNPIX2") != 1 {
		return
	}
	for i, card := range c {
		if key := keyword(card); key == "CNPIX1" || key == "CNPIX2" {
			c[i] = fmt.Sprintf("%-8s= %20d%50s", key, 0, "")
		}
	}
}
