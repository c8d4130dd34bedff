#include <mfhdf.h>
#include "binding.h"

HDF_FUNCTIONS(CLIB_DEFINE)

static __typeof__(SDsetcompress) *SDsetcompress_pointer;
static __typeof__(SDgetcompinfo) *SDgetcompinfo_pointer;
static __typeof__(SDgetchunkinfo) *SDgetchunkinfo_pointer;
// Some releases of HDF4 hide its declaration.
static int (*SDgetdatainfo_pointer)(int set, int *chunk, unsigned first, unsigned n, int *offsets, int *lengths);

const char *bind_hdf(void *handle) {
  HDF_FUNCTIONS(CLIB_BIND)
  CLIB_BIND(int, SDsetcompress, (), ())
  CLIB_BIND(int, SDgetcompinfo, (), ())
  CLIB_BIND(int, SDgetchunkinfo, (), ())
  CLIB_BIND(int, SDgetdatainfo, (), ())
  return "";
}

int deflate_set(int set, int level) {
  comp_info settings = {.deflate.level = level};
  return SDsetcompress_pointer(set, COMP_CODE_DEFLATE, &settings);
}

int is_deflated(int set, int *chunk) {
  comp_coder_t coder;
  comp_info settings;
  HDF_CHUNK_DEF layout;
  int flags, rank, type, attributes, sizes[H4_MAX_VAR_DIMS];
  if (dl_SDgetinfo(set, NULL, &rank, sizes, &type, &attributes) == FAIL || rank != 2 || (type & (DFNT_LITEND | DFNT_NATIVE))) return 0;
  if (SDgetcompinfo_pointer(set, &coder, &settings) == FAIL || coder != COMP_CODE_DEFLATE) return 0;
  if (SDgetchunkinfo_pointer(set, &layout, &flags) == FAIL) return 0;
  for (int i = 0; i < 2; i++) chunk[i] = flags == HDF_NONE ? 0 : layout.chunk_lengths[i];
  return 1;
}

int data_blocks(int set, int *chunk, int n, int *offsets, int *lengths) {
  return SDgetdatainfo_pointer(set, chunk, 0, n, offsets, lengths);
}
