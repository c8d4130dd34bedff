#include <stddef.h>

typedef struct encoding {
	int width, height, channels, quality;
	size_t room;     // of the output
	size_t length;   // of the file, or 0 if it needs more room or there is an error
	char error[256]; // empty unless libjpeg failed
} encoding;

// encode_jpeg compresses interleaved rows into out.
void encode_jpeg(encoding *e, unsigned char *rows, unsigned char *out);
