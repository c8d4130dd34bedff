#include <stddef.h>
#include <proj.h>
#include "../clib/clib.h"

#define PROJ_FUNCTIONS(X) \
  X(PJ_LOG_LEVEL, proj_log_level, (PJ_CONTEXT *c, PJ_LOG_LEVEL level), (c, level)) \
  X(int, proj_context_set_enable_network, (PJ_CONTEXT *c, int enabled), (c, enabled)) \
  X(const char *, proj_context_get_database_path, (PJ_CONTEXT *c), (c)) \
  X(PJ *, proj_create, (PJ_CONTEXT *c, const char *text), (c, text)) \
  X(PJ *, proj_destroy, (PJ *p), (p)) \
  X(PJ_TYPE, proj_get_type, (const PJ *p), (p)) \
  X(const char *, proj_get_name, (const PJ *p), (p)) \
  X(const char *, proj_get_id_auth_name, (const PJ *p, int i), (p, i)) \
  X(const char *, proj_get_id_code, (const PJ *p, int i), (p, i)) \
  X(int, proj_get_area_of_use, (PJ_CONTEXT *c, const PJ *p, double *w, double *s, double *e, double *n, const char **name), (c, p, w, s, e, n, name)) \
  X(const char *, proj_as_wkt, (PJ_CONTEXT *c, const PJ *p, PJ_WKT_TYPE type, const char *const *options), (c, p, type, options)) \
  X(const char *, proj_as_proj_string, (PJ_CONTEXT *c, const PJ *p, PJ_PROJ_STRING_TYPE type, const char *const *options), (c, p, type, options)) \
  X(PJ *, proj_get_source_crs, (PJ_CONTEXT *c, const PJ *p), (c, p)) \
  X(PJ *, proj_crs_get_sub_crs, (PJ_CONTEXT *c, const PJ *p, int i), (c, p, i)) \
  X(PJ *, proj_crs_get_coordinate_system, (PJ_CONTEXT *c, const PJ *p), (c, p)) \
  X(PJ *, proj_get_ellipsoid, (PJ_CONTEXT *c, const PJ *p), (c, p)) \
  X(int, proj_ellipsoid_get_parameters, (PJ_CONTEXT *c, const PJ *p, double *a, double *b, int *computed, double *inverse), (c, p, a, b, computed, inverse)) \
  X(int, proj_cs_get_axis_info, (PJ_CONTEXT *c, const PJ *p, int i, const char **name, const char **abbreviation, const char **direction, double *factor, const char **unit, const char **authority, const char **code), (c, p, i, name, abbreviation, direction, factor, unit, authority, code)) \
  X(PJ *, proj_create_crs_to_crs_from_pj, (PJ_CONTEXT *c, const PJ *from, const PJ *to, PJ_AREA *area, const char *const *options), (c, from, to, area, options)) \
  X(PJ *, proj_normalize_for_visualization, (PJ_CONTEXT *c, const PJ *p), (c, p)) \
  X(size_t, proj_trans_generic, (PJ *p, PJ_DIRECTION d, double *x, size_t sx, size_t nx, double *y, size_t sy, size_t ny, double *z, size_t sz, size_t nz, double *t, size_t st, size_t nt), (p, d, x, sx, nx, y, sy, ny, z, sz, nz, t, st, nt))

PROJ_FUNCTIONS(CLIB_DECLARE)

const char *bind_proj(void *handle);
const char *one_line_wkt(const PJ *p, PJ_WKT_TYPE type);
PJ *best_operation(const PJ *from, const PJ *to);
