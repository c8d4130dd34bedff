package shell

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"
)

// A descriptor is open for reading or for writing. The zero value drops output and has no input.
type descriptor struct {
	sink   Sink
	source *source
}

type descriptors map[int]descriptor

// A source is an input and the position in it, which duplicated descriptors and subshells share.
type source struct{ Input }

func (s *source) rest() Input {
	if s == nil {
		return Input{}
	}
	return s.Input
}

func (s *source) skip(n int) {
	switch {
	case s == nil:
	case s.Path != "":
		s.Offset += n
	default:
		s.Text = s.Text[min(n, len(s.Text)):]
	}
}

// readThrough returns a source's text up to and with the next delimiter, or else all that is left.
func (sh *shell) readThrough(s *source, delimiter byte) string {
	switch {
	case s == nil:
		return ""
	case s.Inherited:
		return sh.host.ReadInput(sh.line, delimiter)
	case s.Path != "":
		text, errno := sh.host.ReadFile(sh.line, s.Path)
		if errno != 0 {
			sh.fail(1, "%s: %s", s.Path, Strerror(errno))
		}
		s.Input = Input{Text: text[min(s.Offset, len(text)):]}
	}
	text := s.Text
	if end := strings.IndexByte(text, delimiter); end >= 0 {
		text = text[:end+1]
	}
	s.skip(len(text))
	return text
}

// Strerror words an error as the C library does.
func Strerror(errno syscall.Errno) string {
	text := errno.Error()
	return strings.ToUpper(text[:1]) + text[1:]
}

// hold and release count the tables that have each sink, and close it with the last.
func (sh *shell) hold(files descriptors) {
	for _, d := range files {
		if d.sink >= FirstSink {
			sh.references[d.sink]++
		}
	}
}

func (sh *shell) release(files descriptors) {
	var unused []Sink
	for _, d := range files {
		if d.sink >= FirstSink {
			if sh.references[d.sink]--; sh.references[d.sink] == 0 {
				unused = append(unused, d.sink)
			}
		}
	}
	slices.Sort(unused)
	for _, sink := range unused {
		delete(sh.references, sink)
		sh.host.Close(sh.line, sink)
	}
}

func (sh *shell) replace(files descriptors) {
	sh.hold(files)
	sh.release(sh.files)
	sh.files = files
}

// redirect applies redirections until restore is called. It reports whether all could be opened.
func (sh *shell) redirect(redirects []*syntax.Redirect) (restore func(), ok bool) {
	if len(redirects) == 0 {
		return func() {}, true
	}
	outer := sh.files
	sh.hold(outer)
	var changed []int
	ok = sh.applyRedirects(redirects, &changed)
	return func() {
		files := maps.Clone(sh.files) // an exec inside may have changed others for good
		for _, number := range changed {
			files[number] = outer[number]
		}
		sh.replace(files)
		sh.release(outer)
	}, ok
}

func (sh *shell) applyRedirects(redirects []*syntax.Redirect, changed *[]int) bool {
	for _, r := range redirects {
		numbers := []int{1}
		switch {
		case r.N != nil:
			numbers[0], _ = strconv.Atoi(r.N.Value)
		case isInput(r):
			numbers[0] = 0
		case r.Op == syntax.RdrAll || r.Op == syntax.AppAll || r.Op == syntax.DplOut && strings.Trim(r.Word.Lit(), "-0123456789") != "":
			numbers = []int{1, 2}
		}
		opened, ok := sh.open(r)
		if !ok {
			return false
		}
		for _, number := range numbers {
			sh.replace(with(sh.files, number, opened))
		}
		*changed = append(*changed, numbers...)
	}
	return true
}

func isInput(r *syntax.Redirect) bool {
	return r.Op == syntax.RdrIn || r.Op == syntax.DplIn || r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
}

var devices = map[string]string{"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2", "/dev/fd/1": "1", "/dev/fd/2": "2"}

func (sh *shell) open(r *syntax.Redirect) (descriptor, bool) {
	text := func(text string) (descriptor, bool) { return descriptor{source: &source{Input{Text: text}}}, true }
	failure := func(name, cause string) (descriptor, bool) {
		return descriptor{}, sh.fail(1, "%s: %s", name, cause) == 0
	}
	switch process := substitution(r.Word); {
	case r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc:
		return text(sh.hereDocument(r))
	case r.Op == syntax.WordHdoc:
		return text(sh.literal(r.Word) + "\n")
	case process != nil:
		output, _ := sh.capture(func() { sh.statements(process.Stmts) })
		return text(output)
	}
	names := sh.fields(r.Word)
	if len(names) != 1 {
		return failure(printed(r.Word), "ambiguous redirect")
	}
	name, duplicate := names[0], r.Op == syntax.DplIn || r.Op == syntax.DplOut
	if number, ok := devices[name]; ok {
		name, duplicate = number, true
	}
	if name == "/dev/null" || duplicate && name == "-" {
		return descriptor{}, true
	}
	if number, err := strconv.Atoi(name); duplicate && err == nil {
		if d, ok := sh.files[number]; ok {
			return d, true
		}
		return failure(name, Strerror(syscall.EBADF))
	}
	if r.Op == syntax.RdrIn {
		if info := sh.host.Stat(sh.line, sh.path(name)); !info.Exists {
			return failure(name, Strerror(syscall.ENOENT))
		} else if info.Access&readable == 0 {
			return failure(name, Strerror(syscall.EACCES))
		}
		return descriptor{source: &source{Input{Path: sh.path(name)}}}, true
	}
	appending := r.Op == syntax.AppOut || r.Op == syntax.AppAll
	sink, errno := sh.host.Create(sh.line, sh.path(name), appending, sh.perm)
	if errno != 0 {
		return failure(name, Strerror(errno))
	}
	return descriptor{sink: sink}, true
}

func (sh *shell) hereDocument(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	quoted := r.Word.Lit() == "" || strings.Contains(r.Word.Lit(), `\`)
	var text strings.Builder
	for i, part := range r.Hdoc.Parts {
		literal, ok := part.(*syntax.Lit)
		if !ok {
			text.WriteString(sh.literal(&syntax.Word{Parts: []syntax.WordPart{&syntax.DblQuoted{Parts: []syntax.WordPart{part}}}}))
			continue
		}
		lines := strings.Split(literal.Value, "\n")
		for j := range lines {
			if r.Op == syntax.DashHdoc && (i == 0 || j > 0) {
				lines[j] = strings.TrimLeft(lines[j], "\t")
			}
		}
		if value := strings.Join(lines, "\n"); quoted {
			text.WriteString(value)
		} else {
			text.WriteString(unescape(value, "\\$`"))
		}
	}
	return text.String()
}

func printed(node syntax.Node) string {
	var text strings.Builder
	syntax.NewPrinter().Print(&text, node)
	return text.String()
}
