#include "go_asm.h"
#include "vector_amd64.h"
#include "warp_amd64.h"

// traceWide does rows that are whole vectors wide, or nothing.
TEXT ·traceWide(SB), NOSPLIT, $0-48
	MOVQ  dst_base+0(FP), DI
	MOVQ  dst_len+8(FP), DX
	MOVQ  width+24(FP), CX
	MOVQ  s+32(FP), SI
	START_WIDE(16)
	CMPQ  CX, width+24(FP)
	JNE   none
	LEAQ  (DI)(DX*4), DX
	SIXTEEN(0x0706050403020100, 0x0f0e0d0c0b0a0908, Z14)
	VCVTDQ2PS    Z14, Z14
	VADDPS.BCST  Surface_Left(SI), Z14, Z14
	VBROADCASTSS Surface_Joint(SI), Z1
	VBROADCASTSS Surface_Offset(SI), Z8
	VMOVDDUP     Surface_Top(SI), X15
	VMOVUPD      Surface_UU(SI), X10
	SIDES(Z4, Z7)
	SPLAT_WIDE(0x41800000, Z9) // 16
	MOVQ         $0x3ff0000000000000, R9 // 1.0
	VPBROADCASTQ R9, X13

row:
	VMULPD  Surface_VV(SI), X15, X10
	VADDPD  Surface_V(SI), X10, X10
	VMULPD  X15, X10, X10
	VADDPD  Surface_C(SI), X10, X10
	SIDES(Z2, Z5)
	VMULPD  Surface_UV(SI), X15, X10
	VADDPD  Surface_U(SI), X10, X10
	SIDES(Z3, Z6)
	VMOVAPS Z14, Z0
	XORL    AX, AX

loop:
	VCMPPS     $14, Z1, Z0, K1 // greater
	VBLENDMPS  Z7, Z4, K1, Z10
	VBLENDMPS  Z6, Z3, K1, Z11
	VBLENDMPS  Z5, Z2, K1, Z12
	VMULPS     Z0, Z10, Z10
	VADDPS     Z11, Z10, Z10
	VMULPS     Z0, Z10, Z10
	VADDPS     Z12, Z10, Z10
	VCVTTPS2DQ Z10, Z10
	VPADDD     Z8, Z10, Z10
	VMOVDQU32  Z10, (DI)(AX*4)
	VADDPS     Z9, Z0, Z0
	ADDQ       $16, AX
	CMPQ       AX, CX
	JLT        loop

	VADDPS.BCST Surface_JointStep(SI), Z1, Z1
	VADDPD      X13, X15, X15
	LEAQ        (DI)(CX*4), DI
	CMPQ        DI, DX
	JCS         row
	VZEROUPPER

none:
	MOVQ AX, ret+40(FP)
	RET

// SQUARE loads 4 x 4 positions from rows that are R8 bytes apart into z, whose lowest quarter is x. It spoils CX.
#define SQUARE(from, x, z) \
	LEAQ         (from)(R8*2), CX \
	VMOVDQU      (from), x \
	VINSERTI32X4 $1, (from)(R8*1), z, z \
	VINSERTI32X4 $2, (CX), z, z \
	VINSERTI32X4 $3, (CX)(R8*1), z, z

// LEAST takes, in each 16-bit lane of Z3, the lesser of it and Z4.
#define LEAST VPMINUW Z4, Z3, Z3

// TWO_ROWS loads eight pixels from each of the next two rows at CX into z, whose low half is y.
#define TWO_ROWS(y, z) \
	VMOVUPS      (CX), y \
	VINSERTF64X4 $1, (CX)(R9*1), z, z \
	LEAQ         (CX)(R9*2), CX

// PICK takes pixels from the window in Z8 to Z11. The masks say which lanes lie in its upper and its lower half.
#define PICK(index, upper, lower, z) \
	VMOVDQA32 index, z \
	VPERMI2PS Z9, Z8, upper, z \
	VPERMI2PS Z11, Z10, lower, z

#define GATHER(offset, row, z) \
	KXNORW     K0, K0, K1 \
	VGATHERDPS offset(row)(Z2*4), K1, z

// NEXT_PLANE blends the four pixels in Z4 to Z7, stores the square at BX, and goes on to the next plane at the label.
#define NEXT_PLANE(label) \
	LERP(Z0, Z5, Z4) \
	LERP(Z0, Z7, Z6) \
	LERP(Z1, Z6, Z4) \
	LEAQ          (BX)(R10*2), CX \
	VMOVUPS       X4, (BX) \
	VEXTRACTF32X4 $1, Z4, (BX)(R10*1) \
	VEXTRACTF32X4 $2, Z4, (CX) \
	VEXTRACTF32X4 $3, Z4, (CX)(R10*1) \
	ADDQ          srcPlane-8(SP), SI \
	ADDQ          dstPlane-16(SP), BX \
	DECQ          DX \
	JNE           label

// blendWide works on squares of 4 x 4 samples. At any rotation their pixels mostly lie in a window of 8 x 8,
// which fits in four registers. It does nothing unless the rectangle is whole squares.
TEXT ·blendWide(SB), NOSPLIT, $24-105
	MOVB  $0, ret+104(FP)
	CMPB  USE_AVX512, $0
	JEQ   none
	MOVQ  w+96(FP), SI
	MOVQ  Warp_Width(SI), R8
	MOVQ  Warp_Rows(SI), R14
	MOVQ  R8, AX
	ORQ   R14, AX
	TESTQ $3, AX
	JNE   none
	MOVQ  Warp_SrcStride(SI), R9
	CMPQ  R9, $0x7fff // it must fit a 16-bit lane
	JGT   none
	MOVB  $1, ret+104(FP)

	// R15 is the last pixel at which a window of every plane may start. It may reach into src's spare capacity.
	MOVQ  Warp_Channels(SI), AX
	MOVQ  AX, channels-24(SP)
	DECQ  AX
	IMULQ Warp_SrcPlane(SI), AX
	MOVQ  src_cap+40(FP), R15
	SUBQ  AX, R15
	IMUL3Q $7, R9, AX
	SUBQ  AX, R15
	SUBQ  $8, R15

	MOVQ Warp_SrcPlane(SI), AX
	SHLQ $2, AX
	MOVQ AX, srcPlane-8(SP)
	MOVQ Warp_DstPlane(SI), AX
	SHLQ $2, AX
	MOVQ AX, dstPlane-16(SP)
	MOVQ Warp_DstStride(SI), R10

	// A pixel is a pair of 16-bit lanes, x and y. These turn one into an index of src, and of a window.
	MOVL         R9, AX
	SHLL         $16, AX
	INCL         AX
	VPBROADCASTD AX, Z16
	SPLAT_WIDE(0x00080001, Z17)
	SPLAT_WIDE(0x0000ffff, Z18)
	SPLAT_WIDE(0x37800000, Z19) // 1/65536
	SPLAT_WIDE(0x00060006, Z20)
	SPLAT_WIDE(1, Z21)
	SPLAT_WIDE(8, Z22)
	SPLAT_WIDE(32, Z23)

	SHLQ $2, R8
	SHLQ $2, R9
	SHLQ $2, R10
	MOVQ dst_base+0(FP), DI
	MOVQ xs_base+48(FP), R11
	MOVQ ys_base+72(FP), R12

band:
	LEAQ (R11)(R8*1), R13

square:
	SQUARE(R11, X0, Z0)
	SQUARE(R12, X1, Z1)
	VPSRLD     $16, Z0, Z2
	VPTERNLOGD $0xf4, Z18, Z1, Z2 // or y without its fraction
	VPANDD     Z18, Z0, Z0
	VPANDD     Z18, Z1, Z1
	VCVTDQ2PS  Z0, Z0
	VCVTDQ2PS  Z1, Z1
	VMULPS     Z19, Z0, Z0
	VMULPS     Z19, Z1, Z1

	VSHUFI32X4 $0x4e, Z2, Z2, Z4
	VPMINUW    Z4, Z2, Z3
	VSHUFI32X4 $0xb1, Z3, Z3, Z4
	LEAST
	VPSHUFD    $0x4e, Z3, Z4
	LEAST
	VPSHUFD    $0xb1, Z3, Z4
	LEAST
	VPSUBW     Z3, Z2, Z12
	VPMADDWD   Z16, Z3, Z3
	VMOVD      X3, AX

	MOVQ     src_base+24(FP), SI
	MOVQ     DI, BX
	MOVQ     channels-24(SP), DX
	VPCMPUW  $6, Z20, Z12, K1 // greater
	KORTESTD K1, K1
	JNE      scattered
	CMPQ     AX, R15
	JGT      scattered

	LEAQ      (SI)(AX*4), SI
	VPMADDWD  Z17, Z12, Z12
	VPADDD    Z21, Z12, Z13
	VPADDD    Z22, Z12, Z14
	VPADDD    Z22, Z13, Z15
	VPTESTNMD Z23, Z12, K1
	VPTESTMD  Z23, Z12, K2
	VPTESTNMD Z23, Z14, K3
	VPTESTMD  Z23, Z14, K4

window:
	MOVQ SI, CX
	TWO_ROWS(Y8, Z8)
	TWO_ROWS(Y9, Z9)
	TWO_ROWS(Y10, Z10)
	TWO_ROWS(Y11, Z11)
	PICK(Z12, K1, K2, Z4)
	PICK(Z13, K1, K2, Z5)
	PICK(Z14, K3, K4, Z6)
	PICK(Z15, K3, K4, Z7)
	NEXT_PLANE(window)

next:
	ADDQ $16, R11
	ADDQ $16, R12
	ADDQ $16, DI
	CMPQ R11, R13
	JCS  square
	LEAQ (R8)(R8*2), AX
	ADDQ AX, R11
	ADDQ AX, R12
	SUBQ R8, DI
	LEAQ (DI)(R10*4), DI
	SUBQ $4, R14
	JGT  band
	VZEROUPPER

none:
	RET

scattered:
	VPMADDWD Z16, Z2, Z2

gather:
	LEAQ (SI)(R9*1), CX
	GATHER(0, SI, Z4)
	GATHER(4, SI, Z5)
	GATHER(0, CX, Z6)
	GATHER(4, CX, Z7)
	NEXT_PLANE(gather)
	JMP  next
