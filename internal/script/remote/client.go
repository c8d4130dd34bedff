package remote

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/script"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/internal/user/say"
	"github.com/terasweep/terasweep/jobs"
)

// A Client sends a script to a host, and puts its results in the current folder.
type Client struct {
	script.Options
	Host    string
	SSH     string   // the command, with any options
	Program string   // terasweep on the host, as shell text
	Send    []string // files and folders that the script needs from here
	Detach  bool
}

type upload struct {
	name string
	info fs.FileInfo
}

// Run returns the script's exit status.
func (c *Client) Run(ctx context.Context) (int, error) {
	_, text, err := script.Load(c.File)
	if err != nil {
		return 0, err
	}
	uploads, key, err := c.uploads()
	if err != nil {
		return 0, err
	}
	here, _ := os.Hostname()
	dir, _ := os.Getwd()
	r := request{Version: protocolVersion, Name: filepath.Base(c.File), Args: c.Args, DryRun: c.Plan != nil, Detach: c.Detach}
	r.Job = jobs.Key(here, dir, r.Name, text, r.Args, r.DryRun, key)

	words := strings.Fields(c.SSH)
	if len(words) == 0 || strings.HasPrefix(c.Host, "-") {
		return 0, exit.BadInputf("--on %s: give a host as ssh takes it, and ssh's options with --ssh", c.Host)
	}
	ssh := exec.CommandContext(ctx, words[0], append(words[1:], "-T", "--", c.Host, c.Program+" script --serve")...)
	ssh.Stderr, ssh.SysProcAttr = c.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	in, inErr := ssh.StdinPipe()
	out, outErr := ssh.StdoutPipe()
	if err := cmp.Or(inErr, outErr, ssh.Start()); err != nil {
		return 0, exit.With(exit.BadInput, err)
	}
	send := sender{tar.NewWriter(in)}
	var end ending
	var moved int64
	if err = c.request(send, r, text, uploads); err == nil {
		end, moved, err = c.receive(tar.NewReader(out))
	}
	if err == nil && !end.Running {
		err = send.bytes(receivedEntry, nil)
	}
	in.Close()
	if err != nil {
		out.Close()
	}
	_ = ssh.Wait() // its status matters only after an error
	switch {
	case ctx.Err() != nil:
		return 0, exit.With(exit.Stopped, fmt.Errorf("the script goes on at %s; run the same command to collect its results", c.Host))
	case err != nil:
		return 0, c.explain(err, ssh.ProcessState.ExitCode())
	case end.Cause != "":
		return 0, exit.With(end.Status, fmt.Errorf("%s: %s", c.Host, end.Cause))
	case end.Running:
		fmt.Fprintf(c.Progress, "script: running on %s; run the same command without --detach to collect the results\n", c.Host)
	case c.Plan == nil:
		fmt.Fprintf(c.Progress, "script: %s of results came back; %s of input stayed on %s, so %s did not have to move\n",
			say.Bytes(moved), say.Bytes(end.InputBytes), c.Host, say.Bytes(max(0, end.InputBytes-moved)))
	}
	return end.Status, nil
}

func (c *Client) explain(err error, sshStatus int) error {
	const notFound = 127
	switch {
	case sshStatus == notFound:
		return exit.BadInputf("%s: %s was not found there; give its path with --remote-program", c.Host, c.Program)
	case sshStatus == exit.BadInput:
		return exit.BadInputf("%s: refused the script", c.Host)
	case errors.Is(err, tar.ErrHeader):
		return fmt.Errorf("%s: the reply is not terasweep's; make sure that the login scripts there print nothing", c.Host)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.EPIPE):
		return fmt.Errorf("%s: the connection ended early; run the same command to collect the results of a script that had started", c.Host)
	}
	return fmt.Errorf("%s: %w", c.Host, err)
}

// uploads lists the files to send, and digests their stamps.
func (c *Client) uploads() (uploads []upload, key string, err error) {
	for _, name := range c.Send {
		if !filepath.IsLocal(name) {
			return nil, "", exit.BadInputf("--send %s: give a relative path inside the current folder", name)
		}
		err := fs.WalkDir(os.DirFS("."), filepath.Clean(name), func(path string, _ fs.DirEntry, err error) error {
			info, statErr := os.Stat(path)
			if err = cmp.Or(err, statErr); err == nil && isOwnName(path) && info.Mode().IsRegular() {
				uploads = append(uploads, upload{path, info})
				key = jobs.Key(key, path, jobs.Struct("remote.stamp", "Size", info.Size(), "Modified", info.ModTime().UnixNano()))
			}
			return err
		})
		if err != nil {
			return nil, "", inputs.Unreadable(name, err)
		}
	}
	return uploads, key, nil
}

func (c *Client) request(send sender, r request, text string, uploads []upload) error {
	err := cmp.Or(send.json(requestEntry, r), send.bytes(scriptEntry, []byte(text)))
	for _, u := range uploads {
		if err == nil {
			err = send.file(os.DirFS("."), u.name, u.info)
		}
	}
	if err != nil {
		return err
	}
	return send.bytes(startEntry, nil)
}

func (c *Client) receive(from *tar.Reader) (end ending, moved int64, err error) {
	root, err := os.OpenRoot(".")
	if err != nil {
		return end, 0, err
	}
	defer root.Close()
	for {
		header, err := from.Next()
		switch {
		case err != nil:
		case header.Name == endingEntry:
			err = readJSON(from, &end)
			return end, moved, err
		case header.Name == stdoutEntry:
			_, err = io.Copy(c.Stdout, from)
		case header.Name == stderrEntry:
			_, err = io.Copy(c.Stderr, from)
		case header.Typeflag == tar.TypeSymlink && !filepath.IsLocal(filepath.Join(filepath.Dir(strings.TrimPrefix(header.Name, filePrefix)), header.Linkname)),
			filepath.IsAbs(header.Linkname):
			fmt.Fprintf(c.Stderr, "terasweep: %s is left out: it is a link to %s on %s\n", strings.TrimPrefix(header.Name, filePrefix), header.Linkname, c.Host)
		default:
			moved += header.Size
			err = receiveFile(root, header, from, keepResult)
		}
		if err != nil {
			return end, moved, err
		}
	}
}

// keepResult syncs a result, since the host then drops its own. The script could not see this folder, so
// it cannot have meant to replace a file of the user's: that is moved aside.
func keepResult(temp, name string) error {
	return files.Named{Path: name, Force: true}.Adopt(temp)
}
