#include "textflag.h"

// Other packages include this file too, so the flags go by their full names.
#define USE_AVX2 github·com∕terasweep∕terasweep∕internal∕planes·AVX2(SB)
#define USE_AVX512 github·com∕terasweep∕terasweep∕internal∕planes·AVX512(SB)

// START rounds the length in CX down to whole vectors, sets the index AX to 0, and jumps to the
// label none if there is nothing for AVX2 to do.
#define START(width) \
	XORL AX, AX \
	CMPB USE_AVX2, $0 \
	JEQ  none \
	ANDQ $-width, CX \
	JEQ  none

// START_WIDE is START for AVX-512.
#define START_WIDE(width) \
	XORL AX, AX \
	CMPB USE_AVX512, $0 \
	JEQ  none \
	ANDQ $-width, CX \
	JEQ  none

// NEXT closes the loop that starts at the label loop.
#define NEXT(width) \
	ADDQ $width, AX \
	CMPQ AX, CX \
	JLT  loop \
	VZEROUPPER

// SPLAT fills every 32-bit lane of y, whose low half is x.
#define SPLAT(bits, x, y) \
	MOVL         $bits, R13 \
	VMOVD        R13, x \
	VPBROADCASTD x, y

// LANES sets both halves of y, whose low half is x, to sixteen bytes.
#define LANES(low, high, x, y) \
	MOVQ        $low, R13 \
	VMOVQ       R13, x \
	MOVQ        $high, R13 \
	VPINSRQ     $1, R13, x, x \
	VINSERTI128 $1, x, y, y

// SPLAT_WIDE fills every 32-bit lane of z.
#define SPLAT_WIDE(bits, z) \
	MOVL         $bits, R13 \
	VPBROADCASTD R13, z

// SIXTEEN sets the 32-bit lanes of z to sixteen bytes. It spoils X0.
#define SIXTEEN(low, high, z) \
	MOVQ      $low, R13 \
	VMOVQ     R13, X0 \
	MOVQ      $high, R13 \
	VPINSRQ   $1, R13, X0, X0 \
	VPMOVZXBD X0, z
