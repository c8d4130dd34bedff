#include <stddef.h>
#include <netcdf.h>
#include "../clib/clib.h"

#define NETCDF_FUNCTIONS(X) \
  X(const char *, nc_strerror, (int code), (code)) \
  X(int, nc_open, (const char *path, int mode, int *id), (path, mode, id)) \
  X(int, nc_create, (const char *path, int mode, int *id), (path, mode, id)) \
  X(int, nc_close, (int id), (id)) \
  X(int, nc_inq_format, (int id, int *format), (id, format)) \
  X(int, nc_inq_grps, (int id, int *n, int *groups), (id, n, groups)) \
  X(int, nc_inq_grpname, (int id, char *name), (id, name)) \
  X(int, nc_inq_nvars, (int id, int *n), (id, n)) \
  X(int, nc_inq_dim, (int id, int dim, char *name, size_t *size), (id, dim, name, size)) \
  X(int, nc_inq_unlimdims, (int id, int *n, int *dims), (id, n, dims)) \
  X(int, nc_inq_var, (int id, int v, char *name, nc_type *type, int *rank, int *dims, int *n), (id, v, name, type, rank, dims, n)) \
  X(int, nc_inq_var_chunking, (int id, int v, int *storage, size_t *sizes), (id, v, storage, sizes)) \
  X(int, nc_get_var_chunk_cache, (int id, int v, size_t *bytes, size_t *slots, float *preemption), (id, v, bytes, slots, preemption)) \
  X(int, nc_set_var_chunk_cache, (int id, int v, size_t bytes, size_t slots, float preemption), (id, v, bytes, slots, preemption)) \
  X(int, nc_inq_varnatts, (int id, int v, int *n), (id, v, n)) \
  X(int, nc_inq_attname, (int id, int v, int i, char *name), (id, v, i, name)) \
  X(int, nc_inq_att, (int id, int v, const char *name, nc_type *type, size_t *n), (id, v, name, type, n)) \
  X(int, nc_get_att, (int id, int v, const char *name, void *out), (id, v, name, out)) \
  X(int, nc_free_string, (size_t n, char **strings), (n, strings)) \
  X(int, nc_get_vara, (int id, int v, const size_t *start, const size_t *count, void *out), (id, v, start, count, out)) \
  X(int, nc_def_dim, (int id, const char *name, size_t size, int *dim), (id, name, size, dim)) \
  X(int, nc_def_var, (int id, const char *name, nc_type type, int rank, const int *dims, int *v), (id, name, type, rank, dims, v)) \
  X(int, nc_def_var_chunking, (int id, int v, int storage, const size_t *sizes), (id, v, storage, sizes)) \
  X(int, nc_def_var_deflate, (int id, int v, int shuffle, int deflate, int level), (id, v, shuffle, deflate, level)) \
  X(int, nc_put_att, (int id, int v, const char *name, nc_type type, size_t n, const void *values), (id, v, name, type, n, values)) \
  X(int, nc_put_var, (int id, int v, const void *values), (id, v, values))

NETCDF_FUNCTIONS(CLIB_DECLARE)

const char *bind_netcdf(void *handle);
