package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// SuperviseCommand is the hidden command that calls Supervise.
const SuperviseCommand = "portal-job"

// downloadEnv is what the stage with a network gets of the server's environment.
var downloadEnv = []string{"EARTHDATA_TOKEN", "https_proxy", "http_proxy", "no_proxy", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"}

// progress is what one supervisor leaves for the next.
type progress struct {
	// Downloaded keeps the network from a job whose own programs have run, and may have changed its file.
	Downloaded bool
	Spent      time.Duration
}

var (
	errCancelled = errors.New("cancelled")
	errStopped   = errors.New("the job was stopped, and will resume")
)

// WantsDownload reports whether the job's next stage must run on the server.
func (f Folder) WantsDownload(o Order) bool {
	var p progress
	_ = f.read(progressName, &p) // a new job has none
	return o.Downloads && !p.Downloaded
}

// Supervise runs a job's next stage: its downloads, or else all the rest. It outlives the server, and
// records the job's Ending unless ctx ends first. It does nothing if another supervisor has the job.
func Supervise(ctx context.Context, f Folder) error {
	lock, err := f.lock()
	if lock == nil {
		return err
	}
	defer lock.Close()
	if _, ended := f.Ending(); ended {
		return nil
	}
	o, err := f.Order()
	if err != nil {
		return err
	}
	var p progress
	_ = f.read(progressName, &p)    // a new job has none
	_ = os.Remove(f.Path(stopName)) // it was meant for an earlier supervisor
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go f.watchRequests(ctx, stop)

	began, download := time.Now(), f.WantsDownload(o)
	err = errCancelled
	if !f.IsCancelled() {
		err = f.runStage(ctx, o, p.Spent, download)
	}
	p.Spent += time.Since(began)
	exited, _ := errors.AsType[*exec.ExitError](err)
	if exited != nil && (exited.ExitCode() > 128 || exited.ExitCode() == exit.Stopped) {
		select { // the same signal may be on its way to this process
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	switch {
	case errors.Is(err, errCancelled):
	case err != nil && ctx.Err() != nil, exited != nil && !exited.Exited():
		return exit.With(exit.Stopped, cmp.Or(f.write(progressName, p), errStopped))
	case download && (err == nil || exited != nil && exited.ExitCode() == exit.Partial):
		p.Downloaded = true
		return f.write(progressName, p)
	}
	return f.end(o.Kind, err)
}

// watchRequests looks for files, since a signal would not reach another machine.
func (f Folder) watchRequests(ctx context.Context, stop context.CancelCauseFunc) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if f.IsCancelled() {
			stop(errCancelled)
		} else if files.Exists(f.Path(stopName)) {
			stop(errStopped)
		}
	}
}

func (f Folder) runStage(ctx context.Context, o Order, spent time.Duration, download bool) error {
	box := f.box(o.Site, true)
	box.Time = max(box.Time-spent, time.Second)
	options := []string{"--threads", strconv.Itoa(o.Site.Threads)}
	if download {
		options = append(options, "--stage", "collect")
		box.Network = true
		for _, name := range downloadEnv {
			if value, ok := os.LookupEnv(name); ok {
				box.Env = append(box.Env, name+"="+value)
			}
		}
	} else if o.Downloads {
		options = append(options, "--stage", "reproject,derive,summarise")
	}
	var streams [2]*os.File
	for i, name := range []string{Stdout, Stderr} {
		stream, err := os.OpenFile(f.Path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		defer stream.Close()
		streams[i] = stream
	}
	return box.Run(ctx, streams[0], streams[1], append([]string{sandbox.Self}, withOptions(o.Command, options...)...)...)
}

// end records how the job's command ended.
func (f Folder) end(kind Kind, result error) error {
	var end Ending
	tidy := f.empty(scratch)
	if exited, ok := errors.AsType[*exec.ExitError](result); ok {
		end.Status = exited.ExitCode()
		end.Message = fmt.Sprintf("exit status %d", end.Status)
		if cause := f.cause(kind); cause != "" {
			end.Message += ": " + cause
		}
	} else if result != nil {
		end.Status, end.Message, end.Cancelled = exit.Failed, result.Error(), errors.Is(result, errCancelled)
	}
	if limit, ok := errors.AsType[*sandbox.LimitError](result); ok && limit.OfSpace {
		// An upload may be what grew, and so may the output.
		tidy = errors.Join(tidy, f.empty(work), f.empty(out), f.empty(uploads), os.Truncate(f.Path(Stdout), 0), os.Truncate(f.Path(Stderr), 0))
		end.Message += ", so its files were removed"
	}
	end.Bytes = sandbox.SpaceIn(string(f))
	return errors.Join(f.write(endingName, end), tidy)
}

func (f Folder) empty(name string) error {
	return cmp.Or(sandbox.RemoveAll(f.Path(name)), os.Mkdir(f.Path(name), 0o700))
}

// Tail is the end of Stdout or Stderr.
func (f Folder) Tail(stream string, most int64) string {
	file, err := os.Open(f.Path(stream))
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(file, max(0, size-most), most)) // it is only for show
	return string(text)
}
