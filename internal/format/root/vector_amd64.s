#include "../../planes/vector_amd64.h"

// WIDEN turns big-endian values of four bytes into doubles.
#define WIDEN(convert) \
	START(8) \
	LANES(0x0405060700010203, 0x0c0d0e0f08090a0b, X8, Y8) \
loop: \
	VMOVDQU (SI)(AX*4), X0 \
	VMOVDQU 16(SI)(AX*4), X1 \
	VPSHUFB X8, X0, X0 \
	VPSHUFB X8, X1, X1 \
	convert X0, Y0 \
	convert X1, Y1 \
	VMOVUPD Y0, (DI)(AX*8) \
	VMOVUPD Y1, 32(DI)(AX*8) \
	NEXT(8) \
none:

TEXT ·float32Vector(SB), NOSPLIT, $0-56
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ raw_base+24(FP), SI
	WIDEN(VCVTPS2PD)
	MOVQ AX, ret+48(FP)
	RET

TEXT ·int32Vector(SB), NOSPLIT, $0-56
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), CX
	MOVQ raw_base+24(FP), SI
	WIDEN(VCVTDQ2PD)
	MOVQ AX, ret+48(FP)
	RET
