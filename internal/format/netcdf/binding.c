#include "binding.h"

NETCDF_FUNCTIONS(CLIB_DEFINE)

const char *bind_netcdf(void *handle) {
  NETCDF_FUNCTIONS(CLIB_BIND)
  return "";
}
