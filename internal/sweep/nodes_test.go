package sweep_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// spread puts count inputs on the nodes' own disks, and returns their text in the order of their names.
func spread(t *testing.T, c *testkit.Cluster, count int, nodeOf func(i int) int) (all string) {
	for i := range count {
		text := strings.Repeat(fmt.Sprintln("input", i), 1+i%7)
		folder{t, c.Disk(nodeOf(i))}.write(fmt.Sprintf("in/%03d", i), text)
		all += text
	}
	return all
}

// together keeps a rank that starts early on a busy machine from running ahead of the others.
func together(ranks int) string {
	return fmt.Sprintf(`test -e met/all || { touch met/rank$TERASWEEP_RANK; until set -- met/rank*; test $# = %d; do sleep 0.05; done; touch met/all; }; `, ranks)
}

func TestTasksGoToTheirData(t *testing.T) {
	f := newFolder(t)
	c := testkit.Nodes(t, 4)
	const count = 160
	want := spread(t, c, count, func(i int) int { return i % 4 })
	f.write("met/.keep", "")
	args := sweepArgs(together(8)+"sleep 0.1; cat {}", c.Local+"/in", "--scratch", c.Local+"/scratch", "--threads", "1")
	testkit.Finish(t, f.in(c.Command(2, args...))).Expect(t, 0)
	f.expect("out/stdout.txt", want)
	local := 0
	for i, row := range f.tasks() {
		atHome := row["node"] == fmt.Sprint("n", 1+i%4)
		if atHome {
			local++
		}
		if atHome != (row["remote_bytes"] == "0") {
			t.Errorf("%v", row)
		}
	}
	if t.Logf("%d of %d tasks read locally", local, count); local < count*9/10 || f.status().Phases[0].LocalTasks != local {
		t.Errorf("%+v", f.status().Phases)
	}
	testkit.Finish(t, f.in(c.Command(1, args...))).Expect(t, 0, "sweep: already done")
}

func TestInputsOnOneNodeKeepEveryRankBusy(t *testing.T) {
	f := newFolder(t)
	c := testkit.Nodes(t, 4)
	const count = 80
	want := spread(t, c, count, func(int) int { return 2 })
	f.write("met/.keep", "")
	// Only rank 0's node has the run folder, so outputs travel too.
	testkit.Finish(t, f.in(c.Command(2, "sweep", "--run", together(8)+"sleep 0.1; cat {} | tee {out} {out}.index", c.Local+"/in/*", "--out", "copies/{/}",
		"-o", c.Local+"/out", "--scratch", c.Local+"/scratch", "--scratch-limit", "400B", "--threads", "1"))).Expect(t, 0)
	head := folder{t, c.Disk(0)}
	head.expect("out/stdout.txt", want)
	copies, byRank := "", map[string]int{}
	for i, row := range head.tasks() {
		copies += head.read(fmt.Sprintf("out/copies/%03d", i))
		byRank[row["rank"]]++
	}
	if t.Log("tasks by rank:", byRank); copies != want || len(head.find("out/copies/*")) != 2*count {
		t.Errorf("the outputs are %q", head.find("out/copies/*"))
	}
	for rank := range 8 {
		if byRank[fmt.Sprint(rank)] < count/8/3 {
			t.Errorf("rank %d was idle", rank)
		}
	}
	for node := range 4 {
		if left, _ := os.ReadDir(filepath.Join(c.Disk(node), "scratch")); len(left) > 0 {
			t.Errorf("node %d still has %v", node, left)
		}
	}
}

func TestInputsThatMustNotTravelAreReadWhereTheyAre(t *testing.T) {
	f := newFolder(t)
	c := testkit.Nodes(t, 2)
	spread(t, c, 6, func(int) int { return 1 })
	for _, args := range [][]string{
		sweepArgs("test -e {//}/000 && hostname"),
		sweepArgs("test -e {} && hostname", "--scratch-limit", "4B"),
	} {
		testkit.Finish(t, f.in(c.Command(1, append(args, c.Local+"/in", "--scratch", c.Local+"/scratch", "--retries", "0")...))).Expect(t, 0)
		f.expect("out/stdout.txt", strings.Repeat("n2\n", 6))
	}
}

func TestWorkOnACopyIsDoneAgainOnTheOriginal(t *testing.T) {
	f := newFolder(t)
	c := testkit.Nodes(t, 2)
	spread(t, c, 6, func(int) int { return 1 })
	home := folder{t, c.Disk(1)}
	for _, line := range []string{"echo {}", "echo edited > {}", "gzip -k {}"} {
		f.must(os.RemoveAll(filepath.Join(f.path, "out")))
		args := sweepArgs("sleep 0.1; "+line, c.Local+"/in/00?", "--scratch", c.Local+"/scratch", "--threads", "1", "--stage")
		testkit.Finish(t, f.in(c.Command(1, args...))).Expect(t, 0)
		if line == "echo {}" && strings.Count(f.read("out/stdout.txt"), "scratch") > 0 {
			t.Error(f.read("out/stdout.txt"))
		}
	}
	for i := range 6 {
		home.expect(fmt.Sprintf("in/%03d", i), "edited\n")
	}
	if packed := home.find("in/*.gz"); len(packed) != 6 {
		t.Errorf("the inputs' node has %q", packed)
	}
}

func TestBrokenNodeIsRetired(t *testing.T) {
	f := newFolder(t)
	c := testkit.Nodes(t, 2)
	f.write("met/.keep", "")
	args := sweepArgs(together(2)+`test "$(hostname)" = n2 && sleep 0.05 && echo {}`, "--range", "1..40", "--threads", "1")
	testkit.Finish(t, f.in(c.Command(1, args...))).Expect(t, 0, "n1 gets no more work")
	expectPhrases(t, f.ask(), "n1 (retired)")
}
