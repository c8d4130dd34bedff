package mpi

/*
#include <mpi.h>
#include <stdlib.h>

static void exit_if_mpich(int status) {
#ifdef MPICH
	exit(status);
#endif
}
*/
import "C"

import "os"

// Exit ends the process after [World.Close]. Use it in place of os.Exit or returning from main,
// which skip C's exit handlers: MPICH takes leave of its launcher in one, and the launcher
// otherwise takes the first rank to end for a crash and kills the rest.
func Exit(status int) {
	C.exit_if_mpich(C.int(status))
	os.Exit(status)
}
