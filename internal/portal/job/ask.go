package job

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"path"

	"github.com/terasweep/terasweep/internal/sandbox"
	"github.com/terasweep/terasweep/internal/user/exit"
)

// Status runs terasweep status on the job. A job can write anything into its journal, so that is read in the sandbox too.
func (f Folder) Status(ctx context.Context, site Site, kind Kind, stdout, stderr io.Writer, options ...string) error {
	dir := path.Join(insideOut, kind.RunFolder())
	if kind == Script {
		dir = insideWork
	}
	site.Limits.Time = AskTime
	return f.readOnlyBox(site).Run(ctx, stdout, stderr, append([]string{sandbox.Self, "status", dir}, options...)...)
}

// readOnlyBox can see the job, and change nothing of it.
func (f Folder) readOnlyBox(site Site) sandbox.Box {
	box := f.box(site, false)
	box.Folder = f.Path(scratch)
	return box
}

// ask runs a terasweep command whose stderr matters only as the text of its error.
func ask(ctx context.Context, box sandbox.Box, args ...string) (string, error) {
	var stdout, stderr head
	err := box.Run(ctx, &stdout, &stderr, append([]string{sandbox.Self}, args...)...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		err = exit.With(exited.ExitCode(), errors.New(lastMessage(stderr.kept.String())))
	}
	return stdout.kept.String(), err
}

// A head keeps the start of a stream.
type head struct{ kept bytes.Buffer }

func (h *head) Write(data []byte) (int, error) {
	const most = 1 << 20
	h.kept.Write(data[:min(len(data), most-h.kept.Len())])
	return len(data), nil
}
