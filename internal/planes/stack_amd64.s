#include "go_asm.h"
#include "vector_amd64.h"

TEXT ·censusVector(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ counts_base+24(FP), DX
	MOVQ src_base+48(FP), SI
	START(8)
	SPLAT(0x7f800000, X2, Y2) // +Inf
	SPLAT(0x3f800000, X3, Y3) // 1

loop:
	VMOVUPS (SI)(AX*4), Y0
	VCMPPS  $7, Y0, Y0, Y1 // ordered
	VMINPS  Y2, Y0, Y0     // gives Y2 for NaN
	VMOVUPS Y0, (DI)(AX*4)
	VANDPS  Y3, Y1, Y1
	VADDPS  (DX)(AX*4), Y1, Y1
	VMOVUPS Y1, (DX)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+72(FP)
	RET

TEXT ·orderVector(SB), NOSPLIT, $0-56
	MOVQ lo_base+0(FP), DI
	MOVQ lo_len+8(FP), CX
	MOVQ hi_base+24(FP), SI
	START(8)

loop:
	VMOVUPS (DI)(AX*4), Y0
	VMOVUPS (SI)(AX*4), Y1
	VMINPS  Y1, Y0, Y2
	VMAXPS  Y0, Y1, Y3
	VMOVUPS Y2, (DI)(AX*4)
	VMOVUPS Y3, (SI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+48(FP)
	RET

// INCREASE adds the lanes of y that the mask keeps to a plane.
#define INCREASE(plane, y, mask) \
	VANDPS  mask, y, Y5 \
	VADDPS  (plane)(AX*4), Y5, Y5 \
	VMOVUPS Y5, (plane)(AX*4)

TEXT ·sumsVector(SB), NOSPLIT, $0-72
	MOVQ s+0(FP), DI
	MOVQ values_base+8(FP), SI
	MOVQ values_len+16(FP), CX
	MOVQ weights_base+32(FP), DX
	MOVQ Sums_Centre(DI), R8
	MOVQ Sums_Slack(DI), R9
	MOVQ Sums_Moment(DI), R10
	MOVQ Sums_Weight(DI), R11
	MOVQ Sums_Rejected(DI), R12
	START(8)
	VBROADCASTSS strictness+56(FP), Y8
	SPLAT(0x7fffffff, X9, Y9)
	SPLAT(0x3f800000, X10, Y10) // 1
	VXORPS       Y11, Y11, Y11
	XORL         R13, R13

loop:
	VMOVUPS   (SI)(AX*4), Y0
	VMOVUPS   (DX)(AX*4), Y1
	VCMPPS    $7, Y0, Y0, Y4 // ordered
	VSUBPS    (R8)(AX*4), Y0, Y0
	VANDPS    Y9, Y0, Y2
	VSUBPS    (R9)(AX*4), Y2, Y2
	VMAXPS    Y2, Y11, Y2    // keeps NaN
	VMULPS    Y8, Y2, Y2
	VMULPS    Y2, Y2, Y2
	VMULPS    Y1, Y2, Y2
	VCMPPS    $2, Y10, Y2, Y3 // less or equal
	VMULPS    Y1, Y0, Y0
	VANDNPS   Y4, Y3, Y4
	INCREASE(R10, Y0, Y3)
	INCREASE(R11, Y1, Y3)
	INCREASE(R12, Y10, Y4)
	VMOVMSKPS Y4, BX
	POPCNTL   BX, BX
	ADDQ      BX, R13
	NEXT(8)
	MOVQ      R13, Sums_rejections(DI)

none:
	MOVQ AX, ret+64(FP)
	RET

TEXT ·scaleAndShiftVector(SB), NOSPLIT, $0-88
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	MOVQ lower_base+24(FP), SI
	MOVQ upper_base+48(FP), DX
	START(8)
	VBROADCASTSS factor+72(FP), Y3
	VBROADCASTSS fraction+76(FP), Y4

loop:
	VMOVUPS (SI)(AX*4), Y0
	VMOVUPS (DX)(AX*4), Y1
	VMULPS  (DI)(AX*4), Y3, Y2
	VSUBPS  Y0, Y1, Y1
	VMULPS  Y4, Y1, Y1
	VADDPS  Y1, Y0, Y0
	VADDPS  Y0, Y2, Y2
	VMOVUPS Y2, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+80(FP)
	RET

TEXT ·skipBelowVector(SB), NOSPLIT, $0-40
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	START(8)
	VBROADCASTSS limit+24(FP), Y1

loop:
	VCMPPS  $1, (SI)(AX*4), Y1, Y0 // the limit is less
	VTESTPS Y0, Y0
	JNE     found
	NEXT(8)

none:
	MOVQ AX, ret+32(FP)
	RET

found:
	VZEROUPPER
	JMP none

TEXT ·scaleVector(SB), NOSPLIT, $0-40
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	START(8)
	VBROADCASTSS factor+24(FP), Y1

loop:
	VMULPS  (DI)(AX*4), Y1, Y0
	VMOVUPS Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+32(FP)
	RET

TEXT ·skipNonzeroVector(SB), NOSPLIT, $0-32
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	START(8)
	VXORPS Y1, Y1, Y1

loop:
	VCMPPS  $0, (SI)(AX*4), Y1, Y0 // equal
	VTESTPS Y0, Y0
	JNE     found
	NEXT(8)

none:
	MOVQ AX, ret+24(FP)
	RET

found:
	VZEROUPPER
	JMP none
