// libtiff's variadic calls, which cgo cannot make, and its error messages.
#include <stdint.h>
#include <tiffio.h>

struct raster_info {
	uint32_t width, height;
	uint32_t unit_width, unit_height; // of a tile or strip
	uint16_t samples, bits, format, planar, photometric, alpha;
};

// raster_error is this thread's first error since raster_open.
const char *raster_error(void);
TIFF *raster_open(const char *path, const char *mode);
void raster_describe(TIFF *t, struct raster_info *info);
void raster_declare(TIFF *t, const struct raster_info *info);
