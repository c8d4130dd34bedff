package correction

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Limits of a correction.
const (
	MaxBytes        = 1 << 30 // of a file, uncompressed
	MaxNesting      = 200     // nodes within nodes, and brackets in a formula
	MaxFormulaBytes = 1 << 16
)

// A Set is the corrections of a file, not yet parsed, by name.
type Set map[string]json.RawMessage

// ReadSet lists the corrections in a file's JSON.
func ReadSet(text []byte) (Set, error) {
	var file struct {
		Version     *int              `json:"schema_version"`
		Corrections []json.RawMessage `json:"corrections"`
		Compounds   []json.RawMessage `json:"compound_corrections"`
	}
	if err := json.Unmarshal(quoteInfinities(text), &file); err != nil {
		return nil, fmt.Errorf("not correctionlib's JSON: %w", err)
	}
	if file.Version == nil || *file.Version != 2 {
		return nil, fmt.Errorf(`not correctionlib's JSON with "schema_version": 2`)
	}
	set := Set{}
	for _, raw := range slices.Concat(file.Corrections, file.Compounds) {
		var named struct{ Name string }
		if err := json.Unmarshal(raw, &named); err != nil {
			return nil, fmt.Errorf("not correctionlib's JSON: %w", err)
		}
		if set[named.Name] != nil {
			return nil, fmt.Errorf("two corrections are named %q", named.Name)
		}
		set[named.Name] = raw
	}
	return set, nil
}

// quoteInfinities makes JSON of the words that Python writes for numbers that are not finite.
func quoteInfinities(text []byte) []byte {
	var out []byte
	copied, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case !inString && (c == 'I' || c == 'N'):
			start := i
			if i > copied && text[i-1] == '-' {
				start--
			}
			for _, word := range []string{"Infinity", "NaN"} {
				if bytes.HasPrefix(text[i:], []byte(word)) {
					out = fmt.Appendf(append(out, text[copied:start]...), `"%s"`, text[start:i+len(word)])
					copied = i + len(word)
				}
			}
			i = max(i, copied-1)
		}
	}
	if out == nil {
		return text
	}
	return append(out, text[copied:]...)
}

// Names lists the corrections in order.
func (s Set) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Only returns the part of the set that one correction needs.
func (s Set) Only(name string) Set {
	var compound struct{ Stack []string }
	_ = json.Unmarshal(s[name], &compound) // Parse says what is wrong with it
	part := Set{}
	for _, name := range append(compound.Stack, name) {
		if s[name] != nil {
			part[name] = s[name]
		}
	}
	return part
}
