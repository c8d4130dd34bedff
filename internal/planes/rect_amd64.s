#include "go_asm.h"
#include "vector_amd64.h"

// SHAPE loads the Rect at BX: the rows into DX, the strides into R8 and R9, and the start of a row's last vector into CX.
// It jumps to the label none, with AX false, unless AVX2 is on and a row holds a vector.
#define SHAPE(width) \
	XORL AX, AX \
	CMPB USE_AVX2, $0 \
	JEQ  none \
	MOVQ Rect_Width(BX), CX \
	SUBQ $width, CX \
	JLT  none \
	MOVQ Rect_Rows(BX), DX \
	MOVQ Rect_DstStride(BX), R8 \
	MOVQ Rect_SrcStride(BX), R9

// ROW does a vector at each index AX. The last ends with the row, and so may repeat some of the one before.
#define ROW(width, VECTOR) \
	XORL AX, AX \
loop: \
	VECTOR \
	ADDQ $width, AX \
	CMPQ AX, CX \
	JLT  loop \
	MOVQ CX, AX \
	VECTOR

// NEXT_ROW closes the loop that starts at the label row, and leaves AX true.
#define NEXT_ROW \
	DECQ DX \
	JNE  row \
	VZEROUPPER \
	MOVL $1, AX

#define COPY \
	VMOVDQU (SI)(AX*4), Y0 \
	VMOVDQU Y0, (DI)(AX*4)

TEXT ·copyVector(SB), NOSPLIT, $0-25
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ r+16(FP), BX
	SHAPE(8)

row:
	ROW(8, COPY)
	LEAQ (DI)(R8*4), DI
	LEAQ (SI)(R9*4), SI
	NEXT_ROW

none:
	MOVB AX, ret+24(FP)
	RET

#define MEAN \
	VMOVUPS (SI)(AX*4), Y0 \
	VADDPS  (R10)(AX*4), Y0, Y0 \
	VMULPS  Y1, Y0, Y0 \
	VMOVUPS Y0, (DI)(AX*4)

TEXT ·meanVector(SB), NOSPLIT, $0-33
	MOVQ dst+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), R10
	MOVQ r+24(FP), BX
	SHAPE(8)
	SPLAT(0x3f000000, X1, Y1) // 0.5

row:
	ROW(8, MEAN)
	LEAQ (DI)(R8*4), DI
	LEAQ (SI)(R9*4), SI
	LEAQ (R10)(R9*4), R10
	NEXT_ROW

none:
	MOVB AX, ret+32(FP)
	RET

// The rows of a cached tile lie too far apart for the processor to foresee, so one at R10 is fetched ahead.
#define WIDEN \
	PREFETCHT0 (R10)(AX*2) \
	VMOVDQU    (SI)(AX*2), X0 \
	VPSUBW     X3, X0, X0 \
	VPMOVZXWD  X0, Y0 \
	VPADDD     Y2, Y0, Y0 \
	VCVTDQ2PS  Y0, Y0 \
	VMOVUPS    Y0, (DI)(AX*4)

TEXT ·fromUint16Vector(SB), NOSPLIT, $0-33
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ r+16(FP), BX
	SHAPE(8)
	MOVL         lo+24(FP), BX
	VMOVD        BX, X2
	VPBROADCASTW X2, X3
	VPBROADCASTD X2, Y2
	SHLQ         $1, R9

row:
	LEAQ (SI)(R9*8), R10
	ROW(8, WIDEN)
	LEAQ (DI)(R8*4), DI
	ADDQ R9, SI
	NEXT_ROW

none:
	MOVB AX, ret+32(FP)
	RET

// QUARTER leaves sixteen means, from an offset of the rows at SI and R10, in the 16-bit lanes of y.
#define QUARTER(offset, y) \
	VMOVDQU    offset(SI)(AX*2), y \
	VMOVDQU    offset(R10)(AX*2), Y2 \
	VPMADDUBSW Y4, y, y \
	VPMADDUBSW Y4, Y2, Y2 \
	VPADDW     Y2, y, y \
	VPSRLW     $2, y, Y2 \
	VPAND      Y5, Y2, Y2 \
	VPADDW     Y5, y, y \
	VPADDW     Y2, y, y \
	VPSRLW     $2, y, y

#define HALVE \
	QUARTER(0, Y0) \
	QUARTER(32, Y1) \
	VPACKUSWB Y1, Y0, Y0 \
	VPERMQ    $0xd8, Y0, Y0 \
	VMOVDQU   Y0, (DI)(AX*1)

TEXT ·halveBytesVector(SB), NOSPLIT, $0-25
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ r+16(FP), BX
	SHAPE(32)
	SPLAT(0x01010101, X4, Y4)
	SPLAT(0x00010001, X5, Y5)

row:
	LEAQ (SI)(R9*1), R10
	ROW(32, HALVE)
	ADDQ R8, DI
	LEAQ (SI)(R9*2), SI
	NEXT_ROW

none:
	MOVB AX, ret+24(FP)
	RET

#define FETCH PREFETCHT0 60(SI)(AX*4)

TEXT ·prefetchVector(SB), NOSPLIT, $0-17
	MOVQ src+0(FP), SI
	MOVQ r+8(FP), BX
	SHAPE(16)

row:
	PREFETCHT0 (SI)
	ROW(16, FETCH)
	LEAQ (SI)(R9*4), SI
	NEXT_ROW

none:
	MOVB AX, ret+16(FP)
	RET
