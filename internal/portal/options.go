package portal

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/internal/cluster/batch"
	"github.com/terasweep/terasweep/internal/files"
	"github.com/terasweep/terasweep/internal/portal/job"
	"github.com/terasweep/terasweep/internal/portal/queue"
	"github.com/terasweep/terasweep/internal/portal/store"
	"github.com/terasweep/terasweep/internal/sandbox"
)

// Options are the flags of serve.
type Options struct {
	queue.Options
	Shares    []string // each FOLDER:/NAME
	Scheduler string
	MaxUpload int64

	Listen           string
	Certificate, Key string
	BehindProxy      bool
	Address          string // by which users reach the portal, if that is not Listen
}

// complete checks the options, and fills in those that depend on the machine.
func (o *Options) complete() error {
	o.Work = files.Resolved(o.Work)
	for _, step := range []func() error{o.completeLimits, o.completeFolders, o.checkAddresses, o.completeMail, o.completeBatch} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (o *Options) completeLimits() error {
	if min(o.Slots, o.SlotsPerUser, o.Limits.Processes) < 1 || o.Threads < 0 || min(o.Keep, o.Limits.Time) < time.Second || min(o.Quota, o.Limits.Space, o.MaxUpload) < 1 {
		return errors.New("every limit must be over 0, and --keep and --time-limit at least 1s")
	}
	var machine syscall.Sysinfo_t
	if err := syscall.Sysinfo(&machine); err != nil {
		return err
	}
	o.Limits.Memory = cmp.Or(o.Limits.Memory, int64(machine.Totalram)*int64(machine.Unit)*3/4/int64(o.Slots))
	o.Threads = cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	return nil
}

func (o *Options) completeFolders() error {
	for _, text := range o.Shares {
		share, err := job.ParseShare(text)
		if err != nil {
			return fmt.Errorf("--data %s: %w", text, err)
		}
		if _, taken := o.Share(share.Name); taken {
			return fmt.Errorf("--data %s: another folder is /%s already", text, share.Name)
		}
		o.Data = append(o.Data, share)
	}
	for i, folder := range o.Software {
		absolute, err := filepath.Abs(folder)
		if err != nil || !files.Exists(absolute) {
			return fmt.Errorf("--software %s: there is no such folder", folder)
		}
		o.Software[i] = absolute
	}
	jobs := filepath.Join(o.Work, "jobs") // it may be a link
	shown := slices.Clone(sandbox.System)
	for _, mount := range o.Box().Mounts {
		shown = append(shown, mount.From)
	}
	for _, folder := range shown {
		if holds(folder, o.Work) || holds(jobs, folder) || holds(folder, jobs) {
			return fmt.Errorf("every job sees %s, and so would see other users' jobs in %s; give --work a folder outside it", folder, o.Work)
		}
		if o.Key != "" && holds(folder, o.Key) {
			return fmt.Errorf("every job sees %s, and so could read --tls-key; move the key", folder)
		}
	}
	return nil
}

func holds(folder, path string) bool {
	below, err := filepath.Rel(files.Resolved(folder), files.Resolved(path))
	return err == nil && filepath.IsLocal(below)
}

func (o *Options) checkAddresses() error {
	for _, source := range o.Sources {
		if u, err := url.Parse(source); err != nil || u.Host == "" || u.User != nil || !slices.Contains([]string{"http", "https", "ftp"}, u.Scheme) {
			return errors.New("give --source an http, https or ftp address, without a password")
		}
	}
	if u, err := url.Parse(o.Address); o.Address != "" && (err != nil || u.Scheme != "https" || u.Host == "" || strings.TrimSuffix(o.Address, "/") != "https://"+u.Host) {
		return errors.New("give --url as https://HOST or https://HOST:PORT, with no path")
	}
	if o.BehindProxy && o.Address == "" {
		return errors.New("--behind-proxy needs --url, the proxy's https address")
	}
	if (o.Certificate == "") != (o.Key == "") {
		return errors.New("--tls-cert and --tls-key go together")
	}
	return nil
}

func (o *Options) completeMail() error {
	if o.Mail.Server == "" {
		return nil
	}
	if _, _, err := net.SplitHostPort(o.Mail.Server); err != nil {
		o.Mail.Server = net.JoinHostPort(o.Mail.Server, "25")
	}
	host, _ := os.Hostname()
	o.Mail.From = cmp.Or(o.Mail.From, "terasweep@"+host)
	o.Mail.User, o.Mail.Password = os.Getenv("TERASWEEP_SMTP_USER"), os.Getenv("TERASWEEP_SMTP_PASSWORD")
	return store.User{Name: "sender", Email: o.Mail.From}.Check()
}

func (o *Options) completeBatch() (err error) {
	if o.Scheduler == "" {
		return nil
	}
	b := &o.Batch
	if b.Scheduler, err = batch.ParseScheduler(o.Scheduler); err != nil {
		return err
	}
	if b.Launcher != "" && b.Launcher != batch.NoLauncher {
		return errors.New("--launcher: a portal's job is one process, since its sandbox has no network")
	}
	const margin = 5 * time.Minute // so that the portal's limit comes first
	b.Nodes, b.Threads, b.Launcher, b.NoCommonFlags = 1, o.Threads, batch.NoLauncher, true
	b.Time = cmp.Or(b.Time, o.Limits.Time+margin)
	_, err = o.BatchScript("trial", "trial")
	return cmp.Or(err, b.Scheduler.Check())
}
