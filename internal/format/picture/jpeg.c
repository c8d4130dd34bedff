#include <setjmp.h>
#include <stdlib.h>

#include "decoder.h"

#include <jpeglib.h>
#include <jerror.h>

struct jpeg_state {
	struct jpeg_decompress_struct info;
	struct jpeg_error_mgr errors;
	jmp_buf escape;
	bool started;
	JSAMPARRAY cmyk; // one row, if the file is CMYK
	JOCTET input[256 << 10];
};

// refill stands in for that of jpeg_stdio_src, whose 4 KiB are too few for libjpeg-turbo's fast Huffman decoder.
static boolean refill(j_decompress_ptr info) {
	decoder *d = info->client_data;
	info->src->next_input_byte = d->jpeg->input;
	info->src->bytes_in_buffer = fread(d->jpeg->input, 1, sizeof d->jpeg->input, d->file);
	if (!info->src->bytes_in_buffer) ERREXIT(info, JWRN_JPEG_EOF);
	return TRUE;
}

static void fail(j_common_ptr info) {
	decoder *d = info->client_data;
	info->err->format_message(info, d->error);
	d->too_large = info->err->msg_code == JERR_NO_BACKING_STORE;
	longjmp(d->jpeg->escape, 1);
}

// libjpeg only warns about lost data, and would fill the gap with grey.
static void warn(j_common_ptr info, int level) {
	int code = info->err->msg_code;
	bool harmless = code == JWRN_JFIF_MAJOR || code == JWRN_ADOBE_XFORM || code == JWRN_EXTRANEOUS_DATA || code == JWRN_NOT_SEQUENTIAL;
	if (level < 0 && !harmless) fail(info);
}

void decoder_jpeg_open(decoder *d) {
	struct jpeg_state *s = d->jpeg = calloc(1, sizeof *s);
	if (!s) return;
	s->info.err = jpeg_std_error(&s->errors);
	s->errors.error_exit = fail;
	s->errors.emit_message = warn;
	s->info.client_data = d;
	if (setjmp(s->escape)) return;
	jpeg_create_decompress(&s->info);
	s->info.mem->max_memory_to_use = MAX_WHOLE_BYTES;
	jpeg_stdio_src(&s->info, d->file);
	jpeg_read_header(&s->info, TRUE);
	if (s->info.out_color_space == JCS_UNKNOWN) ERREXIT(&s->info, JERR_CONVERSION_NOTIMPL);
	d->width = s->info.image_width;
	d->height = s->info.image_height;
	d->channels = s->info.out_color_space == JCS_GRAYSCALE ? 1 : 3;
	d->depth = 8;
}

// CMYK files follow Photoshop, which stores 255 for no ink.
static void cmyk_to_rgb(unsigned char *rgb, const unsigned char *cmyk, int width) {
	for (int x = 0; x < width; x++, cmyk += 4)
		for (int c = 0; c < 3; c++) *rgb++ = (cmyk[c] * cmyk[3] + 127) / 255;
}

void decoder_jpeg_read(decoder *d, unsigned char *dst, int rows) {
	struct jpeg_state *s = d->jpeg;
	if (setjmp(s->escape)) return;
	if (!s->started) {
		s->started = true;
		s->info.src->fill_input_buffer = refill;
		jpeg_start_decompress(&s->info);
		if (s->info.out_color_space == JCS_CMYK)
			s->cmyk = s->info.mem->alloc_sarray((j_common_ptr)&s->info, JPOOL_IMAGE, 4 * d->width, 1);
	}
	for (int y = 0; y < rows; y++) {
		JSAMPROW row = dst + (size_t)y * d->width * d->channels;
		jpeg_read_scanlines(&s->info, s->cmyk ? s->cmyk : &row, 1);
		if (s->cmyk) cmyk_to_rgb(row, s->cmyk[0], d->width);
	}
}

void decoder_jpeg_close(decoder *d) {
	jpeg_destroy_decompress(&d->jpeg->info);
	free(d->jpeg);
}
