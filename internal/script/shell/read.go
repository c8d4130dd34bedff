package shell

import (
	"strconv"
	"strings"
)

const readFlags = "ra:d:p:u:"

// inputOf returns the source and the delimiter that the options -u and -d choose.
func (sh *shell) inputOf(flags flags) (*source, string) {
	number, _ := strconv.Atoi(flags['u'])
	if flags.has('d') {
		return sh.files[number].source, (flags['d'] + "\x00")[:1]
	}
	return sh.files[number].source, "\n"
}

func (sh *shell) read(args []string) int {
	flags, names, bad := options(args, readFlags)
	if bad != "" {
		sh.needBash("read " + bad)
	}
	input, delimiter := sh.inputOf(flags)
	if input.rest().Inherited {
		sh.print(2, flags['p'])
	}
	var line []piece
	complete := false
	for continued := true; continued; {
		var text string
		text, complete = strings.CutSuffix(sh.readThrough(input, delimiter[0]), delimiter)
		continued = false
		for !flags.has('r') && strings.Contains(text, `\`) {
			before, after, _ := strings.Cut(text, `\`)
			line = append(line, piece{before, splittable})
			if continued, text = after == "" && complete, after; after != "" {
				line, text = append(line, piece{after[:1], quoted}), after[1:]
			}
		}
		line = append(line, piece{text, splittable})
	}
	switch {
	case flags.has('a'):
		sh.setArray(flags['a'], sh.splitLine(line, 0))
	case len(names) == 0:
		sh.set("REPLY", plain(line))
	default:
		values := append(sh.splitLine(line, len(names)), make([]string, len(names))...)
		for i, name := range names {
			sh.set(name, values[i])
		}
	}
	return statusOf(complete)
}

// splitLine splits a line into fields. With a limit above 0, the last of them takes the rest of the line.
func (sh *shell) splitLine(line []piece, limit int) (fields []string) {
	separators := sh.separators()
	var rest string
	splitPieces(line, separators, func(field []piece, index, offset int) bool {
		if limit > 0 && len(fields) == limit {
			fields[limit-1] = strings.TrimRightFunc(rest, func(r rune) bool { return isBlank(r) && strings.ContainsRune(separators, r) })
			return false
		}
		if fields = append(fields, plain(field)); len(fields) == limit {
			rest = plain(line[index:])[offset:]
		}
		return true
	})
	return fields
}

func plain(pieces []piece) string { return join(pieces, func(text string) string { return text }) }

func (sh *shell) mapfile(args []string) int {
	flags, names, bad := options(args, "td:u:")
	if bad != "" {
		sh.needBash("mapfile " + bad)
	}
	input, delimiter := sh.inputOf(flags)
	var lines []string
	for line := sh.readThrough(input, delimiter[0]); line != ""; line = sh.readThrough(input, delimiter[0]) {
		if flags.has('t') {
			line = strings.TrimSuffix(line, delimiter)
		}
		lines = append(lines, line)
	}
	sh.setArray(append(names, "MAPFILE")[0], lines)
	return 0
}
