#include "tiff_glue.h"

#include <stdio.h>

static _Thread_local char message[256];

static void keep_error(const char *module, const char *format, va_list args) {
	(void)module;
	if (!message[0]) vsnprintf(message, sizeof message, format, args);
}

const char *raster_error(void) { return message; }

TIFF *raster_open(const char *path, const char *mode) {
	TIFFSetErrorHandler(keep_error);
	TIFFSetWarningHandler(NULL);
	message[0] = 0;
	return TIFFOpen(path, mode);
}

void raster_describe(TIFF *t, struct raster_info *info) {
	uint16_t compression = 0, extras = 0, *kinds = NULL;
	TIFFGetField(t, TIFFTAG_IMAGEWIDTH, &info->width);
	TIFFGetField(t, TIFFTAG_IMAGELENGTH, &info->height);
	if (!TIFFGetField(t, TIFFTAG_PHOTOMETRIC, &info->photometric)) info->photometric = PHOTOMETRIC_MINISBLACK;
	TIFFGetFieldDefaulted(t, TIFFTAG_SAMPLESPERPIXEL, &info->samples);
	TIFFGetFieldDefaulted(t, TIFFTAG_BITSPERSAMPLE, &info->bits);
	TIFFGetFieldDefaulted(t, TIFFTAG_SAMPLEFORMAT, &info->format);
	TIFFGetFieldDefaulted(t, TIFFTAG_PLANARCONFIG, &info->planar);
	TIFFGetFieldDefaulted(t, TIFFTAG_COMPRESSION, &compression);
	TIFFGetFieldDefaulted(t, TIFFTAG_EXTRASAMPLES, &extras, &kinds);
	info->alpha = extras > 0 && kinds[extras - 1] != EXTRASAMPLE_UNSPECIFIED;
	if (compression == COMPRESSION_JPEG && info->photometric == PHOTOMETRIC_YCBCR) {
		TIFFSetField(t, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
		info->photometric = PHOTOMETRIC_RGB;
	}
	if (TIFFIsTiled(t)) {
		TIFFGetField(t, TIFFTAG_TILEWIDTH, &info->unit_width);
		TIFFGetField(t, TIFFTAG_TILELENGTH, &info->unit_height);
	} else {
		info->unit_width = info->width;
		TIFFGetFieldDefaulted(t, TIFFTAG_ROWSPERSTRIP, &info->unit_height);
		if (info->unit_height > info->height) info->unit_height = info->height;
	}
}

void raster_declare(TIFF *t, const struct raster_info *info) {
	uint16_t kinds[UINT8_MAX] = {EXTRASAMPLE_UNSPECIFIED};
	int extras = info->samples - (info->photometric == PHOTOMETRIC_RGB ? 3 : 1);
	TIFFSetField(t, TIFFTAG_IMAGEWIDTH, info->width);
	TIFFSetField(t, TIFFTAG_IMAGELENGTH, info->height);
	TIFFSetField(t, TIFFTAG_PHOTOMETRIC, info->photometric);
	TIFFSetField(t, TIFFTAG_SAMPLESPERPIXEL, info->samples);
	TIFFSetField(t, TIFFTAG_BITSPERSAMPLE, info->bits);
	TIFFSetField(t, TIFFTAG_SAMPLEFORMAT, info->format);
	TIFFSetField(t, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
	TIFFSetField(t, TIFFTAG_ROWSPERSTRIP, info->unit_height);
	if (extras > 0) {
		if (info->alpha) kinds[extras - 1] = EXTRASAMPLE_UNASSALPHA;
		TIFFSetField(t, TIFFTAG_EXTRASAMPLES, extras, kinds);
	}
}
