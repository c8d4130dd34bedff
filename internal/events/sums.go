package events

import (
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/events/results"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/jobs"
)

// Rank 0 adds up the histograms of a small job itself. In a large one, each split leaves them in a part, and a
// sweep adds those up in a tree for each sample. The trees follow from the splits alone.

const (
	// rootSumBytes is the most histograms that rank 0 adds up.
	rootSumBytes = 256 << 20
	// sumInputs is how many parts a task adds up.
	sumInputs = 32
	sumsPart  = "sums"
)

func writePart(path string, value any) error {
	return files.Write(path, func(out *os.File) error { return gob.NewEncoder(out).Encode(value) })
}

func readPart[T any](in io.Reader) (*T, error) {
	value := new(T)
	return value, gob.NewDecoder(in).Decode(value)
}

// sum gives the totals the histograms that the splits have left in parts. The key is that of all splits.
func (j *job) sum(ctx context.Context, t *totals, key string) error {
	if !j.plan.SumsInParts {
		return nil
	}
	lastOf := map[int]int{} // the sample, by its last task
	_, err := j.run.Sweep(ctx, jobs.Phase{
		Name: "sums", Key: key, FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			count := 0
			for sample := range j.analysis.samples {
				if tasks := j.sumTasks(sample); len(tasks) > 0 {
					for _, task := range tasks {
						q.Add(task)
						j.sumParts = append(j.sumParts, task.Outputs...)
					}
					count += len(tasks)
					lastOf[count-1] = sample
				}
			}
			return nil
		},
		Run: j.runSum,
		Merge: func(r jobs.Result) (err error) {
			if sample, isLast := lastOf[r.Index]; isLast {
				t.bySample[sample], err = ranks.Decode[*results.Sums](r.Data)
			}
			return err
		},
	})
	return err
}

// sumTasks lists a sample's tree, level by level. A task's data say whether it adds up splits. The last returns its sums.
func (j *job) sumTasks(sample int) (tasks []jobs.Task) {
	parts := j.partsIn(sumsPart, func(f *file) bool { return f.sample == sample })
	for level := 1; len(parts) > 0; level++ {
		var written []string
		for inputs := range slices.Chunk(parts, sumInputs) {
			name := fmt.Sprintf("sample %d, level %d, sum %d", sample+1, level, len(written)+1)
			task := jobs.Task{Name: name, Data: marshal(level == 1), Inputs: jobs.Files(inputs...)}
			if len(parts) > sumInputs {
				task.Outputs = []string{j.part(name, sumsPart)}
			}
			tasks, written = append(tasks, task), append(written, task.Outputs...)
		}
		parts = written
	}
	return tasks
}

func (j *job) runSum(ctx context.Context, w *jobs.Work) ([]byte, error) {
	var isOfSplits bool
	if err := json.Unmarshal(w.Data, &isOfSplits); err != nil {
		return nil, err
	}
	sums := j.plan.Layout.NewSums()
	for i := range w.Inputs {
		if err := cmp.Or(ctx.Err(), addPart(sums, w, i, isOfSplits)); err != nil {
			return nil, fmt.Errorf("%s: %w", w.Inputs[i], err)
		}
	}
	if len(w.Outputs) == 0 {
		return ranks.Encode(sums), nil
	}
	return nil, writePart(w.Outputs[0], sums)
}

func addPart(sums *results.Sums, w *jobs.Work, input int, isOfSplit bool) error {
	part, err := w.Open(input)
	if err != nil {
		return err
	}
	defer part.Close()
	in := io.NewSectionReader(part, 0, w.Size(input))
	if isOfSplit {
		split, err := readPart[loop.Totals](in)
		if err == nil {
			sums.AddTotals(split)
		}
		return err
	}
	others, err := readPart[results.Sums](in)
	if err == nil {
		sums.Add(others, 1)
	}
	return err
}
