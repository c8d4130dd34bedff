package command

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Values maps what stands between a placeholder's braces to its text.
type Values map[string]string

// pathNames are GNU parallel's placeholders.
var pathNames = []string{"", ".", "/", "//", "/.", "#"}

// PathValues returns the values for the number-th input, counted from 1: {} is the path, {.} the
// path without its extension, {/} its last part, {//} its folder, {/.} its last part without the
// extension, and {#} the number. A path that starts with a dash gets "./" before it.
func PathValues(path string, number int) Values {
	return TextValues(NotAnOption(path), number)
}

// NotAnOption puts "./" before a path that starts with a dash.
func NotAnOption(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

// IsPathPlaceholder reports whether name is one of those of [PathValues].
func IsPathPlaceholder(name string) bool { return slices.Contains(pathNames, name) }

// Placeholders returns what stands between each pair of braces in text.
func Placeholders(text string) (names []string) {
	replacePlaceholders(text, func(name string) (string, bool) {
		names = append(names, name)
		return "", false
	})
	return names
}

// TextValues is [PathValues] for text that need not be a path, such as a negative number.
func TextValues(text string, number int) Values {
	base := filepath.Base(text)
	extension := filepath.Ext(base)
	if extension == base {
		extension = ""
	}
	return Values{
		"": text, ".": strings.TrimSuffix(text, extension),
		"/": base, "//": filepath.Dir(text), "/.": strings.TrimSuffix(base, extension),
		"#": strconv.Itoa(number),
	}
}

// Fill replaces the placeholders in text that is not a command, such as the pattern for a path.
func (v Values) Fill(pattern string) string {
	return replacePlaceholders(pattern, func(name string) (string, bool) {
		value, ok := v[name]
		return value, ok
	})
}

// replacePlaceholders replaces each {name} that lookup knows. ${name} is left to the shell.
func replacePlaceholders(text string, lookup func(name string) (string, bool)) string {
	var out strings.Builder
	for {
		end := strings.IndexByte(text, '}')
		if end < 0 {
			return out.String() + text
		}
		piece := text[:end+1]
		if start := strings.LastIndexByte(piece, '{'); start >= 0 && !strings.HasSuffix(piece[:start], "$") {
			if value, ok := lookup(piece[start+1 : end]); ok {
				piece = piece[:start] + value
			}
		}
		out.WriteString(piece)
		text = text[end+1:]
	}
}

// Quote writes args as a line that a shell would read back unchanged.
func Quote(args ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if arg == "" || strings.Trim(arg, plain) != "" {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
