// HDF5's calls for chunks that are compressed already, as of 1.10.5. They are found
// through libnetcdf, which links HDF5, so its headers are not needed.
#include <stddef.h>
#include <stdint.h>
#include "../clib/clib.h"

#define HDF5_FUNCTIONS(X) \
  X(int64_t, H5Fopen, (const char *path, unsigned flags, int64_t access), (path, flags, access)) \
  X(int, H5Fclose, (int64_t file), (file)) \
  X(int64_t, H5Dopen2, (int64_t file, const char *name, int64_t access), (file, name, access)) \
  X(int, H5Dclose, (int64_t set), (set)) \
  X(int, H5Dwrite_chunk, (int64_t set, int64_t transfer, uint32_t skipped, const uint64_t *start, size_t size, const void *data), (set, transfer, skipped, start, size, data)) \
  X(int, H5Dget_chunk_info_by_coord, (int64_t set, const uint64_t *start, unsigned *skipped, uint64_t *address, uint64_t *size), (set, start, skipped, address, size))

HDF5_FUNCTIONS(CLIB_DECLARE)

const char *bind_hdf5(void *handle);
