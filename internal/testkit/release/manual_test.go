package release

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/sky/viewer"
	"github.com/terasweep/terasweep/internal/testkit"
)

func pages(t *testing.T) []string {
	t.Helper()
	var all []string
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/examples/*.md"} {
		found, _ := filepath.Glob(filepath.Join(testkit.Root(), pattern))
		all = append(all, found...)
	}
	if len(all) == 0 {
		t.Fatal("no pages")
	}
	return all
}

// The sh blocks of a page run in order, in one folder. Blocks that need a cluster, real data or a
// network are marked console instead.
func TestCommandsInTheManual(t *testing.T) {
	t.Parallel()
	block := regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	for _, page := range pages(t) {
		var script string
		for _, match := range block.FindAllStringSubmatch(readFile(t, page), -1) {
			script += match[1]
		}
		if script != "" {
			t.Run(filepath.Base(page), func(t *testing.T) { typeIn(t, script) })
		}
	}
}

func TestLinksInTheManual(t *testing.T) {
	code := regexp.MustCompile("(?ms)^```.*?^```|`[^`\n]*`")
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(readFile(t, page), ""), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil || match[2] != "" && !slices.Contains(anchors(readFile(t, target)), match[2]) {
				t.Errorf("%s: the link %s leads nowhere", filepath.Base(page), match[0][1:])
			}
		}
	}
}

func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}

func TestExamplesInTheHelp(t *testing.T) {
	t.Parallel()
	example := regexp.MustCompile(`(?s)\nExamples:\n(.*?)\n\n\S`)
	seen := map[string]bool{}
	for name, help := range helpTexts(t) {
		match := example.FindStringSubmatch(help)
		switch {
		case strings.Contains(help, "Additional Commands:"):
			t.Errorf("%s lists a command that is in none of the groups of root.go", name)
		case match == nil:
			t.Errorf("%s --help has no example", name)
		case !seen[match[1]]:
			seen[match[1]] = true
			// What follows this comment needs the reader's own files, but something must come before it.
			script, _, _ := strings.Cut(strings.ReplaceAll("\n"+match[1], "\n  ", "\n"), "\n# With ")
			if !strings.Contains(script, name) {
				t.Errorf("%s --help has no example that runs as it stands", name)
			}
			t.Run(name, func(t *testing.T) { typeIn(t, script) })
		}
	}
}

// helpTexts has the --help of the given command and of each below it, but for those that cobra supplies.
func helpTexts(t *testing.T, command ...string) map[string]string {
	help := testkit.Run(t, 0, append(slices.Clone(command), "--help")...).Expect(t, 0).Stdout
	texts := map[string]string{strings.Join(append([]string{"terasweep"}, command...), " "): help}
	if !strings.Contains(help, " [command]\n") {
		return texts
	}
	completions := testkit.Run(t, 0, slices.Concat([]string{"__complete"}, command, []string{""})...).Expect(t, 0).Stdout
	for line := range strings.Lines(completions) {
		if child, _, ok := strings.Cut(line, "\t"); ok && child != "help" && child != "completion" {
			maps.Copy(texts, helpTexts(t, append(slices.Clone(command), child)...))
		}
	}
	return texts
}

// typeIn runs commands as a reader would in a checkout, and fails the test if one of them fails.
func typeIn(t *testing.T, script string) {
	t.Parallel()
	if strings.Contains(script, "terasweep view") {
		needEngine(t)
	}
	dir, bin := t.TempDir(), t.TempDir()
	for link, target := range map[string]string{
		filepath.Join(dir, "docs"):      filepath.Join(testkit.Root(), "docs"),
		filepath.Join(bin, "terasweep"): testkit.Binary(t),
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	path := bin + ":" + os.Getenv("PATH")
	if strings.Contains(script, "python") {
		path = bin + ":" + filepath.Dir(testkit.Peer(t, "python")) + ":" + os.Getenv("PATH")
	}
	cmd := exec.Command("bash", "-c", readFile(t, "testdata/reader.sh")+script)
	cmd.Dir, cmd.Env = dir, readersEnv("PATH="+path)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Second // a failed script may leave a background command holding its output
	result := testkit.Finish(t, cmd)
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
	t.Logf("%.1f CPU s", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	if result.Status != 0 {
		t.Errorf("status %d from:\n%s\n%s", result.Status, script, result.Stderr)
	}
}

// readersEnv lets a script call mpirun as the tests do.
func readersEnv(settings ...string) []string { return append(testkit.MPIRun(1, "").Env, settings...) }

func needEngine(t *testing.T) {
	t.Helper()
	if viewer.EmbeddedEngine() == "" {
		t.Skip("no viewer engine in this build; run scripts/engine.sh")
	}
}
