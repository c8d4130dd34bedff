package jobs_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terasweep/terasweep/internal/testkit"
	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

const pipelineParts, pipelinePart = 6, 5 << 20 // a part takes more than one message

// runPipeline cuts up a file that one node has, leaves the parts in scratch on whichever nodes,
// and joins them in a later phase.
func runPipeline(local string) {
	world, err := mpi.Start()
	if err != nil {
		log.Fatal(err)
	}
	run, err := jobs.Open(world, jobs.Options{Dir: local + "/out", Scratch: local + "/scratch", Threads: 1})
	if err != nil {
		log.Fatal(err)
	}
	var cuts []jobs.Task
	join := jobs.Task{Outputs: []string{local + "/out/joined"}, Near: []int{1}}
	for i := range pipelineParts {
		part := filepath.Join(run.Scratch(), fmt.Sprint(i))
		cuts = append(cuts, jobs.Task{Name: fmt.Sprint(i), Outputs: []string{part}, Near: []int{i % world.Size()},
			Inputs: []jobs.Input{{Path: local + "/whole", Offset: int64(i * pipelinePart), Length: pipelinePart}}})
		join.Inputs = append(join.Inputs, jobs.Files(part)...)
	}
	_, err = run.Sweep(context.Background(), jobs.Phase{Name: "cut", FailFast: true, List: listing(cuts), Run: cut})
	if err == nil {
		_, err = run.Sweep(context.Background(), jobs.Phase{Name: "join", FailFast: true, List: listing([]jobs.Task{join}),
			Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) { return nil, concatenate(ctx, w, 0) }})
	}
	if err := run.Close(err); err != nil {
		log.Fatal(err)
	}
	world.Conclude(mpi.Outcome{})
	world.Close()
}

func cut(_ context.Context, w *jobs.Work) ([]byte, error) {
	file, err := w.Open(0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	part := make([]byte, pipelinePart)
	n, err := file.ReadAt(part, int64(w.Index*pipelinePart))
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return nil, cmp.Or(err, os.WriteFile(w.Outputs[0], part[:n], 0o666))
}

func TestPipelineAcrossNodesThatShareNothing(t *testing.T) {
	c := testkit.Nodes(t, 3)
	whole := strings.Repeat("a period of 29 bytes exactly\n", pipelineParts*pipelinePart/29)
	write(t, c.Disk(2)+"/whole", whole)
	testkit.Finish(t, c.MPIRun(1, os.Args[0], "pipeline", c.Local)).Expect(t, 0)
	if joined, err := os.ReadFile(c.Disk(0) + "/out/joined"); string(joined) != whole {
		t.Fatalf("%d of %d bytes, %v", len(joined), len(whole), err)
	}
	b := bench{t: t, options: jobs.Options{Dir: c.Disk(0) + "/out"}}
	if p := b.status().Phases; p[0].RemoteTasks == 0 || p[0].RemoteBytes != int64(p[0].RemoteTasks)*pipelinePart || p[1].RemoteTasks != 1 {
		t.Errorf("%+v", p)
	}
	for node := range 3 {
		if left, _ := os.ReadDir(c.Disk(node) + "/scratch"); len(left) > 0 {
			t.Errorf("node %d still has %v", node, left)
		}
	}
}
