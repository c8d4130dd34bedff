package remote

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/record/status"
	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/script"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
)

// A Server runs one user's jobs.
type Server struct {
	Work       string // holds a folder for each job
	Threads    int
	Restricted bool
	Data       []string      // for Restricted: "FOLDER" or "FOLDER:NAME"
	Time       time.Duration // for each job; 0 means no limit
	Memory     int64         // for each job; 0 means no limit
	Space      int64         // for all of Work; 0 means no limit
}

// A job is a folder. The script can reach only its work, scratch and script folders.
type job string

func (j job) path(name string) string { return filepath.Join(string(j), name) }

func (j job) read(name string, value any) error {
	f, err := os.Open(j.path(name))
	if err != nil {
		return err
	}
	defer f.Close()
	return readJSON(f, value)
}

func (j job) write(name string, value any) error {
	data, err := json.Marshal(value)
	return cmp.Or(err, files.WriteBytes(j.path(name), data))
}

// lock returns nil if a supervisor, or another connection, holds the job.
func (j job) lock() (*os.File, error) {
	f, err := os.OpenFile(j.path("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
		return f, nil
	}
	if f.Close(); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, err
}

var jobName = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Serve answers one client. Supervise is this program's command line for [Server.Supervise], less the job.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer, supervise []string) error {
	from, send := tar.NewReader(in), sender{tar.NewWriter(out)}
	if s.Restricted {
		if err := s.checkSandbox(ctx); err != nil {
			return exit.With(exit.BadInput, err)
		}
	}
	j, r, err := s.accept(from)
	if err != nil {
		return exit.With(exit.BadInput, err)
	}
	if err := j.start(supervise); err != nil {
		return err
	}
	if r.Detach {
		return send.json(endingEntry, ending{Running: true})
	}
	received := make(chan bool, 1)
	go func() {
		header, err := from.Next()
		received <- err == nil && header.Name == receivedEntry
	}()
	var end ending
	var offsets [2]int64
	for over := false; !over; {
		over = j.read(endingEntry, &end) == nil
		if err := cmp.Or(j.forward(send, stdoutEntry, &offsets[0]), j.forward(send, stderrEntry, &offsets[1])); err != nil {
			return err
		}
		if !over && j.isAbandoned() {
			return errors.New("the job was killed; run the same command to resume it")
		}
		select {
		case <-received: // the client has gone
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
	if err := j.sendResults(send, r, end); err != nil {
		return err
	}
	if <-received {
		return sandbox.RemoveAll(string(j))
	}
	return nil
}

func (j job) isAbandoned() bool {
	lock, _ := j.lock()
	defer lock.Close()
	return lock != nil && j.read(endingEntry, new(ending)) != nil
}

// accept reads a request, and makes its job unless that exists.
func (s *Server) accept(from *tar.Reader) (j job, r request, err error) {
	if header, err := from.Next(); err != nil || header.Name != requestEntry || readJSON(from, &r) != nil {
		return j, r, errors.New(`this account takes only requests from "terasweep script FILE --on HOST"`)
	}
	if r.Version != protocolVersion {
		return j, r, fmt.Errorf("the client speaks version %d of the protocol and this server version %d; install the same terasweep on both", r.Version, protocolVersion)
	}
	if !jobName.MatchString(r.Job) || !filepath.IsLocal(r.Name) || r.Name != filepath.Base(r.Name) {
		return j, r, errors.New("the request is malformed")
	}
	if err := os.MkdirAll(s.Work, 0o700); err != nil {
		return j, r, err
	}
	fresh, err := os.MkdirTemp(s.Work, "new-")
	if err != nil {
		return j, r, err
	}
	defer os.RemoveAll(fresh)
	if err := s.fill(job(fresh), r, from); err != nil {
		return j, r, err
	}
	j = job(filepath.Join(s.Work, r.Job))
	if err := os.Rename(fresh, string(j)); err != nil && !errors.Is(err, fs.ErrExist) {
		return j, r, err
	}
	detach := r.Detach
	err = j.read(requestEntry, &r)
	r.Detach = detach
	return j, r, err
}

func (s *Server) fill(j job, r request, from *tar.Reader) error {
	if err := cmp.Or(os.Mkdir(j.path("work"), 0o777), os.Mkdir(j.path("scratch"), 0o777)); err != nil {
		return err
	}
	work, err := os.OpenRoot(j.path("work"))
	if err != nil {
		return err
	}
	defer work.Close()
	// A job that exists is counted already, and must stay within reach.
	used := int64(0)
	if _, err := os.Stat(filepath.Join(s.Work, r.Job)); err != nil && s.Space > 0 {
		used = sandbox.SpaceIn(s.Work)
	}
	for r.Sent = (map[string]stamp{}); ; {
		header, err := from.Next()
		if err != nil {
			return fmt.Errorf("the request is cut short: %w", err)
		}
		if used += min(header.Size, 1<<50) + sandbox.EntryBytes; s.Space > 0 && used > s.Space {
			return fmt.Errorf("the files here would take more than the limit of %s; collect earlier jobs, or send less", say.Bytes(s.Space))
		}
		switch {
		case header.Name == startEntry:
			return j.write(requestEntry, r)
		case header.Name == scriptEntry && header.Size <= inputs.MaxTextBytes:
			err = files.Write(j.path("script/"+r.Name), func(f *os.File) error {
				_, err := io.Copy(f, from)
				return err
			})
		case header.Typeflag != tar.TypeReg:
			err = fmt.Errorf("%q: only plain files can be sent", header.Name)
		default:
			if err = receiveFile(work, header, from, work.Rename); err == nil {
				name := filepath.Clean(header.Name[len(filePrefix):])
				var info fs.FileInfo
				if info, err = work.Stat(name); err == nil {
					r.Sent[name] = stampOf(info)
				}
			}
		}
		if err != nil {
			return err
		}
	}
}

// start starts a supervisor, which inherits the lock, unless the job is running or done.
func (j job) start(supervise []string) error {
	lock, err := j.lock()
	if lock == nil {
		return err
	}
	defer lock.Close()
	if j.read(endingEntry, new(ending)) == nil {
		return nil
	}
	cmd := exec.Command(supervise[0], append(supervise[1:], string(j))...)
	var streams [2]*os.File
	for i, name := range []string{stdoutEntry, stderrEntry} {
		if streams[i], err = os.OpenFile(j.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600); err != nil {
			return err
		}
		defer streams[i].Close()
	}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles, cmd.SysProcAttr = streams[0], streams[1], []*os.File{lock}, &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// forward sends what has been added to a stream.
func (j job) forward(send sender, name string, offset *int64) error {
	f, err := os.Open(j.path(name))
	if err != nil {
		return err
	}
	defer f.Close()
	for block := make([]byte, 64<<10); ; {
		n, _ := f.ReadAt(block, *offset)
		if *offset += int64(n); n == 0 {
			return nil
		}
		if err := send.bytes(name, block[:n]); err != nil {
			return err
		}
	}
}

// sendResults sends what the script has left in its folder. It follows no link.
func (j job) sendResults(send sender, r request, end ending) error {
	work, err := os.OpenRoot(j.path("work"))
	if err != nil {
		return err
	}
	defer work.Close()
	err = fs.WalkDir(work.FS(), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if !isOwnName(name) && e.IsDir() {
			return fs.SkipDir
		}
		info, err := work.Lstat(name)
		if err != nil || !isOwnName(name) || r.Sent[name] == stampOf(info) {
			return err
		}
		return send.file(work.FS(), name, info)
	})
	if err != nil {
		return err
	}
	if f, err := work.Open(filepath.Join(status.StateDir, script.TallyName)); err == nil {
		defer f.Close()
		var tally script.Tally
		_ = readJSON(f, &tally) // it serves only the summary
		end.InputBytes = tally.InputBytes
		for _, sent := range r.Sent {
			end.InputBytes = max(0, end.InputBytes-sent.Size)
		}
	}
	return send.json(endingEntry, end)
}
