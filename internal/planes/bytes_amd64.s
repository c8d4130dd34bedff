#include "vector_amd64.h"

// STEPS turns eight floats at from into steps of the curve.
#define STEPS(from, y) \
	VMOVUPS   from, y \
	VSUBPS    Y8, y, y \
	VMULPS    Y9, y, y \
	VMAXPS    Y10, y, y \
	VMINPS    Y11, y, y \
	VCVTPS2DQ y, y

// LEVELS looks up the four 16-bit steps in r, into X2 from a byte on. That beats the gather instruction by a quarter on Zen 3.
#define LEVELS(r, first) \
	MOVWLZX r, R12 \
	MOVL    r, R13 \
	SHRL    $16, R13 \
	SHRQ    $32, r \
	VPINSRB $(first), (BX)(R12*1), X2, X2 \
	VPINSRB $(first+1), (BX)(R13*1), X2, X2 \
	MOVWLZX r, R12 \
	SHRL    $16, r \
	VPINSRB $(first+2), (BX)(R12*1), X2, X2 \
	VPINSRB $(first+3), (BX)(r*1), X2, X2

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

loop:
	STEPS((SI)(AX*4), Y0)
	STEPS(32(SI)(AX*4), Y1)
	VPACKUSDW    Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VMOVQ        X0, R8
	VMOVQ        X1, R9
	VPEXTRQ      $1, X0, R10
	VPEXTRQ      $1, X1, R11
	VPXOR        X2, X2, X2
	LEVELS(R8, 0)
	LEVELS(R9, 4)
	LEVELS(R10, 8)
	LEVELS(R11, 12)
	VMOVDQU      X2, (DI)(AX*1)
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

TEXT ·prefetch(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), SI
	MOVQ bytes+8(FP), CX
	ADDQ SI, CX
	ANDQ $-64, SI

loop:
	PREFETCHT0 (SI)
	ADDQ       $64, SI
	CMPQ       SI, CX
	JCS        loop
	RET
