#include "go_asm.h"
#include "vector_amd64.h"

// ROWS weights the two rows at DX by the taps at an offset from R13, into sum.
#define ROWS(offset, sum) \
	VBROADCASTSS offset(R11)(R13*1), sum \
	VBROADCASTSS (offset+4)(R11)(R13*1), Y11 \
	VMULPS       (DX), sum, sum \
	VMULPS       (DX)(R10*1), Y11, Y11 \
	VADDPS       Y11, sum, sum

// PIXEL leaves in out the weighted columns of the position at an offset in xs and ys. A phase is
// 32 bytes of the table. The last two of the eight columns may hold anything, and are cleared.
#define PIXEL(offset, out) \
	MOVL     offset(R8)(AX*4), BX \
	MOVL     offset(R9)(AX*4), DX \
	ADDL     $const_halfPhase, BX \
	ADDL     $const_halfPhase, DX \
	MOVL     BX, R12 \
	MOVL     DX, R13 \
	ANDL     $0xff80, R12 \
	ANDL     $0xff80, R13 \
	SHRL     $2, R12 \
	SHRL     $2, R13 \
	SHRL     $16, BX \
	SHRL     $16, DX \
	IMULQ    R10, DX \
	ADDQ     SI, DX \
	LEAQ     (DX)(BX*4), DX \
	ROWS(0, out) \
	LEAQ     (DX)(R10*2), DX \
	ROWS(8, Y9) \
	LEAQ     (DX)(R10*2), DX \
	ROWS(16, Y10) \
	VADDPS   Y9, out, out \
	VADDPS   Y10, out, out \
	VMULPS   (R11)(R12*1), out, out \
	VBLENDPS $0xc0, Y12, out, out

TEXT ·lanczosVector(SB), NOSPLIT, $0-120
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), CX
	MOVQ src_base+24(FP), SI
	MOVQ stride+48(FP), R10
	MOVQ xs_base+56(FP), R8
	MOVQ ys_base+80(FP), R9
	MOVQ table+104(FP), R11
	START(4)
	SHLQ   $2, R10
	LEAQ   8(R10)(R10*1), BX // two rows and two columns
	SUBQ   BX, SI
	VXORPS Y12, Y12, Y12

loop:
	PIXEL(0, Y0)
	PIXEL(4, Y1)
	PIXEL(8, Y2)
	PIXEL(12, Y3)
	VHADDPS      Y1, Y0, Y0
	VHADDPS      Y3, Y2, Y2
	VHADDPS      Y2, Y0, Y0
	VEXTRACTF128 $1, Y0, X1
	VADDPS       X1, X0, X0
	VMOVUPS      X0, (DI)(AX*4)
	NEXT(4)

none:
	MOVQ AX, ret+112(FP)
	RET
