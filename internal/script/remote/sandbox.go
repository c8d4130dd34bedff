package remote

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/script/operands"
)

// Programs returns what a script may run in restricted mode.
func Programs() []string {
	return append(operands.Operators(), strings.Fields("mv cp rm mkdir rmdir ls cat seq basename dirname")...)
}

// box shows a script nothing but the data and the programs on offer.
func (s *Server) box() (sandbox.Box, error) {
	box := sandbox.Box{
		Programs: append(Programs(), "sh"), // NCO copies and moves files through the shell
		Env:      []string{"PATH=/bin", "HOME=/job/work", "TMPDIR=/scratch"},
		Limits:   sandbox.Limits{Time: s.Time, Memory: s.Memory, Space: s.Space, Folder: s.Work},
	}
	for _, mapping := range s.Data {
		folder, name, _ := strings.Cut(mapping, ":")
		name = cmp.Or(name, folder)
		if !filepath.IsAbs(folder) || !filepath.IsAbs(name) {
			return box, fmt.Errorf("--data %s: give absolute paths", mapping)
		}
		box.Mounts = append(box.Mounts, sandbox.Mount{From: folder, To: name})
	}
	return box, nil
}

// checkSandbox makes sure that NCO runs in the sandbox.
func (s *Server) checkSandbox(ctx context.Context) error {
	box, err := s.box()
	if err != nil {
		return err
	}
	if err := box.Check(ctx, "ncks", "--version"); err != nil {
		return fmt.Errorf("restricted mode %w", err)
	}
	return nil
}
