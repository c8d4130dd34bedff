#include "go_asm.h"
#include "textflag.h"

// Y14 is all ones, and Y15 the bits of one value.
#define CONSTANTS(spareBits) \
	VPBROADCASTD lanes_count(AX), Y9;  \
	VPBROADCASTD lanes_bias(AX), Y10;  \
	VPBROADCASTD lanes_low(AX), Y11;   \
	VPBROADCASTD lanes_high(AX), Y12;  \
	VPBROADCASTD lanes_fill(AX), Y13;  \
	VPCMPEQD     Y14, Y14, Y14;        \
	VPSRLD       $spareBits, Y14, Y15

// MERGE takes eight cells in Y0, and leaves their new values in X0 as words.
#define MERGE(size) \
	VMOVDQU      (BX), Y1;                \
	VPCMPGTD     Y14, Y1, Y2;             \
	VPCMPGTD     Y1, Y9, Y3;              \
	VPAND        Y3, Y2, Y2;              \
	VPCMPEQD     Y13, Y0, Y3;             \
	VPAND        Y3, Y2, Y2;              \
	VMOVDQU      Y0, Y4;                  \
	VPGATHERDD   Y2, (SI)(Y1*size), Y4;   \
	VPAND        Y15, Y4, Y4;             \
	VPXOR        Y10, Y4, Y5;             \
	VPCMPGTD     Y5, Y11, Y6;             \
	VPCMPGTD     Y12, Y5, Y5;             \
	VPOR         Y6, Y5, Y5;              \
	VPBLENDVB    Y5, Y0, Y4, Y0;          \
	VEXTRACTI128 $1, Y0, X1;              \
	VPACKUSDW    X1, X0, X0

// func overlayBytes(out, from unsafe.Pointer, indexes []int32, c *lanes)
TEXT ·overlayBytes(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ indexes_base+16(FP), BX
	MOVQ indexes_len+24(FP), CX
	MOVQ c+40(FP), AX
	CONSTANTS(24)

eight:
	VPMOVZXBD (DI), Y0
	MERGE(1)
	VPACKUSWB X0, X0, X0
	VMOVQ     X0, (DI)
	ADDQ      $8, DI
	ADDQ      $32, BX
	SUBQ      $8, CX
	JG        eight
	VZEROUPPER
	RET

// func overlayWords(out, from unsafe.Pointer, indexes []int32, c *lanes)
TEXT ·overlayWords(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ indexes_base+16(FP), BX
	MOVQ indexes_len+24(FP), CX
	MOVQ c+40(FP), AX
	CONSTANTS(16)

eight:
	VPMOVZXWD (DI), Y0
	MERGE(2)
	VMOVDQU X0, (DI)
	ADDQ    $16, DI
	ADDQ    $32, BX
	SUBQ    $8, CX
	JG      eight
	VZEROUPPER
	RET
