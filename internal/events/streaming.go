package events

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"strconv"

	"github.com/terasweep/terasweep/internal/events/lang"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/command"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

const (
	textFile     = "output.txt"
	maxReducers  = 1024
	maxLineBytes = 64 << 20
)

var errMapper = errors.New("the mapper failed")

// streams are the user's programs. As in Hadoop Streaming, they read and write lines whose key is
// what stands before the first tab.
type streams struct {
	mapper, reducer       *command.Template // either may be nil
	mapperKey, reducerKey string
	programs              []string // the files that the commands depend on
	hasText               bool
}

func parseStreams(o Options, a *analysis) (s streams, err error) {
	emits := slices.ContainsFunc(a.Outputs(), func(o *lang.Output) bool { return o.File == "" })
	s = streams{hasText: emits || o.Mapper != ""}
	if o.Mapper != "" {
		if s.mapper, err = command.Parse(o.Mapper, "tree", "first", "end"); err != nil {
			return s, exit.BadInputf("--mapper: %w", err)
		}
		s.mapperKey = s.commandKey(o.Mapper, s.mapper)
	}
	if o.Reducer != "" {
		if s.reducer, err = command.Parse(o.Reducer); err != nil {
			return s, exit.BadInputf("--reducer: %w", err)
		}
		s.reducerKey = s.commandKey(o.Reducer, s.reducer)
	}
	switch {
	case s.mapper != nil && !emits && !s.mapperOpensFiles():
		return s, exit.BadInputf(`the mapper would get nothing: add a line such as "emit event, MET.pt" to %s, or pass it {} {first} {end}`, a.path)
	case s.reducer != nil && !s.hasText:
		return s, exit.BadInputf(`the reducer would get nothing: add a line such as "emit run, MET.pt" to %s, or give a --mapper`, a.path)
	case s.reducer != nil && s.reducer.HasPlaceholders():
		return s, exit.BadInputf("--reducer: it reads its standard input, and takes no placeholders")
	case o.Reducers < 1 || o.Reducers > maxReducers:
		return s, exit.BadInputf("--reducers %d: give a number from 1 to %d", o.Reducers, maxReducers)
	}
	return s, nil
}

// commandKey changes with a command line, and with any file that it depends on, such as its script.
func (s *streams) commandKey(line string, t *command.Template) string {
	key := line
	for _, file := range t.Files(".") {
		if info, err := os.Stat(file.Path); err == nil {
			key = jobs.Key(key, info.Size(), info.ModTime().UnixNano())
			s.programs = append(s.programs, file.Path)
		}
	}
	return key
}

func (s streams) mapperOpensFiles() bool { return s.mapper != nil && s.mapper.Uses("") }

// throughMapper makes a split's text from the lines that emit writes.
func (j *job) throughMapper(ctx context.Context, w *jobs.Work, s split, emit func(io.Writer) error) error {
	if !j.streams.hasText {
		return emit(nil)
	}
	return files.Write(w.Outputs[len(w.Outputs)-1], func(out *os.File) error {
		if j.streams.mapper == nil {
			return emit(out)
		}
		lines, err := files.Spool(j.Scratch)
		if err != nil {
			return jobs.Fatal(err)
		}
		defer lines.Close()
		if err := emit(lines); err != nil {
			return err
		}
		values := command.PathValues(w.Inputs[0], w.Index+1)
		values["tree"], values["first"], values["end"] = s.Tree, strconv.FormatInt(s.First, 10), strconv.FormatInt(s.End, 10)
		args, err := j.streams.mapper.Args(values)
		if err == nil {
			err = filter(ctx, w, command.Cmd{Args: args}, lines, out)
		}
		if err != nil && j.SkipBad && ctx.Err() == nil { // the file is not at fault, so it must not be skipped
			return jobs.Fatal(fmt.Errorf("%w: %w", errMapper, err))
		} else if err != nil {
			return fmt.Errorf("%w: %w", errMapper, err)
		}
		return nil
	})
}

// filter runs a program from the start of in to out, and ends its last line if it does not.
func filter(ctx context.Context, w *jobs.Work, c command.Cmd, in, out *os.File) error {
	if _, err := in.Seek(0, io.SeekStart); err != nil {
		return err
	}
	output, complaints := say.Tail{Most: 1}, say.Tail{Most: 300}
	c.Stdin, c.Stdout, c.Stderr = in, io.MultiWriter(&output, out), io.MultiWriter(&complaints, w.Stderr)
	usage, err := command.Run(ctx, c)
	w.AddCPU(usage.CPU)
	switch said := bytes.TrimSpace(complaints.Last); {
	case err != nil && len(said) > 0:
		return fmt.Errorf("%w: %s", err, said[bytes.LastIndexByte(said, '\n')+1:])
	case err == nil && len(output.Last) > 0 && !bytes.HasSuffix(output.Last, []byte("\n")):
		_, err = out.WriteString("\n")
	}
	return err
}

// reduce returns the parts of the final text, on rank 0, and a key that changes with them.
func (j *job) reduce(ctx context.Context, key string) (parts []string, _ string, err error) {
	mapped := j.partsIn(textPart, func(*file) bool { return j.streams.hasText })
	if j.streams.reducer == nil {
		return mapped, key, nil
	}
	summary, err := j.run.Sweep(ctx, jobs.Phase{
		Name: "reduce", Key: jobs.Key(key, j.streams.reducerKey, j.Reducers), FailFast: true,
		List: func(_ context.Context, q *jobs.Queue) error {
			for i := range j.Reducers {
				name := fmt.Sprintf("reducer %d", i+1)
				parts = append(parts, j.part(name, textPart))
				q.Add(jobs.Task{Name: name, Inputs: jobs.Files(mapped...), Outputs: []string{parts[i]}})
			}
			return nil
		},
		Run: func(ctx context.Context, w *jobs.Work) ([]byte, error) {
			return nil, files.Write(w.Outputs[0], func(out *os.File) error { return j.runReducer(ctx, w, out) })
		},
	})
	return parts, summary.Key, err
}

// runReducer gives a reducer its share of the keys, sorted as bytes. Lines of one key keep the order of the events.
func (j *job) runReducer(ctx context.Context, w *jobs.Work, out *os.File) error {
	var spools [2]*os.File
	for i := range spools {
		file, err := files.Spool(j.Scratch)
		if err != nil {
			return jobs.Fatal(err)
		}
		defer file.Close()
		spools[i] = file
	}
	share, sorted := spools[0], spools[1]
	if err := copyShare(ctx, share, w.Inputs, w.Index, j.Reducers); err != nil {
		return err
	}
	sort := command.Cmd{Args: []string{"sort", "-s", "-t", "\t", "-k", "1,1", "-S", "64M", "-T", j.Scratch}, Env: command.Environment("LC_ALL=C")}
	if err := filter(ctx, w, sort, share, sorted); err != nil {
		return fmt.Errorf("sorting failed: %w", err)
	}
	args, err := j.streams.reducer.Args(nil)
	if err != nil {
		return err
	}
	return filter(ctx, w, command.Cmd{Args: args}, sorted, out)
}

// copyShare copies the lines whose keys hash to one reducer.
func copyShare(ctx context.Context, out io.Writer, parts []string, reducer, reducers int) error {
	buffered := bufio.NewWriter(out)
	err := eachPart(ctx, parts, func(part *os.File) error {
		lines := bufio.NewScanner(part)
		for lines.Buffer(nil, maxLineBytes); lines.Scan(); {
			if key, _, _ := bytes.Cut(lines.Bytes(), []byte("\t")); int(crc32.ChecksumIEEE(key))%reducers == reducer {
				_, _ = buffered.Write(lines.Bytes()) // Flush has the error
				_ = buffered.WriteByte('\n')
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return jobs.Fatal(fmt.Errorf("the mapper wrote a line of over %d MiB", maxLineBytes>>20))
		}
		return lines.Err()
	})
	return cmp.Or(err, buffered.Flush())
}
