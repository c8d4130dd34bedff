#include "go_asm.h"
#include "textflag.h"
#include "quadtree_amd64.h"

#define SPLAT(r, x, y) \
	VMOVD        r, x; \
	VPBROADCASTD x, y

// The shuffle that widens the upper halves of two blocks.
DATA upperLanes<>+0(SB)/8, $0x8080030280800100
DATA upperLanes<>+8(SB)/8, $0x80800b0a80800908
GLOBL upperLanes<>(SB), RODATA|NOPTR, $16

// A lane's sign is as many bits ahead as there are lanes before it that are not zero.
// func readRowAVX2(row *int32, blocks *uint64, n, half int, data *byte, at uint, ranks *[256][8]uint8, scale int32) (end uint)
TEXT ·readRowAVX2(SB), NOSPLIT, $0-72
	MOVQ   row+0(FP), DI
	MOVQ   blocks+8(FP), R11
	MOVQ   n+16(FP), R8
	MOVQ   data+32(FP), SI
	MOVQ   at+40(FP), R9
	MOVQ   ranks+48(FP), R10
	MOVL   scale+56(FP), AX
	SPLAT(AX, X8, Y8)
	VPXOR  Y9, Y9, Y9
	VPSUBD Y8, Y9, Y10

	MOVQ           half+24(FP), AX
	IMULL          $0x04040404, AX
	SPLAT(AX, X11, Y11)
	VBROADCASTI128 upperLanes<>(SB), Y0
	VPADDB         Y0, Y11, Y11 // the lower halves are four bytes on
	XORL           DX, DX

loop:
	VMOVDQU   (R11)(DX*4), Y0
	VPSHUFB   Y11, Y0, Y0
	VPCMPGTD  Y9, Y0, Y1
	VMOVMSKPS Y1, BX
	MOVQ      R9, AX
	SHRQ      $3, AX
	MOVL      (SI)(AX*1), AX
	BSWAPL    AX
	MOVL      R9, CX
	ANDL      $7, CX
	SHLL      CX, AX
	SPLAT(AX, X2, Y2)
	VPMOVZXBD (R10)(BX*8), Y3
	VPSLLVD   Y3, Y2, Y2
	VBLENDVPS Y2, Y10, Y8, Y2
	VPMULLD   Y2, Y0, Y0
	VMOVDQU   Y0, (DI)(DX*4)
	POPCNTL   BX, BX
	ADDQ      BX, R9
	ADDQ      $8, DX
	CMPQ      DX, R8
	JLT       loop
	MOVQ      R9, end+64(FP)
	VZEROUPPER
	RET

// DIFFERENCE is towardZero(roundTo(v, 2*unit), first), with first in Y4.
#define DIFFERENCE(v) \
	VPSRAD $31, v, Y6;  \
	VPADDD Y8, v, v;    \
	VPADDD Y6, v, v;    \
	VPAND  Y10, v, v;   \
	VPSRAD $31, v, Y6;  \
	VPXOR  Y6, Y4, Y7;  \
	VPSUBD Y6, Y7, Y7;  \
	VPSUBD Y7, v, v

// STORE writes (mean - slope) >> shift and (mean + slope) >> shift in turn.
#define STORE(mean, slope, row) \
	VPSUBD     slope, mean, Y6;     \
	VPADDD     slope, mean, Y7;     \
	VPSRAVD    Y14, Y6, Y6;         \
	VPSRAVD    Y14, Y7, Y7;         \
	VPUNPCKLDQ Y7, Y6, mean;        \
	VPUNPCKHDQ Y7, Y6, slope;       \
	VPERM2I128 $0x20, slope, mean, Y6; \
	VPERM2I128 $0x31, slope, mean, Y7; \
	VMOVDQU    Y6, (row)(AX*8);     \
	VMOVDQU    Y7, 32(row)(AX*8)

// func invertAVX2(upper, lower, sums, downs, across, diagonals *int32, n int, unit int32, shift uint32)
TEXT ·invertAVX2(SB), NOSPLIT, $0-64
	MOVQ     upper+0(FP), DI
	MOVQ     lower+8(FP), SI
	MOVQ     sums+16(FP), R8
	MOVQ     downs+24(FP), R9
	MOVQ     across+32(FP), R10
	MOVQ     diagonals+40(FP), R11
	MOVQ     n+48(FP), CX
	MOVL     unit+56(FP), AX
	SPLAT(AX, X8, Y8)
	MOVL     shift+60(FP), AX
	SPLAT(AX, X14, Y14)
	VPXOR    Y0, Y0, Y0
	VPADDD   Y8, Y8, Y9   // 2*unit
	VPSUBD   Y9, Y0, Y10  // -2*unit
	VPSRLD   $1, Y8, Y11  // unit/2
	VPSUBD   Y8, Y0, Y12  // -unit
	VPCMPGTD Y0, Y11, Y13 // unit > 1
	XORQ     AX, AX

loop:
	VMOVDQU (R11)(AX*4), Y3 // diagonal
	VPSRAD  $31, Y3, Y6
	VPAND   Y13, Y6, Y6
	VPADDD  Y11, Y3, Y3
	VPADDD  Y6, Y3, Y3
	VPAND   Y12, Y3, Y3
	VPAND   Y8, Y3, Y4      // first
	VMOVDQU (R9)(AX*4), Y1  // down
	DIFFERENCE(Y1)
	VMOVDQU (R10)(AX*4), Y2 // side
	DIFFERENCE(Y2)

	VPXOR    Y1, Y2, Y5
	VPXOR    Y3, Y5, Y5
	VPAND    Y9, Y5, Y5     // second
	VMOVDQU  (R8)(AX*4), Y0 // sum
	VPCMPGTD Y4, Y8, Y6     // first == 0
	VPSRAD   $31, Y0, Y7
	VPAND    Y7, Y6, Y6
	VPXOR    Y6, Y5, Y5
	VPSUBD   Y6, Y5, Y5
	VPADDD   Y4, Y0, Y0
	VPSUBD   Y5, Y0, Y0

	VPSUBD Y1, Y0, Y4
	VPSUBD Y3, Y2, Y5
	STORE(Y4, Y5, DI)
	VPADDD Y1, Y0, Y4
	VPADDD Y3, Y2, Y5
	STORE(Y4, Y5, SI)
	ADDQ   $8, AX
	CMPQ   AX, CX
	JLT    loop
	VZEROUPPER
	RET

// func packAVX2(packed *uint16, pixels *int32, n int, ceiling int32, e *extent)
TEXT ·packAVX2(SB), NOSPLIT, $0-40
	MOVQ    packed+0(FP), DI
	MOVQ    pixels+8(FP), SI
	MOVQ    n+16(FP), CX
	MOVL    ceiling+24(FP), AX
	SPLAT(AX, X8, Y8)
	MOVQ    e+32(FP), BX
	VMOVDQU (BX), Y2
	VMOVDQU 32(BX), Y3
	VPXOR   Y9, Y9, Y9
	XORQ    AX, AX

loop:
	VPMINSD    (SI)(AX*4), Y8, Y0
	VPMINSD    32(SI)(AX*4), Y8, Y1
	VPMINSD    Y0, Y1, Y4
	VPMAXSD    Y0, Y1, Y5
	VPMINSD    Y4, Y2, Y2
	VPMAXSD    Y5, Y3, Y3
	VPBLENDW   $0xaa, Y9, Y0, Y0
	VPBLENDW   $0xaa, Y9, Y1, Y1
	VPACKUSDW  Y1, Y0, Y0
	VPERMQ     $0xd8, Y0, Y0
	VMOVDQU    Y0, (DI)(AX*2)
	PREFETCHT0 3072(DI)(AX*2) // a recycled tile is cold
	ADDQ       $16, AX
	CMPQ       AX, CX
	JLT        loop

	VMOVDQU Y2, (BX)
	VMOVDQU Y3, 32(BX)
	VZEROUPPER
	RET

DATA laneBits<>+0(SB)/8, $0x1000200040008000
DATA laneBits<>+8(SB)/8, $0x0100020004000800
DATA laneBits<>+16(SB)/8, $0x0010002000400080
DATA laneBits<>+24(SB)/8, $0x0001000200040008
GLOBL laneBits<>(SB), RODATA|NOPTR, $32

// SET gives four blocks the sixteen bits that every lane of y has.
#define SET(offset, y) \
	VPAND    Y8, y, y;          \
	VPCMPEQW Y8, y, y;          \
	VPAND    Y9, y, y;          \
	VPOR     offset(DI), y, y;  \
	VMOVDQU  y, offset(DI)

// The stream's bits are those of the lanes, in order.
// func directAVX2(blocks *uint64, n int, data *byte, skip uint, bit uint16)
TEXT ·directAVX2(SB), NOSPLIT, $0-34
	MOVQ         blocks+0(FP), DI
	MOVQ         n+8(FP), R8
	MOVQ         data+16(FP), SI
	MOVQ         skip+24(FP), CX
	VMOVDQU      laneBits<>(SB), Y8
	MOVWLZX      bit+32(FP), AX
	VMOVD        AX, X9
	VPBROADCASTW X9, Y9

loop:
	MOVQ         (SI), AX
	BSWAPQ       AX
	SHLQ         CX, AX
	SHRQ         $32, AX
	VMOVD        AX, X1
	VPSRLD       $16, X1, X0
	VPBROADCASTW X0, Y0
	VPBROADCASTW X1, Y1
	SET(0, Y0)
	SET(32, Y1)
	ADDQ         $4, SI
	ADDQ         $64, DI
	SUBQ         $8, R8
	JGT          loop
	VZEROUPPER
	RET

// SPREAD takes the next nybbles to the children of eight marks, in x.
#define SPREAD(offset, x) \
	MOVBLZX (offset)(BX)(CX*4), AX; \
	VMOVDQU (SI), x;                \
	POPCNTL AX, DX;                 \
	ADDQ    DX, SI;                 \
	ADDL    AX, AX;                 \
	VPSHUFB (R12)(AX*8), x, x

// SIXTEEN_PARENTS leaves a byte for each of their children's columns in y, whose low half is x.
#define SIXTEEN_PARENTS(offset, x, y) \
	SPREAD(offset, x);    \
	SPREAD(offset+1, X2); \
	VINSERTI128 $1, X2, y, y

// MARKS stores the word of a row whose bit of each nybble is in pair, within the mask R13, and counts it.
#define MARKS(pair, row, count) \
	VPAND     pair, Y0, Y2;    \
	VPAND     pair, Y1, Y3;    \
	VPCMPEQB  pair, Y2, Y2;    \
	VPCMPEQB  pair, Y3, Y3;    \
	VPMOVMSKB Y2, AX;          \
	VPMOVMSKB Y3, DX;          \
	SHLQ      $32, DX;         \
	ORQ       DX, AX;          \
	ANDQ      R13, AX;         \
	MOVQ      AX, (row)(CX*8); \
	POPCNTQ   AX, AX;          \
	ADDQ      AX, count

// func expandAVX2(l, children *treeLevel, nybbles *uint8, firstColumn, firstRow int, spreads *[256][16]uint8) (count, rows int)
TEXT ·expandAVX2(SB), NOSPLIT, $8-64
	MOVQ   l+0(FP), AX
	MOVQ   treeLevel_marks(AX), BX
	MOVQ   treeLevel_rows(AX), R11
	MOVQ   treeLevel_rows+8(AX), CX
	LEAQ   (R11)(CX*8), CX
	MOVQ   CX, end-8(SP)
	MOVQ   children+8(FP), AX
	MOVQ   treeLevel_stride(AX), R8
	MOVQ   treeLevel_rows(AX), R9
	MOVQ   treeLevel_marks(AX), DI
	MOVQ   nybbles+16(FP), SI
	MOVQ   spreads+40(FP), R12
	MOVQ   $0, count+48(FP)
	MOVL   $0x02010201, AX
	SPLAT(AX, X8, Y8)
	VPSLLW $2, Y8, Y9

	VPCMPEQB X10, X10, X10
	VMOVQ    firstColumn+24(FP), X11
	MOVL     $64, AX
	VMOVQ    AX, X12

row:
	LEAQ    (DI)(R8*8), R10
	VMOVDQA X11, X13 // the columns that are still to be dropped
	XORL    CX, CX
	XORL    R14, R14
	XORL    R15, R15

word:
	VPSLLVQ  X13, X10, X2
	VMOVQ    X2, R13
	VPSUBUSW X12, X13, X13
	SIXTEEN_PARENTS(0, X0, Y0)
	SIXTEEN_PARENTS(2, X1, Y1)
	MARKS(Y8, DI, R14)
	MARKS(Y9, R10, R15)
	INCQ     CX
	CMPQ     CX, R8
	JLT      word

	MOVQ (R11), DX
	ADDQ DX, DX
	XORL AX, AX
	KEEP(R14, firstRow+32(FP), count+48(FP))
	CMPQ DI, R10
	JEQ  upper

move: // the upper row takes the place of a dropped one
	MOVQ -8(R10)(CX*8), AX
	MOVQ AX, -8(DI)(CX*8)
	DECQ CX
	JNE  move

upper:
	INCQ DX
	XORL AX, AX
	KEEP(R15, firstRow+32(FP), count+48(FP))
	MOVQ l+0(FP), AX
	MOVQ treeLevel_stride(AX), AX
	LEAQ (BX)(AX*8), BX
	ADDQ $8, R11
	CMPQ R11, end-8(SP)
	JCS  row

	MOVQ children+8(FP), AX
	SUBQ treeLevel_rows(AX), R9
	SHRQ $3, R9
	MOVQ R9, rows+56(FP)
	VZEROUPPER
	RET
