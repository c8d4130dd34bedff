package events_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

const sumByKey = `awk -F '\t' '$1 != key && NR > 1 { print key, sum; sum = 0 } { key = $1; sum += $2 } END { if (NR) print key, sum }'`

func TestMapperAndReducer(t *testing.T) {
	t.Parallel()
	a, file := analysis(t, "cut x % 500 == 0\nemit x % 1500, x"), numbered(t, "a.root", 0, 3000)
	text := func(ranks int, args ...string) string {
		return read(t, succeed(t, ranks, a, append(args, file, everyCluster)...), "output.txt")
	}
	equal(t, "the emitted text", text(0), "0\t0\n500\t500\n1000\t1000\n0\t1500\n500\t2000\n1000\t2500\n")
	equal(t, "the sorted text", text(0, "--reducer", "cat"), "0\t0\n0\t1500\n1000\t1000\n1000\t2500\n500\t500\n500\t2000\n")
	equal(t, "the text of a mapper that does not end its line", text(0, "--mapper", `printf %s "$(wc -l)"`), "2\n2\n2\n")
	sums := strings.Split(text(2, "--mapper", `awk '{ print "k" $1 "\t" 2 * $2 }'`, "--reducer", sumByKey, "--reducers", "3"), "\n")
	equal(t, "the sums", slices.Sorted(slices.Values(sums)), []string{"", "k0 3000", "k1000 7000", "k500 5000"})
}

func TestMapperThatOpensTheFileItself(t *testing.T) {
	t.Parallel()
	dir := succeed(t, 0, analysis(t, ""), numbered(t, "it's $(odd).root", 0, 2500), everyCluster, "--mapper", "test -f {} && echo {/} {tree} {first} {end}")
	equal(t, "the text", read(t, dir, "output.txt"), "it's $(odd).root Events 0 1000\nit's $(odd).root Events 1000 2000\nit's $(odd).root Events 2000 2500\n")
}

func TestMapperIsRunAgainOnceItIsMended(t *testing.T) {
	t.Parallel()
	script, dir := write(t, temp(t, "map.sh"), "echo 'no such module' >&2; exit 4"), temp(t, "out")
	args := []string{"events", analysis(t, "emit x"), numbered(t, "a.root", 0, 2), "-o", dir, "--mapper", "sh " + script, "--skip-bad"}
	testkit.Run(t, 0, args...).Expect(t, 1, "the mapper failed: exit status 4: no such module")
	if _, err := os.Stat(dir + "/output.txt"); err == nil {
		t.Error("there is an output")
	}
	for _, step := range [][2]string{{"cat", "0\n1\n"}, {"sort -r", "1\n0\n"}} {
		write(t, script, step[0])
		testkit.Run(t, 0, args...).Expect(t, 0)
		equal(t, "the text of "+step[0], read(t, dir, "output.txt"), step[1])
	}
}
