// Package mpi gives a Go program ranks and messages, with or without a launcher.
//
// [Start] joins the job that mpirun or srun began. With no launcher it returns a world of one
// rank and never initialises the MPI library. [InProcess] makes several ranks inside one process,
// for tests.
//
// Every method may be called from any goroutine: one locked thread makes all calls into the
// library. Messages may be empty or longer than 2 GiB, two ranks may send to each other at once,
// and a waiting rank sleeps. Collective calls ([World.Barrier], [World.Bcast], [World.Gather],
// [World.Allgather]) must be made by all ranks in the same order.
//
// Calls return no errors, because a failed transfer ends the whole job. A rank that cannot go on
// passes its reason to [World.Conclude], which ends the other ranks even if they are waiting for it.
//
// The package builds against Debian's OpenMPI as it is. For any other MPI, set CGO_CFLAGS and
// CGO_LDFLAGS, for example from "pkg-config --cflags mpich" and "pkg-config --libs mpich".
package mpi
