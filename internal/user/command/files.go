package command

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScriptBytes is the size of the largest file that is searched for the files that it uses.
const maxScriptBytes = 1 << 20

// A File is one that a command line depends on.
type File struct {
	Path   string
	Name   string // as the line or script gives it
	IsCode bool   // a program or script, as opposed to a file that the command might also write
}

// Files returns the files that the line names when run in dir: its programs, but for the system's, and
// the arguments and standard input that are files. It follows shell scripts to what they name, and
// Python scripts to the modules beside them.
func (t *Template) Files(dir string) []File {
	s := fileSearch{dir: dir}
	s.inShell([]byte(t.marked))
	return s.found
}

type fileSearch struct {
	dir   string
	found []File
}

func (s *fileSearch) inShell(text []byte) {
	file, err := syntax.NewParser().Parse(bytes.NewReader(text), "")
	if err != nil {
		return // the shell will say so
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				s.add(literal(node.Word), false)
			}
		case *syntax.CallExpr:
			// These do not read the files that they name.
			blind := []string{"test", "[", "echo", "printf", "ls", "rm", "touch", "tee", "mkdir"}
			if len(node.Args) > 0 && slices.Contains(blind, node.Args[0].Lit()) {
				break
			}
			for i, word := range node.Args {
				s.addWord(literal(word), i == 0)
			}
		}
		return true
	})
}

// literal returns a word whose value is known before it runs, or "".
func literal(word *syntax.Word) string {
	var text strings.Builder
	for parts := slices.Clone(word.Parts); len(parts) > 0; parts = parts[1:] {
		switch part := parts[0].(type) {
		case *syntax.Lit:
			text.WriteString(part.Value)
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			parts = slices.Insert(parts, 1, part.Parts...)
		case *syntax.ParamExp:
			if part.Exp != nil || part.Repl != nil || part.Slice != nil || part.Param == nil {
				return ""
			}
			text.WriteString(os.Getenv(part.Param.Value))
		default:
			return ""
		}
	}
	if rest, inHome := strings.CutPrefix(text.String(), "~/"); inHome {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return text.String()
}

func (s *fileSearch) addWord(word string, isProgram bool) {
	if isProgram && !strings.Contains(word, "/") {
		word, _ = exec.LookPath(word) // a built-in has no file
	}
	s.add(word, isProgram)
	if _, value, found := strings.Cut(word, "="); found {
		s.add(value, false)
	}
	if macro, _, found := strings.Cut(word, "("); found { // as in root -q 'fit.C(3)'
		s.add(strings.TrimRight(macro, "+"), false)
	}
}

func (s *fileSearch) add(path string, isCode bool) {
	// An update of the system is no reason to repeat finished work.
	system := []string{"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/etc/", "/proc/", "/sys/", "/dev/"}
	name := path
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || slices.ContainsFunc(system, func(dir string) bool { return strings.HasPrefix(path, dir) }) ||
		slices.ContainsFunc(s.found, func(f File) bool { return f.Path == path }) {
		return
	}
	var text []byte
	if info.Size() <= maxScriptBytes {
		text, _ = os.ReadFile(path) // the command will say so
	}
	firstLine, _, _ := bytes.Cut(text, []byte("\n"))
	interpreted := bytes.HasPrefix(firstLine, []byte("#!"))
	extension := strings.ToLower(filepath.Ext(path))
	scripts := []string{".sh", ".bash", ".py", ".r", ".jl", ".pl", ".rb", ".m", ".c", ".awk", ".sed", ".nco", ".ncl", ".js", ".lua", ".tcl", ".jar"}
	s.found = append(s.found, File{path, name, isCode || interpreted || slices.Contains(scripts, extension)})
	switch {
	case extension == ".py" || interpreted && bytes.Contains(firstLine, []byte("python")):
		s.inPython(filepath.Dir(path), text)
	case extension == ".sh" || extension == ".bash" || interpreted && bytes.Contains(firstLine, []byte("sh")):
		s.inShell(text)
	}
}

func (s *fileSearch) inPython(dir string, text []byte) {
	dir, _ = filepath.Abs(dir) // it has just been read
	imports := regexp.MustCompile(`(?m)^\s*(?:from\s+\.?([\w.]*)\s+)?import\s+([\w., ]+)`)
	for _, match := range imports.FindAllSubmatch(text, -1) {
		from := filepath.Join(dir, strings.ReplaceAll(string(match[1]), ".", "/"))
		modules := []string{from}
		for name := range strings.FieldsFuncSeq(string(match[2]), func(r rune) bool { return r == ',' || r == ' ' }) {
			modules = append(modules, filepath.Join(from, strings.ReplaceAll(name, ".", "/")))
		}
		for _, module := range modules {
			s.add(module+".py", true)
			s.add(filepath.Join(module, "__init__.py"), true)
		}
	}
}
