package inputs

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// titleRows is how many rows above a list's entries may be a title or a header.
const titleRows = 3

var (
	pathLike    = regexp.MustCompile(`[/\\*?[]|\.[A-Za-z][A-Za-z0-9]{0,7}$`)
	headingLike = regexp.MustCompile(`(?i)\s|:$|^(file_?(name)?|path|name|url|input|image|frame|plate|granule)s?$`)
)

func (e *expansion) addList(list string) error {
	text, err := ReadText(list)
	if err != nil {
		return err
	}
	dir := filepath.Dir(list)
	names := withoutTitle(dir, entries(dir, text))
	if len(names) == 0 {
		return exit.BadInputf("%s: the list names no files", list)
	}
	for _, name := range names {
		path, _ := locate(dir, name)
		if err := e.addPattern(path); err != nil {
			return exit.BadInputf("%s: %w", list, err)
		}
	}
	return nil
}

// entries are a list's lines, without what spreadsheets and "copy as path" add: empty cells and quotes.
// Names that end in NUL, as from find -print0, stand as they are.
func entries(dir, text string) (names []string) {
	if strings.HasSuffix(text, "\x00") {
		return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
	}
	for line := range strings.Lines(text) {
		name := strings.TrimSpace(strings.TrimRight(line, ",; \t\n"))
		if len(name) >= 2 && name[0] == '"' && name[len(name)-1] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		isComment := strings.HasPrefix(name, "#") && !files.Exists(Beside(dir, name)) && !files.Exists(name)
		if name != "" && !isComment {
			names = append(names, name)
		}
	}
	return names
}

// withoutTitle drops the rows of prose above a list of paths. If the rest does not all look like
// paths, such a row may be a missing input, and is kept so that it gets reported.
func withoutTitle(dir string, names []string) []string {
	first := slices.IndexFunc(names, func(name string) bool {
		_, found := locate(dir, name)
		return found || pathLike.MatchString(name) || !headingLike.MatchString(name)
	})
	if first < 1 || first > titleRows || slices.ContainsFunc(names[first:], func(name string) bool { return !pathLike.MatchString(name) }) {
		return names
	}
	return names[first:]
}

// locate looks for an entry beside its list, and then from the current folder.
func locate(dir, name string) (path string, found bool) {
	if IsURL(name) {
		return name, true
	}
	for _, spelling := range Spellings(name) {
		for _, path := range []string{Beside(dir, spelling), spelling} {
			if matchesAny(path) {
				return path, true
			}
		}
	}
	return Beside(dir, name), false
}

// Beside is the path of a name that a file in dir gives.
func Beside(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Spellings returns a path as it was typed, and then as it may be on disk if it was written down
// on Windows or macOS: with other slashes, another encoding, or the other form of its accents.
func Spellings(name string) []string {
	plain := strings.ReplaceAll(strings.ReplaceAll(AsUTF8(name), `\`, "/"), "\u00a0", " ")
	return slices.Compact([]string{name, norm.NFC.String(plain), norm.NFD.String(plain)})
}

func matchesAny(pattern string) bool {
	if files.Exists(pattern) {
		return true
	}
	matches, _ := filepath.Glob(pattern)
	return len(matches) > 0
}
