// KEEP lists row DX at R9. If the row has marks and is not before firstRow, it counts them and moves R9 and the
// marks at DI past it. R8 is the stride. AX must be 0, and is spoilt.
#define KEEP(marked, firstRow, count) \
	MOVQ    DX, (R9);       \
	CMPQ    DX, firstRow;   \
	CMOVQLT AX, marked;     \
	ADDQ    marked, count;  \
	TESTQ   marked, marked; \
	SETNE   AL;             \
	LEAQ    (R9)(AX*8), R9; \
	IMULQ   R8, AX;         \
	LEAQ    (DI)(AX*8), DI
