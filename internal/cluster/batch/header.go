package batch

import (
	"fmt"
	"time"
)

// header returns the options for the scheduler, one per directive line.
func (j Job) header() []string {
	if j.Scheduler == Slurm {
		return prefixed("#SBATCH ", append(j.slurmOptions(), j.Directives...))
	}
	return prefixed("#PBS ", append(j.pbsOptions(), j.Directives...))
}

func (j Job) slurmOptions() []string {
	options := []string{
		"--job-name=" + j.Name,
		fmt.Sprintf("--nodes=%d", j.Nodes),
		fmt.Sprintf("--ntasks-per-node=%d", j.RanksPerNode),
	}
	if j.Threads == 0 {
		options = append(options, "--exclusive")
	} else {
		options = append(options, fmt.Sprintf("--cpus-per-task=%d", j.Threads))
	}
	options = append(options,
		"--time="+clock(j.Time),
		// B: signals this script alone, which passes the signal on.
		fmt.Sprintf("--signal=B:USR1@%d", j.Grace/time.Second),
		"--output=%x-%j.log",
		"--open-mode=append")
	if j.NoRequeue {
		options = append(options, "--no-requeue")
	} else {
		options = append(options, "--requeue")
	}
	if j.Account != "" {
		options = append(options, "--account="+j.Account)
	}
	if j.Partition != "" {
		options = append(options, "--partition="+j.Partition)
	}
	if j.Mail != "" {
		options = append(options, "--mail-user="+j.Mail, "--mail-type=END,FAIL")
	}
	return options
}

func (j Job) pbsOptions() []string {
	// Unlike Slurm, PBS passes on the submitter's environment only with -V.
	options := []string{"-N " + j.Name, "-S /bin/bash", "-V"}
	cores := j.RanksPerNode * max(j.Threads, 1)
	if j.Scheduler == PBSPro {
		place := "-l place=scatter"
		if j.Threads == 0 {
			place += ":excl"
		}
		// Without ompthreads, each task of a sweep is told to use all ncpus.
		options = append(options,
			fmt.Sprintf("-l select=%d:ncpus=%d:mpiprocs=%d:ompthreads=1", j.Nodes, cores, j.RanksPerNode), place)
	} else {
		options = append(options, fmt.Sprintf("-l nodes=%d:ppn=%d", j.Nodes, cores))
		if j.Threads == 0 {
			options = append(options, "-l naccesspolicy=singlejob")
		}
	}
	options = append(options, "-l walltime="+clock(j.Time), "-j oe")
	if j.Account != "" {
		options = append(options, "-A "+j.Account)
	}
	if j.Partition != "" {
		options = append(options, "-q "+j.Partition)
	}
	if j.Mail != "" {
		options = append(options, "-M "+j.Mail, "-m ae")
	}
	return options
}

func prefixed(prefix string, options []string) []string {
	lines := make([]string, len(options))
	for i, option := range options {
		lines[i] = prefix + option
	}
	return lines
}
