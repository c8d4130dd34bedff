package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/terasweep/terasweep/mpi"
)

const launchLimit = 2 * time.Minute

func checkLaunchers(ctx context.Context, trial []string) []Finding {
	findings := tryMpirun(ctx, trial)
	if slurmConfigured() {
		findings = append(findings, checkSrun(ctx))
	}
	return findings
}

// tryMpirun really starts two ranks, since versions alone do not tell whether
// a launcher and a library fit.
func tryMpirun(ctx context.Context, trial []string) []Finding {
	mpirun, err := exec.LookPath("mpirun")
	if err != nil {
		return []Finding{{"launcher", Warning, "mpirun is not on PATH, so only srun can start several ranks",
			"load the module, or install the package, of " + mpi.Library()}}
	}
	stdout, stderr, err := output(ctx, mpirun, append([]string{"-n", "2"}, trial...)...)
	var seen []Finding
	if json.Unmarshal([]byte(stdout), &seen) != nil {
		return []Finding{{"launcher", Fault, fmt.Sprintf("%s cannot start two ranks: %s", mpirun, gist(stderr, err)),
			"put the mpirun of " + mpi.Library() + " first on PATH, or rebuild against this one's MPI (docs/clusters.md)"}}
	}
	findings := []Finding{{"launcher", OK, mpirun + " starts two ranks that find each other", ""}}
	if os.Geteuid() == 0 && os.Getenv("OMPI_ALLOW_RUN_AS_ROOT") == "" && strings.Contains(mpi.Library(), "Open MPI") {
		findings[0].Detail += " (as root it needs --allow-run-as-root)"
	}
	for _, f := range seen {
		if f.Check == "network" {
			findings = append(findings, f)
		}
	}
	return findings
}

// slurmConfigured is false where Slurm's commands are merely installed.
func slurmConfigured() bool {
	_, noSrun := exec.LookPath("srun")
	_, noFile := os.Stat("/etc/slurm/slurm.conf")
	return noSrun == nil && (noFile == nil || os.Getenv("SLURM_CONF") != "" || os.Getenv("SLURM_JOB_ID") != "")
}

func checkSrun(ctx context.Context) Finding {
	stdout, stderr, err := output(ctx, "srun", "--mpi=list")
	switch {
	case err != nil:
		return Finding{"launcher", Warning, "srun does not answer: " + gist(stderr, err), "use mpirun inside the job"}
	case !strings.Contains(stdout+stderr, "pmix"):
		return Finding{"launcher", Warning, "this Slurm's srun lacks PMIx", "use mpirun inside the job, as terasweep batch does by default"}
	}
	return Finding{"launcher", OK, "srun offers --mpi=pmix", ""}
}

func output(ctx context.Context, program string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(ctx, launchLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// The trial must also work as root, and where there is one core.
	cmd.Env = append(mpi.WithoutLauncher(os.Environ()), mpi.OwnSession(), "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe")
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	var out, diagnostics strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &diagnostics
	err = cmd.Run()
	return out.String(), diagnostics.String(), err
}

// gist is the first paragraph of a program's complaint, on one line.
func gist(stderr string, err error) string {
	var lines []string
	for line := range strings.Lines(stderr) {
		if line = strings.Trim(line, "- \n"); line != "" {
			lines = append(lines, strings.TrimPrefix(line, "terasweep: "))
		} else if lines != nil {
			break
		}
	}
	if lines == nil && err != nil {
		return err.Error()
	}
	if lines == nil {
		return "each process ran alone"
	}
	return strings.Join(lines, " ")
}
