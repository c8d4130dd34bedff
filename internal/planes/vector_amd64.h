#include "textflag.h"

// START rounds the length in CX down to whole vectors, sets the index AX to 0, and jumps to the
// label none if there is nothing for AVX2 to do.
#define START(width) \
	XORL AX, AX \
	CMPB ·useAVX2(SB), $0 \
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
