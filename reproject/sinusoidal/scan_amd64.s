#include "go_asm.h"
#include "textflag.h"

// func scanAVX2(cells *group, points []point, starts []int32, width, stride int) float32
TEXT ·scanAVX2(SB), NOSPLIT, $0-76
	MOVQ cells+0(FP), DI
	MOVQ points_base+8(FP), SI
	MOVQ starts_base+32(FP), BX
	MOVQ starts_len+40(FP), CX
	MOVQ width+56(FP), R8
	MOVQ stride+64(FP), R9
	SUBQ R8, CX
	XORQ R10, R10

	VMOVUPS group_u(DI), Y0
	VMOVUPS group_v(DI), Y1
	VMOVUPS group_w(DI), Y2
	VMOVUPS group_distance(DI), Y3
	VMOVUPS group_pixel(DI), Y4

row:
	LEAQ (BX)(R10*4), R11
	MOVL (R11), AX
	MOVL (R11)(R8*4), DX
	SHLQ $4, AX            // a point is 16 bytes
	SHLQ $4, DX
	CMPQ AX, DX
	JGE  nextRow

candidate:
	VBROADCASTSS point_u(SI)(AX*1), Y5
	VBROADCASTSS point_v(SI)(AX*1), Y6
	VBROADCASTSS point_w(SI)(AX*1), Y7
	VBROADCASTSS point_pixel(SI)(AX*1), Y8
	VSUBPS       Y0, Y5, Y5
	VSUBPS       Y1, Y6, Y6
	VSUBPS       Y2, Y7, Y7
	VMULPS       Y5, Y5, Y5
	VMULPS       Y6, Y6, Y6
	VMULPS       Y7, Y7, Y7
	VADDPS       Y6, Y5, Y5
	VADDPS       Y7, Y5, Y5
	VCMPPS       $1, Y3, Y5, Y6 // nearer than the best
	VMINPS       Y3, Y5, Y3
	VBLENDVPS    Y6, Y8, Y4, Y4
	ADDQ         $16, AX
	CMPQ         AX, DX
	JLT          candidate

nextRow:
	ADDQ R9, R10
	CMPQ R10, CX
	JLT  row

	VMOVUPS      Y3, group_distance(DI)
	VMOVUPS      Y4, group_pixel(DI)
	VEXTRACTF128 $1, Y3, X5
	VMAXPS       X5, X3, X3
	VPERMILPS    $0x4e, X3, X5
	VMAXPS       X5, X3, X3
	VPERMILPS    $0xb1, X3, X5
	VMAXPS       X5, X3, X3
	VSQRTSS      X3, X3, X3
	VMOVSS       X3, ret+72(FP)
	VZEROUPPER
	RET
