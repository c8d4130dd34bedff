#include <mfhdf.h>
#include "binding.h"

HDF_FUNCTIONS(CLIB_DEFINE)

static __typeof__(SDsetcompress) *SDsetcompress_pointer;

const char *bind_hdf(void *handle) {
  HDF_FUNCTIONS(CLIB_BIND)
  CLIB_BIND(int, SDsetcompress, (), ())
  return "";
}

int deflate_set(int set, int level) {
  comp_info settings = {.deflate.level = level};
  return SDsetcompress_pointer(set, COMP_CODE_DEFLATE, &settings);
}
