package shell

// #include <locale.h>
// #include <stdlib.h>
// #include <string.h>
// static locale_t collation(const char *name) { return newlocale(LC_COLLATE_MASK, name, (locale_t)0); }
import "C"

import (
	"cmp"
	"slices"
	"strings"
	"unsafe"
)

// Collate sorts names as bash and ls do in the locale that the variables name.
// The order decides that of the records in "ncrcat *.nc".
func Collate(names []string, variable func(string) string) {
	slices.Sort(names)
	name := cmp.Or(variable("LC_ALL"), variable("LC_COLLATE"), variable("LANG"), "C")
	if len(names) < 2 || name == "C" || name == "POSIX" || strings.HasPrefix(name, "C.") {
		return
	}
	locale := C.collation(cString(name))
	if locale == nil {
		return
	}
	defer C.freelocale(locale)
	slices.SortStableFunc(names, func(a, b string) int { return int(C.strcoll_l(cString(a), cString(b), locale)) })
}

func cString(text string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00"))) }
