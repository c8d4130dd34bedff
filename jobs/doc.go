// Package jobs runs many tasks across ranks, near their data, and remembers what is done.
//
// A [Run] is one output folder. It holds phases in sequence: a [Phase] lists tasks, runs each on
// some rank and merges their results, and a [Step] is work that all ranks do together. Every rank
// makes the same calls in the same order. Rank 0 schedules and writes the journal, and works too.
//
// # What is redone
//
// A task is known by its phase's name and its own. Its earlier result is kept if all these hold:
//   - the phase's Key and the task's Key, Data and paths are the same;
//   - its inputs have the same size and time or, if a task of this run makes them, that task is the same;
//   - the tasks that it comes after are the same;
//   - its declared outputs are still there, with the size and time that it left;
//   - nothing else has been listed under its name, or under another phase Key, since.
//
// Failed tasks are tried again by the next run.
//
// # Faults
//
// A task that returns an error is retried after a growing pause, on another node if there is one.
// See [Permanent] and [Fatal] for the exceptions. A full disk or a panic ends the
// phase. A dead rank ends the job, as MPI has it, and the same command then resumes from the journal.
package jobs
