package inputs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/terasweep/terasweep/internal/user/exit"
)

// MaxTextBytes limits lists, tables, job files, analyses and scripts.
const MaxTextBytes = 256 << 20

// ReadText reads a text file that a user wrote: UTF-8, or UTF-16 with a byte
// order mark. Every line of the result ends in a plain newline.
func ReadText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", Unreadable(path, err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(encoding.Nop.NewDecoder())), MaxTextBytes+1))
	if err != nil {
		return "", Unreadable(path, err)
	}
	if len(text) > MaxTextBytes {
		return "", exit.BadInputf("%s: larger than the limit of %d MiB for a text file", path, MaxTextBytes>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

// AsUTF8 reads text that is not UTF-8 as Windows-1252, in which Excel saves plain CSV in the West.
func AsUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	decoded, _ := charmap.Windows1252.NewDecoder().String(text) // every byte has a meaning
	return decoded
}

// Unreadable words a failure to open or read an input as "path: cause".
func Unreadable(path string, err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		err = e.Err
	}
	return exit.With(exit.BadInput, fmt.Errorf("%s: %w", path, err))
}
