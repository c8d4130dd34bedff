package main

import (
	"encoding/json"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/terasweep/terasweep/internal/earth/collect"
	"github.com/terasweep/terasweep/internal/earth/jobfile"
	"github.com/terasweep/terasweep/internal/portal"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/reader"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/user/exit"
)

func serveCommand() *cobra.Command {
	var o portal.Options
	var user store.User
	var revoked string
	cmd := &cobra.Command{
		Use:   "serve --work DIR [--data FOLDER:/NAME]...",
		Short: "Take jobs from a browser, a program, or the address of a data set",
		Long: `Serve runs a portal beside your data. Its users submit script, earth, sky, mosaic and events jobs
from a page or an API, and read the data and their results through DAP2. Each job runs in a sandbox,
on this machine or through Slurm or PBS, and resumes if the portal is restarted.

Downloads for earth jobs use $EARTHDATA_TOKEN, and mail uses $TERASWEEP_SMTP_USER and $TERASWEEP_SMTP_PASSWORD.`,
		Example: `  terasweep serve --work portal --add-user ana --email ana@example.org
  # With your own files:
  terasweep serve --work portal --data /archive/cmip:/cmip`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Work, "work", "", "private `folder` for the users, the queue and the jobs")
	flags.StringVar(&user.Name, "add-user", "", "print a new token for the user of this `name`, and end")
	flags.StringVar(&user.Email, "email", "", "with --add-user: the `address` to tell when a job ends")
	flags.BoolVar(&user.Operator, "operator", false, "with --add-user: let the user see everyone's usage")
	flags.StringVar(&revoked, "revoke", "", "end the token, the sessions and the jobs of the user of this `name`, and end")
	addPortalFlags(flags, &o)
	addPortalLimits(flags, &o)
	o.Batch.AddSiteFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case o.Work == "":
			return exit.BadInputf("name the portal's folder with --work; see %s --help", cmd.CommandPath())
		case flags.Changed("add-user"):
			return portal.AddUser(os.Stdout, os.Stderr, o.Work, user)
		case flags.Changed("revoke"):
			return portal.Revoke(o.Work, revoked)
		case user.Email != "" || user.Operator:
			return exit.BadInputf("--email and --operator need --add-user; see %s --help", cmd.CommandPath())
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		return portal.Serve(ctx, o)
	}
	return cmd
}

func addPortalFlags(flags *pflag.FlagSet, o *portal.Options) {
	flags.StringArrayVar(&o.Shares, "data", nil, "serve `FOLDER:/NAME`, which jobs see read-only as /NAME; may be repeated")
	flags.StringArrayVar(&o.Software, "software", nil, "show jobs this `folder` of programs, such as a conda environment; may be repeated")
	flags.StringArrayVar(&o.Sources, "source", nil, "let earth jobs download from below this `address`; may be repeated")
	flags.StringVar(&o.Listen, "listen", "127.0.0.1:8362", "`address` to serve on; any but loopback needs TLS")
	flags.StringVar(&o.Certificate, "tls-cert", "", "`file` with the certificate chain, as PEM")
	flags.StringVar(&o.Key, "tls-key", "", "`file` with the certificate's key, as PEM")
	flags.BoolVar(&o.BehindProxy, "behind-proxy", false, "a proxy at --url adds TLS")
	flags.StringVar(&o.Address, "url", "", "the https `address` by which users reach the portal")
	flags.StringVar(&o.Mail.Server, "smtp", "", "`HOST:PORT` of the mail server that announces the end of jobs")
	flags.StringVar(&o.Mail.From, "smtp-from", "", "`address` that the mail comes from (default terasweep@HOST)")
	flags.StringVar(&o.Scheduler, "scheduler", "", "hand jobs to `slurm`, pbs or torque, with the options of batch")
}

func addPortalLimits(flags *pflag.FlagSet, o *portal.Options) {
	o.Quota, o.Limits.Space, o.MaxUpload = 50<<30, 10<<30, 1<<30
	flags.IntVar(&o.Slots, "jobs", 4, "jobs that run at once")
	flags.IntVar(&o.SlotsPerUser, "user-jobs", 2, "jobs of one user that run at once")
	flags.IntVar(&o.Threads, "threads", 0, "threads of a job (default: this machine's cores)")
	flags.DurationVar(&o.Keep, "keep", 14*24*time.Hour, "how long results stay")
	flags.DurationVar(&o.Limits.Time, "time-limit", 12*time.Hour, "the longest that a job may run")
	flags.IntVar(&o.Limits.Processes, "process-limit", 512, "most processes of a job")
	sizeVar(flags, &o.Limits.Memory, "memory-limit", "most `size` of a job's memory (default: 3/4 of this machine's, over --jobs)")
	sizeVar(flags, &o.Limits.Space, "space-limit", "most `size` of a job's files (default 10GiB)")
	sizeVar(flags, &o.Quota, "quota", "most `size` of all of a user's jobs (default 50GiB)")
	sizeVar(flags, &o.MaxUpload, "upload-limit", "most `size` of the files sent with a job (default 1GiB)")
}

// portalCommands are the hidden commands that a portal starts.
func portalCommands() []*cobra.Command {
	hidden := func(name string, args int, run func(args []string) error) *cobra.Command {
		return &cobra.Command{Use: name, Hidden: true, Args: cobra.ExactArgs(args), RunE: func(_ *cobra.Command, args []string) error { return run(args) }}
	}
	return []*cobra.Command{
		hidden(job.SuperviseCommand, 1, func(args []string) error { return job.Supervise(untilSignal(), job.Folder(args[0])) }),
		hidden(job.SourcesCommand, 1, func(args []string) error { return printNeeds(args[0]) }),
		hidden(reader.WorkerCommand, 0, func([]string) error { return reader.Work() }),
	}
}

// printNeeds reads an earth job for the portal, with the parser that will run it.
func printNeeds(path string) error {
	file, err := jobfile.Read(path)
	if err != nil {
		return exit.With(exit.BadInput, err)
	}
	needs := job.Needs{
		OwnToken: file.Collect.TokenVariable != "EARTHDATA_TOKEN" || !slices.Equal(file.Collect.TokenHosts, collect.EarthdataHosts),
		Notifies: file.Notify.Command != "" || file.Notify.Mail != nil,
	}
	for _, product := range file.Products {
		if product.Footprints != "" && product.Path != "" {
			return exit.BadInputf("%s: at a portal, footprints go only with a source that is downloaded", product.SourcePlace)
		}
		for source := product; source != nil; source = source.Geolocation {
			for _, address := range []string{source.URL, source.CMR, source.Footprints} {
				if address != "" {
					needs.Downloads = append(needs.Downloads, job.Download{Address: address, Place: source.SourcePlace})
				}
			}
		}
	}
	return json.NewEncoder(os.Stdout).Encode(needs)
}
