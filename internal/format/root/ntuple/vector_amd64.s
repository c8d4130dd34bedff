#include "../../../planes/vector_amd64.h"

TEXT ·unsplit32Vector(SB), NOSPLIT, $0-72
	MOVQ    values_base+0(FP), DI
	MOVQ    values_len+8(FP), CX
	MOVQ    planes_base+24(FP), SI
	MOVQ    planeStep+48(FP), BX
	MOVBLZX isZigzag+56(FP), DX
	SHRQ    $2, CX
	START(8)
	LEAQ    (SI)(BX*1), R8
	LEAQ    (R8)(BX*1), R9
	LEAQ    (R9)(BX*1), R10
	LANES(0x0405060700010203, 0x0c0d0e0f08090a0b, X8, Y8)

loop:
	VMOVQ       (SI)(AX*1), X0
	VMOVQ       (R8)(AX*1), X1
	VMOVQ       (R9)(AX*1), X2
	VMOVQ       (R10)(AX*1), X3
	VPUNPCKLBW  X1, X0, X0
	VPUNPCKLBW  X3, X2, X2
	VPUNPCKHWD  X2, X0, X1
	VPUNPCKLWD  X2, X0, X0
	VINSERTI128 $1, X1, Y0, Y0
	TESTL       DX, DX
	JEQ         store
	VPSLLD      $31, Y0, Y1
	VPSRAD      $31, Y1, Y1
	VPSRLD      $1, Y0, Y0
	VPXOR       Y1, Y0, Y0

store:
	VPSHUFB Y8, Y0, Y0
	VMOVDQU Y0, (DI)(AX*4)
	NEXT(8)

none:
	MOVQ AX, ret+64(FP)
	RET
