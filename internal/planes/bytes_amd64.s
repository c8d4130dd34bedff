#include "vector_amd64.h"

TEXT ·subtractMeanVector(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ row_base+24(FP), SI
	MOVQ left_base+48(FP), R8
	MOVQ above_base+72(FP), R9
	START(32)
	SPLAT(0x01010101, X4, Y4)

loop:
	// VPAVGB rounds up, so take off the odd bit.
	VMOVDQU   (R8)(AX*1), Y0
	VPXOR     (R9)(AX*1), Y0, Y1
	VPAVGB    (R9)(AX*1), Y0, Y0
	VPAND     Y4, Y1, Y1
	VPSUBB    Y1, Y0, Y0
	VMOVDQU   (SI)(AX*1), Y1
	VPSUBB    Y0, Y1, Y0
	VMOVDQU   Y0, (DI)(AX*1)
	NEXT(32)

none:
	MOVQ AX, ret+96(FP)
	RET

TEXT ·reverseVector(SB), NOSPLIT, $0-32
	MOVQ row_base+0(FP), SI
	MOVQ row_len+8(FP), CX
	LEAQ (SI)(CX*1), DI
	SHRQ $1, CX
	START(32)
	LANES(0x08090a0b0c0d0e0f, 0x0001020304050607, X2, Y2)

loop:
	SUBQ    $32, DI
	VPERMQ  $0x4e, (SI)(AX*1), Y0
	VPERMQ  $0x4e, (DI), Y1
	VPSHUFB Y2, Y0, Y0
	VPSHUFB Y2, Y1, Y1
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, (SI)(AX*1)
	NEXT(32)

none:
	MOVQ AX, ret+24(FP)
	RET
