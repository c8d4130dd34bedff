package farm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/command"
)

// A Tool copies files to and from remote folders.
type Tool string

// The tools that a farm can use.
const (
	Rsync  Tool = "rsync"
	Rclone Tool = "rclone"
)

// A remote is a folder in the tool's own syntax, such as host:path.
type remote struct {
	tool        Tool
	address     string
	followLinks bool
}

type remoteFile struct {
	Path    string
	Size    int64
	ModTime time.Time
}

func (t Tool) check() error {
	if t != Rsync && t != Rclone {
		return fmt.Errorf("--via %q is unknown; use rsync or rclone", t)
	}
	if _, err := exec.LookPath(string(t)); err != nil {
		return fmt.Errorf("%s is not on PATH, and the farm copies files with it; install it, or choose the other tool with --via", t)
	}
	return nil
}

// list returns the finished files at any depth.
func (r remote) list(ctx context.Context) ([]remoteFile, error) {
	var files []remoteFile
	var err error
	var out []byte
	if r.tool == Rclone {
		if out, err = r.run(ctx, nil, "lsjson", "--recursive", "--files-only", "--no-mimetype", "--", r.address); err == nil {
			err = json.Unmarshal(out, &files)
		}
	} else if out, err = r.run(ctx, nil, "--recursive", "--list-only", "--no-human-readable", "--", asFolder(r.address)); err == nil {
		files = parseRsyncListing(string(out))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", r.address, err)
	}
	return slices.DeleteFunc(files, func(f remoteFile) bool {
		// This drops any path with "..", too.
		return slices.ContainsFunc(strings.Split(f.Path, "/"), unfinishedName)
	}), nil
}

// parseRsyncListing reads the regular files from the output of --list-only.
func parseRsyncListing(listing string) []remoteFile {
	entry := regexp.MustCompile(`(?m)^-\S+ +(\d+) (\S+ \S+) (.+)$`)
	escape := regexp.MustCompile(`\\#[0-3][0-7]{2}`)
	var files []remoteFile
	for _, m := range entry.FindAllStringSubmatch(listing, -1) {
		size, sizeErr := strconv.ParseInt(m[1], 10, 64)
		modified, timeErr := time.Parse("2006/01/02 15:04:05", m[2])
		if sizeErr != nil || timeErr != nil {
			continue
		}
		path := escape.ReplaceAllStringFunc(m[3], func(code string) string {
			value, _ := strconv.ParseUint(code[2:], 8, 8)
			return string([]byte{byte(value)})
		})
		files = append(files, remoteFile{path, size, modified})
	}
	return files
}

// download keeps modification times, by which the farm knows a file again.
func (r remote) download(ctx context.Context, paths []string, dir string) error {
	list := strings.Join(paths, "\n")
	args := []string{"copy", "--files-from-raw=-", "--no-traverse", "--retries=1", "--", r.address, dir}
	if r.tool == Rsync {
		// Without ./ a name that starts with # or ; is a comment.
		list = "./" + strings.Join(paths, "\x00./")
		args = []string{"--times", "--from0", "--files-from=-", "--", asFolder(r.address), asFolder(dir)}
	}
	if _, err := r.run(ctx, []byte(list), args...); err != nil {
		return fmt.Errorf("cannot fetch from %s: %w", r.address, err)
	}
	return nil
}

// upload copies a whole folder.
func (r remote) upload(ctx context.Context, dir string) error {
	args := []string{"--recursive", "--times", "--links", "--", asFolder(dir), asFolder(r.address)}
	if r.tool == Rclone {
		args = []string{"copy", "--links", "--no-traverse", "--retries=1", "--", dir, r.address}
	}
	if _, err := r.run(ctx, nil, args...); err != nil {
		return fmt.Errorf("cannot ship to %s: %w", r.address, err)
	}
	return nil
}

// localName is the name under which download leaves a file.
func (r remote) localName(path string) string {
	if r.tool != Rclone {
		return path
	}
	// rclone lists a control character as its picture, such as U+240A for a newline.
	const pictures = 0x2400
	return strings.Map(func(c rune) rune {
		if c > pictures && c < pictures+' ' {
			return c - pictures
		}
		return c
	}, path)
}

func (r remote) run(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	if r.followLinks {
		args = append([]string{"--copy-links"}, args...)
	}
	if r.tool == Rsync {
		args = append([]string{"--timeout=300"}, args...) // seconds of silence, as rclone does by default
	}
	cmd := exec.CommandContext(ctx, string(r.tool), args...)
	cmd.Env = command.Environment("TZ=UTC") // rsync lists in local time
	cmd.Stdin = bytes.NewReader(stdin)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	const rsyncVanished = 24 // a file went away between listing and reading
	if err == nil || r.tool == Rsync && cmd.ProcessState.ExitCode() == rsyncVanished && slices.Contains(args, "--list-only") {
		return out, nil
	}
	if first, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); first != "" {
		return nil, fmt.Errorf("%s (%s, %w)", first, r.tool, err)
	}
	return nil, fmt.Errorf("%s: %w", r.tool, err)
}

// asFolder makes rsync mean a folder's content.
func asFolder(address string) string {
	if strings.HasSuffix(address, "/") || strings.HasSuffix(address, ":") {
		return address
	}
	return address + "/"
}
