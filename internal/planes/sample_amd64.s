#include "go_asm.h"
#include "vector_amd64.h"

// COUNT sets y, whose low half is x, to the numbers 0 to 7.
#define COUNT(x, y) \
	MOVQ      $0x0706050403020100, BX \
	VMOVQ     BX, x \
	VPMOVZXBD x, y

TEXT ·rampVector(SB), NOSPLIT, $0-40
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	START(8)
	COUNT(X0, Y0)
	VBROADCASTSS start+24(FP), Y1
	VBROADCASTSS step+28(FP), Y2
	VPMULLD      Y2, Y0, Y0
	VPADDD       Y1, Y0, Y0
	VPSLLD       $3, Y2, Y2

loop:
	VMOVDQU Y0, (DI)(AX*4)
	VPADDD  Y2, Y0, Y0
	NEXT(8)

none:
	MOVQ AX, ret+32(FP)
	RET

TEXT ·traceVector(SB), NOSPLIT, $0-40
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a+24(FP), SI
	START(8)
	COUNT(X0, Y0)
	VCVTDQ2PS    Y0, Y0
	VBROADCASTSS Arc_First(SI), Y1
	VADDPS       Y1, Y0, Y0
	VBROADCASTSS Arc_Joint(SI), Y1
	VBROADCASTSS Arc_Before(SI), Y2
	VBROADCASTSS (Arc_Before+4)(SI), Y3
	VBROADCASTSS (Arc_Before+8)(SI), Y4
	VBROADCASTSS Arc_After(SI), Y5
	VBROADCASTSS (Arc_After+4)(SI), Y6
	VBROADCASTSS (Arc_After+8)(SI), Y7
	VBROADCASTSS Arc_Offset(SI), Y8
	SPLAT(0x41000000, X9, Y9) // 8

loop:
	VCMPPS     $14, Y1, Y0, Y10 // greater
	VBLENDVPS  Y10, Y7, Y4, Y11
	VBLENDVPS  Y10, Y6, Y3, Y12
	VBLENDVPS  Y10, Y5, Y2, Y13
	VMULPS     Y0, Y11, Y11
	VADDPS     Y12, Y11, Y11
	VMULPS     Y0, Y11, Y11
	VADDPS     Y13, Y11, Y11
	VCVTTPS2DQ Y11, Y11
	VPADDD     Y8, Y11, Y11
	VMOVDQU    Y11, (DI)(AX*4)
	VADDPS     Y9, Y0, Y0
	NEXT(8)

none:
	MOVQ AX, ret+32(FP)
	RET

// PAIRS loads the pixel pairs of the two positions whose indexes are the halves of DX, from both rows.
// Plain loads beat the gather instructions on AMD and on patched Intel cores, and indexes that pass
// through memory stall where speculative store bypass is off, as on cloud machines.
#define PAIRS(top, bottom) \
	MOVL    DX, BX \
	SHRQ    $32, DX \
	VMOVQ   (SI)(BX*4), top \
	VMOVHPS (SI)(DX*4), top, top \
	VMOVQ   (R10)(BX*4), bottom \
	VMOVHPS (R10)(DX*4), bottom, bottom

// ACROSS interpolates between the pairs in a and b by Y0, into a.
#define ACROSS(a, b) \
	VSHUFPS $0xdd, b, a, Y10 \
	VSHUFPS $0x88, b, a, a \
	VSUBPS  a, Y10, Y10 \
	VMULPS  Y0, Y10, Y10 \
	VADDPS  Y10, a, a

TEXT ·blendVector(SB), NOSPLIT, $0-112
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	MOVQ stride+48(FP), BX
	MOVQ xs_base+56(FP), R8
	MOVQ ys_base+80(FP), R9
	START(8)
	LEAQ         (SI)(BX*4), R10
	VMOVD        BX, X12
	VPBROADCASTD X12, Y12
	SPLAT(0xffff, X13, Y13)
	SPLAT(0x37800000, X14, Y14) // 1/65536

loop:
	VMOVDQU      (R8)(AX*4), Y0
	VMOVDQU      (R9)(AX*4), Y1
	VPSRAD       $16, Y0, Y2
	VPSRAD       $16, Y1, Y3
	VPMULLD      Y12, Y3, Y3
	VPADDD       Y3, Y2, Y11
	VEXTRACTI128 $1, Y11, X10
	VPAND        Y13, Y0, Y0
	VPAND        Y13, Y1, Y1
	VCVTDQ2PS    Y0, Y0
	VCVTDQ2PS    Y1, Y1
	VMULPS       Y14, Y0, Y0
	VMULPS       Y14, Y1, Y1
	VMOVQ        X11, DX
	PAIRS(X2, X6)
	VPEXTRQ      $1, X11, DX
	PAIRS(X3, X7)
	VMOVQ        X10, DX
	PAIRS(X4, X8)
	VPEXTRQ      $1, X10, DX
	PAIRS(X5, X9)
	VINSERTF128  $1, X4, Y2, Y2
	VINSERTF128  $1, X5, Y3, Y3
	VINSERTF128  $1, X8, Y6, Y6
	VINSERTF128  $1, X9, Y7, Y7
	ACROSS(Y2, Y3)
	ACROSS(Y6, Y7)
	VSUBPS       Y2, Y6, Y6
	VMULPS       Y1, Y6, Y6
	VADDPS       Y6, Y2, Y2
	VMOVUPS      Y2, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+104(FP)
	RET

TEXT ·skipNumbersVector(SB), NOSPLIT, $0-32
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	START(16)

loop:
	VMOVUPS (SI)(AX*4), Y0
	VCMPPS  $3, 32(SI)(AX*4), Y0, Y0 // unordered
	VTESTPS Y0, Y0
	JNE     found
	NEXT(16)

none:
	MOVQ AX, ret+24(FP)
	RET

found:
	VZEROUPPER
	JMP none

TEXT ·skipNaNsVector(SB), NOSPLIT, $0-32
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	START(8)

loop:
	VMOVUPS (SI)(AX*4), Y0
	VCMPPS  $7, Y0, Y0, Y0 // ordered
	VTESTPS Y0, Y0
	JNE     found
	NEXT(8)

none:
	MOVQ AX, ret+24(FP)
	RET

found:
	VZEROUPPER
	JMP none

TEXT ·skipEqualVector(SB), NOSPLIT, $0-32
	MOVQ labels_base+0(FP), SI
	MOVQ labels_len+8(FP), CX
	START(8)
	VPBROADCASTD (SI), Y1

loop:
	VPXOR  (SI)(AX*4), Y1, Y0
	VPTEST Y0, Y0
	JNE    found
	NEXT(8)

none:
	MOVQ AX, ret+24(FP)
	RET

found:
	VZEROUPPER
	JMP none

// COLUMNS adds the numbers among eight floats of both rows into sum, and counts them, negated, in count.
#define COLUMNS(offset, sum, count) \
	VMOVUPS offset(SI)(AX*8), sum \
	VMOVUPS offset(DX)(AX*8), Y6 \
	VCMPPS  $7, sum, sum, count \
	VCMPPS  $7, Y6, Y6, Y7 \
	VANDPS  count, sum, sum \
	VANDPS  Y7, Y6, Y6 \
	VADDPS  Y6, sum, sum \
	VPADDD  Y7, count, count

TEXT ·halveVector(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ upper_base+24(FP), SI
	MOVQ lower_base+48(FP), DX
	START(8)

loop:
	COLUMNS(0, Y0, Y2)
	COLUMNS(32, Y1, Y3)
	VHADDPS   Y1, Y0, Y0
	VPHADDD   Y3, Y2, Y2
	VPABSD    Y2, Y2
	VCVTDQ2PS Y2, Y2
	VDIVPS    Y2, Y0, Y0
	VPERMPD   $0xd8, Y0, Y0
	VMOVUPS   Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+72(FP)
	RET

TEXT ·addVector(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	START(8)

loop:
	VMOVUPS (SI)(AX*4), Y0
	VADDPS  (DX)(AX*4), Y0, Y0
	VMOVUPS Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+72(FP)
	RET

TEXT ·shiftVector(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	START(8)
	VBROADCASTSS constant+48(FP), Y1

loop:
	VADDPS  (SI)(AX*4), Y1, Y0
	VMOVUPS Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+56(FP)
	RET
