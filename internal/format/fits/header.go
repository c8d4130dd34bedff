package fits

import (
	"fmt"
	"math"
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

const hierarch = "HIERARCH "

// Keyword is the name of a card. That of a HIERARCH card is the words that follow.
func Keyword(card string) string {
	if long, ok := strings.CutPrefix(card, hierarch); ok {
		long, _, _ = strings.Cut(long, "=")
		return strings.TrimSpace(long)
	}
	return strings.TrimSpace(card[:min(8, len(card))])
}

// Value is the value of a card, without quotes or comment; "" if it has none.
func Value(card string) string {
	equals := strings.IndexByte(card, '=')
	if equals < 0 || equals != 8 && !strings.HasPrefix(card, hierarch) {
		return ""
	}
	value := strings.TrimSpace(card[equals+1:])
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
		if card[0] != keyword[0] && card[0] != hierarch[0] {
			continue
		}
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

// Positive is the value of the first of the keywords that has a finite one above zero, or 0.
func (h Header) Positive(keywords ...string) float64 {
	for _, keyword := range keywords {
		if value, _ := h.Number(keyword); value > 0 && !math.IsInf(value, 1) {
			return value
		}
	}
	return 0
}

// Without is a copy of h that lacks the keywords which match.
func (h Header) Without(matches func(keyword string) bool) Header {
	return slices.DeleteFunc(slices.Clone(h), func(card string) bool { return matches(Keyword(card)) })
}

// Inheriting is h and then those cards of a primary header that h lacks, except the ones that describe the HDU itself.
func (h Header) Inheriting(primary Header) Header {
	own := map[string]bool{}
	for _, keyword := range strings.Fields("SIMPLE EXTEND EXTNAME EXTVER BSCALE BZERO BLANK CHECKSUM DATASUM") {
		own[keyword] = true
	}
	for _, card := range h {
		own[Keyword(card)] = true
	}
	return slices.Concat(h, primary.Without(func(keyword string) bool { return own[keyword] || strings.HasPrefix(keyword, "NAXIS") }))
}

// With is a copy of h in which the keyword has the value; see Card.
func (h Header) With(keyword string, value any) Header {
	others := h.Without(func(other string) bool { return other == keyword })
	return append(others, Card(keyword, value))
}
