package fits

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	cardSize  = 80
	blockSize = 2880
)

// Header is a list of 80-character cards, without END.
type Header []string

// ParseHeader cuts text into cards, up to END.
func ParseHeader(text string) Header {
	var h Header
	for ; len(text) >= cardSize && Keyword(text) != "END"; text = text[cardSize:] {
		h = append(h, text[:cardSize])
	}
	return h
}

// Card formats a string, bool, int or float64 under a keyword.
func Card(keyword string, value any) string {
	var text string
	switch v := value.(type) {
	case string:
		text = fmt.Sprintf("'%-8.64s'", strings.ReplaceAll(v, "'", ""))
	case bool:
		text = fmt.Sprintf("%20s", map[bool]string{true: "T", false: "F"}[v])
	case float64:
		text = strconv.FormatFloat(v, 'E', 16, 64)
	default:
		text = fmt.Sprintf("%20d", v)
	}
	return keyword + padding(keyword, 8) + "= " + text + padding(text, 70)
}

func padding(text string, width int) string { return strings.Repeat(" ", max(width-len(text), 0)) }

// Keyword is the name of a card.
func Keyword(card string) string { return strings.TrimSpace(card[:min(8, len(card))]) }

// Value is the value of a card, without quotes or comment; "" if it has none.
func Value(card string) string {
	if len(card) < 10 || card[8] != '=' {
		return ""
	}
	value := strings.TrimSpace(card[9:])
	if quoted, ok := strings.CutPrefix(value, "'"); ok {
		value, _, _ = strings.Cut(quoted, "'")
	} else {
		value, _, _ = strings.Cut(value, "/")
	}
	return strings.TrimSpace(value)
}

// Text is the value of the first card with the keyword, or "".
func (h Header) Text(keyword string) string {
	for _, card := range h {
		if Keyword(card) == keyword {
			return Value(card)
		}
	}
	return ""
}

// Number is the value of the first card with the keyword, even if it is quoted.
func (h Header) Number(keyword string) (value float64, ok bool) {
	value, err := strconv.ParseFloat(strings.Replace(strings.ToUpper(h.Text(keyword)), "D", "E", 1), 64)
	return value, err == nil
}

// With is a copy of h in which the keyword has the value; see Card.
func (h Header) With(keyword string, value any) Header {
	others := slices.DeleteFunc(slices.Clone(h), func(card string) bool { return Keyword(card) == keyword })
	return append(others, Card(keyword, value))
}
