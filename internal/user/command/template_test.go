package command

import (
	"os/exec"
	"strings"
	"testing"
)

const hostile = "a  b'\"$(echo run)`echo run`\\ * ${HOME} ;&|<>\n\té {} -x"

var printingLines = map[string]string{
	"printf %s {}":                         hostile,
	"printf %s x{}y; true":                 "x" + hostile + "y",
	`printf %s "x {}"`:                     "x " + hostile,
	"printf %s 'x {}'":                     "x " + hostile,
	`printf %s "$(printf %s {})"`:          hostile,
	"f() { printf %s {}; }; f other":       hostile,
	"cat <<END\n{}\nEND":                   hostile + "\n",
	"printf %s $(({#} * 2))":               "14",
	"echo a b | awk '{print $2}' # {}":     "b\n",
	`x={}; printf %s "${x}" "${none:-{}}"`: hostile + hostile,
}

func TestValuesStayTextWhereverTheyStand(t *testing.T) {
	for line, want := range printingLines {
		template, err := Parse(line)
		if err != nil {
			t.Fatal(err)
		}
		args, err := template.Args(TextValues(hostile, 7))
		if err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		if _, err := Run(t.Context(), Cmd{Args: args, Stdout: &out}); err != nil || out.String() != want {
			t.Errorf("%s printed %q, %v", line, out.String(), err)
		}
	}
}

func TestTextIsKeptOutOfArithmetic(t *testing.T) {
	for _, line := range []string{"echo $(({} + 1))", `echo $(("{}"))`, "(({} > 1))"} {
		template, err := Parse(line)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := template.Args(TextValues("x[$(echo run)]", 1)); err == nil {
			t.Error(line, "took text")
		}
	}
}

func TestInputIsAddedOnlyAsAnArgument(t *testing.T) {
	for line, want := range map[string]string{
		"date | wc -l\n": "date | wc -l in", "wc {/} -": "wc in -", "date;": "date;", "date &": "date &", "X=1": "X=1", "(date)": "(date)",
	} {
		template, err := Parse(line)
		if err != nil {
			t.Fatal(err)
		}
		if got := template.WithInput().Show(PathValues("in", 1)); got != want {
			t.Errorf("%q became %q", line, got)
		}
	}
}

func TestQuoteReadsBack(t *testing.T) {
	out, err := exec.Command(shell, "-c", Quote("printf", "[%s]", hostile, "", "plain")).Output()
	if err != nil || string(out) != "["+hostile+"][][plain]" {
		t.Fatalf("%q, %v", out, err)
	}
}

// FuzzParse checks that no line brings a value into the shell's program. It runs nothing.
func FuzzParse(f *testing.F) {
	for line := range printingLines {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		template, err := Parse(line)
		if err != nil || strings.Contains(line, hostile) {
			return
		}
		values := TextValues(hostile, 1)
		template.Show(values)
		if args, err := template.Args(values); err == nil && template.words == nil && strings.Contains(args[2], hostile) {
			t.Fatalf("%q", args)
		}
	})
}
