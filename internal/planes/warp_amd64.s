#include "go_asm.h"
#include "vector_amd64.h"
#include "warp_amd64.h"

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

TEXT ·traceVector(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), DX
	MOVQ width+24(FP), CX
	MOVQ s+32(FP), SI
	MOVQ CX, R8
	START(8)
	LEAQ (DI)(DX*4), DX
	COUNT(X14, Y14)
	VCVTDQ2PS    Y14, Y14
	VBROADCASTSS Surface_Left(SI), Y1
	VADDPS       Y1, Y14, Y14
	VBROADCASTSS Surface_Joint(SI), Y1
	VBROADCASTSS Surface_Offset(SI), Y8
	VMOVDDUP     Surface_Top(SI), X15
	VMOVUPD      Surface_UU(SI), X10
	SIDES(Y4, Y7)
	SPLAT(0x41000000, X9, Y9) // 8
	MOVQ $0x3ff0000000000000, R9 // 1.0

row:
	VMULPD  Surface_VV(SI), X15, X10
	VADDPD  Surface_V(SI), X10, X10
	VMULPD  X15, X10, X10
	VADDPD  Surface_C(SI), X10, X10
	SIDES(Y2, Y5)
	VMULPD  Surface_UV(SI), X15, X10
	VADDPD  Surface_U(SI), X10, X10
	SIDES(Y3, Y6)
	VMOVAPS Y14, Y0
	XORL    AX, AX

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
	ADDQ       $8, AX
	CMPQ       AX, CX
	JLT        loop

	VBROADCASTSS Surface_JointStep(SI), Y10
	VADDPS       Y10, Y1, Y1
	VMOVQ        R9, X10
	VMOVDDUP     X10, X10
	VADDPD       X10, X15, X15
	LEAQ         (DI)(R8*4), DI
	CMPQ         DI, DX
	JCS          row
	VZEROUPPER

none:
	MOVQ AX, ret+40(FP)
	RET

// PAIRS loads the pixel pairs at four indexes of a row into y: those of a and b into its low half, x.
// Plain loads beat the gather instructions on AMD and on patched Intel cores, and indexes that pass
// through memory stall where speculative store bypass is off, as on cloud machines.
#define PAIRS(row, a, b, c, d, x, y) \
	VMOVQ        (row)(a*4), x \
	VMOVHPS      (row)(b*4), x, x \
	VBROADCASTSD (row)(c*4), Y10 \
	VBROADCASTSD (row)(d*4), Y9 \
	VBLENDPD     $8, Y9, Y10, Y10 \
	VBLENDPD     $12, Y10, y, y

// ACROSS interpolates along a row, into left.
#define ACROSS(row, xLeft, left) \
	PAIRS(row, R8, R9, R12, R13, xLeft, left) \
	PAIRS(row, R10, R11, R14, R15, X3, Y3) \
	VSHUFPS $0xdd, Y3, left, Y10 \
	VSHUFPS $0x88, Y3, left, left \
	LERP(Y0, Y10, left)

// INDEXES moves two indexes from a half of x to a and b.
#define INDEXES(half, x, a, b) \
	VPEXTRQ $half, x, b \
	MOVL    b, a \
	SHRQ    $32, b

// NEXT_PLANE stores a plane's samples, and goes on to the next one at the label.
#define NEXT_PLANE(label) \
	LERP(Y1, Y6, Y2) \
	VMOVUPS Y2, (CX) \
	ADDQ    srcPlane-8(SP), SI \
	ADDQ    srcPlane-8(SP), BX \
	ADDQ    dstPlane-16(SP), CX \
	DECQ    DX \
	JNE     label

TEXT ·blendVector(SB), NOSPLIT, $80-112
	MOVQ w+96(FP), SI
	MOVQ Warp_Width(SI), CX
	START(8)
	MOVQ CX, ret+104(FP)
	SHLQ $2, CX
	MOVQ CX, vectors-24(SP)

	MOVQ Warp_SrcPlane(SI), AX
	SHLQ $2, AX
	MOVQ AX, srcPlane-8(SP)
	MOVQ Warp_DstPlane(SI), AX
	SHLQ $2, AX
	MOVQ AX, dstPlane-16(SP)
	MOVQ Warp_Width(SI), AX
	SHLQ $2, AX
	SUBQ CX, AX
	MOVQ AX, positionGap-32(SP)
	MOVQ Warp_DstStride(SI), AX
	SHLQ $2, AX
	SUBQ CX, AX
	MOVQ AX, dstGap-40(SP)
	MOVQ Warp_Channels(SI), AX
	MOVQ AX, channels-48(SP)
	MOVQ Warp_SrcStride(SI), BX
	MOVQ src_base+24(FP), AX
	LEAQ (AX)(BX*4), AX
	MOVQ AX, below-56(SP)

	VMOVD        BX, X12
	VPBROADCASTD X12, Y12
	COUNT(X15, Y15)
	SPLAT(0xffff, X13, Y13)
	SPLAT(0x37800000, X14, Y14) // 1/65536

	MOVQ dst_base+0(FP), DI
	MOVQ xs_base+48(FP), AX
	MOVQ ys_base+72(FP), BX
	SUBQ AX, BX
	MOVQ BX, toYs-64(SP)
	MOVQ xs_len+56(FP), BX
	LEAQ (AX)(BX*4), BX
	MOVQ BX, end-72(SP)

row:
	MOVQ vectors-24(SP), BX
	ADDQ AX, BX
	MOVQ BX, rowEnd-80(SP)

loop:
	MOVQ      toYs-64(SP), BX
	VMOVDQU   (AX), Y0
	VMOVDQU   (AX)(BX*1), Y1
	VPSRAD    $16, Y0, Y2
	VPSRAD    $16, Y1, Y3
	VPMULLD   Y12, Y3, Y3
	VPADDD    Y3, Y2, Y11
	VPAND     Y13, Y0, Y0
	VPAND     Y13, Y1, Y1
	VCVTDQ2PS Y0, Y0
	VCVTDQ2PS Y1, Y1
	VMULPS    Y14, Y0, Y0
	VMULPS    Y14, Y1, Y1
	MOVQ      src_base+24(FP), SI
	MOVQ      below-56(SP), BX
	MOVQ      DI, CX
	MOVQ      channels-48(SP), DX
	INDEXES(0, X11, R8, R9)

	// Between grids that are nearly alike, eight samples mostly lie along one row of pixels.
	VPBROADCASTD X11, Y2
	VPADDD       Y15, Y2, Y2
	VPXOR        Y11, Y2, Y2
	VPTEST       Y2, Y2
	JEQ          along

	VEXTRACTI128 $1, Y11, X10
	INDEXES(1, X11, R10, R11)
	INDEXES(0, X10, R12, R13)
	INDEXES(1, X10, R14, R15)

scattered:
	ACROSS(SI, X2, Y2)
	ACROSS(BX, X6, Y6)
	NEXT_PLANE(scattered)

next:
	ADDQ $32, AX
	ADDQ $32, DI
	CMPQ AX, rowEnd-80(SP)
	JCS  loop
	ADDQ positionGap-32(SP), AX
	ADDQ dstGap-40(SP), DI
	CMPQ AX, end-72(SP)
	JCS  row
	VZEROUPPER
	RET

along:
	VMOVUPS (SI)(R8*4), Y2
	VMOVUPS 4(SI)(R8*4), Y3
	LERP(Y0, Y3, Y2)
	VMOVUPS (BX)(R8*4), Y6
	VMOVUPS 4(BX)(R8*4), Y3
	LERP(Y0, Y3, Y6)
	NEXT_PLANE(along)
	JMP     next

none:
	MOVQ AX, ret+104(FP)
	RET

TEXT ·quantizeVector(SB), NOSPLIT, $0-40
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), CX
	START(8)
	VBROADCASTSS lo+24(FP), Y1
	VBROADCASTSS hi+28(FP), Y2
	VXORPS       Y3, Y3, Y3

loop:
	VMAXPS   (DI)(AX*4), Y1, Y0 // in this order NaN stays
	VMINPS   Y0, Y2, Y0
	VROUNDPS $8, Y0, Y0
	VADDPS   Y3, Y0, Y0
	VMOVUPS  Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+32(FP)
	RET
