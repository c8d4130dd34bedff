package testkit

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Resume checks that a job which is killed at random points, and resumed on random numbers of
// ranks, gives the same bytes as a clean run.
type Resume struct {
	// Command prepares the job with dir, which exists, as its run folder. See [Command] for ranks.
	Command func(ranks int, dir string) *exec.Cmd
	Outputs []string // the files and folders to compare, below dir
	Ranks   []int    // to choose from; nil means 0, 2 and 3. The clean run uses the first
	Rounds  int      // each starts in a new folder, and is killed from one to three times
	Seed    uint64
}

// Check runs the rounds.
func (r Resume) Check(t testing.TB) {
	t.Helper()
	if r.Ranks == nil {
		r.Ranks = []int{0, 2, 3}
	}
	clean, began := t.TempDir(), time.Now()
	Finish(t, r.Command(r.Ranks[0], clean)).Expect(t, 0)
	wall, kills := time.Since(began), 0
	for round := range r.Rounds {
		random := rand.New(rand.NewPCG(r.Seed, uint64(round)))
		next := func(dir string) *exec.Cmd { return r.Command(r.Ranks[random.IntN(len(r.Ranks))], dir) }
		var dir string
		// The journal's length measures progress however busy the machine is, and the delay reaches
		// the moments between its records. A job that ended first is started over and killed sooner.
		for reach, landed := 1.0, 0; landed == 0; reach /= 2 {
			if reach < 1e-4 {
				t.Fatal("the job always ends before it can be killed; give it more to do")
			}
			dir = t.TempDir()
			for range 1 + random.IntN(3) {
				left := max(0, journalSize(clean)-journalSize(dir))
				size, delay := journalSize(dir)+int64(random.Float64()*reach*float64(left)), time.Duration(random.Float64()*reach*float64(wall)/8)
				if !killAt(t, next(dir), dir, size, delay, random.IntN(2) == 0) {
					break
				}
				landed++
			}
			kills += landed
		}
		Finish(t, next(dir)).Expect(t, 0)
		SameFiles(t, clean, dir, r.Outputs...)
		os.RemoveAll(dir)
	}
	t.Logf("%d rounds with %d kills gave the bytes of a clean run", r.Rounds, kills)
}

func journalSize(dir string) int64 {
	info, err := os.Stat(filepath.Join(dir, ".terasweep", "journal"))
	if err != nil {
		return 0
	}
	return info.Size()
}

// killAt sends SIGKILL to the last rank or to all, a delay after the journal has passed a size.
// It reports whether that cut the job short.
func killAt(t testing.TB, cmd *exec.Cmd, dir string, size int64, delay time.Duration, all bool) bool {
	t.Helper()
	cmd.Env = append(cmd.Environ(), "OMPI_MCA_odls_base_sigkill_timeout=0")
	p := Start(t, cmd)
	for journalSize(dir) <= size && !p.Ended() {
		time.Sleep(2 * time.Millisecond)
	}
	time.Sleep(delay)
	ranks := p.Ranks(Binary(t))
	victims := ranks
	if !all {
		victims = ranks[max(0, len(ranks)-1):]
	}
	for _, pid := range victims {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended just now
	}
	result := p.Wait()
	if len(victims) == 0 {
		result.Expect(t, 0)
	}
	for _, pid := range ranks {
		Await(t, "the killed ranks have gone", func() bool { return !Alive(pid) })
	}
	return result.Status != 0
}
