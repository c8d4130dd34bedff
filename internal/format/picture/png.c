#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "decoder.h"

#define MAX_SIDE (1 << 20)

struct png_state {
	png_structp png;
	png_infop info;
	int passes, next_row;
	unsigned char *whole; // an interlaced picture, decoded at the first read
};

static void fail(png_structp png, png_const_charp cause) {
	decoder *d = png_get_error_ptr(png);
	snprintf(d->error, sizeof d->error, "%s", feof(d->file) ? "the file ends early" : cause);
	png_longjmp(png, 1);
}

static void ignore(png_structp png, png_const_charp cause) {}

void decoder_png_open(decoder *d) {
	struct png_state *s = calloc(1, sizeof *s);
	if (!s || !(s->png = png_create_read_struct(PNG_LIBPNG_VER_STRING, d, fail, ignore))) {
		free(s);
		return;
	}
	d->png = s;
	if (setjmp(png_jmpbuf(s->png))) return;
	if (!(s->info = png_create_info_struct(s->png))) png_error(s->png, "out of memory");
	png_init_io(s->png, d->file);
	png_set_user_limits(s->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
	png_set_keep_unknown_chunks(s->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // all but the pixels' own
	png_read_info(s->png, s->info);
	d->width = png_get_image_width(s->png, s->info);
	d->height = png_get_image_height(s->png, s->info);
	if (d->width > MAX_SIDE || d->height > MAX_SIDE) png_error(s->png, "a side is over the limit of 1048576 pixels");
	png_set_expand(s->png);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	png_set_swap(s->png);
#endif
	s->passes = png_set_interlace_handling(s->png);
	png_read_update_info(s->png, s->info);
	d->channels = png_get_channels(s->png, s->info);
	d->depth = png_get_bit_depth(s->png, s->info);
}

static void read_whole(decoder *d, size_t row_bytes) {
	struct png_state *s = d->png;
	d->too_large = row_bytes * d->height > MAX_WHOLE_BYTES;
	if (d->too_large || !(s->whole = calloc(d->height, row_bytes))) png_error(s->png, "out of memory");
	for (int pass = 0; pass < s->passes; pass++)
		for (int y = 0; y < d->height; y++) png_read_row(s->png, s->whole + y * row_bytes, NULL);
}

void decoder_png_read(decoder *d, unsigned char *dst, int rows) {
	struct png_state *s = d->png;
	if (setjmp(png_jmpbuf(s->png))) return;
	size_t row_bytes = png_get_rowbytes(s->png, s->info);
	if (s->passes > 1) {
		if (!s->whole) read_whole(d, row_bytes);
		memcpy(dst, s->whole + s->next_row * row_bytes, rows * row_bytes);
	} else {
		for (int y = 0; y < rows; y++) png_read_row(s->png, dst + y * row_bytes, NULL);
	}
	s->next_row += rows;
}

void decoder_png_close(decoder *d) {
	png_destroy_read_struct(&d->png->png, &d->png->info, NULL);
	free(d->png->whole);
	free(d->png);
}
