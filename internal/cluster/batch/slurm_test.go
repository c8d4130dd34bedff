package batch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/cluster/batch/slurmtest"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/testkit"
)

const slurmRanks = 3

// A slurmJob is a generated script that a real Slurm has accepted.
type slurmJob struct {
	*testing.T
	cluster *slurmtest.Cluster
	id      string
}

func submit(t *testing.T, cluster *slurmtest.Cluster, launcher Launcher, args ...string) slurmJob {
	t.Helper()
	flags := []string{"batch", "slurm", "--submit", "--name=job", "--grace=10m", "--ranks-per-node=3", "--threads=1", "--launcher=" + string(launcher), "--"}
	return slurmJob{t, cluster, cluster.Run(t, testkit.Binary(t), append(flags, args...)...)}
}

func (j slurmJob) log() string {
	log, _ := os.ReadFile(filepath.Join(j.cluster.Dir, "job-"+j.id+".log")) // there is none until the job starts
	return string(log)
}

// await fails as soon as the job has ended without the condition.
func (j slurmJob) await(what string, condition func() bool) {
	j.Helper()
	testkit.Await(j, what, func() bool {
		state := j.state()
		if condition() {
			return true
		}
		if slices.Contains([]string{"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT"}, state) {
			j.Fatalf("the job is %s, and it never came true that %s:\n%s", state, what, j.log())
		}
		return false
	})
}

func (j slurmJob) state() string {
	return j.cluster.Run(j, "squeue", "--noheader", "--states=all", "--format=%T", "--job="+j.id)
}

func (j slurmJob) awaitState(want string) {
	j.Helper()
	j.await("it is "+want, func() bool { return j.state() == want })
}

func (j slurmJob) update(settings ...string) {
	j.cluster.Run(j, "scontrol", append([]string{"update", "JobId=" + j.id}, settings...)...)
}

// pauseAt holds the ranks still once the run's journal has reached a size.
func (j slurmJob) pauseAt(dir string, size int64) (resume func()) {
	j.Helper()
	// Await looks too seldom for a run of a second.
	for start := time.Now(); journalSize(dir) < size; time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > 4*time.Minute {
			j.Fatalf("the run does not start:\n%s", j.log())
		}
	}
	ranks := slices.DeleteFunc(j.cluster.Ranks(testkit.Binary(j)), func(pid int) bool {
		environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // one that has gone is no rank
		return !slices.Contains(strings.Split(string(environment), "\x00"), "SLURM_JOB_ID="+j.id)
	})
	signal := func(s syscall.Signal) {
		for _, pid := range ranks {
			_ = syscall.Kill(pid, s) // the job's state tells of one that has gone
		}
	}
	if signal(syscall.SIGSTOP); len(ranks) != slurmRanks {
		j.Fatalf("%d ranks run, want %d:\n%s", len(ranks), slurmRanks, j.log())
	}
	return func() { signal(syscall.SIGCONT) }
}

func journalSize(dir string) int64 {
	info, err := os.Stat(status.JournalPath(dir))
	if err != nil {
		return 0
	}
	return info.Size()
}

// makeCleanSky writes dir/plates, and in dir/clean the sky that one process makes of them.
func makeCleanSky(t *testing.T, dir string) {
	t.Helper()
	testkit.Run(t, 0, "synth", "sky", "--level", "5", "--fields", "20", "-o", filepath.Join(dir, "plates")).Expect(t, 0)
	testkit.Run(t, 0, "sky", "--plates", filepath.Join(dir, "plates", "plates.csv"), "-o", filepath.Join(dir, "clean")).Expect(t, 0)
}

// Slurm looks at time limits every 30 s, so this test mostly waits.
func TestSkyRequeuesAtItsTimeLimit(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t)
	in := func(name string) string { return filepath.Join(cluster.Dir, name) }
	makeCleanSky(t, cluster.Dir)

	jobs, resume := map[Launcher]slurmJob{}, []func(){}
	for _, launcher := range []Launcher{OpenMPI, Srun} {
		job := submit(t, cluster, launcher, "sky", "--plates", "plates/plates.csv", "-o", string(launcher))
		jobs[launcher], resume = job, append(resume, job.pauseAt(in(string(launcher)), journalSize(in("clean"))/8))
	}
	for _, job := range jobs {
		// Eight minutes are far from the limit, but within the ten of grace.
		job.update("TimeLimit=8")
	}
	for _, job := range jobs {
		job.await("Slurm warns it", func() bool { return strings.Contains(job.log(), "the time limit is near") })
	}
	for _, resume := range resume {
		resume()
	}
	for _, job := range jobs {
		job.awaitState("PENDING")
	}
	// Slurm would wait two minutes. Skipping all of that would give the job a credential from the
	// very second in which its old one was revoked, which the node refuses.
	time.Sleep(2 * time.Second)
	for _, job := range jobs {
		job.update("TimeLimit=60", "StartTime=now")
	}
	for launcher, job := range jobs {
		job.awaitState("COMPLETED")
		if log := job.log(); !strings.Contains(log, "stopped (SIGUSR1)") || strings.Count(log, "requeueing job") != 1 {
			t.Errorf("under %s the run was not stopped and requeued once:\n%s", launcher, log)
		}
		testkit.SameFiles(t, in("clean"), in(string(launcher)), "pyramid", "stitch.zarr", "preview.png")
	}
}

func TestSlurmJobsThatFailOrAreCancelledStayEnded(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t)
	if err := os.WriteFile(filepath.Join(cluster.Dir, `it's "$a" b`), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	const run = `printf '%s|' {/} "it's" '$HOME "x"' > seen; sleep 600`
	cancelled := submit(t, cluster, OpenMPI, "sweep", "--run", run, `it's "$a" b`, "-o", "out")
	failed := submit(t, cluster, Srun, "sky", "nowhere.fits", "-o", "sky")
	cancelled.await("its arguments arrive unchanged", func() bool {
		seen, _ := os.ReadFile(filepath.Join(cluster.Dir, "seen"))
		return string(seen) == `it's "$a" b|it's|$HOME "x"|`
	})
	cluster.Run(t, "scancel", cancelled.id)
	cancelled.awaitState("CANCELLED")
	failed.awaitState("FAILED")
	if log := failed.log(); strings.Count(log, "terasweep: nowhere.fits") != 1 || strings.Contains(log+cancelled.log(), "requeue") {
		t.Errorf("want the error once, and no requeue:\n%s\n%s", log, cancelled.log())
	}
	testkit.Finish(t, cluster.Command(testkit.Binary(t), "batch", "slurm", "--submit", "--partition=nowhere", "--", "doctor")).Expect(t, 1, "invalid partition")
}

func TestATaskMayBeAnMPIProgram(t *testing.T) {
	t.Parallel()
	cluster := slurmtest.Start(t)
	writeProgram(t, filepath.Join(cluster.Dir, "size.c"), `#include <mpi.h>
#include <stdio.h>
int main(void) { int n; MPI_Init(0, 0); MPI_Comm_size(MPI_COMM_WORLD, &n); printf("%d\n", n); return MPI_Finalize(); }`)
	cluster.Run(t, "mpicc", "-o", "size", "size.c")
	// With one TMPDIR, Open MPI 4 would race with itself for a session folder, and these tasks get no retry.
	const run = "export TMPDIR=$(mktemp -d) && ./size {} && mpirun --oversubscribe --bind-to none -n 2 ./size"
	for _, launcher := range []Launcher{OpenMPI, Srun} {
		job := submit(t, cluster, launcher, "sweep", "--run", run, "--range", "1..2", "--retries", "0", "-o", string(launcher))
		job.awaitState("COMPLETED")
		if sizes, _ := os.ReadFile(filepath.Join(cluster.Dir, string(launcher), "stdout.txt")); string(sizes) != "1\n2\n2\n1\n2\n2\n" {
			t.Errorf("under %s the tasks' worlds had the sizes %q", launcher, sizes)
		}
	}
}

// Root sees hidden partitions anyway, so this squeue hides them as its manual says.
func TestJobsInHiddenPartitionsAreSeen(t *testing.T) {
	dir := t.TempDir()
	writeProgram(t, filepath.Join(dir, "squeue"), "#!/bin/sh\ncase \"$SQUEUE_PARTITION$*\" in --all*RUNNING*) echo 7 ;; esac\n")
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("SQUEUE_PARTITION", "debug")
	if jobs, err := Slurm.Jobs(t.Context(), "farm"); !slices.Equal(jobs, []Queued{{"7", true}}) || err != nil {
		t.Errorf("the queue is %v, %v", jobs, err)
	}
}
