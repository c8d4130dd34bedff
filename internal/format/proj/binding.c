#include "binding.h"

PROJ_FUNCTIONS(CLIB_DEFINE)

const char *bind_proj(void *handle) {
  PROJ_FUNCTIONS(CLIB_BIND)
  dl_proj_log_level(NULL, PJ_LOG_NONE);
  dl_proj_context_set_enable_network(NULL, 0); // or a result would depend on which node could fetch a grid
  return "";
}

const char *one_line_wkt(const PJ *p, PJ_WKT_TYPE type) {
  const char *options[] = {"MULTILINE=NO", NULL};
  return dl_proj_as_wkt(NULL, p, type, options);
}

// PROJ chooses a shift of datum for each point. Beyond the areas of those it has, its "ballpark" makes
// none, which would put a step of 100 m or so in a map. So that serves only if it has no shift at all.
PJ *best_operation(const PJ *from, const PJ *to) {
  const char *options[] = {"ALLOW_BALLPARK=NO", NULL};
  PJ *operation = dl_proj_create_crs_to_crs_from_pj(NULL, from, to, NULL, options);
  return operation ? operation : dl_proj_create_crs_to_crs_from_pj(NULL, from, to, NULL, NULL);
}
