package release

import (
	"flag"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite docs/api.txt")

const apiHeader = "# The names that the examples show, which keep working. A test checks this list, and make api rewrites it.\n"

func TestExportedAPIIsListed(t *testing.T) {
	path := filepath.Join(testkit.Root(), "docs", "api.txt")
	exported := exportedAPI(t, testkit.Root())
	shown := slices.DeleteFunc(slices.Clone(exported), isNotShownIn(t, testkit.Root()))
	if *update {
		if err := os.WriteFile(path, []byte(apiHeader+strings.Join(shown, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	listed := strings.Split(strings.TrimSpace(strings.TrimPrefix(readFile(t, path), apiHeader)), "\n")
	for _, line := range listed {
		if !slices.Contains(exported, line) {
			t.Errorf("removed or changed, which breaks other programs: %s", line)
		}
	}
	for _, line := range shown {
		if !slices.Contains(listed, line) {
			t.Errorf("an example now shows this, which makes it a promise; run make api: %s", line)
		}
	}
}

// isNotShownIn tells the lines of the API whose name no example of their package uses.
func isNotShownIn(t *testing.T, root string) func(line string) bool {
	paths, _ := filepath.Glob(filepath.Join(root, "*", "example_test.go"))
	var examples []string
	for _, path := range append(paths, filepath.Join(root, "reproject/sinusoidal/example_test.go")) {
		examples = append(examples, readFile(t, path))
	}
	parts := regexp.MustCompile(`^(\S+): (?:method \(\S+\) |type \S+ field |\w+ )(\w+)`)
	return func(line string) bool {
		match := parts.FindStringSubmatch(line)
		used := regexp.MustCompile(`\.` + match[2] + `\b|\b` + match[2] + `:`)
		return !slices.ContainsFunc(examples, func(example string) bool {
			return strings.Contains(example, "terasweep/"+match[1]+`"`) && used.MatchString(example)
		})
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// exportedAPI has a line for each exported name, field and method of the importable packages.
func exportedAPI(t *testing.T, root string) (lines []string) {
	err := filepath.WalkDir(root, func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || dir == root {
			return err
		}
		if name := entry.Name(); name[0] == '.' || slices.Contains([]string{"internal", "testdata", "build", "demo"}, name) {
			return fs.SkipDir
		}
		pkg, _ := build.ImportDir(dir, 0)
		if pkg.IsCommand() {
			return nil
		}
		for _, name := range slices.Concat(pkg.GoFiles, pkg.CgoFiles) {
			file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return err
			}
			for _, line := range declarations(file) {
				lines = append(lines, strings.TrimPrefix(dir, root+"/")+": "+line)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(lines)
	return lines
}

func declarations(file *ast.File) (lines []string) {
	ast.FileExports(file)
	for _, declaration := range file.Decls {
		switch d := declaration.(type) {
		case *ast.FuncDecl:
			if d.Recv == nil {
				lines = append(lines, "func "+d.Name.Name+signature(d.Type))
			} else if receiver := types.ExprString(d.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
				lines = append(lines, fmt.Sprintf("method (%s) %s%s", receiver, d.Name, signature(d.Type)))
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				switch s := spec.(type) {
				case *ast.TypeSpec:
					lines = append(lines, typeLines(s)...)
				case *ast.ValueSpec:
					for _, name := range s.Names {
						line := d.Tok.String() + " " + name.Name
						if s.Type != nil {
							line += " " + types.ExprString(s.Type)
						}
						lines = append(lines, line)
					}
				}
			}
		}
	}
	return lines
}

func typeLines(spec *ast.TypeSpec) []string {
	name := spec.Name.Name + typeParameters(spec.TypeParams)
	structure, ok := spec.Type.(*ast.StructType)
	if !ok {
		return []string{"type " + name + " " + types.ExprString(spec.Type)}
	}
	lines := []string{"type " + name + " struct"}
	for _, field := range structure.Fields.List {
		if field.Names == nil {
			lines = append(lines, fmt.Sprintf("type %s embeds %s", name, types.ExprString(field.Type)))
		}
		for _, fieldName := range field.Names {
			lines = append(lines, fmt.Sprintf("type %s field %s %s", name, fieldName, types.ExprString(field.Type)))
		}
	}
	return lines
}

// signature leaves out the parameters' names, which are no promise.
func signature(f *ast.FuncType) string {
	results := typeList(f.Results)
	if f.Results.NumFields() > 1 {
		results = "(" + results + ")"
	}
	return strings.TrimSpace(typeParameters(f.TypeParams) + "(" + typeList(f.Params) + ") " + results)
}

func typeList(fields *ast.FieldList) string {
	var list []string
	for i := 0; fields != nil && i < len(fields.List); i++ {
		field := fields.List[i]
		list = append(list, slices.Repeat([]string{types.ExprString(field.Type)}, max(1, len(field.Names)))...)
	}
	return strings.Join(list, ", ")
}

func typeParameters(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	var list []string
	for _, field := range fields.List {
		for _, name := range field.Names {
			list = append(list, name.Name+" "+types.ExprString(field.Type))
		}
	}
	return "[" + strings.Join(list, ", ") + "]"
}
