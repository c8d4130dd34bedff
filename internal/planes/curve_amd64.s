#include "go_asm.h"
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
	ADDQ $Curve_levels, BX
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

// The search is a long chain, so four vectors go through it side by side: their steps, levels so far, nodes and masks.
#define EACH(STAGE) \
	STAGE(Z0, Z4, Z28, K1) \
	STAGE(Z1, Z5, Z29, K2) \
	STAGE(Z2, Z6, Z30, K3) \
	STAGE(Z3, Z7, Z31, K4)

// LOAD turns the next 32 floats into 16-bit steps, and makes the first choice. NaN converts to the least integer, which packing clips to 0.
#define LOAD(step, level, node, k) \
	VMOVUPS     (SI), step \
	VMOVUPS     64(SI), node \
	ADDQ        $128, SI \
	VSUBPS      Z8, step, step \
	VSUBPS      Z8, node, node \
	VMULPS      Z9, step, step \
	VMULPS      Z9, node, node \
	VMINPS      step, Z10, step \
	VMINPS      node, Z10, node \
	VCVTPS2DQ   step, step \
	VCVTPS2DQ   node, node \
	VPACKUSDW   node, step, step \
	VPCMPUW     $6, Z16, step, k \
	VMOVDQU16.Z Z11, k, level

// DECIDE gives the level its next bit: whether the step is above the node.
#define DECIDE(step, level, node, k) \
	VPCMPUW $6, node, step, k \
	VPADDW  level, level, level \
	VPADDW  Z11, level, k, level

#define DESCEND(nodes) \
	VPERMW nodes, Z4, Z28 \
	VPERMW nodes, Z5, Z29 \
	VPERMW nodes, Z6, Z30 \
	VPERMW nodes, Z7, Z31 \
	EACH(DECIDE)

#define AMONG_64(step, level, node, k) \
	VMOVDQA64 level, node \
	VPERMI2W  Z23, Z22, node

#define AMONG_128(step, level, node, k) \
	VPTESTMW  Z12, level, k \
	VMOVDQA64 level, node \
	VMOVDQA64 level, Z14 \
	VPERMI2W  Z25, Z24, node \
	VPERMI2W  Z27, Z26, Z14 \
	VMOVDQU16 Z14, k, node

#define STORE(offset, first, second) \
	VPACKUSWB second, first, first \
	VPERMD    first, Z13, first \
	VMOVDQU64 first, offset(DI)(AX*1)

TEXT ·lookUpWide(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	MOVQ curve+56(FP), BX
	START_WIDE(128)
	VBROADCASTSS lo+48(FP), Z8
	VBROADCASTSS scale+52(FP), Z9
	SPLAT_WIDE(0x477fff00, Z10) // 65535
	SPLAT_WIDE(0x00010001, Z11)
	SPLAT_WIDE(0x00400040, Z12)
	SIXTEEN(0x0d0905010c080400, 0x0f0b07030e0a0602, Z13) // undoes the order that packing leaves

	ADDQ         $Curve_tree, BX
	VPBROADCASTW 2(BX), Z16
	VMOVDQU64    4(BX), Z17
	VMOVDQU64    8(BX), Z18
	VMOVDQU64    16(BX), Z19
	VMOVDQU64    32(BX), Z20
	VMOVDQU64    64(BX), Z21
	VMOVDQU64    128(BX), Z22
	VMOVDQU64    192(BX), Z23
	VMOVDQU64    256(BX), Z24
	VMOVDQU64    320(BX), Z25
	VMOVDQU64    384(BX), Z26
	VMOVDQU64    448(BX), Z27

loop:
	EACH(LOAD)
	DESCEND(Z17)
	DESCEND(Z18)
	DESCEND(Z19)
	DESCEND(Z20)
	DESCEND(Z21)
	EACH(AMONG_64)
	EACH(DECIDE)
	EACH(AMONG_128)
	EACH(DECIDE)
	STORE(0, Z4, Z5)
	STORE(64, Z6, Z7)
	NEXT(128)

none:
	MOVQ AX, ret+64(FP)
	RET
