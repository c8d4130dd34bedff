#include "go_asm.h"
#include "textflag.h"
#include "quadtree_amd64.h"

DATA count<>+0(SB)/8, $0x0706050403020100
DATA count<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA count<>+16(SB)/8, $0x1716151413121110
DATA count<>+24(SB)/8, $0x1f1e1d1c1b1a1918
GLOBL count<>(SB), RODATA|NOPTR, $32

// The 16-bit lanes of the upper halves of eight blocks.
DATA upperLanes<>+0(SB)/8, $0x0d0c090805040100
DATA upperLanes<>+8(SB)/8, $0x1d1c191815141110
GLOBL upperLanes<>(SB), RODATA|NOPTR, $16

// LOWEST sets k to the lowest n bits of sixteen. It spoils AX.
#define LOWEST(n, k) \
	MOVL  $0xffff, AX; \
	BZHIL n, AX, AX;   \
	KMOVW AX, k

// func readRowAVX512(row *int32, blocks *uint64, n, half int, data *byte, at uint, scale int32) (end uint)
TEXT ·readRowAVX512(SB), NOSPLIT, $0-64
	MOVQ         row+0(FP), DI
	MOVQ         blocks+8(FP), BX
	MOVQ         n+16(FP), R8
	MOVQ         data+32(FP), SI
	MOVQ         at+40(FP), R9
	MOVQ         half+24(FP), AX
	ADDL         AX, AX
	VPBROADCASTD AX, Z8
	VPMOVZXBD    upperLanes<>(SB), Z0
	VPADDD       Z0, Z8, Z8
	VPMOVZXBD    count<>(SB), Z9
	MOVL         scale+48(FP), AX
	VPBROADCASTD AX, Z10
	VPXORD       Z11, Z11, Z11
	MOVL         $0x55555555, AX
	KMOVD        AX, K7
	KXNORW       K0, K0, K5 // the values of this vector
	KXNORW       K0, K0, K6 // and its blocks

loop:
	CMPQ R8, $16
	JGE  whole
	LOWEST(R8, K5)
	LEAQ 1(R8), CX
	SHRL $1, CX
	LOWEST(CX, K6)

whole:
	VMOVDQU64.Z (BX), K6, Z0
	VPERMW.Z    Z0, Z8, K7, Z0
	VPTESTMD    Z0, Z0, K5, K1

	// The next signs go to the lanes that are not zero.
	MOVQ         R9, AX
	SHRQ         $3, AX
	MOVL         (SI)(AX*1), AX
	BSWAPL       AX
	MOVL         R9, CX
	ANDL         $7, CX
	SHLXL        CX, AX, AX
	VPBROADCASTD AX, Z1
	VPSLLVD      Z9, Z1, Z1
	VPEXPANDD.Z  Z1, K1, Z1
	VPMOVD2M     Z1, K2
	VPMULLD      Z10, Z0, Z0
	VPSUBD       Z0, Z11, K2, Z0
	VMOVDQU32    Z0, K5, (DI)
	KMOVW        K1, AX
	POPCNTL      AX, AX
	ADDQ         AX, R9
	ADDQ         $64, BX
	ADDQ         $64, DI
	SUBQ         $16, R8
	JGT          loop
	MOVQ         R9, end+56(FP)
	VZEROUPPER
	RET

// Each half word of marks spreads its nybbles over 32 cells, and each cell tests two bits for its two children.
// func expandAVX512(l, children *treeLevel, nybbles *uint8, firstColumn, firstRow int) (count, rows int)
TEXT ·expandAVX512(SB), NOSPLIT, $0-56
	MOVQ         l+0(FP), AX
	MOVQ         treeLevel_rows(AX), R14
	MOVQ         treeLevel_rows+8(AX), R10
	MOVQ         treeLevel_marks(AX), BX
	MOVQ         children+8(FP), AX
	MOVQ         treeLevel_stride(AX), R8
	MOVQ         treeLevel_rows(AX), R9
	MOVQ         treeLevel_marks(AX), DI
	MOVQ         nybbles+16(FP), SI
	MOVQ         $0, count+40(FP)
	VPMOVZXBW    count<>(SB), Z8
	VPSLLW       $8, Z8, Z0
	VPORD        Z0, Z8, Z8 // each child's parent
	MOVL         $0x0100, AX
	VPBROADCASTW AX, Z9
	VPADDB       Z8, Z9, Z9
	VPADDB       Z8, Z9, Z9 // and its own column
	MOVL         $0x0201, AX
	VPBROADCASTW AX, Z10
	VPSLLW       $2, Z10, Z11
	MOVL         $64, AX
	VPBROADCASTB AX, Z12

// CHILD_ROW adds a row of children, whose two bits of each nybble are in pair, unless it is empty or before firstRow.
// It leaves the nybbles of the next parents at R12.
#define CHILD_ROW(pair, word) \
	MOVQ        SI, R12;                    \
	MOVQ        firstColumn+24(FP), R13;    \
	XORL        CX, CX;                     \
	XORL        R15, R15;                   \
word:                                       \
	KMOVD       (BX)(CX*4), K1;            \
	VMOVDQU     (R12), Y0;                  \
	VPEXPANDB.Z Y0, K1, Y0;                 \
	POPCNTL     (BX)(CX*4), AX;            \
	ADDQ        AX, R12;                    \
	VPERMB      Z0, Z8, Z0;                 \
	VPBROADCASTB R13, Z1;                   \
	CMPQ        R13, $64;                   \
	JLT         2(PC);                      \
	VMOVDQA64   Z12, Z1;                    \
	VPCMPUB     $5, Z1, Z9, K2;             \
	VPTESTMB    pair, Z0, K2, K2;           \
	KMOVQ       K2, AX;                     \
	MOVQ        AX, (DI)(CX*8);             \
	POPCNTQ     AX, AX;                     \
	ADDQ        AX, R15;                    \
	XORL        AX, AX;                     \
	SUBQ        $64, R13;                   \
	CMOVQLT     AX, R13;                    \
	INCQ        CX;                         \
	CMPQ        CX, R8;                     \
	JLT         word;                       \
	KEEP(R15, firstRow+32(FP), count+40(FP))

row:
	MOVQ (R14), DX
	ADDQ DX, DX
	CHILD_ROW(Z10, lower)
	INCQ DX
	CHILD_ROW(Z11, upper)
	MOVQ R12, SI
	MOVQ l+0(FP), AX
	MOVQ treeLevel_stride(AX), AX
	LEAQ (BX)(AX*8), BX
	ADDQ $8, R14
	DECQ R10
	JNE  row

	MOVQ children+8(FP), AX
	SUBQ treeLevel_rows(AX), R9
	SHRQ $3, R9
	MOVQ R9, rows+48(FP)
	VZEROUPPER
	RET

// Eight cells' marks, from the last block to the first, spread their nybbles over the blocks. A nybble's bits
// then pick the lanes. Blocks that are not marked are not touched, so a group may reach past the row.
// func setBlocksAVX512(blocks *uint64, width int, l *treeLevel, nybbles *uint8, bit uint16)
TEXT ·setBlocksAVX512(SB), NOSPLIT, $0-34
	MOVQ         l+16(FP), R13
	MOVQ         treeLevel_rows(R13), R14
	MOVQ         treeLevel_rows+8(R13), R10
	MOVQ         treeLevel_marks(R13), BX
	MOVQ         width+8(FP), R9

	// R8 is the first group of row 0, the last of the tree's square.
	MOVQ         treeLevel_side(R13), AX
	LEAQ         -1(AX), R8
	IMULQ        R9, R8
	LEAQ         -8(R8)(AX*1), R8
	SHLQ         $3, R8
	ADDQ         blocks+0(FP), R8
	MOVQ         nybbles+24(FP), SI
	MOVWLZX      bit+32(FP), AX
	VPBROADCASTW AX, Z8
	MOVQ         $0x0001000200040008, AX
	VPBROADCASTQ AX, Z9
	VPMOVZXBW    count<>(SB), Z10
	VPSRLW       $2, Z10, Z10
	MOVL         $7, AX
	VPBROADCASTW AX, Z11
	VPSUBW       Z10, Z11, Z10 // for each lane, its cell in the first group
	MOVL         $8, AX
	VPBROADCASTW AX, Z11
	SHLQ         $3, R9

row:
	MOVQ  (R14), AX
	IMULQ R9, AX
	MOVQ  R8, R11
	SUBQ  AX, R11
	MOVQ  treeLevel_stride(R13), R12

word:
	MOVQ        (BX), DX
	TESTQ       DX, DX
	JEQ         next
	KMOVQ       DX, K1
	VMOVDQU64   (SI), Z0
	VPEXPANDB.Z Z0, K1, Z0
	POPCNTQ     DX, AX
	ADDQ        AX, SI

	// Skip the groups before the first mark.
	TZCNTQ       DX, CX
	ANDL         $56, CX
	SHRXQ        CX, DX, DX
	VPBROADCASTW CX, Z1
	VPADDW       Z10, Z1, Z1
	SHLL         $3, CX
	MOVQ         R11, DI
	SUBQ         CX, DI

group:
	VPERMB      Z0, Z1, Z2
	VPTESTMW    Z9, Z2, K2
	VPADDW.Z    (DI), Z8, K2, Z2
	VMOVDQU16   Z2, K2, (DI)
	VPADDW      Z11, Z1, Z1
	SUBQ        $64, DI
	SHRQ        $8, DX
	JNE         group

next:
	ADDQ $8, BX
	SUBQ $512, R11
	DECQ R12
	JNE  word
	ADDQ $8, R14
	DECQ R10
	JNE  row
	VZEROUPPER
	RET

// DIFFERENCE is towardZero(roundTo(v, 2*unit), first), with first in Z4.
#define DIFFERENCE(v) \
	VPSRAD   $31, v, Z6;   \
	VPADDD   Z8, v, v;     \
	VPADDD   Z6, v, v;     \
	VPANDD   Z10, v, v;    \
	VPMOVD2M v, K1;        \
	VPSUBD   Z4, v, Z6;    \
	VPADDD   Z4, v, K1, Z6; \
	VMOVDQA32 Z6, v

// STORE writes (Z4 - Z5) >> shift and (Z4 + Z5) >> shift in turn.
#define STORE(row) \
	VPSUBD    Z5, Z4, Z6;          \
	VPADDD    Z5, Z4, Z7;          \
	VPSRAVD   Z14, Z6, Z6;         \
	VPSRAVD   Z14, Z7, Z7;         \
	VMOVDQA32 Z6, Z4;              \
	VPERMT2D  Z7, Z16, Z4;         \
	VPERMT2D  Z7, Z17, Z6;         \
	VMOVDQU64 Z4, K5, (row)(BX*8); \
	VMOVDQU64 Z6, K6, 64(row)(BX*8)

DATA inTurn<>+0(SB)/8, $0x1303120211011000
DATA inTurn<>+8(SB)/8, $0x1707160615051404
DATA inTurn<>+16(SB)/8, $0x1b0b1a0a19091808
DATA inTurn<>+24(SB)/8, $0x1f0f1e0e1d0d1c0c
GLOBL inTurn<>(SB), RODATA|NOPTR, $32

// func invertAVX512(upper, lower, sums, downs, across, diagonals *int32, n int, unit int32, shift uint32)
TEXT ·invertAVX512(SB), NOSPLIT, $0-64
	MOVQ         upper+0(FP), DI
	MOVQ         lower+8(FP), SI
	MOVQ         sums+16(FP), R8
	MOVQ         downs+24(FP), R9
	MOVQ         across+32(FP), R10
	MOVQ         diagonals+40(FP), R11
	MOVQ         n+48(FP), CX
	MOVL         unit+56(FP), DX
	VPBROADCASTD DX, Z8
	MOVL         shift+60(FP), AX
	VPBROADCASTD AX, Z14
	VPXORD       Z15, Z15, Z15
	VPADDD       Z8, Z8, Z9    // 2*unit
	VPSUBD       Z9, Z15, Z10  // -2*unit
	VPSRLD       $1, Z8, Z11   // unit/2
	VPSUBD       Z8, Z15, Z12  // -unit
	VPMOVZXBD    inTurn<>(SB), Z16
	VPMOVZXBD    inTurn<>+16(SB), Z17
	KXNORW       K0, K0, K5    // the blocks of this vector
	KXNORW       K0, K0, K6    // and those of its second half
	XORL         BX, BX

loop:
	CMPQ     CX, $16
	JGE      whole
	LOWEST(CX, K5)
	KSHIFTRW $8, K5, K6

whole:
	VMOVDQU32.Z (R11)(BX*4), K5, Z3 // diagonal
	CMPL        DX, $1
	JEQ         rounded
	VPSRAD      $31, Z3, Z6
	VPADDD      Z11, Z3, Z3
	VPADDD      Z6, Z3, Z3
	VPANDD      Z12, Z3, Z3

rounded:
	VPANDD      Z8, Z3, Z4          // first
	VMOVDQU32.Z (R9)(BX*4), K5, Z1  // down
	DIFFERENCE(Z1)
	VMOVDQU32.Z (R10)(BX*4), K5, Z2 // side
	DIFFERENCE(Z2)

	VPXORD      Z1, Z2, Z5
	VPTERNLOGD  $0x28, Z9, Z3, Z5  // second
	VMOVDQU32.Z (R8)(BX*4), K5, Z0 // sum
	VPMOVD2M    Z0, K1
	VPTESTNMD   Z8, Z3, K1, K1
	VPSUBD      Z5, Z15, K1, Z5
	VPADDD      Z4, Z0, Z0
	VPSUBD      Z5, Z0, Z0

	VPSUBD Z1, Z0, Z4
	VPSUBD Z3, Z2, Z5
	STORE(DI)
	VPADDD Z1, Z0, Z4
	VPADDD Z3, Z2, Z5
	STORE(SI)
	ADDQ   $16, BX
	SUBQ   $16, CX
	JGT    loop
	VZEROUPPER
	RET
