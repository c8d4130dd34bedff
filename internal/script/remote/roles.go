package remote

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/terasweep/terasweep/internal/ranks"
	"github.com/terasweep/terasweep/internal/script"
	"github.com/terasweep/terasweep/internal/user/exit"
	"github.com/terasweep/terasweep/internal/user/inputs"
	"github.com/terasweep/terasweep/mpi"
)

// Roles are the settings of script's three parts: running here, sending to a host, and serving.
type Roles struct {
	Client
	Server Server

	Serve, Sandboxed bool
	Supervise        string // the folder of a job to watch over
}

// Play takes the part that the settings ask for. Args are the script and its arguments. It is collective.
func (r *Roles) Play(ctx context.Context, world *mpi.World, args []string) error {
	if r.Serve {
		return ranks.Do(world, func() error { return r.serve(ctx) })
	}
	r.File, r.Args = args[0], args[1:]
	if r.Sandboxed {
		r.Programs = Programs()
	}
	var status int
	var err error
	switch {
	case inputs.IsURL(r.Host) && !strings.HasPrefix(r.Host, "ssh://"):
		status, err = ranks.Once(world, func() (int, error) { return r.runAtPortal(ctx) })
	case r.Host != "":
		status, err = ranks.Once(world, func() (int, error) { return r.Run(ctx) })
	default:
		status, err = script.Run(ctx, world, r.Options)
	}
	if err == nil && status != 0 {
		return exit.Shared(exit.Silently(status))
	}
	return err
}

func (r *Roles) serve(ctx context.Context) (err error) {
	s := &r.Server
	s.Threads = r.Threads
	if !s.Restricted {
		s.Time, s.Space = 0, 0
	}
	if s.Work == "" {
		s.Work, err = os.UserCacheDir()
		s.Work = filepath.Join(s.Work, "terasweep", "jobs")
	}
	self, selfErr := os.Executable()
	if err = cmp.Or(err, selfErr); err != nil {
		return err
	}
	if s.Work, err = filepath.Abs(s.Work); err != nil {
		return err
	}
	if r.Supervise != "" {
		return s.Supervise(ctx, r.Supervise)
	}
	return s.Serve(ctx, os.Stdin, os.Stdout, slices.Concat([]string{self}, os.Args[1:], []string{"--supervise"}))
}
