#include "vector_amd64.h"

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

TEXT ·addAndShiftVector(SB), NOSPLIT, $0-88
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ a_base+24(FP), SI
	MOVQ b_base+48(FP), DX
	START(8)
	VBROADCASTSS constant+72(FP), Y1

loop:
	VMOVUPS (SI)(AX*4), Y0
	VADDPS  (DX)(AX*4), Y0, Y0
	VADDPS  Y1, Y0, Y0
	VMOVUPS Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+80(FP)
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
