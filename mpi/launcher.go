package mpi

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const unknownSize = -1

// launcher is what the environment says about how this process was started.
type launcher struct {
	variable   string
	rank, size int
}

func launcherOf(getenv func(string) string) launcher {
	// mpirun inside an allocation also inherits Slurm's variables, so those come last.
	for _, names := range [][2]string{
		{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
		{"PMI_SIZE", "PMI_RANK"},
		{"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"},
	} {
		size, err := strconv.Atoi(getenv(names[0]))
		// The shell of "srun --pty" carries the step's size, but its commands run alone.
		interactive := names[1] == "SLURM_PROCID" && getenv("SLURM_PTY_PORT") != ""
		if err != nil || size < 1 || interactive {
			continue
		}
		rank, _ := strconv.Atoi(getenv(names[1]))
		return launcher{variable: names[0], rank: rank, size: size}
	}
	for _, name := range []string{"PMIX_RANK", "PMI_RANK"} {
		if rank, err := strconv.Atoi(getenv(name)); err == nil {
			return launcher{rank: rank, size: unknownSize}
		}
	}
	return launcher{size: 1}
}

// LaunchedRank returns the launcher's number for this process, or 0 without one. It needs no
// [Start], so it tells which process should print an error in the command line.
func LaunchedRank() int { return launcherOf(os.Getenv).rank }

// LauncherError reports a launcher that belongs to another MPI library, under which every process
// would take itself for rank 0 and do the whole job.
type LauncherError struct {
	// Rank is the launcher's number for this process, so that only one of them need print the error.
	Rank int

	variable         string
	launched, joined int
}

func (e *LauncherError) Error() string {
	return fmt.Sprintf("the launcher started %d processes (%s), but %s sees %d; "+
		"use that library's own mpirun or \"srun --mpi=pmix\", or rebuild against the launcher's MPI",
		e.launched, e.variable, Library(), e.joined)
}

// WithoutLauncher returns env less the variables that tie a process to this job, so that a child
// which itself uses MPI starts a job of its own, on this node.
func WithoutLauncher(env []string) []string {
	// An MPI library that finds Slurm's step takes itself for one of the step's ranks, and aborts.
	prefixes := []string{"OMPI_", "PMIX_", "PMI_", "PRTE_", "HYDRA_", "HYDI_", "MPI_LOCAL",
		"SLURM_STEP_", "SLURM_STEPID=", "SLURM_SRUN_COMM_", "SLURM_PMI", "SLURM_MPI_TYPE="}
	inAllocation := false
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		inAllocation = inAllocation || strings.HasPrefix(entry, "SLURM_JOB_ID=") || strings.HasPrefix(entry, "PBS_JOBID=")
		if strings.HasPrefix(entry, "OMPI_ALLOW_RUN_AS_ROOT") {
			return false // the user's choice, not the launcher's
		}
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	if inAllocation && launcherOf(os.Getenv) != (launcher{size: 1}) {
		// A child's mpirun would wait for the allocation's nodes, which this job's ranks hold.
		env = append(env, "OMPI_MCA_ras=^slurm,tm", "PRTE_MCA_ras=^slurm,pbs", "HYDRA_RMK=user")
	}
	return env
}

// OwnSession is the setting that gives one mpirun on this node a session folder to itself. Open MPI 4
// otherwise shares one among a user's jobs, and a job that ends removes it from under one that starts.
func OwnSession() string {
	return "OMPI_MCA_orte_top_session_dir=" + filepath.Join(os.TempDir(), "ompi."+rand.Text())
}
