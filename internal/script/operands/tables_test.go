package operands

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// printTables takes the place of getopt_long, and prints the tables that a program gives it.
const printTables = `#include <getopt.h>
#include <stdio.h>
#include <unistd.h>
int getopt_long(int argc, char *const *argv, const char *letters, const struct option *o, int *index) {
	puts(letters);
	for (; o->name; o++) printf("%s %d %c\n", o->name, o->has_arg, o->val ? o->val : '_');
	fflush(stdout);
	_exit(0);
}`

func TestOptionsAreThoseOfNCO(t *testing.T) {
	if _, err := exec.LookPath("ncks"); err != nil {
		t.Skip("NCO is not installed; run make test")
	}
	library := filepath.Join(t.TempDir(), "tables.so")
	compile := exec.Command("cc", "-shared", "-fPIC", "-o", library, "-x", "c", "-")
	compile.Stdin = strings.NewReader(printTables)
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for name, op := range operators {
		cmd := exec.Command(name)
		cmd.Env = append(os.Environ(), "LD_PRELOAD="+library)
		out, err := cmd.Output()
		lines := strings.Split(strings.TrimSpace(string(out)), "\n")
		if err != nil || len(lines) < 20 {
			t.Fatalf("%s gave no tables: %v", name, err)
		}
		for _, letter := range strings.ReplaceAll(op.short, ":", "") {
			if !strings.ContainsRune(lines[0], letter) || strings.Contains(lines[0], string(letter)+":") != op.takesValue(string(letter)) {
				t.Errorf("%s -%c differs from %s", name, letter, lines[0])
			}
		}
		for spelling, meaning := range op.long {
			entry := resolve(lines[1:], spelling)
			if entry == nil || len(meaning) == 1 && !strings.Contains(op.short, meaning) {
				continue // NCO or the parser refuses it, and the command then runs in order
			}
			takesValue, letter := entry[1] != "0", entry[2]
			if takesValue != op.takesValue(meaning) || letter != "_" && letter != meaning {
				t.Errorf("%s --%s is %q here, and %q to NCO", name, spelling, meaning, entry)
			}
		}
	}
}

// resolve finds a long option as getopt does: the first with that name, or else one that it abbreviates.
func resolve(table []string, spelling string) []string {
	for _, prefix := range []string{spelling + " ", spelling} {
		for _, line := range table {
			if strings.HasPrefix(line, prefix) {
				return strings.Fields(line)
			}
		}
	}
	return nil
}
