package mpi

/*
// The same paths as gompi's, so that both see one library. CGO_CFLAGS and CGO_LDFLAGS come first.
#cgo linux CFLAGS: -I/usr/lib/x86_64-linux-gnu/openmpi/include -pthread
#cgo linux LDFLAGS: -pthread -L/usr/lib/x86_64-linux-gnu/openmpi/lib -lmpi
#define _GNU_SOURCE
#include <mpi.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

// The process has many threads, and the one that starts MPI makes all its calls. gompi can ask only
// for a single thread or for full locking.
static void start_funneled(void) {
	int provided;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
}

static MPI_Comm halo_comm;
static void open_halo_comm(void) { MPI_Comm_dup(MPI_COMM_WORLD, &halo_comm); }

// MPI counts are ints, so a longer buffer travels as one element of a type made to measure.
static MPI_Request start_transfer(int sending, int halo, void *data, size_t bytes, int peer, int tag) {
	const size_t block = 1 << 30;
	MPI_Datatype type = MPI_BYTE;
	int count = bytes;
	if (bytes > block) {
		MPI_Datatype parts[2] = {MPI_BYTE, MPI_BYTE};
		int lengths[2] = {bytes / block, bytes % block};
		MPI_Aint offsets[2] = {0, bytes - bytes % block};
		MPI_Type_contiguous(block, MPI_BYTE, &parts[0]);
		MPI_Type_create_struct(2, lengths, offsets, parts, &type);
		MPI_Type_commit(&type);
		MPI_Type_free(&parts[0]);
		count = 1;
	}
	MPI_Comm comm = halo ? halo_comm : MPI_COMM_WORLD;
	MPI_Request request;
	if (sending) {
		MPI_Isend(data, count, type, peer, tag, comm, &request);
	} else {
		MPI_Irecv(data, count, type, peer, tag, comm, &request);
	}
	if (bytes > block) {
		MPI_Type_free(&type);
	}
	return request;
}

static int test_some(int n, MPI_Request *requests, int *finished) {
	int count;
	MPI_Testsome(n, requests, &count, finished, MPI_STATUSES_IGNORE);
	return count == MPI_UNDEFINED ? 0 : count;
}

static long long message_bytes(void *status) {
	MPI_Count bytes;
	MPI_Get_elements_x(status, MPI_BYTE, &bytes);
	return bytes;
}

typedef struct { int rank, tag; } envelope;

static void doze(int doorbell, long long nanoseconds, int naps, int n, envelope *wanted) {
	struct timespec length = {nanoseconds / 1000000000, nanoseconds % 1000000000};
	struct pollfd bell = {doorbell, POLLIN};
	for (int found = 0; !found;) {
		eventfd_t rings;
		if (ppoll(&bell, 1, &length, 0) > 0 && eventfd_read(doorbell, &rings) == 0) return;
		if (--naps <= 0) return;
		for (int i = 0; i < 2 * n && !found; i++) // twice, for the reason given in accept
			MPI_Iprobe(wanted[i % n].rank, wanted[i % n].tag, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
	}
}

// Network plug-ins install crash handlers when they load, and Go needs its own for panics.
static struct sigaction handlers[32];
static void save_handlers(void) { for (int s = 1; s < 32; s++) sigaction(s, 0, &handlers[s]); }
static void restore_handlers(void) { for (int s = 1; s < 32; s++) sigaction(s, &handlers[s], 0); }
*/
import "C"

import (
	"strings"
	"time"
	"unsafe"

	gompi "github.com/sbromberger/gompi"
)

// This file adds what gompi lacks. Library aside, only the thread that called initialise may use it.

type (
	handle      = C.MPI_Request
	handleIndex = C.int
	envelope    = C.envelope
)

// Library returns the name and version of the MPI library in use, such as "Open MPI v4.1.4".
func Library() string {
	var text [C.MPI_MAX_LIBRARY_VERSION_STRING]C.char
	var length C.int
	C.MPI_Get_library_version(&text[0], &length)
	line, _, _ := strings.Cut(C.GoString(&text[0]), "\n")
	name, _, _ := strings.Cut(line, ",")
	return strings.Join(strings.Fields(name), " ")
}

func initialise() *gompi.Communicator {
	C.save_handlers()
	C.start_funneled()
	C.restore_handlers()
	C.open_halo_comm()
	return gompi.NewCommunicator(nil)
}

// startTransfer needs data to stay pinned until the transfer finishes.
func startTransfer(kind transferKind, data []byte, peer address) handle {
	var sending, halo C.int
	if kind == sendMessage || kind == sendHalo {
		sending = 1
	}
	if kind == sendHalo || kind == receiveHalo {
		halo = 1
	}
	return C.start_transfer(sending, halo, unsafe.Pointer(unsafe.SliceData(data)), C.size_t(len(data)), C.int(peer.rank), C.int(peer.tag))
}

// finishedAmong returns the positions of the finished transfers, in room, which is as long as handles.
func finishedAmong(handles []handle, room []handleIndex) []handleIndex {
	return room[:C.test_some(C.int(len(handles)), &handles[0], &room[0])]
}

// envelopeOf gives an address the library's own wildcards.
func envelopeOf(want address) envelope {
	e := envelope{C.int(want.rank), C.int(want.tag)}
	if want.rank == AnyRank {
		e.rank = C.MPI_ANY_SOURCE
	}
	if want.tag == anyTag {
		e.tag = C.MPI_ANY_TAG
	}
	return e
}

// doze takes naps until the doorbell rings or a wanted message is announced. They are one C call because
// Go's monitor thread wakes some sixty times after each call that it finds blocked.
func doze(doorbell int, length time.Duration, naps int, wanted []envelope) {
	C.doze(C.int(doorbell), C.longlong(length), C.int(naps), C.int(len(wanted)), unsafe.SliceData(wanted))
}

// messageLength is right past 2 GiB, unlike Status.GetCount. A gompi.Status is one MPI_Status.
func messageLength(status *gompi.Status) int {
	return int(C.message_bytes(unsafe.Pointer(status)))
}
