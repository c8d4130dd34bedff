#include "textflag.h"

#define SPLAT(r, x, y) \
	VMOVD        r, x; \
	VPBROADCASTD x, y

// func unpackAVX2(row *int32, blocks *uint64, n, half int)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-32
	MOVQ      row+0(FP), DI
	MOVQ      blocks+8(FP), SI
	MOVQ      n+16(FP), CX
	MOVQ      half+24(FP), AX
	SPLAT(AX, X9, Y9)
	MOVQ      $0x06040200, AX
	VMOVQ     AX, X8
	VPMOVZXBD X8, Y8
	VPADDD    Y9, Y8, Y8        // the wanted half of each of four blocks
	XORQ      AX, AX

loop:
	VPERMD    (SI)(AX*4), Y8, Y0
	VPMOVZXWD X0, Y0
	VMOVDQU   Y0, (DI)(AX*4)
	ADDQ      $8, AX
	CMPQ      AX, CX
	JLT       loop
	VZEROUPPER
	RET

// A lane's sign is as many bits ahead as there are lanes before it that are not zero.
// func signsAVX2(row *int32, n int, data *byte, at uint, ranks *[256][8]uint8, scale int32) (end uint)
TEXT ·signsAVX2(SB), NOSPLIT, $0-56
	MOVQ  row+0(FP), DI
	MOVQ  n+8(FP), R8
	MOVQ  data+16(FP), SI
	MOVQ  at+24(FP), R9
	MOVQ  ranks+32(FP), R10
	MOVL  scale+40(FP), AX
	SPLAT(AX, X8, Y8)
	VPXOR Y9, Y9, Y9

loop:
	VMOVDQU   (DI), Y0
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
	VPSRAD    $31, Y2, Y2
	VPXOR     Y2, Y0, Y0
	VPSUBD    Y2, Y0, Y0
	VPMULLD   Y8, Y0, Y0
	VMOVDQU   Y0, (DI)
	POPCNTL   BX, BX
	ADDQ      BX, R9
	ADDQ      $32, DI
	SUBQ      $8, R8
	JGT       loop
	MOVQ      R9, end+48(FP)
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
