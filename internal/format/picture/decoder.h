// Both libraries report errors by longjmp, which must not cross Go frames, so
// each call into them is wrapped here.
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

// The most that a progressive JPEG or an interlaced PNG may take.
#define MAX_WHOLE_BYTES (4L << 30)

typedef struct decoder {
	int width, height, channels, depth;
	char error[256]; // empty until a call fails; later calls then do nothing
	bool too_large;
	FILE *file;
	struct jpeg_state *jpeg;
	struct png_state *png;
} decoder;

// decoder_open returns NULL and sets errno if the file cannot be opened.
decoder *decoder_open(const char *path, bool is_png);
void decoder_read(decoder *d, unsigned char *dst, int rows);
void decoder_close(decoder *d);

void decoder_jpeg_open(decoder *d);
void decoder_jpeg_read(decoder *d, unsigned char *dst, int rows);
void decoder_jpeg_close(decoder *d);

void decoder_png_open(decoder *d);
void decoder_png_read(decoder *d, unsigned char *dst, int rows);
void decoder_png_close(decoder *d);
