package farm

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/testkit"
)

func TestAPausedWorkerCannotPublish(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("inbox/x", "data")
	// The first attempt outlives its lease, remakes its folders, and claims success.
	const run = `if mkdir first; then
		until [ -e go ]; do sleep 0.05; done; mkdir -p {out} {//}; echo stale > {out}/made; touch finished
	else echo fresh > {out}/made; fi`
	paused := s.start(run, "--lease", "1s")
	s.awaitFile("first")
	s.awaitFile("out/workers")
	testkit.Await(t, "the worker has reported", func() bool { return len(s.status().Workers) == 1 })
	paused.Signal(syscall.SIGSTOP)
	s.drain(run, "--lease", "1s").Expect(t, 0, "took back 1 file")
	testkit.Await(t, "status warns of it", func() bool { return strings.Contains(strings.Join(s.status().Warnings, ""), "has been silent") })
	s.put("go", "")
	s.awaitFile("finished")
	paused.Signal(syscall.SIGCONT)

	s.put("inbox/y", "more")
	s.awaitDone(2)
	stop(paused, syscall.SIGTERM).Expect(t, 75)
	s.expect("out/results/x/made", "fresh\n")
	s.expect("out/archive/x", "data")
	s.expectFiles("inbox", 0)
	s.expectFiles("out/failed", 0)
	s.expectFiles("out/.staging", 0)
}

func TestAKilledWorkersFileIsTakenAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("inbox/x", "data")
	const run = "echo junk > {}.half; mkdir first && sleep 600; rm {}.half; cat {}"
	killed := s.start(run, "--lease", "1h")
	s.awaitFile("first")
	stop(killed, syscall.SIGKILL)
	s.drain(run).Expect(t, 0, "took back 1 file")
	s.expect("out/results/x/stdout", "data")
	s.expectFiles("inbox", 0)
}

func TestAFileThatKillsItsWorkersIsSetAside(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.put("inbox/x", "data")
	const run = "echo >> started; sleep 600"
	for deaths := range mostTakeovers {
		worker := s.start(run, "--lease", "1h")
		s.awaitFile("started")
		testkit.Await(t, "the file has been started again", func() bool { return len(s.read("started")) > deaths })
		stop(worker, syscall.SIGKILL)
	}
	s.drain(run).Expect(t, 3, "x failed")
	s.expect("out/failed/x/x", "data")
	if log := s.read("out/failed/x/" + failureName); !strings.Contains(log, "10 workers died") {
		t.Errorf("the log says %q", log)
	}
	s.expectFiles("inbox", 0)
	s.expectFiles("out/.takeovers", 0)
}

func TestALeaseThatItsWriterLeftBlankIsCleared(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.putAt("inbox/.terasweep/killed/"+leaseName, "", time.Now())
	s.drain("cat").Expect(t, 0)
	s.expectFiles("inbox", 0)
}

func TestFilesArriveAmidFaults(t *testing.T) { arriveAmidFaults(t, 300) }

func TestTwoThousandFilesArriveAmidFaults(t *testing.T) {
	testkit.Long(t)
	arriveAmidFaults(t, 2000)
}

// arriveAmidFaults kills, pauses or adds a worker after every few files.
func arriveAmidFaults(t *testing.T, files int) {
	t.Parallel()
	const run = `echo {/} >> ran; cat {} > {out}/copy; sleep 0.02; cat {} >> {out}/copy`
	const filesPerFault = 25
	s := newSite(t)
	random := rand.New(rand.NewPCG(6, uint64(files)))
	join := func() *testkit.Process { return s.start(run, "--lease", "1s", "--retries", "10") }
	workers := []*testkit.Process{join(), join(), join()}
	for i := range files {
		s.put(fmt.Sprint("inbox/", i), fmt.Sprintln("event", i))
		if i%filesPerFault != filesPerFault-1 {
			continue
		}
		// Strike while the workers are in the middle of these files.
		s.awaitDone(i - filesPerFault + 2 + random.IntN(filesPerFault/2))
		victim := random.IntN(len(workers))
		if i/filesPerFault%2 == 0 {
			stop(workers[victim], syscall.SIGKILL)
			workers[victim] = join()
			continue
		}
		workers[victim].Signal(syscall.SIGSTOP)
		// Wake it around the moment at which the others take its files.
		time.Sleep(time.Second + time.Duration(random.Int64N(int64(400*time.Millisecond))))
		workers[victim].Signal(syscall.SIGCONT)
	}
	s.awaitDone(files)
	for _, worker := range workers {
		stop(worker, syscall.SIGKILL)
	}
	s.drain(run).Expect(t, 0)

	for i := range files {
		content := fmt.Sprintln("event", i)
		s.expect(fmt.Sprint("out/results/", i, "/copy"), content+content)
		s.expect(fmt.Sprint("out/archive/", i), content)
	}
	s.expectFiles("out/results", 2*files) // a copy and a receipt each
	s.expectFiles("out/archive", files)
	s.expectFiles("out/failed", 0)
	s.expectFiles("inbox", 0)
	ran := strings.Count(s.read("ran"), "\n")
	if t.Logf("%d files, %d faults, %d commands", files, files/filesPerFault, ran); ran == files {
		t.Error("no fault hit a running command, so the test has shown nothing")
	}
}
