package jobs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// Key returns a short digest of values, each written as a Go literal ("%#v"). Pass numbers, strings and
// slices of those. The literal of a struct holds the names of its type and fields, so renaming one would
// make finished work run again: spell a struct out with [Struct].
func Key(values ...any) string {
	hash := sha256.New()
	for _, value := range values {
		fmt.Fprintf(hash, "%#v\x00", value)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// A Literal is a value for [Key] whose spelling is fixed, whatever the program calls its types.
type Literal string

// GoString returns the spelling.
func (l Literal) GoString() string { return string(l) }

// Struct spells a struct from a label, and then each field's label and value.
func Struct(label string, fields ...any) Literal {
	parts := make([]string, len(fields)/2)
	for i := range parts {
		parts[i] = fmt.Sprintf("%s:%#v", fields[2*i], fields[2*i+1])
	}
	return Literal(label + "{" + strings.Join(parts, ", ") + "}")
}

// List spells a slice or array from a label, such as "[]sky.Frame", and a spelling for its items.
func List[T, S any](label string, items []T, spell func(T) S) Literal {
	if items == nil {
		return Literal(label + "(nil)")
	}
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = fmt.Sprintf("%#v", spell(item))
	}
	return Literal(label + "{" + strings.Join(parts, ", ") + "}")
}
