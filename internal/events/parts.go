package events

import (
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/terasweep/terasweep/internal/events/loop"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/format/root"
	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

// A part is one task's share of a skim, of the text or of the sums. Skims come compressed, so joining parts only
// copies bytes. Parts stay after the run, so that a change to one input redoes only its splits.

const textPart = "text"

func (j *job) partsDir() string { return filepath.Join(j.Dir, ".terasweep", "parts") }

func (j *job) part(task, kind string) string {
	return filepath.Join(j.partsDir(), jobs.Key(task)+"."+kind)
}

// partsOf lists what a split writes: a part of each skim, and then its sums and its text if it has such parts.
func (j *job) partsOf(f *file, split string) (paths []string) {
	for i := range j.plan.Skims[f.sample] {
		paths = append(paths, j.part(split, strconv.Itoa(i)))
	}
	if j.plan.SumsInParts {
		paths = append(paths, j.part(split, sumsPart))
	}
	if j.streams.hasText {
		paths = append(paths, j.part(split, textPart))
	}
	return paths
}

// partsIn lists the parts of one kind that the files accepted by wanted have, in input order.
func (j *job) partsIn(kind string, wanted func(*file) bool) (paths []string) {
	for _, f := range j.goodFiles() {
		for _, r := range f.ranges {
			if wanted(f) {
				paths = append(paths, j.part(r.name(), kind))
			}
		}
	}
	return paths
}

// writeSkimParts opens a part for each skim, and calls fill with them after those in opened.
func writeSkimParts(paths []string, skims []skim, opened []loop.Skim, fill func([]loop.Skim) error) error {
	if len(skims) == 0 {
		return fill(opened)
	}
	return files.Write(paths[0], func(out *os.File) error {
		blocks := gob.NewEncoder(out)
		part := loop.Skim{Fields: skims[0].Schema.Fields, Write: func(entries int, columns []root.Column) error {
			return blocks.Encode(skims[0].pack(entries, columns))
		}}
		return writeSkimParts(paths[1:], skims[1:], append(opened, part), fill)
	})
}

// claimJoined refuses, before any event is read, skims and text that could not be written.
func (j *job) claimJoined() error {
	var paths []string
	for _, s := range slices.Concat(j.plan.Skims...) {
		paths = append(paths, filepath.Join(j.Dir, s.File))
	}
	if j.streams.hasText {
		paths = append(paths, filepath.Join(j.Dir, textFile))
	}
	return j.run.Claim(paths...)
}

// join makes the skims and the text from their parts. The key is that of all splits.
func (j *job) join(ctx context.Context, key string) error {
	if len(j.analysis.Outputs()) == 0 && !j.streams.hasText {
		return ranks.Do(j.run.World(), func() error { return j.removeOtherParts(nil) })
	}
	text, key, err := j.reduce(ctx, key)
	if err != nil {
		return err
	}
	var writers []func(context.Context, *os.File) (summary string, err error) // by task
	_, err = j.run.Sweep(ctx, jobs.Phase{
		Name: "join", Key: jobs.Key(key, string(marshal(j.plan.Skims))), FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			var names []string
			keys := map[string]string{} // a file without events has no split, and still adds to the sums
			for sample, skims := range j.plan.Skims {
				for i, s := range skims {
					parts := j.partsIn(strconv.Itoa(i), func(f *file) bool { return f.sample == sample })
					sums, err := j.skimSums(sample, i)
					if err != nil {
						return err
					}
					keys[s.File] = string(marshal(sums))
					names, writers = append(names, s.File), append(writers, func(ctx context.Context, out *os.File) (string, error) {
						return s.join(ctx, out, parts, sums)
					})
				}
			}
			if j.streams.hasText {
				names, writers = append(names, textFile), append(writers, func(ctx context.Context, out *os.File) (string, error) {
					return joinText(ctx, out, text)
				})
			}
			for _, name := range names {
				q.Add(jobs.Task{Name: name, Key: keys[name], Outputs: []string{filepath.Join(j.Dir, name)}, OnRoot: true})
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			var summary string
			err := files.Write(w.Outputs[0], func(out *os.File) (err error) {
				summary, err = writers[w.Index](ctx, out)
				return err
			})
			return []byte(summary), err
		},
		Merge: func(r jobs.Result) error {
			j.run.Logf("%s: %s", filepath.Join(j.Dir, r.Name), r.Data)
			return nil
		},
	})
	if err != nil {
		return err
	}
	return ranks.Do(j.run.World(), func() error { return j.removeOtherParts(text) })
}

// eachPart opens the parts in turn.
func eachPart(ctx context.Context, paths []string, read func(*os.File) error) error {
	for _, path := range paths {
		part, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := cmp.Or(read(part), part.Close(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func joinText(ctx context.Context, out *os.File, parts []string) (string, error) {
	var total int64
	err := eachPart(ctx, parts, func(part *os.File) error {
		n, err := io.Copy(out, part)
		total += n
		return err
	})
	return say.Bytes(total), err
}

// removeOtherParts deletes what earlier runs left for other splits than this run's.
func (j *job) removeOtherParts(reduced []string) error {
	current := map[string]bool{}
	for _, path := range slices.Concat(reduced, j.sumParts) {
		current[path] = true
	}
	for _, f := range j.files {
		for _, r := range f.ranges {
			for _, path := range j.partsOf(f, r.name()) {
				current[path] = true
			}
		}
	}
	entries, _ := os.ReadDir(j.partsDir()) // there is no folder if there were no splits
	for _, entry := range entries {
		if path := filepath.Join(j.partsDir(), entry.Name()); !current[path] {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}
