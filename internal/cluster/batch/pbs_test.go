package batch

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
)

// pbsStart does what a PBS server would: it runs the script on the first node only, in another
// folder and with little of the submitter's environment.
const pbsStart = `[ "$OMPI_COMM_WORLD_RANK" = 0 ] || exit 0
cd / && exec env -i $(grep -qx "#PBS -V" "$1/job.sh" && echo SUBMITTED_WITH=this) PATH="$1:$PATH" HOME="$HOME" TMPDIR="$2" PBS_O_WORKDIR="$1" PBS_NODEFILE="$1/nodes" PBS_JOBID=7.head \
	TEST_NODES_DIR="$TEST_NODES_DIR" OMPI_MCA_plm_rsh_agent="$OMPI_MCA_plm_rsh_agent" OMPI_MCA_plm_rsh_no_tree_spawn=1 \
	OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1 \
	OMPI_MCA_pml=ob1 OMPI_MCA_btl_vader_single_copy_mechanism=none bash "$1/job.sh"`

// A pbsSite is three test nodes, with a qsub that only records its call.
type pbsSite struct {
	*testing.T
	nodes *testkit.Cluster
	dir   string
}

func newPBSSite(t *testing.T, linesPerNode int) pbsSite {
	s := pbsSite{t, testkit.Nodes(t, 3), t.TempDir()}
	writeProgram(t, s.path("nodes"), strings.Repeat("n1\n", linesPerNode)+strings.Repeat("n2\n", linesPerNode)+strings.Repeat("n3\n", linesPerNode))
	writeProgram(t, s.path("qsub"), "#!/bin/sh\necho \"$@\" >>submitted\n")
	return s
}

func (s pbsSite) path(name string) string { return filepath.Join(s.dir, name) }

func (s pbsSite) read(name string) string {
	content, _ := os.ReadFile(s.path(name)) // a missing file reads as empty
	return string(content)
}

func (s pbsSite) run(args ...string) testkit.Result {
	writeProgram(s, s.path("job.sh"), testkit.Run(s, 0, append([]string{"batch"}, args...)...).Expect(s, 0).Stdout)
	return testkit.Finish(s, s.nodes.MPIRun(1, "sh", "-c", pbsStart, "sh", s.dir, s.nodes.Local))
}

func TestPBSScriptsFollowTheNodeFile(t *testing.T) {
	t.Parallel()
	// PBS Pro lists a node once per rank, and Torque once per core.
	for scheduler, linesPerNode := range map[string]int{"pbs": 2, "torque": 4} {
		s := newPBSSite(t, linesPerNode)
		findings := s.run(scheduler, "--nodes=3", "--ranks-per-node=2", "--threads=2", "--", "doctor").Expect(t, 0).Stdout
		for _, phrase := range []string{"6 ranks on 3 nodes", s.dir + " is shared by all 3 nodes", s.nodes.Local + ": "} {
			if !strings.Contains(findings, phrase) {
				t.Errorf("under %s, doctor does not say %q:\n%s", scheduler, phrase, findings)
			}
		}
		if s.read("submitted") != "" {
			t.Error("a job that had finished was submitted again")
		}
	}
}

func TestAPBSJobSubmitsItselfAgainBeforeItsLimit(t *testing.T) {
	t.Parallel()
	s := newPBSSite(t, 1)
	writeProgram(t, s.path("input"), "")
	// With this sleep, the script's clock runs out once the task has started.
	writeProgram(t, s.path("sleep"), "#!/bin/sh\necho $1 >slept\nuntil rm started 2>/dev/null; do command -p sleep 0.05; done\n")
	const run = "[ -e submitted ] || { touch started; command -p sleep 600; }; echo {/} >> ran"
	job := []string{"torque", "--nodes=3", "--time=4h", "--", "sweep", "--run", run, "input", "-o", "out"}
	s.run(job...).Expect(t, 0, "the time limit is near")
	const stopAfter = (4*60 - 2) * 60
	if slept, _ := strconv.Atoi(strings.TrimSpace(s.read("slept"))); slept > stopAfter || slept < stopAfter-100 {
		t.Errorf("the clock was set to %d s, want %d less the start-up", slept, stopAfter)
	}
	if got, want := s.read("submitted"), "-W depend=afterany:7.head -v TERASWEEP_REQUEUES=1 "+s.path("job.sh")+"\n"; got != want {
		t.Fatalf("qsub got %q, want %q", got, want)
	}
	s.run(job...).Expect(t, 0)
	if s.read("ran") != "input\n" {
		t.Errorf("the resumed run did %q", s.read("ran"))
	}
}

func TestTheSubmittersVariablesReachEveryNode(t *testing.T) {
	t.Parallel()
	s := newPBSSite(t, 1)
	// No task ends before each node has one.
	const run = `touch on-$(hostname); until [ -e on-n1 -a -e on-n2 -a -e on-n3 ]; do sleep 0.05; done; echo $SUBMITTED_WITH; : {}`
	s.run("pbs", "--nodes=3", "--threads=1", "--", "sweep", "--run", run, "--range", "1..3", "-o", "out").Expect(t, 0)
	if got := s.read("out/stdout.txt"); got != "this\nthis\nthis\n" {
		t.Errorf("the tasks saw %q", got)
	}
}

func TestSkyUnderPBS(t *testing.T) {
	t.Parallel()
	s := newPBSSite(t, 1)
	makeCleanSky(t, s.dir)
	s.run("pbs", "--nodes=3", "--", "sky", "--plates", "plates/plates.csv", "-o", "run").Expect(t, 0)
	testkit.SameFiles(t, s.path("clean"), s.path("run"), "pyramid")
}

// The stand-ins answer as the manuals say that qsub and qselect do.
func TestTalkingToPBS(t *testing.T) {
	dir := t.TempDir()
	writeProgram(t, filepath.Join(dir, "qsub"), "#!/bin/sh\ngrep -q PBS && echo 'Welcome to the site' && echo 12.head.example\n")
	writeProgram(t, filepath.Join(dir, "qselect"), "#!/bin/sh\ncase \"$*\" in *'-N farm -s R') echo 11.head 12.head ;; *) echo 12.head 13.head ;; esac\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	if id, err := PBSPro.Submit(t.Context(), "#PBS -N farm"); id != "12" || err != nil {
		t.Errorf("submitted job %q, %v", id, err)
	}
	if jobs, err := PBSPro.Jobs(t.Context(), "farm"); !slices.Equal(jobs, []Queued{{"12", true}, {"13", false}, {"11", true}}) || err != nil {
		t.Errorf("the queue is %v, %v", jobs, err)
	}
}
