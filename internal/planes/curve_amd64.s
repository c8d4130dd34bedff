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

// STEPS_WIDE turns 32 floats from an offset on into 16-bit steps. NaN converts to the least integer, which packing clips to 0.
#define STEPS_WIDE(offset, z) \
	VMOVUPS   offset(SI)(AX*4), z \
	VMOVUPS   (offset+64)(SI)(AX*4), Z4 \
	VSUBPS    Z8, z, z \
	VSUBPS    Z8, Z4, Z4 \
	VMULPS    Z9, z, z \
	VMULPS    Z9, Z4, Z4 \
	VMINPS    z, Z10, z \
	VMINPS    Z4, Z10, Z4 \
	VCVTPS2DQ z, z \
	VCVTPS2DQ Z4, Z4 \
	VPACKUSDW Z4, z, z

// DECIDE gives the levels in Z2 and Z3 their next bit: whether the steps in Z0 and Z1 are above the nodes in Z4 and Z5.
#define DECIDE \
	VPCMPUW $6, Z4, Z0, K1 \
	VPCMPUW $6, Z5, Z1, K2 \
	VPADDW  Z2, Z2, Z2 \
	VPADDW  Z3, Z3, Z3 \
	VPADDW  Z11, Z2, K1, Z2 \
	VPADDW  Z11, Z3, K2, Z3

#define DESCEND(nodes) \
	VPERMW nodes, Z2, Z4 \
	VPERMW nodes, Z3, Z5 \
	DECIDE

// LEAF picks among the 128 nodes of the last depth.
#define LEAF(level, node) \
	VPTESTMW  Z12, level, K1 \
	KNOTD     K1, K2 \
	VMOVDQA64 level, node \
	VPERMI2W  Z25, Z24, K2, node \
	VPERMI2W  Z27, Z26, K1, node

TEXT ·lookUpWide(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ src_len+32(FP), CX
	MOVQ curve+56(FP), BX
	START_WIDE(64)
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
	STEPS_WIDE(0, Z0)
	STEPS_WIDE(128, Z1)
	VPCMPUW     $6, Z16, Z0, K1
	VPCMPUW     $6, Z16, Z1, K2
	VMOVDQU16.Z Z11, K1, Z2
	VMOVDQU16.Z Z11, K2, Z3
	DESCEND(Z17)
	DESCEND(Z18)
	DESCEND(Z19)
	DESCEND(Z20)
	DESCEND(Z21)
	VMOVDQA64   Z2, Z4
	VMOVDQA64   Z3, Z5
	VPERMI2W    Z23, Z22, Z4
	VPERMI2W    Z23, Z22, Z5
	DECIDE
	LEAF(Z2, Z4)
	LEAF(Z3, Z5)
	DECIDE
	VPACKUSWB   Z3, Z2, Z2
	VPERMD      Z2, Z13, Z2
	VMOVDQU64   Z2, (DI)(AX*1)
	NEXT(64)

none:
	MOVQ AX, ret+64(FP)
	RET
