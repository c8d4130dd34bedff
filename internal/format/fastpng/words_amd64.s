#include "go_asm.h"
#include "textflag.h"

// TWO joins the codes of two bytes into bits, and leaves their length in the low byte of length.
// Shifts read only the low bits of their count, so the codes above the lengths do no harm.
#define TWO(offset, bits, length) \
	MOVBLZX offset(SI)(AX*1), bits \
	MOVBLZX (offset+1)(SI)(AX*1), length \
	MOVL    (BX)(bits*4), bits \
	MOVL    (BX)(length*4), R14 \
	LEAL    (bits)(R14*1), length \
	SHRL    $8, R14 \
	SHLXL   bits, R14, R14 \
	SHRL    $8, bits \
	ORL     R14, bits

// FOUR is bitWriter.putFour, with the output at DI, the pending bits in R8 and their count in R9.
#define FOUR(offset) \
	TWO(offset, R10, R11) \
	TWO(offset+2, R12, R13) \
	SHLXQ   R11, R12, R12 \
	ORQ     R12, R10 \
	ADDL    R13, R11 \
	SHLXQ   R9, R10, R10 \
	ORQ     R10, R8 \
	ADDL    R11, R9 \
	MOVQ    R8, (DI) \
	MOVL    R9, R10 \
	ANDL    $56, R10 \
	ANDL    $7, R9 \
	SHRXQ   R10, R8, R8 \
	SHRL    $3, R10 \
	ADDQ    R10, DI

TEXT ·putWordsBMI2(SB), NOSPLIT, $0-48
	MOVQ w+0(FP), DX
	MOVQ codes+8(FP), BX
	MOVQ data_base+16(FP), SI
	MOVQ data_len+24(FP), CX
	ANDQ $-8, CX
	MOVQ bitWriter_out(DX), DI
	ADDQ bitWriter_at(DX), DI
	MOVQ bitWriter_pending(DX), R8
	MOVQ bitWriter_count(DX), R9
	XORL AX, AX

loop:
	CMPQ AX, CX
	JGE  done
	CMPQ (SI)(AX*1), $0
	JEQ  done
	FOUR(0)
	FOUR(4)
	ADDQ $8, AX
	JMP  loop

done:
	SUBQ bitWriter_out(DX), DI
	MOVQ DI, bitWriter_at(DX)
	MOVQ R8, bitWriter_pending(DX)
	MOVQ R9, bitWriter_count(DX)
	MOVQ AX, ret+40(FP)
	RET
