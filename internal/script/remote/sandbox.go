package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/script/operands"
)

// Programs returns what a script may run in restricted mode.
func Programs() []string {
	return append(operands.Operators(), strings.Fields("mv cp rm mkdir rmdir ls cat seq basename dirname")...)
}

var library = regexp.MustCompile(`(?m)(/\S+) \(0x[0-9a-f]+\)$`)

// sandbox returns the start of a command line that shows a program nothing but the data, the job's own
// folders, and the programs on offer with their libraries. It has no network and no /proc.
func (s *Server) sandbox(ctx context.Context, j job) ([]string, error) {
	args := strings.Fields(`bwrap --unshare-all --die-with-parent --new-session --cap-drop ALL --hostname sandbox
		--clearenv --setenv PATH /bin --setenv HOME /job/work --setenv TMPDIR /scratch`)
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	files := []string{self}
	for _, name := range append(Programs(), "sh") { // NCO copies and moves files through the shell
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err != nil {
			return nil, fmt.Errorf("restricted mode needs %s: %w", name, err)
		}
		if files = append(files, path); path != "/bin/"+name {
			args = append(args, "--symlink", path, "/bin/"+name)
		}
	}
	slices.Sort(files)
	listing, err := exec.CommandContext(ctx, "ldd", slices.Compact(slices.Clone(files))...).Output()
	if err != nil {
		return nil, fmt.Errorf("cannot list the libraries of NCO with ldd: %w", err)
	}
	for _, match := range library.FindAllStringSubmatch(string(listing), -1) {
		files = append(files, match[1])
	}
	slices.Sort(files)
	for _, path := range slices.Compact(files) {
		args = append(args, "--ro-bind", path, path)
	}
	for _, path := range []string{"/etc/ld.so.cache", "/usr/share/xml/udunits", "/usr/share/udunits"} {
		args = append(args, "--ro-bind-try", path, path)
	}
	for _, mapping := range s.Data {
		folder, name, _ := strings.Cut(mapping, ":")
		if name = cmp.Or(name, folder); !filepath.IsAbs(folder) || !filepath.IsAbs(name) {
			return nil, fmt.Errorf("--data %s: give absolute paths", mapping)
		}
		args = append(args, "--ro-bind", folder, name)
	}
	if j != "" {
		args = append(args, "--bind", j.path("work"), "/job/work", "--bind", j.path("scratch"), "/scratch", "--ro-bind", j.path("script"), "/job/script", "--chdir", "/job/work")
	}
	return append(args, "--dev-bind", os.DevNull, os.DevNull, "--remount-ro", "/", "--"), nil
}

// checkSandbox makes sure that NCO runs in the sandbox.
func (s *Server) checkSandbox(ctx context.Context) error {
	if _, err := exec.LookPath("bwrap"); err != nil {
		return errors.New("restricted mode needs bubblewrap, and bwrap is not on the PATH; nothing runs without it")
	}
	args, err := s.sandbox(ctx, "")
	if err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, args[0], append(args[1:], "ncks", "--version")...).CombinedOutput(); err != nil {
		return fmt.Errorf("restricted mode cannot start its sandbox, and nothing runs without it: %s", cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return nil
}
