package jobs_test

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/terasweep/terasweep/jobs"
	"github.com/terasweep/terasweep/mpi"
)

// The second run finds two of its tasks in the journal. With the world from mpi.Start, the same
// code runs on any number of ranks.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)

	for _, words := range [][]string{{"red", "blue"}, {"red", "green", "blue"}} {
		run, err := jobs.Open(mpi.Solo(), jobs.Options{Dir: dir, Kind: "example"})
		if err != nil {
			log.Panic(err)
		}
		var shouted []string
		summary, err := run.Sweep(context.Background(), jobs.Phase{
			Name: "shout",
			List: func(_ context.Context, q *jobs.Queue) error {
				for _, word := range words {
					q.Add(jobs.Task{Name: word, Pure: true})
				}
				return nil
			},
			Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
				return []byte(strings.ToUpper(w.Name)), nil
			},
			Merge: func(r jobs.Result) error {
				shouted = append(shouted, string(r.Data))
				return r.Err
			},
		})
		if err := run.Close(err); err != nil {
			log.Panic(err)
		}
		fmt.Println(shouted, summary.Reused, "reused")
	}
	// Output:
	// [RED BLUE] 0 reused
	// [RED GREEN BLUE] 2 reused
}

// A task waits for those that make its inputs, and for those that it comes after.
func Example_dependencies() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	run, err := jobs.Open(mpi.Solo(), jobs.Options{Dir: dir, Threads: 2})
	if err != nil {
		fmt.Println(err)
		return
	}
	path := filepath.Join(dir, "greeting")
	summary, err := run.Sweep(context.Background(), jobs.Phase{
		Name: "greet", Key: jobs.Key("hello"), Retries: 1, Timeout: time.Minute,
		List: func(_ context.Context, q *jobs.Queue) error {
			q.Add(jobs.Task{Name: "write", Outputs: []string{path}})
			read := q.Add(jobs.Task{Name: "read", Inputs: jobs.Files(path)})
			q.Add(jobs.Task{Name: "end", After: []int{read}})
			return nil
		},
		Run: func(_ context.Context, w *jobs.Work) ([]byte, error) {
			fmt.Println(w.Name)
			if len(w.Outputs) > 0 {
				return nil, jobs.Permanent(os.WriteFile(w.Outputs[0], []byte("hello"), 0o666))
			}
			return nil, nil
		},
	})
	if err := run.Close(cmp.Or(err, summary.Err())); err != nil {
		fmt.Println(err)
	}
	// Output:
	// write
	// read
	// end
}
