// pfmg SIDE CYCLES RHS OUT solves a Neumann problem with hypre's PFMG, and prints the user and the total
// CPU seconds of its set-up and cycles. RHS and OUT hold SIDE x SIDE doubles.
#include <HYPRE_struct_ls.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

// Symmetric storage keeps the centre and the links to the left and above.
enum { CENTRE, LEFT, ABOVE, ENTRIES };

static HYPRE_StructMatrix laplacian(HYPRE_StructGrid grid, int side) {
	HYPRE_Int offsets[ENTRIES][2] = {{0, 0}, {-1, 0}, {0, -1}}, entries[ENTRIES] = {CENTRE, LEFT, ABOVE};
	HYPRE_StructStencil stencil;
	HYPRE_StructStencilCreate(2, ENTRIES, &stencil);
	for (int i = 0; i < ENTRIES; i++) HYPRE_StructStencilSetElement(stencil, i, offsets[i]);

	HYPRE_StructMatrix matrix;
	HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid, stencil, &matrix);
	HYPRE_StructMatrixSetSymmetric(matrix, 1);
	HYPRE_StructMatrixInitialize(matrix);
	double (*row)[ENTRIES] = malloc(side * sizeof *row);
	for (int y = 0; y < side; y++) {
		for (int x = 0; x < side; x++) {
			row[x][CENTRE] = (x > 0) + (y > 0) + (x < side - 1) + (y < side - 1);
			row[x][LEFT] = -(x > 0);
			row[x][ABOVE] = -(y > 0);
		}
		HYPRE_StructMatrixSetBoxValues(matrix, (HYPRE_Int[]){0, y}, (HYPRE_Int[]){side - 1, y}, ENTRIES, entries, row[0]);
	}
	free(row);
	HYPRE_StructMatrixAssemble(matrix);
	return matrix;
}

static HYPRE_StructVector vector(HYPRE_StructGrid grid) {
	HYPRE_StructVector v;
	HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, &v);
	HYPRE_StructVectorInitialize(v);
	return v;
}

static double user_seconds(void) {
	struct rusage usage;
	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_utime.tv_sec + 1e-6 * usage.ru_utime.tv_usec;
}

int main(int argc, char **argv) {
	if (argc != 5) return 2;
	int side = atoi(argv[1]), cycles = atoi(argv[2]);
	size_t cells = (size_t)side * side;
	double *values = malloc(cells * sizeof *values);
	FILE *in = fopen(argv[3], "rb"), *out = fopen(argv[4], "wb");
	if (!in || !out || fread(values, sizeof *values, cells, in) != cells) return 1;

	MPI_Init(&argc, &argv);
	HYPRE_Init();
	HYPRE_Int first[2] = {0, 0}, last[2] = {side - 1, side - 1};
	HYPRE_StructGrid grid;
	HYPRE_StructGridCreate(MPI_COMM_WORLD, 2, &grid);
	HYPRE_StructGridSetExtents(grid, first, last);
	HYPRE_StructGridAssemble(grid);
	HYPRE_StructMatrix matrix = laplacian(grid, side);
	HYPRE_StructVector b = vector(grid), u = vector(grid);
	HYPRE_StructVectorSetBoxValues(b, first, last, values);
	HYPRE_StructVectorAssemble(b);
	HYPRE_StructVectorAssemble(u);

	double user = user_seconds();
	clock_t start = clock();
	HYPRE_StructSolver solver;
	HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &solver);
	HYPRE_StructPFMGSetMaxIter(solver, cycles);
	HYPRE_StructPFMGSetTol(solver, 0); // no norms are computed
	HYPRE_StructPFMGSetZeroGuess(solver);
	HYPRE_StructPFMGSetRelaxType(solver, 2); // red-black
	HYPRE_StructPFMGSetRAPType(solver, 1);   // non-Galerkin
	HYPRE_StructPFMGSetSkipRelax(solver, 1);
	HYPRE_StructPFMGSetNumPreRelax(solver, 1);
	HYPRE_StructPFMGSetNumPostRelax(solver, 1);
	HYPRE_StructPFMGSetup(solver, matrix, b, u);
	HYPRE_StructPFMGSolve(solver, matrix, b, u);
	printf("%.3f %.3f\n", user_seconds() - user, (double)(clock() - start) / CLOCKS_PER_SEC);

	HYPRE_StructVectorGetBoxValues(u, first, last, values);
	int failed = fwrite(values, sizeof *values, cells, out) != cells || fclose(out);
	MPI_Finalize();
	return failed;
}
