package batch

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/terasweep/terasweep/internal/testkit"
)

var awkwardArguments = []string{
	"a b", "it's", `say "hi"`, "$HOME", "$(touch made)", "`touch made`", "*", "~", "a,b", "{}", "!!", `back\`,
	"two\nlines", "#SBATCH --nodes=9", "é ’", ":", "", "--mca", "-x", "a;b&c|d",
}

func writeProgram(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

// argumentsSeen runs a job whose program prints its arguments, and returns those that the user gave.
func argumentsSeen(t testing.TB, dir string, job Job) []string {
	t.Helper()
	job.Scheduler, job.Nodes = Slurm, 1
	job.Binary = writeProgram(t, filepath.Join(dir, "print $args"), "#!/bin/sh\nprintf '%s\\0' \"$@\" >seen\n")
	script, err := job.Script()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("bash", writeProgram(t, filepath.Join(dir, "job.sh"), script))
	cmd.Dir, cmd.Env = dir, testkit.MPIRun(1, "").Env
	testkit.Finish(t, cmd).Expect(t, 0)
	seen, err := os.ReadFile(filepath.Join(dir, "seen"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(string(seen), "\x00"), "\x00")[len([]string{"--threads", "N", "--scratch", "DIR"}):]
}

func TestArgumentsPassThroughMpirunUnchanged(t *testing.T) {
	harmless := slices.DeleteFunc(slices.Clone(awkwardArguments), confusesLauncher)
	for _, args := range [][]string{awkwardArguments, harmless} {
		if got := argumentsSeen(t, t.TempDir(), Job{Args: args}); !slices.Equal(got, args) {
			t.Errorf("the job saw %q, want %q", got, args)
		}
	}
}

func TestAnyArgumentStaysText(t *testing.T) {
	dir := t.TempDir()
	text := rapid.StringOf(rapid.OneOf(rapid.RuneFrom([]rune("'\"\\$`!{}[]()*?~#=,; \t\r\n-a")), rapid.Rune().Filter(func(r rune) bool { return r != 0 })))
	rapid.Check(t, func(rt *rapid.T) {
		args := rapid.SliceOfN(text, 1, 8).Draw(rt, "args")
		if got := argumentsSeen(t, dir, Job{Args: args, Launcher: NoLauncher, Threads: 1}); !slices.Equal(got, args) {
			rt.Fatalf("the job saw %q", got)
		}
	})
}

func TestEveryKindOfScriptPassesShellcheck(t *testing.T) {
	if _, err := exec.LookPath("shellcheck"); err != nil {
		t.Skip("shellcheck is not installed; run make test")
	}
	kinds := []Job{
		{Nodes: 2},
		{Nodes: 2, RanksPerNode: 4, NoRequeue: true, ScratchEnv: "LSCRATCH"},
		{Nodes: 2, RanksPerNode: 4, Launcher: MPICH, Scratch: "/local/my scratch"},
		{Nodes: 1, Launcher: NoLauncher, Threads: 2, NoCommonFlags: true},
		{Nodes: 3, RanksPerNode: 2, Threads: 8, Account: "phy-1", Partition: "long", Mail: "me@example.org", Modules: []string{"openmpi/4.1"}, Image: "my image.sif"},
		{Nodes: 2, Launcher: Srun},
	}
	dir := t.TempDir()
	var paths []string
	for _, scheduler := range []Scheduler{Slurm, PBSPro, Torque} {
		for i, job := range kinds {
			if job.Launcher == Srun && scheduler != Slurm {
				continue
			}
			job.Scheduler, job.Args = scheduler, awkwardArguments
			script, err := job.Script()
			if err != nil {
				t.Fatal(err)
			}
			paths = append(paths, writeProgram(t, filepath.Join(dir, string(scheduler)+string(rune('0'+i))), script))
		}
	}
	testkit.Finish(t, exec.Command("shellcheck", paths...)).Expect(t, 0)
}

func TestHeaders(t *testing.T) {
	for scheduler, want := range map[string][]string{
		"slurm": {"#SBATCH --nodes=3", "#SBATCH --ntasks-per-node=2", "#SBATCH --cpus-per-task=8", "#SBATCH --time=36:00:00",
			"#SBATCH --signal=B:USR1@120", "#SBATCH --account=phy", "#SBATCH --partition=long", "#SBATCH --mail-user=me@example.org"},
		"PBS":    {"#PBS -l select=3:ncpus=16:mpiprocs=2:ompthreads=1", "#PBS -l walltime=36:00:00", "#PBS -A phy", "#PBS -q long", "#PBS -M me@example.org"},
		"torque": {"#PBS -l nodes=3:ppn=16", "#PBS -l walltime=36:00:00", "#PBS -A phy", "#PBS -q long"},
	} {
		script := testkit.Run(t, 0, "batch", scheduler, "--nodes", "3", "--ranks-per-node", "2", "--threads", "8", "--time", "1d12h",
			"--account", "phy", "--queue", "long", "--mail", "me@example.org", "--module", "gcc,openmpi/4",
			"--", "terasweep", "sky", "/only/on/the/cluster", "-o", "run").Expect(t, 0).Stdout
		for _, line := range append(want, "module load openmpi/4 || exit 1", "arguments=(sky /only/on/the/cluster -o run)") {
			if !slices.Contains(strings.Split(script, "\n"), line) {
				t.Errorf("the %s script lacks the line %q:\n%s", scheduler, line, script)
			}
		}
	}
}

func TestACommandWithoutTheCommonFlags(t *testing.T) {
	script := testkit.Run(t, 0, "batch", "slurm", "--launcher=none", "--", "--version").Expect(t, 0).Stdout
	if out := testkit.Finish(t, exec.Command("bash", "-c", script)).Expect(t, 0).Stdout; !strings.Contains(out, "MPI") {
		t.Errorf("the job printed %q", out)
	}
}

func TestRefusals(t *testing.T) {
	for phrase, args := range map[string][]string{
		`unknown scheduler "lsf"`:    {"lsf", "--", "sky"},
		"name one scheduler":         {"slurm", "sky", "frames"},
		"no command to run":          {"slurm", "--"},
		"--nodes is 0":               {"slurm", "--nodes", "0", "--", "sky"},
		"is ambiguous":               {"slurm", "--time", "4:30", "--", "sky"},
		"cannot stand in":            {"slurm", "--account", "a\nrm x", "--", "sky"},
		"works only under Slurm":     {"pbs", "--launcher", "srun", "--", "sky"},
		`did you mean sky`:           {"slurm", "--submit", "--", "skye"},
		"sbatch is not on PATH":      {"slurm", "--submit", "--", "batch"},
		"qsub is not on PATH":        {"torque", "--submit", "--", "batch"},
		"unknown flag: --no-such-on": {"slurm", "--submit", "--", "batch", "--no-such-one"},
	} {
		cmd := testkit.Command(t, 0, append([]string{"batch"}, args...)...)
		cmd.Env = append(cmd.Env, "PATH="+t.TempDir())
		if out := testkit.Finish(t, cmd).Expect(t, 2, phrase).Stdout; out != "" {
			t.Errorf("%q printed %q", args, out)
		}
	}
}

func TestParseWalltime(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"4h": 4 * time.Hour, "4 Hours": 4 * time.Hour, "90min": 90 * time.Minute, "1.5h": 90 * time.Minute, "2 days": 48 * time.Hour,
		"1d12h": 36 * time.Hour, "04:30:00": 270 * time.Minute, "1-12:00:00": 36 * time.Hour, "1-12": 36 * time.Hour,
		"240": 0, "4:30": 0, "": 0, "-1h": 0, "soon": 0, "9999999d": 0,
	} {
		if got, err := ParseWalltime(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseWalltime(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}
