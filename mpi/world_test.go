package mpi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terasweep/terasweep/internal/ranks/rusage"
	"github.com/terasweep/terasweep/internal/testkit"
)

const scenarioVariable = "MPI_TEST_SCENARIO"

// TestMain turns the test binary into one rank of a scenario when mpirun starts it.
func TestMain(m *testing.M) {
	name := os.Getenv(scenarioVariable)
	if name == "" {
		os.Exit(m.Run())
	}
	w, err := Start()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	var mine Outcome
	switch name {
	case "traps":
		exercise(w)
		waitingSleeps(w)
		panicsStillRecover()
	case "huge":
		hugeMessage(w)
	case "panic":
		if w.Rank() == 1 {
			go panic("rank 1 gives up")
			select {}
		}
		w.Barrier()
	case "some fail":
		if w.Rank() == 0 {
			w.Bcast(1, nil)
		}
		mine = Outcome{Status: 7, Message: "disk on fire", Fatal: true}
	}
	outcome := w.Conclude(mine)
	if w.Rank() == 0 {
		fmt.Println("ranks:", w.Size())
	}
	w.Close()
	Exit(outcome.Status)
}

func scenario(name string, ranks int) *exec.Cmd {
	cmd := testkit.MPIRun(ranks, os.Args[0])
	cmd.Env = append(cmd.Env, scenarioVariable+"="+name)
	return cmd
}

func must(ok bool, what string) {
	if !ok {
		panic("failed: " + what)
	}
}

func pattern(seed, length int) []byte {
	data := make([]byte, length)
	for i := range data {
		data[i] = byte(seed + 7*i + i>>8)
	}
	return data
}

func exercise(w *World) {
	rank, size := w.Rank(), w.Size()
	next, previous := (rank+1)%size, (rank+size-1)%size

	for _, length := range []int{0, 1, 4048, 1 << 20} {
		w.Send(next, 1, pattern(rank, length))
		data, source := w.Recv(AnyRank, 1)
		must(source == previous && bytes.Equal(data, pattern(previous, length)), "send meets send")
	}

	w.Isend(next, MaxTag, pattern(1, 1<<20))
	w.Isend(next, MaxTag, pattern(2, 3))
	first, _ := w.Recv(previous, MaxTag)
	second, _ := w.Recv(previous, MaxTag)
	must(len(first) == 1<<20 && len(second) == 3, "order under the largest tag")

	for root := range size {
		for _, length := range []int{0, 5, 70000} {
			room := pattern(rank, 4*length)
			must(bytes.Equal(w.Bcast(root, room[:length]), pattern(root, length)), "broadcast")
			must(bytes.Equal(room, pattern(rank, 4*length)), "broadcast stays within its buffer")
		}
		parts := w.Gather(root, pattern(rank, 3*rank))
		must((len(parts) == size) == (rank == root), "gather reaches root alone")
		for from, part := range parts {
			must(bytes.Equal(part, pattern(from, 3*from)), "gather")
		}
	}
	for from, part := range w.Allgather(pattern(rank, from100(rank))) {
		must(bytes.Equal(part, pattern(from, from100(from))), "allgather")
	}

	var talkers sync.WaitGroup
	for tag := 10; tag < 26; tag++ {
		talkers.Go(func() {
			for round := range 10 {
				w.Send(next, tag, pattern(tag+round, 999*round))
				data, _ := w.Recv(previous, tag)
				must(bytes.Equal(data, pattern(tag+round, 999*round)), "concurrent calls")
			}
		})
	}
	talkers.Wait()

	up, down := slices.Repeat([]float32{float32(rank)}, 50000), slices.Repeat([]float32{float32(-rank)}, 7)
	fromBelow, fromAbove := make([]float32, len(up)), make([]float32, len(down))
	w.Exchange(
		Halo{Peer: next, Tag: 0, Send: up}, Halo{Peer: previous, Tag: 0, Recv: fromBelow},
		Halo{Peer: previous, Tag: 1, Send: down}, Halo{Peer: next, Tag: 1, Recv: fromAbove},
	).Wait()
	must(fromBelow[49999] == float32(previous) && fromAbove[6] == float32(-next), "halos")
	w.Exchange().Wait()

	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	_, _, err := w.Listen(ctx, AnyRank, 99)
	must(errors.Is(err, context.Canceled), "a listener can give up")
	must(slices.Contains(w.Nodes()[w.NodeOf(rank)].Ranks, rank) && w.Cores() >= 1, "node identity")
}

func from100(rank int) int { return 100 - 3*rank }

// waitingSleeps bounds CPU time from above, which a busy machine only lowers.
func waitingSleeps(w *World) {
	w.Barrier()
	before := rusage.OwnCPU()
	if w.Rank() == 0 {
		time.Sleep(time.Second)
	}
	w.Barrier()
	used := rusage.OwnCPU() - before
	fmt.Fprintln(os.Stderr, "CPU in a barrier of 1 s:", used)
	must(used < 400*time.Millisecond, "a barrier does not spin")
}

func panicsStillRecover() {
	defer func() { must(recover() != nil, "a nil pointer panics") }()
	var w *World
	w.rank++
}

func hugeMessage(w *World) {
	const length = 1<<32 + 5
	if w.Rank() == 0 {
		data := make([]byte, length)
		data[1<<31], data[length-1] = 1, 2
		w.Send(1, 0, data)
		return
	}
	data, _ := w.Recv(0, 0)
	must(len(data) == length && data[1<<31] == 1 && data[length-1] == 2, "a message past 2^32 bytes")
}

func TestInProcess(t *testing.T) {
	for _, size := range []int{1, 2, 7} {
		var ranks sync.WaitGroup
		for _, w := range InProcess(size, "a", "b") {
			ranks.Go(func() {
				exercise(w)
				if name := w.Nodes()[w.NodeOf(w.Rank())].Name; name != []string{"a", "b"}[w.Rank()%2] {
					t.Errorf("rank %d is on %s", w.Rank(), name)
				}
				outcome := w.Conclude(Outcome{Status: w.Rank() + 10, Fatal: w.Rank() == size-1})
				if outcome.Status != size+9 {
					t.Errorf("rank %d of %d ends with %+v", w.Rank(), size, outcome)
				}
			})
		}
		ranks.Wait()
	}
}

func TestTrapsUnderMPIRun(t *testing.T) {
	t.Parallel()
	result := testkit.Finish(t, scenario("traps", 3)).Expect(t, 0)
	t.Log(result.Stderr)
	if !strings.Contains(result.Stdout, "ranks: 3") {
		t.Fatal(result.Stdout)
	}
}

func TestHugeMessage(t *testing.T) {
	testkit.Long(t)
	testkit.Finish(t, scenario("huge", 2)).Expect(t, 0)
}

func TestPanicEndsEveryRank(t *testing.T) {
	t.Parallel()
	result := testkit.Finish(t, scenario("panic", 2))
	if result.Status == 0 || !strings.Contains(result.Stderr, "rank 1 gives up") {
		t.Fatalf("%+v", result)
	}
}

func TestFailureEndsWaitingRanksAndIsPrintedOnce(t *testing.T) {
	t.Parallel()
	result := testkit.Finish(t, scenario("some fail", 3)).Expect(t, 7)
	if strings.Count(result.Stderr, "disk on fire") != 1 {
		t.Fatal(result.Stderr)
	}
}

func TestNoLauncherSkipsTheLibrary(t *testing.T) {
	w, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	if _, ok := w.link.(*memoryLink); !ok || w.Size() != 1 {
		t.Fatalf("%d ranks on %T", w.Size(), w.link)
	}
}

func TestForeignLauncherIsRefused(t *testing.T) {
	t.Parallel()
	cmd := exec.Command(os.Args[0])
	foreign := "PMI_SIZE=4"
	if !strings.Contains(Library(), "Open MPI") {
		foreign = "OMPI_COMM_WORLD_SIZE=4"
	}
	cmd.Env = scenario("none", 1).Env
	cmd.Env = append(cmd.Env, foreign, "OMPI_MCA_ess_singleton_isolated=1")
	testkit.Finish(t, cmd).Expect(t, 2, "the launcher started 4 processes", "sees 1")
}

func TestLauncherOf(t *testing.T) {
	for _, c := range []struct {
		env  map[string]string
		size int
	}{
		{nil, 1},
		{map[string]string{"SLURM_NTASKS": "8", "SLURM_PROCID": "0"}, 1},
		{map[string]string{"SLURM_STEP_NUM_TASKS": "8", "SLURM_PTY_PORT": "1"}, 1},
		{map[string]string{"SLURM_STEP_NUM_TASKS": "8"}, 8},
		{map[string]string{"SLURM_STEP_NUM_TASKS": "2", "OMPI_COMM_WORLD_SIZE": "6"}, 6},
		{map[string]string{"PMIX_RANK": "3"}, unknownSize},
	} {
		if got := launcherOf(func(name string) string { return c.env[name] }); got.size != c.size {
			t.Errorf("%v: size %d, want %d", c.env, got.size, c.size)
		}
	}
}
