package batch

import (
	"time"

	"github.com/spf13/pflag"
)

// AddSiteFlags binds the options that describe the cluster rather than the
// work, so that every command that writes jobs spells them alike.
func (j *Job) AddSiteFlags(flags *pflag.FlagSet) {
	flags.Var((*walltimeFlag)(&j.Time), "time", "time limit of a job, such as 4h, 1d12h or 04:00:00 (default 1h)")
	flags.DurationVar(&j.Grace, "grace", 0, "stop this long before the time limit (default 2m, or a quarter of --time if less)")
	flags.StringVar(&j.Account, "account", "", "account or project to charge")
	flags.StringVar(&j.Partition, "partition", "", "partition or queue")
	flags.StringVar(&j.Partition, "queue", "", "the same as --partition")
	flags.StringVar(&j.Mail, "mail", "", "address to tell when a job ends or fails")
	flags.StringSliceVar(&j.Modules, "module", nil, "environment module to load (repeatable)")
	flags.StringArrayVar(&j.Directives, "directive", nil, "any further scheduler option, such as --directive=--qos=debug (repeatable)")
	flags.StringVar(&j.Image, "image", "", "Apptainer image that holds terasweep")
	flags.StringVar(&j.Binary, "binary", "", "path of terasweep on the compute nodes (default: this program, else the one on PATH)")
	flags.StringVar(&j.ScratchEnv, "scratch-env", "", "variable in which the site names node-local scratch (default: SLURM_TMPDIR, then TMPDIR)")
	flags.StringVar((*string)(&j.Launcher), "launcher", "", "mpirun (OpenMPI; the default), srun (PMIx), mpich or none")
}

type walltimeFlag time.Duration

func (w *walltimeFlag) Type() string { return "duration" }

func (w *walltimeFlag) String() string {
	if *w == 0 {
		return "0"
	}
	return time.Duration(*w).String()
}

func (w *walltimeFlag) Set(text string) error {
	limit, err := ParseWalltime(text)
	*w = walltimeFlag(limit)
	return err
}
