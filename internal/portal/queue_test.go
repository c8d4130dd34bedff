package portal_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/cluster/batch/slurmtest"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/testkit"
)

// Each job appends to a file, so one that ran twice shows it.
func TestEveryJobEndsOnceHoweverTheServerIsKilled(t *testing.T) {
	t.Parallel()
	jobs, users, kills := 20, 3, 4
	if os.Getenv("TERASWEEP_LONG") != "" {
		jobs, users, kills = 200, 10, 20
	}
	mail := newMailbox(t)
	s := newSite(t, "--smtp", mail.address, "--jobs", "2").start()
	var people []user
	for i := range users {
		people = append(people, s.user(fmt.Sprint("user", i), "--email", "u@example.org"))
	}
	random := rand.New(rand.NewPCG(1, 1))
	var ids []string
	var log string
	for i := range jobs {
		u := people[i%users]
		script := fmt.Sprintf("sh -c 'echo %d >>runs; sleep 0.2'\n", i)
		if (i+1)%(jobs/kills) != 0 {
			ids = append(ids, u.submit("script", script))
			continue
		}
		// This one cannot end before the kill, and the others are wherever chance finds them.
		gate := fmt.Sprint("open", i)
		ids = append(ids, u.submit("script", script+strings.Replace(gated, "open", gate, 1)))
		time.Sleep(time.Duration(random.IntN(200)) * time.Millisecond)
		killed := s.server
		s.restart(syscall.SIGKILL)
		log += killed.Stderr()
		s.write("data/"+gate, "")
	}
	for i, id := range ids {
		u := people[i%users]
		u.finish(id, "done", "")
		if runs := u.get("/api/jobs/" + id + "/files/runs").body; runs != fmt.Sprintln(i) {
			t.Errorf("job %d left %q", i, runs)
		}
		mail.about(t, id)
	}
	log += s.server.Stderr()
	for _, id := range ids {
		if strings.Count(log, id+": done") > 1 {
			t.Errorf("job %s ended twice", id)
		}
	}
}

func TestAJobResumesAfterARestart(t *testing.T) {
	t.Parallel()
	u := newSite(t).start().user("ana")
	id := u.submit("script", "sh -c 'echo first >>steps'\nsh -c 'echo waiting'\n"+gated+"sh -c 'echo last >>steps'")
	u.awaitOutput(id, "waiting")
	testkit.Await(t, "the job waits", func() bool { return len(processesWith(u.work+"/jobs/"+id, "until [ -e")) > 0 })
	u.restart(syscall.SIGTERM)
	u.open()
	u.finish(id, "done", "")
	if steps := u.get("/api/jobs/" + id + "/files/steps").body; steps != "first\nlast\n" {
		t.Errorf("steps: %q", steps)
	}
}

// processesWith lists the processes that have a job's folder mounted, and text in their command line.
func processesWith(folder, text string) (found []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		if line, _ := os.ReadFile(process + "/cmdline"); strings.Contains(string(line), text) && files.SameFile(process+"/root/job/work", folder+"/work") {
			found = append(found, process)
		}
	}
	return found
}

func TestCancellingEndsEveryProcess(t *testing.T) {
	t.Parallel()
	u := newSite(t, "--jobs", "1").start().user("ana")
	id := u.submit("script", `sh -c 'trap "" TERM HUP; setsid sleep 1000 & sleep 1000'`)
	queued := u.submit("script", "echo ran")
	folder := u.work + "/jobs/" + id
	testkit.Await(t, "both sleep", func() bool { return len(processesWith(folder, "sleep\x001000")) == 2 })
	for _, id := range []string{queued, id} {
		u.ask(http.MethodDelete, "/api/jobs/"+id, nil)
		u.finish(id, "cancelled", "")
	}
	if left := processesWith(folder, ""); left != nil || u.stdout(queued) != "" {
		t.Errorf("%v are left, and the queued job printed %q", left, u.stdout(queued))
	}
	done := u.run("script", "echo kept > result")
	u.ask(http.MethodPost, "/api/jobs/"+done+"/cancel", nil).expect(http.StatusOK, `"done"`)
	u.get("/api/jobs/"+done+"/files/result").expect(http.StatusOK, "kept")
	u.ask(http.MethodDelete, "/api/jobs/"+id, nil).expect(http.StatusNoContent)
	u.get("/api/jobs/" + id).expect(http.StatusNotFound)
	if files.Exists(folder) {
		t.Error("a removed job has its folder")
	}
}

func TestRevokingCancelsJobsAndANewTokenDoesNot(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--jobs", "1").start()
	ana, ben := s.user("ana"), s.user("ben")
	running := ana.submit("script", "echo started\n"+gated)
	ana.awaitOutput(running, "started")
	queued, bens := ana.submit("script", "echo ran"), ben.submit("script", "echo ran")
	ben = s.user("ben")
	s.sh("terasweep serve --work portal --revoke ana")
	ana = s.user("ana")
	if state := ana.state(queued); state != "cancelled" {
		t.Fatalf("the queued job is %s", state)
	}
	ana.finish(running, "cancelled", "")
	ben.finish(bens, "done", "")
}

func TestUsersTakeTurns(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--jobs", "3", "--user-jobs", "2").start()
	ana, ben, cem := s.user("ana"), s.user("ben"), s.user("cem")
	const script = "echo started\n" + gated
	anas := []string{ana.submit("script", script), ana.submit("script", script), ana.submit("script", script)}
	bens := ben.submit("script", script)
	ben.awaitOutput(bens, "started")
	cems := cem.submit("script", script)
	ana.ask(http.MethodDelete, "/api/jobs/"+anas[0], nil)
	cem.awaitOutput(cems, "started")
	if state := ana.state(anas[2]); state != "queued" {
		t.Errorf("the third of one user's jobs is %s", state)
	}
	s.open()
	ana.finish(anas[2], "done", "")
}

func TestQuotasAndExpiry(t *testing.T) {
	t.Parallel()
	u := newSite(t, "--quota", "2MiB").start().user("ana")
	const script = "head -c 1200000 /dev/zero >big"
	id := u.run("script", script)
	// The server reads on through so small an excess, so the answer cannot be lost to a closed connection.
	upload := strings.Repeat("x", 950_000)
	u.post("script", "", "@upload", upload).expect(http.StatusRequestEntityTooLarge, "quota")
	u.finish(u.submit("script", script), "failed", "of files")

	u.options = append(u.options, "--keep", "1s")
	u.restart(syscall.SIGTERM)
	testkit.Await(t, "the job expires", func() bool { return !files.Exists(u.work + "/jobs/" + id) })
	u.get("/api/jobs/" + id).expect(http.StatusNotFound)
	u.submit("script", "", "@upload", upload)
}

// Two jobs that run together pass the quota between them.
func TestAFullQuotaCostsNoJobItsFiles(t *testing.T) {
	t.Parallel()
	u := newSite(t, "--quota", "2MiB", "--jobs", "3", "--user-jobs", "3").start().user("ana")
	const script = "head -c 1200000 /dev/zero >big\necho made\n"
	resumed := u.submit("script", script+strings.Replace(gated, "open", "later", 1))
	others := []string{u.submit("script", script+gated), u.submit("script", script+gated)}
	for _, id := range append(others, resumed) {
		u.awaitOutput(id, "made")
	}
	queued := u.submit("script", "true", "@upload", "mine")
	u.options = append(u.options, "--jobs", "1")
	u.restart(syscall.SIGKILL)
	u.open()
	u.finish(others[0], "done", "")
	u.finish(others[1], "done", "")

	u.restart(syscall.SIGTERM)
	u.write("data/later", "")
	if big := u.get("/api/jobs/" + u.finish(resumed, "done", "") + "/files/big").body; len(big) != 1200000 {
		t.Errorf("the resumed job has %d bytes", len(big))
	}
	u.get("/api/jobs/"+u.finish(queued, "failed", "your quota is 2.0 MiB")+"/files/upload").expect(http.StatusOK, "mine")
}

func TestAFullMailboxHoldsUpNoOtherMail(t *testing.T) {
	t.Parallel()
	mail := newMailbox(t)
	s := newSite(t, "--smtp", mail.address).start()
	s.user("ana", "--email", "full@example.org").run("script", "")
	mail.about(t, s.user("ben", "--email", "ben@example.org").run("script", ""))
}

func TestAFailedScriptNamesItsFirstFailure(t *testing.T) {
	t.Parallel()
	u := newSite(t).seed().start().user("ana")
	for script, want := range map[string]string{
		"ncks -v tas /data/seed.nc a.nc\nseq 9000 >&2\nncra a.nc b.nc": `^exit status 1: script.sh:1: .* ncks -v tas /data/seed.nc a.nc\n.*ERROR.*tas.*$`,
		"echo no such year >&2; exit 4":                                `^exit status 4: no such year$`,
	} {
		id := u.finish(u.submit("script", script), "failed", "")
		if got := decode[job](u.get("/api/jobs/" + id)).Message; !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("the message is %q, want %s", got, want)
		}
	}
}

func TestAJobAtItsLimitHarmsNoOther(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--memory-limit", "200MiB", "--space-limit", "20MiB", "--process-limit", "30").start()
	ana, ben := s.user("ana"), s.user("ben")
	other := ben.submit("script", gated+"echo whole >result")
	for script, message := range map[string]string{
		"sh -c 'for i in 1 2 3; do (head -c 100M /dev/zero; sleep 1000) | tail -c 100M & done; wait'": "200.0 MiB of memory",
		"sh -c 'for i in 1 2 3; do head -c 9M /dev/zero >$i; done; sleep 1000'":                       "20.0 MiB of files",
		"sh -c 'for i in 1 2 3; do head -c 9M /dev/zero >/tmp/$i; done; sleep 1000'":                  "20.0 MiB of files",
		"sh -c 'head -c 1G /dev/zero'":                           "20.0 MiB of files",
		"sh -c 'for i in $(seq 40); do sleep 1000 & done; wait'": "30 processes",
	} {
		ana.finish(ana.submit("script", script), "failed", message)
	}
	s.open()
	ben.get("/api/jobs/"+ben.finish(other, "done", "")+"/files/result").expect(http.StatusOK, "whole")

	s.options = []string{"--time-limit", "1s"}
	s.restart(syscall.SIGTERM)
	ana.finish(ana.submit("script", "sleep 1000"), "failed", "limit of 1s")
}

// The portal and its client run on the cluster's login node, which has a network of its own.
func TestAJobGoesThroughSlurm(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--scheduler", "slurm", "--threads", "1").seed()
	cluster := slurmtest.Start(t)
	s.command = func(args ...string) *exec.Cmd { return cluster.Command(testkit.Binary(t), args...) }
	u := s.start().user("ana")
	cluster.Run(t, testkit.Binary(t), "script", s.write("s.sh", "ncra -h /data/seed.nc mean.nc"), "--on", u.url(""))
	s.sh("ncra -h data/seed.nc mean.nc")
	testkit.SameFiles(t, s.top, cluster.Dir, "mean.nc")
	if listed := cluster.Run(t, "squeue", "--noheader", "--states=all", "--format=%j"); !strings.HasPrefix(listed, "ts-") || strings.Contains(listed, "\n") {
		t.Errorf("Slurm has had %q", listed)
	}

	// A new server finds the job that the killed one submitted.
	waiting := s.write("w.sh", "sh -c 'echo run >>runs'\n"+gated)
	cluster.Run(t, testkit.Binary(t), "script", waiting, "--on", u.url(""), "--detach")
	testkit.Await(t, "the job runs", func() bool { return cluster.Run(t, "squeue", "--noheader", "--states=RUNNING") != "" })
	s.restart(syscall.SIGKILL)
	s.open()
	cluster.Run(t, testkit.Binary(t), "script", waiting, "--on", u.url(""))
	if listed := cluster.Run(t, "squeue", "--noheader", "--states=all", "--format=%j"); len(strings.Fields(listed)) != 2 || cluster.Run(t, "cat", "runs") != "run" {
		t.Errorf("Slurm has had %q", listed)
	}
}

// The commands are stand-ins, which start a job at once and list it while it runs.
func TestAJobGoesThroughPBS(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--scheduler", "pbs", "--queue", "short")
	s.sh(`mkdir bin; cd bin
		echo '#!/bin/sh
cat >job.pbs; touch listed; (PBS_O_WORKDIR=$PWD bash job.pbs; rm listed) >/dev/null 2>&1 & echo 7.head' >qsub
		echo '#!/bin/sh
[ ! -e listed ] || echo 7.head' >qselect
		chmod +x *`)
	s.command = func(args ...string) *exec.Cmd {
		cmd := testkit.Command(t, 0, args...)
		cmd.Dir, cmd.Env = s.top, append(cmd.Env, "PATH="+s.top+"/bin:"+os.Getenv("PATH"))
		return cmd
	}
	u := s.start().user("ana")
	if printed := u.stdout(u.run("script", "hostname")); printed != "sandbox\n" || !strings.Contains(s.sh("cat job.pbs"), "#PBS -q short") {
		t.Errorf("printed %q", printed)
	}
	testkit.Await(t, "the job has left PBS", func() bool { return !files.Exists(s.top + "/listed") })
}

func TestAFolderOfVersion1Opens(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.sh(`mkdir portal; tar xzf "$1" -C portal`, filepath.Join(testkit.Root(), "testdata/formats/portal-v1.tar.gz"))
	u := s.start().user("ana")
	jobs := decode[[]job](u.get("/api/jobs"))
	if len(jobs) != 2 {
		t.Fatalf("%+v", jobs)
	}
	for _, j := range jobs {
		u.get("/api/jobs/"+u.finish(j.ID, "done", "")+"/files/result").expect(http.StatusOK, "kept")
	}
}

func TestAnEmptyKeyIsNoKey(t *testing.T) {
	t.Parallel()
	u := newSite(t).start().user("ana")
	u.run("script", "echo first", "key", "")
	if printed := u.stdout(u.run("script", "echo second", "key", "")); printed != "second\n" {
		t.Errorf("the second job printed %q", printed)
	}
}
