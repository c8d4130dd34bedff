#include "../clib/clib.h"

// The types are HDF4's on every supported machine, which binding.c checks against mfhdf.h.
#define HDF_FUNCTIONS(X) \
  X(int, SDstart, (const char *path, int mode), (path, mode)) \
  X(int, SDend, (int id), (id)) \
  X(int, SDfileinfo, (int id, int *sets, int *attributes), (id, sets, attributes)) \
  X(int, SDselect, (int id, int index), (id, index)) \
  X(int, SDendaccess, (int set), (set)) \
  X(int, SDgetinfo, (int set, char *name, int *rank, int *sizes, int *type, int *n), (set, name, rank, sizes, type, n)) \
  X(int, SDgetdimid, (int set, int index), (set, index)) \
  X(int, SDdiminfo, (int dim, char *name, int *size, int *type, int *n), (dim, name, size, type, n)) \
  X(int, SDattrinfo, (int id, int index, char *name, int *type, int *count), (id, index, name, type, count)) \
  X(int, SDreadattr, (int id, int index, void *out), (id, index, out)) \
  X(int, SDreaddata, (int set, int *start, int *stride, int *count, void *out), (set, start, stride, count, out)) \
  X(int, SDcreate, (int id, const char *name, int type, int rank, int *sizes), (id, name, type, rank, sizes)) \
  X(int, SDsetdimname, (int dim, const char *name), (dim, name)) \
  X(int, SDsetattr, (int id, const char *name, int type, int count, const void *values), (id, name, type, count, values)) \
  X(int, SDwritedata, (int set, int *start, int *stride, int *count, void *values), (set, start, stride, count, values))

HDF_FUNCTIONS(CLIB_DECLARE)

const char *bind_hdf(void *handle);
int deflate_set(int set, int level);
// is_deflated reports whether a set of two dimensions holds big-endian numbers under deflate. It gives their chunks' shape, or zeros.
int is_deflated(int set, int *chunk);
int data_blocks(int set, int *chunk, int n, int *offsets, int *lengths);
