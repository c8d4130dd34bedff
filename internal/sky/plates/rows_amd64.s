#include "go_asm.h"
#include "textflag.h"

// VMINPS and VMAXPS give their first operand if either is NaN.

#define SPLAT(bits, x, y) \
	MOVL         $bits, AX; \
	VMOVD        AX, x;     \
	VPBROADCASTD x, y

// func correctAVX2(row, base, slope *float32, n int, t float32, tone *tone)
TEXT ·correctAVX2(SB), NOSPLIT, $0-48
	MOVQ         row+0(FP), DI
	MOVQ         base+8(FP), SI
	MOVQ         slope+16(FP), DX
	MOVQ         n+24(FP), CX
	VBROADCASTSS t+32(FP), Y8
	MOVQ         tone+40(FP), AX
	VBROADCASTSS tone_Offset(AX), Y9
	VBROADCASTSS tone_Knee(AX), Y10
	VBROADCASTSS tone_Bend(AX), Y11
	VBROADCASTSS tone_White(AX), Y12
	VXORPS       Y13, Y13, Y13
	XORQ         AX, AX

loop:
	VMULPS  (DX)(AX*4), Y8, Y0
	VADDPS  (SI)(AX*4), Y0, Y0
	VMULPS  (DI)(AX*4), Y0, Y0
	VADDPS  Y9, Y0, Y0
	VSUBPS  Y10, Y0, Y1
	VMAXPS  Y13, Y1, Y1
	VMULPS  Y11, Y1, Y1
	VADDPS  Y1, Y0, Y0
	VMINPS  Y0, Y12, Y0
	VMOVUPS Y0, (DI)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, CX
	JLT     loop
	VZEROUPPER
	RET

// func dampAVX2(row, below, beside, above *float32, n int, tone *tone)
TEXT ·dampAVX2(SB), NOSPLIT, $0-48
	MOVQ         row+0(FP), DI
	MOVQ         below+8(FP), SI
	MOVQ         beside+16(FP), BX
	MOVQ         above+24(FP), DX
	MOVQ         n+32(FP), CX
	MOVQ         tone+40(FP), AX
	VBROADCASTSS tone_Damping(AX), Y9
	VBROADCASTSS tone_Grain(AX), Y10
	VXORPS       Y11, Y11, Y11
	VSUBPS       Y10, Y11, Y11
	SPLAT(0x3e800000, X8, Y8) // 0.25
	XORQ         AX, AX

loop:
	VMOVUPS (SI)(AX*4), Y0
	VADDPS  (DX)(AX*4), Y0, Y0
	VMOVUPS (BX)(AX*4), Y1
	VADDPS  8(BX)(AX*4), Y1, Y1
	VADDPS  Y1, Y0, Y0
	VMULPS  Y8, Y0, Y0
	VMOVUPS (DI)(AX*4), Y2
	VSUBPS  Y0, Y2, Y0
	VCMPPS  $7, Y0, Y0, Y1 // not NaN
	VANDPS  Y1, Y0, Y0
	VMAXPS  Y11, Y0, Y0
	VMINPS  Y10, Y0, Y0
	VMULPS  Y9, Y0, Y0
	VSUBPS  Y0, Y2, Y2
	VMOVUPS Y2, (DI)(AX*4)
	ADDQ    $8, AX
	CMPQ    AX, CX
	JLT     loop
	VZEROUPPER
	RET

// func weighAVX2(sums, peaks, pixels, down *float32, n, stride, rows int)
TEXT ·weighAVX2(SB), NOSPLIT, $0-56
	MOVQ sums+0(FP), DI
	MOVQ peaks+8(FP), R8
	MOVQ pixels+16(FP), SI
	MOVQ down+24(FP), R9
	MOVQ n+32(FP), CX
	MOVQ stride+40(FP), R10
	MOVQ rows+48(FP), R11
	SPLAT(0xff800000, X8, Y8) // minus infinity
	XORQ AX, AX

columns:
	VXORPS  Y0, Y0, Y0
	VMOVAPS Y8, Y1
	LEAQ    (SI)(AX*4), DX
	XORQ    BX, BX

row:
	VMOVUPS      (DX), Y2
	VBROADCASTSS (R9)(BX*4), Y3
	VMAXPS       Y1, Y2, Y1
	VMULPS       Y2, Y3, Y3
	VADDPS       Y3, Y0, Y0
	LEAQ         (DX)(R10*4), DX
	INCQ         BX
	CMPQ         BX, R11
	JLT          row
	VMOVUPS      Y0, (DI)(AX*4)
	VMOVUPS      Y1, (R8)(AX*4)
	ADDQ         $8, AX
	CMPQ         AX, CX
	JLT          columns
	VZEROUPPER
	RET
