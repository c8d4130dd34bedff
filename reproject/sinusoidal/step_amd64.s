#include "go_asm.h"
#include "textflag.h"

// func stepAVX2(pixels []int32, state *[2][4][4]int64, cols, rows uint64)
TEXT ·stepAVX2(SB), NOSPLIT, $0-48
	MOVQ         pixels_base+0(FP), DI
	MOVQ         pixels_len+8(FP), CX
	MOVQ         state+24(FP), SI
	VPBROADCASTQ cols+32(FP), Y8
	VPBROADCASTQ rows+40(FP), Y9
	VPCMPEQD     Y10, Y10, Y10
	VMOVDQU      (SI), Y0
	VMOVDQU      32(SI), Y1
	VMOVDQU      64(SI), Y2
	VMOVDQU      96(SI), Y3
	VMOVDQU      128(SI), Y4
	VMOVDQU      160(SI), Y5
	VMOVDQU      192(SI), Y6
	VMOVDQU      224(SI), Y7

four:
	VPSRLQ       $const_fractionBits, Y0, Y11 // a negative column becomes too large
	VPSRLQ       $const_fractionBits, Y4, Y12
	VPCMPGTD     Y11, Y8, Y13
	VPCMPGTD     Y12, Y9, Y14
	VPAND        Y14, Y13, Y13
	VPMULUDQ     Y8, Y12, Y12
	VPADDD       Y11, Y12, Y12
	VPXOR        Y10, Y13, Y13
	VPOR         Y13, Y12, Y12                // -1 outside
	VEXTRACTI128 $1, Y12, X13
	VSHUFPS      $0x88, X13, X12, X12
	VMOVDQU      X12, (DI)
	VPADDQ       Y1, Y0, Y0
	VPADDQ       Y2, Y1, Y1
	VPADDQ       Y3, Y2, Y2
	VPADDQ       Y5, Y4, Y4
	VPADDQ       Y6, Y5, Y5
	VPADDQ       Y7, Y6, Y6
	ADDQ         $16, DI
	SUBQ         $4, CX
	JG           four
	VZEROUPPER
	RET
