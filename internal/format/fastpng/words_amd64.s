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

#define SPLAT(bits, z) \
	MOVQ         $bits, R10 \
	VPBROADCASTQ R10, z

#define TABLE(offset, a, b, c, d) \
	VMOVDQU64 (offset)(BX), a \
	VMOVDQU64 (offset+64)(BX), b \
	VMOVDQU64 (offset+128)(BX), c \
	VMOVDQU64 (offset+192)(BX), d

// LOOK_UP takes the bytes of Z0 through a table. K1 marks those from 128 on, and K2 the others.
#define LOOK_UP(a, b, c, d, z) \
	VMOVDQA64 Z0, z \
	VPERMI2B  b, a, K2, z \
	VPERMI2B  d, c, K1, z

// JOIN makes a word of each four 16-bit codes in Z4, whose lengths are in Z5. It leaves the words and their lengths there.
#define JOIN \
	VPSRLD     $16, Z4, Z6 \
	VPANDQ     Z28, Z5, Z7 \
	VPSLLVD    Z7, Z6, Z6 \
	VPTERNLOGQ $0xea, Z6, Z28, Z4 \
	VPSRLQ     $32, Z4, Z6 \
	VPANDQ     Z29, Z5, Z7 \
	VPSADBW    Z15, Z7, Z7 \
	VPSLLVQ    Z7, Z6, Z6 \
	VPTERNLOGQ $0xea, Z6, Z29, Z4 \
	VPSADBW    Z15, Z5, Z5

// ADD_EARLIER adds to each lane of Z6 the one that is 8 - lanes before it.
#define ADD_EARLIER(lanes) \
	VALIGNQ $lanes, Z15, Z6, Z7 \
	VPADDQ  Z7, Z6, Z6

// CARRY hands each word's bits beyond its whole bytes to the next word, from the words in from into Z0.
// The last lane of earlier has those of the eight words before, and gets the new ones.
#define CARRY(from, earlier) \
	VPSRLVQ   Z5, from, Z6 \
	VALIGNQ   $7, earlier, Z6, Z7 \
	VMOVDQA64 Z6, earlier \
	VPORQ     Z7, Z4, Z0

// PUT writes the eight words. Each moves up to its place in a byte, and gives its whole bytes. A word has at least
// four bits, so those that are left in a byte come from at most two earlier ones. Z8 counts the bits so far.
#define PUT \
	VALIGNQ     $7, Z15, Z5, Z6 \
	VPADDQ      Z5, Z6, Z6 \
	ADD_EARLIER(6) \
	ADD_EARLIER(4) \
	VPSUBQ      Z5, Z6, Z7 \
	VPADDQ      Z8, Z7, Z7 \
	VPERMQ      Z6, Z30, Z6 \
	VPADDQ      Z6, Z8, Z8 \
	VPANDQ      Z30, Z7, Z7 \
	VPSLLVQ     Z7, Z4, Z4 \
	VPADDQ      Z7, Z5, Z5 \
	VPANDNQ     Z5, Z30, Z5 \
	CARRY(Z4, Z9) \
	CARRY(Z0, Z10) \
	VPSHUFB     Z12, Z5, Z5 \
	VPCMPGTB    Z13, Z5, K3 \
	VPCOMPRESSB.Z Z0, K3, Z0 \
	VMOVDQU64   Z0, (DI) \
	KMOVQ       K3, R10 \
	POPCNTQ     R10, R10 \
	ADDQ        R10, DI

// putWordsAVX512 stops before the first 64 bytes that hold a word of zeros.
TEXT ·putWordsAVX512(SB), NOSPLIT, $0-48
	MOVQ w+0(FP), DX
	MOVQ book+8(FP), BX
	MOVQ data_base+16(FP), SI
	MOVQ data_len+24(FP), CX
	ANDQ $-64, CX
	MOVQ bitWriter_out(DX), DI
	ADDQ bitWriter_at(DX), DI
	TABLE(codeBook_lengths, Z16, Z17, Z18, Z19)
	TABLE(codeBook_lows, Z20, Z21, Z22, Z23)
	TABLE(codeBook_highs, Z24, Z25, Z26, Z27)
	SPLAT(0x0000ffff0000ffff, Z28)
	SPLAT(0x00000000ffffffff, Z29)
	SPLAT(7, Z30)
	SPLAT(0x3830282018100800, Z13) // the bit at which each byte starts
	SPLAT(0x0808080808080808, Z12)
	VPXORQ      Z15, Z15, Z15
	VPUNPCKLQDQ Z12, Z15, Z12 // spreads each word's first byte
	MOVQ        $0x0703060205010400, R10
	VMOVQ       R10, X11
	VPMOVZXBQ   X11, Z11 // the order that unpacking undoes

	VPBROADCASTQ bitWriter_count(DX), Z8
	VPBROADCASTQ bitWriter_pending(DX), Z9
	VMOVDQA64    Z9, Z10
	XORL         AX, AX

loop:
	CMPQ      AX, CX
	JGE       done
	VPERMQ    (SI)(AX*1), Z11, Z0
	VPTESTNMQ Z0, Z0, K1
	KORTESTB  K1, K1
	JNE       done
	VPMOVB2M  Z0, K1
	KNOTQ     K1, K2
	LOOK_UP(Z16, Z17, Z18, Z19, Z1)
	LOOK_UP(Z20, Z21, Z22, Z23, Z2)
	LOOK_UP(Z24, Z25, Z26, Z27, Z3)

	VPUNPCKLBW Z3, Z2, Z4
	VPUNPCKLBW Z15, Z1, Z5
	JOIN
	PUT
	VPUNPCKHBW Z3, Z2, Z4
	VPUNPCKHBW Z15, Z1, Z5
	JOIN
	PUT
	ADDQ       $64, AX
	JMP        loop

done:
	SUBQ    bitWriter_out(DX), DI
	MOVQ    DI, bitWriter_at(DX)
	VPERMQ  Z10, Z30, Z10
	VMOVQ   X10, bitWriter_pending(DX)
	VPANDQ  Z30, Z8, Z8
	VMOVQ   X8, bitWriter_count(DX)
	VZEROUPPER
	MOVQ    AX, ret+40(FP)
	RET
