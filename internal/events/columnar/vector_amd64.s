#include "go_asm.h"
#include "../../planes/vector_amd64.h"

// K is four copies of one of the constants.
#define K(name) ·constants+(32*name)(SB)

// BROADCAST fills every 32-bit lane of Y8.
#define BROADCAST(register) \
	VMOVD        register, X8 \
	VPBROADCASTD X8, Y8

// TRANSPOSE turns four rows into four columns. It spoils Y12 to Y15.
#define TRANSPOSE(a, b, c, d) \
	VUNPCKLPD  b, a, Y12 \
	VUNPCKHPD  b, a, Y13 \
	VUNPCKLPD  d, c, Y14 \
	VUNPCKHPD  d, c, Y15 \
	VPERM2F128 $0x20, Y14, Y12, a \
	VPERM2F128 $0x20, Y15, Y13, b \
	VPERM2F128 $0x31, Y14, Y12, c \
	VPERM2F128 $0x31, Y15, Y13, d

// EACH jumps to the loop of one operator, which leaves in Y0 what it makes of Y0 and Y1.
#define EACH(label, code) \
	CMPQ BX, $code \
	JEQ  label

#define OPERANDS \
	VMOVUPD (SI), Y0 \
	VMOVUPD (DX), Y1

#define RESULT(label) \
	VMOVUPD Y0, (DI)(AX*8) \
	LEAQ    (SI)(R8*4), SI \
	LEAQ    (DX)(R9*4), DX \
	ADDQ    $4, AX \
	CMPQ    AX, CX \
	JLT     label \
	JMP     done

#define ARITHMETIC(label, instruction) \
label: \
	OPERANDS \
	instruction Y1, Y0, Y0 \
	RESULT(label)

#define COMPARISON(label, predicate) \
label: \
	OPERANDS \
	VCMPPD $predicate, Y1, Y0, Y0 \
	VANDPD Y8, Y0, Y0 \
	RESULT(label)

#define LOGIC(label, instruction) \
label: \
	OPERANDS \
	VCMPPD      $0x1e, Y9, Y0, Y0 \
	VCMPPD      $0x1e, Y9, Y1, Y1 \
	instruction Y1, Y0, Y0 \
	VANDPD      Y8, Y0, Y0 \
	RESULT(label)

TEXT ·operateVector(SB), NOSPLIT, $0-72
	MOVQ    operator+0(FP), BX
	MOVQ    out_base+8(FP), DI
	MOVQ    out_len+16(FP), CX
	MOVQ    x+32(FP), SI
	MOVQ    xStep+40(FP), R8
	MOVQ    y+48(FP), DX
	MOVQ    yStep+56(FP), R9
	START(4)
	VMOVUPD K(const_kOne), Y8
	VXORPD  Y9, Y9, Y9
	EACH(plus, const_vectorPlus)
	EACH(minus, const_vectorMinus)
	EACH(times, const_vectorTimes)
	EACH(over, const_vectorOver)
	EACH(less, const_vectorLess)
	EACH(atMost, const_vectorAtMost)
	EACH(greater, const_vectorGreater)
	EACH(atLeast, const_vectorAtLeast)
	EACH(equal, const_vectorEqual)
	EACH(unequal, const_vectorUnequal)
	EACH(both, const_vectorAnd)
	EACH(either, const_vectorOr)
	EACH(hypot, const_vectorHypot)
	EACH(dphi, const_vectorDphi)
	EACH(abs, const_vectorAbs)
	JMP     done
	ARITHMETIC(plus, VADDPD)
	ARITHMETIC(minus, VSUBPD)
	ARITHMETIC(times, VMULPD)
	ARITHMETIC(over, VDIVPD)
	COMPARISON(less, 0x11)
	COMPARISON(atMost, 0x12)
	COMPARISON(greater, 0x1e)
	COMPARISON(atLeast, 0x1d)
	COMPARISON(equal, 0x00)
	COMPARISON(unequal, 0x0c)
	LOGIC(both, VANDPD)
	LOGIC(either, VORPD)

hypot:
	OPERANDS
	VMULPD  Y0, Y0, Y0
	VMULPD  Y1, Y1, Y1
	VADDPD  Y1, Y0, Y0
	VSQRTPD Y0, Y0
	RESULT(hypot)

dphi:
	OPERANDS
	VSUBPD   Y1, Y0, Y0
	VADDPD   K(const_kPi), Y0, Y1
	VDIVPD   K(const_kTurn), Y1, Y1
	VROUNDPD $1, Y1, Y1
	VMULPD   K(const_kTurn), Y1, Y1
	VSUBPD   Y1, Y0, Y0
	RESULT(dphi)

abs:
	VMOVUPD (SI), Y0
	VANDPD  K(const_kMagnitude), Y0, Y0
	RESULT(abs)

done:
	VZEROUPPER

none:
	MOVQ AX, ret+64(FP)
	RET

// ROWS puts the next four indexes at base into R8 to R11.
#define ROWS(base) \
	MOVL (base)(AX*4), R8 \
	MOVL 4(base)(AX*4), R9 \
	MOVL 8(base)(AX*4), R10 \
	MOVL 12(base)(AX*4), R11

// PICK loads those rows of a column of numbers into y, whose low half is x.
#define PICK(base, x, y) \
	VMOVSD      (base)(R8*8), x \
	VMOVHPD     (base)(R9*8), x, x \
	VMOVSD      (base)(R10*8), X15 \
	VMOVHPD     (base)(R11*8), X15, X15 \
	VINSERTF128 $1, X15, y, y

// SCALE turns the rows into the offsets of vectors.
#define SCALE \
	SHLQ $5, R8 \
	SHLQ $5, R9 \
	SHLQ $5, R10 \
	SHLQ $5, R11

#define PLACE(a, b, c, d) \
	VMOVUPD a, (DI)(R8*1) \
	VMOVUPD b, (DI)(R9*1) \
	VMOVUPD c, (DI)(R10*1) \
	VMOVUPD d, (DI)(R11*1)

// LINE sets y to k[0] + z k[1], for z in Y4.
#define LINE(k, y) \
	VMULPD K((k+1)), Y4, y \
	VADDPD K((k)), y, y

// POLYNOMIAL ends one half of series, given its last terms in Y10, z² in Y5 and z⁴ in Y6.
#define POLYNOMIAL(k, y) \
	VMULPD Y5, Y10, Y10 \
	LINE(k+4, Y11) \
	VADDPD Y10, Y11, Y10 \
	VMULPD Y6, Y10, Y10 \
	LINE(k+2, Y11) \
	VMULPD Y5, Y11, Y11 \
	LINE(k, y) \
	VADDPD Y11, y, y \
	VADDPD Y10, y, y \
	VMULPD Y4, y, y \
	VADDPD K(const_kOne), y, y

// SERIES leaves odd in Y7 and even in Y8.
#define SERIES \
	VMULPD  Y4, Y4, Y5 \
	VMULPD  Y5, Y5, Y6 \
	VMOVUPD K((const_kOdd+6)), Y10 \
	POLYNOMIAL(const_kOdd, Y7) \
	LINE(const_kEven+6, Y10) \
	POLYNOMIAL(const_kEven, Y8)

// REDUCE takes whole steps off x, and leaves their number in the low bits of Y3.
#define REDUCE(k, x) \
	VMULPD K((k)), x, Y3 \
	VADDPD K(const_kRounder), Y3, Y3 \
	VSUBPD K(const_kRounder), Y3, Y4 \
	VMULPD K((k+1)), Y4, Y5 \
	VSUBPD Y5, x, x \
	VMULPD K((k+2)), Y4, Y5 \
	VSUBPD Y5, x, x

TEXT ·directionsVector(SB), NOSPLIT, $0-104
	MOVQ out_base+0(FP), DI
	MOVQ eta_base+24(FP), SI
	MOVQ phi_base+48(FP), DX
	MOVQ rows_base+72(FP), BX
	MOVQ rows_len+80(FP), CX
	START(4)

loop:
	ROWS(BX)
	PICK(DX, X1, Y1)
	PICK(SI, X2, Y2)
	VANDPD    K(const_kMagnitude), Y1, Y3
	VANDPD    K(const_kMagnitude), Y2, Y4
	VADDPD    Y4, Y3, Y3
	VCMPPD    $0x11, K(const_kLargest), Y3, Y3
	VMOVMSKPD Y3, R12
	CMPL      R12, $15
	JNE       stop

	// The cosine goes to Y0, and the sine to Y1.
	REDUCE(const_kQuarters, Y1)
	VMULPD    Y1, Y1, Y4
	VXORPD    K(const_kSign), Y4, Y4
	SERIES
	VMULPD    Y7, Y1, Y7
	VPSLLQ    $63, Y3, Y4
	VBLENDVPD Y4, Y8, Y7, Y1
	VBLENDVPD Y4, Y7, Y8, Y0
	VPSLLQ    $62, Y3, Y3
	VANDPD    K(const_kSign), Y3, Y3
	VXORPD    Y3, Y1, Y1
	VXORPD    Y4, Y3, Y3
	VXORPD    Y3, Y0, Y0

	// The hyperbolic sine goes to Y2.
	REDUCE(const_kDoublings, Y2)
	VMULPD  Y2, Y2, Y4
	SERIES
	VPSLLQ  $52, Y3, Y3
	VMOVUPD K(const_kHalf), Y5
	VPADDQ  Y3, Y5, Y4
	VPSUBQ  Y3, Y5, Y5
	VSUBPD  Y5, Y4, Y6
	VADDPD  Y5, Y4, Y4
	VMULPD  Y8, Y6, Y6
	VMULPD  Y2, Y4, Y4
	VMULPD  Y7, Y4, Y4
	VADDPD  Y4, Y6, Y2

	VXORPD Y3, Y3, Y3
	TRANSPOSE(Y0, Y1, Y2, Y3)
	SCALE
	PLACE(Y0, Y1, Y2, Y3)
	NEXT(4)

stop:
	VZEROUPPER

none:
	MOVQ AX, ret+96(FP)
	RET

TEXT ·polarVector(SB), NOSPLIT, $0-128
	MOVQ out_base+0(FP), DI
	MOVQ directions_base+24(FP), R12
	MOVQ pt_base+48(FP), SI
	MOVQ mass_base+72(FP), DX
	MOVQ rows_base+96(FP), BX
	MOVQ rows_len+104(FP), CX
	START(4)

loop:
	ROWS(BX)
	PICK(SI, X4, Y4)
	PICK(DX, X5, Y5)
	SCALE
	VMOVUPD (R12)(R8*1), Y0
	VMOVUPD (R12)(R9*1), Y1
	VMOVUPD (R12)(R10*1), Y2
	VMOVUPD (R12)(R11*1), Y3
	TRANSPOSE(Y0, Y1, Y2, Y3)
	VMULPD  Y4, Y0, Y0
	VMULPD  Y4, Y1, Y1
	VMULPD  Y4, Y2, Y2
	VMULPD  Y0, Y0, Y3
	VMULPD  Y1, Y1, Y4
	VADDPD  Y4, Y3, Y3
	VMULPD  Y2, Y2, Y4
	VADDPD  Y4, Y3, Y3
	VMULPD  Y5, Y5, Y5
	VADDPD  Y5, Y3, Y3
	VSQRTPD Y3, Y3
	TRANSPOSE(Y0, Y1, Y2, Y3)
	PLACE(Y0, Y1, Y2, Y3)
	NEXT(4)

none:
	MOVQ AX, ret+120(FP)
	RET

// FIRST loads, and LATER adds, a member of the combination i places on.
#define FIRST(i, y) \
	MOVL    (4*i)(R8)(AX*4), R11 \
	SHLQ    $5, R11 \
	VMOVUPD (SI)(R11*1), y

#define LATER(i, indexes, vectors, y) \
	MOVL   (4*i)(indexes)(AX*4), R11 \
	SHLQ   $5, R11 \
	VADDPD (vectors)(R11*1), y, y

#define MEMBER(indexes, vectors) \
	LATER(0, indexes, vectors, Y0) \
	LATER(1, indexes, vectors, Y1) \
	LATER(2, indexes, vectors, Y2) \
	LATER(3, indexes, vectors, Y3)

TEXT ·sumsVector(SB), NOSPLIT, $0-88
	MOVQ   out_base+0(FP), DI
	MOVQ   out_len+8(FP), CX
	MOVQ   a+24(FP), SI
	MOVQ   b+32(FP), DX
	MOVQ   c+40(FP), BX
	MOVQ   inA+48(FP), R8
	MOVQ   inB+56(FP), R9
	MOVQ   inC+64(FP), R10
	START(4)
	VXORPD Y8, Y8, Y8

loop:
	VMOVDQU   (R8)(AX*4), X0
	VPOR      (R9)(AX*4), X0, X0
	VPOR      (R10)(AX*4), X0, X0
	VMOVMSKPS X0, R11
	TESTL     R11, R11
	JNE       stop
	FIRST(0, Y0)
	FIRST(1, Y1)
	FIRST(2, Y2)
	FIRST(3, Y3)
	MEMBER(R9, DX)
	TESTQ     BX, BX
	JEQ       summed
	MEMBER(R10, BX)

summed:
	VMULPD  Y0, Y0, Y0
	VMULPD  Y1, Y1, Y1
	VMULPD  Y2, Y2, Y2
	VMULPD  Y3, Y3, Y3
	TRANSPOSE(Y0, Y1, Y2, Y3)
	VADDPD  Y1, Y0, Y4
	CMPB    isPt+72(FP), $0
	JNE     squared
	VSUBPD  Y0, Y3, Y3
	VSUBPD  Y1, Y3, Y3
	VSUBPD  Y2, Y3, Y3
	VMAXPD  Y3, Y8, Y4 // keeps a NaN

squared:
	VSQRTPD Y4, Y4
	VMOVUPD Y4, (DI)(AX*8)
	NEXT(4)

stop:
	VZEROUPPER

none:
	MOVQ AX, ret+80(FP)
	RET

#define SHIFT(member) \
	MOVQ    (24*member)(SI), R10 \
	MOVQ    (24*member)(DI), R11 \
	VPADDD  (R10)(R9*4), Y8, Y0 \
	VMOVDQU Y0, (R11)(R8*4)

TEXT ·shiftedVector(SB), NOSPLIT, $0-56
	MOVQ         out+0(FP), DI
	MOVQ         from+8(FP), SI
	MOVQ         row+16(FP), R8
	MOVQ         start+24(FP), R9
	MOVQ         n+32(FP), CX
	MOVL         shift+40(FP), BX
	ADDQ         $7, CX
	START(8)
	BROADCAST(BX)

loop:
	SHIFT(0)
	SHIFT(1)
	SHIFT(2)
	ADDQ $8, R8
	ADDQ $8, R9
	NEXT(8)

none:
	MOVQ AX, ret+48(FP)
	RET

// Each lane keeps its least key in Y0, and that key's row, as a double, in Y1. A NaN loses every comparison.
TEXT ·argMinVector(SB), NOSPLIT, $0-80
	MOVQ    out_base+0(FP), DI
	MOVQ    out_len+8(FP), CX
	MOVQ    offsets_base+24(FP), BX
	MOVQ    keys_base+48(FP), SI
	START(1)
	VMOVUPD K(const_kInfinity), Y8
	VMOVUPD K(const_kFour), Y9
	VMOVUPD ·lanes(SB), Y10

loop:
	MOVL         (BX)(AX*4), R8
	MOVL         4(BX)(AX*4), R9
	VCVTDQ2PD    (BX)(AX*4), X2
	VPERMPD      $0x55, Y2, Y3
	VBROADCASTSD X2, Y2
	VADDPD       Y10, Y2, Y2
	VMOVAPD      Y8, Y0
	VMOVAPD      Y8, Y1

keys:
	VCMPPD    $0x1d, Y3, Y2, Y4
	VORPD     (SI)(R8*8), Y4, Y4 // NaN past the end of the list
	VCMPPD    $0x11, Y0, Y4, Y5
	VMINPD    Y0, Y4, Y0
	VBLENDVPD Y5, Y2, Y1, Y1
	VADDPD    Y9, Y2, Y2
	ADDQ      $4, R8
	CMPQ      R8, R9
	JLT       keys

	VPERMPD    $0x4e, Y0, Y4
	VMINPD     Y0, Y4, Y4
	VPERMILPD  $5, Y4, Y5
	VMINPD     Y5, Y4, Y4
	VCMPPD     $0, Y4, Y0, Y0
	VBLENDVPD  Y0, Y1, Y8, Y1
	VPERMPD    $0x4e, Y1, Y4
	VMINPD     X1, X4, X4
	VPERMILPD  $1, X4, X5
	VMINPD     X5, X4, X4
	VCVTTSD2SI X4, R8           // negative for infinity
	MOVL       R8, (DI)(AX*4)
	NEXT(1)

none:
	MOVQ AX, ret+72(FP)
	RET

TEXT ·countVector(SB), NOSPLIT, $0-56
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ offsets_base+24(FP), SI
	START(4)

loop:
	VMOVDQU   4(SI)(AX*4), X0
	VPSUBD    (SI)(AX*4), X0, X0
	VCVTDQ2PD X0, Y0
	VMOVUPD   Y0, (DI)(AX*8)
	NEXT(4)

none:
	MOVQ AX, ret+48(FP)
	RET

TEXT ·nthVector(SB), NOSPLIT, $0-64
	MOVQ         out_base+0(FP), DI
	MOVQ         out_len+8(FP), CX
	MOVQ         offsets_base+24(FP), SI
	MOVL         position+48(FP), BX
	START(8)
	BROADCAST(BX)
	VPCMPEQD     Y9, Y9, Y9

loop:
	VMOVDQU   4(SI)(AX*4), Y0
	VPSUBD    (SI)(AX*4), Y0, Y0
	VPCMPGTD  Y8, Y0, Y0
	VPADDD    (SI)(AX*4), Y8, Y1
	VPBLENDVB Y0, Y1, Y9, Y1
	VMOVDQU   Y1, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+56(FP)
	RET

#define ACCUMULATE(offset, sums, squares) \
	VMULPD offset(R13), Y4, Y5 \
	VADDPD Y5, sums, sums \
	VMULPD Y5, Y5, Y5 \
	VADDPD Y5, squares, squares

TEXT ·accumulateVector(SB), NOSPLIT, $0-136
	MOVQ sums_base+0(FP), DI
	MOVQ sums_len+8(FP), CX
	MOVQ squares_base+24(FP), DX
	MOVQ matrix_base+48(FP), SI
	MOVQ width+72(FP), R8
	MOVQ rows_base+80(FP), R9
	MOVQ rows_len+88(FP), R10
	MOVQ weights_base+104(FP), R11
	START(8)

loop:
	VMOVUPD (DI)(AX*8), Y0
	VMOVUPD 32(DI)(AX*8), Y1
	VMOVUPD (DX)(AX*8), Y2
	VMOVUPD 32(DX)(AX*8), Y3
	LEAQ    (SI)(AX*8), R12
	XORL    BX, BX

row:
	MOVL         (R9)(BX*4), R13
	IMULQ        R8, R13
	LEAQ         (R12)(R13*8), R13
	VBROADCASTSD (R11)(BX*8), Y4
	ACCUMULATE(0, Y0, Y2)
	ACCUMULATE(32, Y1, Y3)
	INCQ         BX
	CMPQ         BX, R10
	JLT          row

	VMOVUPD Y0, (DI)(AX*8)
	VMOVUPD Y1, 32(DI)(AX*8)
	VMOVUPD Y2, (DX)(AX*8)
	VMOVUPD Y3, 32(DX)(AX*8)
	NEXT(8)

none:
	MOVQ AX, ret+128(FP)
	RET

// The count so far is in DX and in each lane of X6, and the row in each lane of X7.
TEXT ·keepVector(SB), NOSPLIT, $0-80
	MOVQ   kept_base+0(FP), DI
	MOVQ   before_base+24(FP), BX
	MOVQ   condition_base+48(FP), SI
	MOVQ   condition_len+56(FP), CX
	START(4)
	LEAQ   ·keeps(SB), R8
	XORL   DX, DX
	VPXOR  X6, X6, X6
	VPXOR  X7, X7, X7
	VXORPD Y9, Y9, Y9
	SPLAT(4, X8, Y8)

loop:
	VCMPPD    $0x11, (SI)(AX*8), Y9, Y0
	VMOVMSKPD Y0, R9
	SHLL      $5, R9
	VPADDD    (R8)(R9*1), X7, X0
	VMOVDQU   X0, (DI)(DX*4)
	VPADDD    16(R8)(R9*1), X6, X1
	VMOVDQU   X1, 4(BX)(AX*4)
	VPSHUFD   $0xff, X1, X6
	ADDL      28(R8)(R9*1), DX
	VPADDD    X8, X7, X7
	NEXT(4)

none:
	MOVQ AX, ret+72(FP)
	RET

// Each list gets eight rows at least, and the next writes over the excess.
TEXT ·repeatVector(SB), NOSPLIT, $0-104
	MOVQ out_base+0(FP), DI
	MOVQ starts_base+24(FP), DX
	MOVQ offsets_base+48(FP), SI
	MOVQ owners_base+72(FP), BX
	MOVQ owners_len+80(FP), CX
	START(1)
	SPLAT(8, X8, Y8)

loop:
	MOVLQSX      (BX)(AX*4), R8
	TESTQ        R8, R8
	JLT          next
	MOVL         (DX)(AX*4), R9
	VPBROADCASTD (SI)(R8*4), Y0
	VPADDD       ·ramp(SB), Y0, Y0

rows:
	VMOVDQU Y0, (DI)(R9*4)
	VPADDD  Y8, Y0, Y0
	ADDL    $8, R9
	CMPL    R9, 4(DX)(AX*4)
	JLT     rows

next:
	NEXT(1)

none:
	MOVQ AX, ret+96(FP)
	RET

TEXT ·finiteVector(SB), NOSPLIT, $0-32
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	START(8)

loop:
	VMOVUPD   (SI)(AX*8), Y0
	VMOVUPD   32(SI)(AX*8), Y1
	VSUBPD    Y0, Y0, Y0
	VSUBPD    Y1, Y1, Y1
	VCMPPD    $3, Y1, Y0, Y0
	VMOVMSKPD Y0, BX
	TESTL     BX, BX
	JNE       stop
	NEXT(8)

stop:
	VZEROUPPER

none:
	MOVQ AX, ret+24(FP)
	RET

// GATHER checks four indexes at once, and then copies by plain moves, which beat the gather instructions on many processors.
#define GATHER(label, move, size) \
label: \
	VPMINUD   (BX)(AX*4), X8, X0 \
	VPCMPEQD  X0, X8, X0 \
	VMOVMSKPS X0, R8 \
	TESTL     R8, R8 \
	JNE       stop \
	ROWS(BX) \
	move      (SI)(R8*size), R8 \
	move      (SI)(R9*size), R9 \
	move      (SI)(R10*size), R10 \
	move      (SI)(R11*size), R11 \
	move      R8, (DI)(AX*size) \
	move      R9, size(DI)(AX*size) \
	move      R10, (2*size)(DI)(AX*size) \
	move      R11, (3*size)(DI)(AX*size) \
	ADDQ      $4, AX \
	CMPQ      AX, CX \
	JLT       label \
	JMP       stop

TEXT ·gatherVector(SB), NOSPLIT, $0-64
	MOVQ         out+0(FP), DI
	MOVQ         source+8(FP), SI
	MOVQ         size+16(FP), DX
	MOVQ         length+24(FP), R8
	MOVQ         indexes_base+32(FP), BX
	MOVQ         indexes_len+40(FP), CX
	START(4)
	BROADCAST(R8)
	CMPQ         DX, $8
	JEQ          wide
	GATHER(narrow, MOVL, 4)
	GATHER(wide, MOVQ, 8)

stop:
	VZEROUPPER

none:
	MOVQ AX, ret+56(FP)
	RET

TEXT ·gatherOrVector(SB), NOSPLIT, $0-64
	MOVQ     out+0(FP), DI
	MOVQ     source+8(FP), SI
	MOVQ     otherwise+16(FP), DX
	MOVQ     length+24(FP), R8
	MOVQ     indexes_base+32(FP), BX
	MOVQ     indexes_len+40(FP), CX
	START(4)
	BROADCAST(R8)
	VPXOR    X9, X9, X9
	VPCMPEQD Y3, Y3, Y3

loop:
	VPMAXSD   (BX)(AX*4), X9, X0
	VPCMPGTD  X0, X8, X1
	VMOVMSKPS X1, R8
	CMPL      R8, $15
	JNE       stop
	VMOVD     X0, R8
	VPEXTRD   $1, X0, R9
	VPEXTRD   $2, X0, R10
	VPEXTRD   $3, X0, R11
	PICK(SI, X1, Y1)
	TESTQ     DX, DX
	JEQ       blend
	VMOVUPD   (DX)(AX*8), Y3

blend:
	VPMOVSXDQ (BX)(AX*4), Y2
	VBLENDVPD Y2, Y3, Y1, Y1
	VMOVUPD   Y1, (DI)(AX*8)
	NEXT(4)

stop:
	VZEROUPPER

none:
	MOVQ AX, ret+56(FP)
	RET
