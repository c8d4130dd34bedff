package shell

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

var itoa = strconv.Itoa

// compile turns a shell pattern into a regular expression, with some text of its own on either side.
// A malformed pattern matches itself, as in bash.
func (sh *shell) compile(before, glob, after string, mode pattern.Mode) *regexp.Regexp {
	key := before + "\x00" + glob + "\x00" + after + itoa(int(mode))
	if expression := sh.patterns[key]; expression != nil {
		return expression
	}
	text, err := pattern.Regexp(glob, mode)
	if err != nil {
		text = regexp.QuoteMeta(glob)
	}
	expression, err := regexp.Compile(before + "(?:" + text + ")" + after)
	if err != nil {
		sh.needBash("the pattern " + strconv.Quote(glob))
	}
	if len(sh.patterns) > 1000 {
		clear(sh.patterns)
	}
	sh.patterns[key] = expression
	return expression
}

func (sh *shell) matches(glob, text string) bool {
	if !strings.ContainsAny(glob, `*?[\`) {
		return glob == text
	}
	return sh.compile("^", glob, "$", 0).MatchString(text)
}

// glob lists the files that match a pattern, in the order of the script's locale.
func (sh *shell) glob(glob string) []string {
	paths := []string{""}
	parts := strings.Split(glob, "/")
	for i, part := range parts {
		var next []string
		for _, path := range paths {
			if i > 0 {
				path += "/"
			}
			if !pattern.HasMeta(part, 0) {
				path += unescape(part, `*?[]\`)
				if i < len(parts)-1 || sh.exists(path) {
					next = append(next, path)
				}
				continue
			}
			expression, hidden := sh.compile("^", part, "$", 0), part[0] == '.' || sh.option["dotglob"]
			match := func(name string) bool { return (hidden || name[0] != '.') && expression.MatchString(name) }
			for _, name := range sh.host.List(sh.path(cmp.Or(path, ".")), part[:strings.IndexAny(part, `*?[\`)], match) {
				next = append(next, path+name)
			}
		}
		paths = next
	}
	Collate(paths, sh.get)
	return paths
}

func (sh *shell) exists(name string) bool {
	info := sh.host.Stat(sh.line, sh.path(name))
	return info.Exists || info.Link
}
