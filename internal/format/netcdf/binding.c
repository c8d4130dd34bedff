#include "binding.h"

#include <stdlib.h>

NETCDF_FUNCTIONS(CLIB_DEFINE)

// HDF5 locks a file through a descriptor that children inherit, so a command that started meanwhile
// would keep it locked, and a served file could not be written by its owner.
// Go hands its own copy of the environment to children, which therefore lock as usual.
__attribute__((constructor)) static void disable_locks(void) { setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0); }

const char *bind_netcdf(void *handle) {
  NETCDF_FUNCTIONS(CLIB_BIND)
  return "";
}
