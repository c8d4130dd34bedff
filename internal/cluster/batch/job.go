// Package batch writes job scripts for Slurm, PBS Pro and Torque, and talks to
// those schedulers through their own commands.
package batch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// A Launcher starts the ranks inside an allocation.
type Launcher string

// The launchers that a script can use.
const (
	OpenMPI    Launcher = "mpirun"
	Srun       Launcher = "srun"
	MPICH      Launcher = "mpich"
	NoLauncher Launcher = "none" // one process, without MPI
)

const (
	maxNodes   = 1_000_000
	maxPerNode = 65_536

	defaultTime     = time.Hour
	defaultGrace    = 2 * time.Minute
	defaultRequeues = 20
)

// A Job is one terasweep command and the allocation that it runs in. Only
// Scheduler, Nodes and Args are required.
type Job struct {
	Scheduler Scheduler
	Args      []string // the command line after the word terasweep
	Name      string   // default: after the subcommand
	// NoCommonFlags is for a command that takes no --threads and --scratch.
	NoCommonFlags bool

	Nodes        int
	RanksPerNode int // default 1
	Ranks        int // default Nodes*RanksPerNode
	Threads      int // per rank; 0 takes whole nodes and shares out their cores

	Time        time.Duration // default one hour
	Grace       time.Duration // how long before the limit the run is asked to stop
	MaxRequeues int           // default 20
	NoRequeue   bool

	Account    string
	Partition  string
	Mail       string
	Directives []string // further scheduler options, one per line of the header
	Modules    []string
	Image      string   // an Apptainer image that holds terasweep
	Launcher   Launcher // default OpenMPI
	Binary     string   // default: this program
	Scratch    string   // a node-local folder
	ScratchEnv string   // or the variable in which the site names one
}

func (j Job) withDefaults() Job {
	if j.Name == "" && len(j.Args) > 0 {
		j.Name = "terasweep"
		if verb := j.Args[0]; regexp.MustCompile(`^[a-z]+$`).MatchString(verb) {
			j.Name += "-" + verb
		}
	}
	if j.RanksPerNode == 0 {
		j.RanksPerNode = 1
	}
	if j.Ranks == 0 {
		j.Ranks = j.Nodes * j.RanksPerNode
	}
	if j.Time == 0 {
		j.Time = defaultTime
	}
	if j.Grace == 0 {
		j.Grace = min(defaultGrace, j.Time/4).Truncate(time.Second)
	}
	if j.MaxRequeues == 0 {
		j.MaxRequeues = defaultRequeues
	}
	if j.Launcher == "" {
		j.Launcher = OpenMPI
	}
	return j
}

func (j Job) validate() error {
	if _, err := ParseScheduler(string(j.Scheduler)); err != nil {
		return err
	}
	if len(j.Args) == 0 {
		return errors.New("no command to run; put it after --, as in: -- sky frames -o run")
	}
	for _, check := range []func() error{j.validateSize, j.validateLauncher, j.validateHeader} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (j Job) validateSize() error {
	switch {
	case j.Nodes < 1 || j.Nodes > maxNodes:
		return fmt.Errorf("--nodes is %d; give a number from 1 to %d", j.Nodes, maxNodes)
	case j.RanksPerNode < 1 || j.RanksPerNode > maxPerNode:
		return fmt.Errorf("--ranks-per-node is %d; give a number from 1 to %d", j.RanksPerNode, maxPerNode)
	case j.Threads < 0 || j.Threads > maxPerNode:
		return fmt.Errorf("--threads is %d; give a number from 1 to %d", j.Threads, maxPerNode)
	case j.Ranks < j.Nodes || j.Ranks > j.Nodes*j.RanksPerNode:
		return fmt.Errorf("%d ranks do not fit %d nodes of %d ranks", j.Ranks, j.Nodes, j.RanksPerNode)
	case j.Time < 4*time.Second:
		return fmt.Errorf("--time is %v, too short to start and stop a run", j.Time)
	case j.Grace < time.Second || j.Grace >= j.Time:
		return fmt.Errorf("--grace is %v; it must be at least 1s, and shorter than --time (%v)", j.Grace, j.Time)
	case j.Scheduler == Slurm && j.Grace > 65535*time.Second:
		return fmt.Errorf("--grace is %v; Slurm warns at most 18h ahead", j.Grace)
	case j.MaxRequeues < 0:
		return fmt.Errorf("--max-requeues is %d; give 0 or more", j.MaxRequeues)
	}
	return nil
}

func (j Job) validateLauncher() error {
	switch j.Launcher {
	case OpenMPI, MPICH:
	case Srun:
		if j.Scheduler != Slurm {
			return errors.New("--launcher srun works only under Slurm; use mpirun or mpich")
		}
	case NoLauncher:
		if j.Ranks > 1 {
			return fmt.Errorf("--launcher none starts one process, not %d ranks; use mpirun, srun or mpich", j.Ranks)
		}
	default:
		return fmt.Errorf("unknown launcher %q; use mpirun, srun, mpich or none", j.Launcher)
	}
	return nil
}

// validateHeader keeps users' text from adding options or lines to the
// header, where the schedulers share no way of quoting.
func (j Job) validateHeader() error {
	word := regexp.MustCompile(`^[\pL\pN_@][\pL\pN_@.,:/+=%-]*$`)
	for _, field := range []struct{ flag, value string }{
		{"--name", j.Name}, {"--account", j.Account}, {"--partition", j.Partition}, {"--mail", j.Mail},
	} {
		if field.value != "" && !word.MatchString(field.value) {
			return fmt.Errorf("%s %q cannot stand in a job's header; use letters, digits and _@.,:/+=%%- only", field.flag, field.value)
		}
	}
	for _, directive := range j.Directives {
		if !strings.HasPrefix(directive, "-") || strings.ContainsAny(directive, "\r\n") {
			return fmt.Errorf("--directive %q is not one option of %s; write it as in --directive=%s",
				directive, j.Scheduler.submitCommand(), j.Scheduler.exampleDirective())
		}
	}
	if j.ScratchEnv != "" && !regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`).MatchString(j.ScratchEnv) {
		return fmt.Errorf("--scratch-env %q is not a variable's name; write it without $, as in LSCRATCH", j.ScratchEnv)
	}
	return nil
}
