#include "chunks.h"

#define PROTOTYPE(result, name, parameters, arguments) result name parameters;
HDF5_FUNCTIONS(PROTOTYPE)
HDF5_FUNCTIONS(CLIB_DEFINE)

const char *bind_hdf5(void *handle) {
  HDF5_FUNCTIONS(CLIB_BIND)
  return "";
}
