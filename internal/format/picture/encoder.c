#include <setjmp.h>
#include <stdio.h>

#include "encoder.h"

#include <jpeglib.h>

struct compressor {
	struct jpeg_compress_struct info;
	struct jpeg_error_mgr errors;
	struct jpeg_destination_mgr output;
	jmp_buf escape;
};

static void fail(j_common_ptr info) {
	encoding *e = info->client_data;
	info->err->format_message(info, e->error);
	longjmp(((struct compressor *)info)->escape, 1);
}

static boolean overflow(j_compress_ptr info) { longjmp(((struct compressor *)info)->escape, 1); }

static void do_nothing(j_compress_ptr info) { (void)info; }

static void compress(struct compressor *c, encoding *e, unsigned char *rows) {
	jpeg_create_compress(&c->info);
	c->info.dest = &c->output;
	c->info.image_width = e->width;
	c->info.image_height = e->height;
	c->info.input_components = e->channels;
	c->info.in_color_space = e->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
	jpeg_set_defaults(&c->info);
	jpeg_set_quality(&c->info, e->quality, TRUE);
	// A star is a few pixels wide, so colour keeps the full resolution.
	c->info.comp_info[0].h_samp_factor = 1;
	c->info.comp_info[0].v_samp_factor = 1;
	jpeg_start_compress(&c->info, TRUE);
	for (int y = 0; y < e->height; y++) {
		JSAMPROW row = rows + (size_t)y * e->width * e->channels;
		jpeg_write_scanlines(&c->info, &row, 1);
	}
	jpeg_finish_compress(&c->info);
	e->length = e->room - c->output.free_in_buffer;
}

void encode_jpeg(encoding *e, unsigned char *rows, unsigned char *out) {
	struct compressor c = {.output = {out, e->room, do_nothing, overflow, do_nothing}};
	c.info.err = jpeg_std_error(&c.errors);
	c.errors.error_exit = fail;
	c.info.client_data = e;
	if (!setjmp(c.escape)) compress(&c, e, rows);
	jpeg_destroy_compress(&c.info);
}
