#include "vector_amd64.h"

// LEVELS looks up eight floats at from, into the low bytes of the lanes of y.
#define LEVELS(from, y) \
	VMOVUPS    from, Y2 \
	VSUBPS     Y8, Y2, Y2 \
	VMULPS     Y9, Y2, Y2 \
	VMAXPS     Y10, Y2, Y2 \
	VMINPS     Y11, Y2, Y2 \
	VCVTPS2DQ  Y2, Y2 \
	VPCMPEQD   Y3, Y3, Y3 \
	VPXOR      y, y, y \
	VPGATHERDD Y3, (BX)(Y2*1), y \
	VPAND      Y12, y, y

TEXT ·lookUpVector(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	MOVQ curve+56(FP), BX
	START(16)
	VBROADCASTSS lo+48(FP), Y8
	VBROADCASTSS scale+52(FP), Y9
	VXORPS       Y10, Y10, Y10
	SPLAT(0x477fff00, X11, Y11) // 65535
	SPLAT(0xff, X12, Y12)

loop:
	LEVELS((SI)(AX*4), Y0)
	LEVELS(32(SI)(AX*4), Y1)
	VPACKUSDW    Y1, Y0, Y0
	VPERMQ       $0xd8, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSWB    X1, X0, X0
	VMOVDQU      X0, (DI)(AX*1)
	NEXT(16)

none:
	MOVQ AX, ret+64(FP)
	RET

TEXT ·halveBytesVector(SB), NOSPLIT, $0-80
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ upper_base+24(FP), SI
	MOVQ lower_base+48(FP), DX
	START(16)
	SPLAT(0x01010101, X4, Y4)
	SPLAT(0x00010001, X5, Y5)

loop:
	VMOVDQU      (SI)(AX*2), Y0
	VMOVDQU      (DX)(AX*2), Y1
	VPMADDUBSW   Y4, Y0, Y0
	VPMADDUBSW   Y4, Y1, Y1
	VPADDW       Y1, Y0, Y0
	VPSRLW       $2, Y0, Y1
	VPAND        Y5, Y1, Y1
	VPADDW       Y5, Y0, Y0
	VPADDW       Y1, Y0, Y0
	VPSRLW       $2, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSWB    X1, X0, X0
	VMOVDQU      X0, (DI)(AX*1)
	NEXT(16)

none:
	MOVQ AX, ret+72(FP)
	RET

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
