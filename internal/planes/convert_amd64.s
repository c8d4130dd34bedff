#include "vector_amd64.h"

TEXT ·fromBigFloat32Vector(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ raw_base+24(FP), SI
	START(8)
	LANES(0x0405060700010203, 0x0c0d0e0f08090a0b, X2, Y2)
	SPLAT(0x7f800000, X3, Y3)
	SPLAT(0x7fc00000, X4, Y4)

loop:
	VMOVDQU   (SI)(AX*4), Y0
	VPSHUFB   Y2, Y0, Y0
	VPAND     Y3, Y0, Y1
	VPCMPEQD  Y3, Y1, Y1
	VBLENDVPS Y1, Y4, Y0, Y0
	VMOVDQU   Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+48(FP)
	RET

TEXT ·fromBigInt16Vector(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ raw_base+24(FP), SI
	START(8)
	LANES(0x0607040502030001, 0x0e0f0c0d0a0b0809, X2, Y2)
	VBROADCASTSS zero+48(FP), Y3

loop:
	VMOVDQU   (SI)(AX*2), X0
	VPSHUFB   X2, X0, X0
	VPMOVSXWD X0, Y0
	VCVTDQ2PS Y0, Y0
	VADDPS    Y3, Y0, Y0
	VMOVUPS   Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+56(FP)
	RET

TEXT ·fromUint8Vector(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	START(8)

loop:
	VPMOVZXBD (SI)(AX*1), Y0
	VCVTDQ2PS Y0, Y0
	VMOVUPS   Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+48(FP)
	RET

// CLIP rounds eight floats at from into y, between Y6 and Y7. VMAXPS gives Y6 for NaN.
#define CLIP(from, y) \
	VMOVUPS   from, y \
	VMAXPS    Y6, y, y \
	VMINPS    Y7, y, y \
	VCVTPS2DQ y, y

TEXT ·toUint8Vector(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	START(16)
	VXORPS Y6, Y6, Y6
	SPLAT(0x437f0000, X7, Y7) // 255

loop:
	CLIP((SI)(AX*4), Y0)
	CLIP(32(SI)(AX*4), Y1)
	VPACKUSDW    Y1, Y0, Y0
	VPERMQ       $0xd8, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPACKUSWB    X1, X0, X0
	VMOVDQU      X0, (DI)(AX*1)
	NEXT(16)

none:
	MOVQ AX, ret+48(FP)
	RET

TEXT ·toUint16Vector(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	START(16)
	VBROADCASTSS lo+48(FP), Y6
	VBROADCASTSS hi+52(FP), Y7
	SPLAT(0xffff, X5, Y5)

loop:
	CLIP((SI)(AX*4), Y0)
	CLIP(32(SI)(AX*4), Y1)
	VPAND     Y5, Y0, Y0
	VPAND     Y5, Y1, Y1
	VPACKUSDW Y1, Y0, Y0
	VPERMQ    $0xd8, Y0, Y0
	VMOVDQU   Y0, (DI)(AX*2)
	NEXT(16)

none:
	MOVQ AX, ret+56(FP)
	RET

// CHANNEL picks one byte of each pixel in Y0 and stores the eight as floats.
#define CHANNEL(pick, row) \
	VPSHUFB   pick, Y0, Y1 \
	VCVTDQ2PS Y1, Y1 \
	VMOVUPS   Y1, (row)(AX*4)

TEXT ·fromRGBVector(SB), NOSPLIT, $0-104
	MOVQ red_base+0(FP), R8
	MOVQ red_len+8(FP), CX
	MOVQ green_base+24(FP), R9
	MOVQ blue_base+48(FP), R10
	MOVQ rgb_base+72(FP), SI
	START(8)
	// The low half holds four pixels from its byte 0, and the high half four from its byte 4.
	LANES(0x8080800380808000, 0x8080800980808006, X2, Y2)
	SPLAT(4, X5, Y5)
	VPERM2I128 $0x08, Y5, Y5, Y5
	VPADDD     Y5, Y2, Y2
	SPLAT(1, X5, Y5)
	VPADDD     Y5, Y2, Y3
	VPADDD     Y5, Y3, Y4

loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 8(SI), Y0, Y0
	CHANNEL(Y2, R8)
	CHANNEL(Y3, R9)
	CHANNEL(Y4, R10)
	ADDQ        $24, SI
	NEXT(8)

none:
	MOVQ AX, ret+96(FP)
	RET

// WEAVE interleaves sixteen bytes of each of R8, R9, R10 and the vector alpha into X0 to X3.
#define WEAVE(alpha) \
	VMOVDQU    (R8)(AX*1), X0 \
	VMOVDQU    (R10)(AX*1), X1 \
	VPUNPCKLBW (R9)(AX*1), X0, X4 \
	VPUNPCKHBW (R9)(AX*1), X0, X5 \
	VPUNPCKLBW alpha, X1, X6 \
	VPUNPCKHBW alpha, X1, X7 \
	VPUNPCKLWD X6, X4, X0 \
	VPUNPCKHWD X6, X4, X1 \
	VPUNPCKLWD X7, X5, X2 \
	VPUNPCKHWD X7, X5, X3

TEXT ·toRGBVector(SB), NOSPLIT, $0-104
	MOVQ rgb_base+0(FP), DI
	MOVQ red_base+24(FP), R8
	MOVQ red_len+32(FP), CX
	MOVQ green_base+48(FP), R9
	MOVQ blue_base+72(FP), R10
	START(16)
	LANES(0x0908060504020100, 0x808080800e0d0c0a, X8, Y8)

loop:
	WEAVE(X8)
	VPSHUFB  X8, X0, X0
	VPSHUFB  X8, X1, X1
	VPSHUFB  X8, X2, X2
	VPSHUFB  X8, X3, X3
	VMOVDQU  X0, (DI)
	VMOVDQU  X1, 12(DI)
	VMOVDQU  X2, 24(DI)
	VMOVQ    X3, 36(DI)
	VPEXTRD  $2, X3, 44(DI)
	ADDQ     $48, DI
	NEXT(16)

none:
	MOVQ AX, ret+96(FP)
	RET

TEXT ·toRGBAVector(SB), NOSPLIT, $0-128
	MOVQ rgba_base+0(FP), DI
	MOVQ red_base+24(FP), R8
	MOVQ red_len+32(FP), CX
	MOVQ green_base+48(FP), R9
	MOVQ blue_base+72(FP), R10
	MOVQ alpha_base+96(FP), R11
	START(16)

loop:
	VMOVDQU (R11)(AX*1), X8
	WEAVE(X8)
	VMOVDQU X0, (DI)(AX*4)
	VMOVDQU X1, 16(DI)(AX*4)
	VMOVDQU X2, 32(DI)(AX*4)
	VMOVDQU X3, 48(DI)(AX*4)
	NEXT(16)

none:
	MOVQ AX, ret+120(FP)
	RET

TEXT ·toBigFloat32Vector(SB), NOSPLIT, $0-56
	MOVQ raw_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	START(8)
	LANES(0x0405060700010203, 0x0c0d0e0f08090a0b, X2, Y2)

loop:
	VMOVDQU (SI)(AX*4), Y0
	VPSHUFB Y2, Y0, Y0
	VMOVDQU Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+48(FP)
	RET

// VMINPS and VMAXPS keep the operand that is written first here if the other is NaN.
TEXT ·extremesVector(SB), NOSPLIT, $0-48
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	MOVQ least+24(FP), DI
	MOVQ most+32(FP), BX
	START(8)
	VMOVUPS (DI), Y1
	VMOVUPS (BX), Y2

loop:
	VMOVUPS (SI)(AX*4), Y0
	VMINPS  Y1, Y0, Y1
	VMAXPS  Y2, Y0, Y2
	VMOVUPS Y1, (DI)
	VMOVUPS Y2, (BX)
	NEXT(8)

none:
	MOVQ AX, ret+40(FP)
	RET
