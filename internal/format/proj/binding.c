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
