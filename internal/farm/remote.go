package farm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/user/command"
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

// upload copies a folder, which holds the given files. One that differs from the target's file of the
// same name does not replace it, but moves it aside. If durable is set, they are on the target's disk after.
func (r remote) upload(ctx context.Context, dir string, paths []string, durable bool) error {
	aside := "--suffix=~" + digest(time.Now().UnixNano())[:8]
	target, local := localFolder(r.address)
	var err error
	if r.tool == Rclone {
		_, err = r.run(ctx, nil, "copy", "--links", "--checksum", aside, "--no-traverse", "--retries=1", "--", dir, r.address)
	} else {
		// Only its owner may set a folder's time.
		options := []string{"--recursive", "--times", "--omit-dir-times", "--links", "--checksum", "--backup", aside}
		err = r.rsyncUp(ctx, options, dir, durable && !local)
	}
	if err == nil && durable && local {
		var copies []string
		for _, file := range paths {
			copies = append(copies, filepath.Join(target, file), filepath.Join(target, filepath.Dir(file)))
		}
		err = files.Sync(copies...)
	}
	if err != nil {
		return fmt.Errorf("cannot ship to %s: %w", r.address, err)
	}
	return nil
}

func (r remote) rsyncUp(ctx context.Context, options []string, dir string, durable bool) error {
	send := func(more ...string) error {
		_, err := r.run(ctx, nil, slices.Concat(options, more, []string{"--", asFolder(dir), asFolder(r.address)})...)
		return err
	}
	if !durable {
		return send()
	}
	err := send("--fsync")
	if err == nil || !strings.Contains(err.Error(), "--fsync") {
		return err
	}
	// One end is older than rsync 3.2.4.
	if strings.Contains(r.address, "::") || strings.HasPrefix(r.address, "rsync://") {
		return fmt.Errorf("%w; --remove-shipped needs rsync 3.2.4 to make a daemon sync, so upgrade it or ship over ssh", err)
	}
	return send(`--rsync-path=sh -c 'rsync "$@" && sync' rsync`)
}

// localFolder resolves an address that is a path on this machine. To both tools, a colon before any slash names a host.
func localFolder(address string) (dir string, local bool) {
	first, _, _ := strings.Cut(address, "/")
	if address == "" || strings.Contains(first, ":") {
		return "", false
	}
	return files.Resolved(address), true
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
	listing := slices.Contains(args, "--list-only") || slices.Contains(args, "lsjson")
	if err == nil || listing && ctx.Err() == nil && missedOnlyNonFiles(stderr.String()) {
		return out, nil
	}
	if first, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); first != "" {
		return nil, fmt.Errorf("%s (%s, %w)", first, r.tool, err)
	}
	return nil, fmt.Errorf("%s: %w", r.tool, err)
}

// missedOnlyNonFiles reports whether a listing failed for nothing but links that lead nowhere, and files that went away.
func missedOnlyNonFiles(complaints string) bool {
	nonFile := regexp.MustCompile(`(?i)symlink has no referent|has vanished|too many levels of symbolic links|symlink: stat .*no such file`)
	summary := regexp.MustCompile(`^rsync (error|warning): some files|Failed to lsjson with \d+ errors`)
	problem := regexp.MustCompile(`^rsync|ERROR|Failed`)
	found := false
	for line := range strings.Lines(complaints) {
		if nonFile.MatchString(line) {
			found = true
		} else if problem.MatchString(line) && !summary.MatchString(line) {
			return false
		}
	}
	return found
}

// asFolder makes rsync mean a folder's content.
func asFolder(address string) string {
	if strings.HasSuffix(address, "/") || strings.HasSuffix(address, ":") {
		return address
	}
	return address + "/"
}
