#include <stdlib.h>
#include <string.h>

#include "decoder.h"

decoder *decoder_open(const char *path, bool is_png) {
	decoder *d = calloc(1, sizeof *d);
	if (!d || !(d->file = fopen(path, "rbe"))) {
		free(d);
		return NULL;
	}
	(is_png ? decoder_png_open : decoder_jpeg_open)(d);
	if (!d->png && !d->jpeg) strcpy(d->error, "out of memory");
	return d;
}

void decoder_read(decoder *d, unsigned char *dst, int rows) {
	if (!d->error[0]) (d->png ? decoder_png_read : decoder_jpeg_read)(d, dst, rows);
}

void decoder_close(decoder *d) {
	if (d->png) decoder_png_close(d);
	if (d->jpeg) decoder_jpeg_close(d);
	fclose(d->file);
	free(d);
}
